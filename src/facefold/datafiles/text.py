"""From a file, compressed or not, to its text."""

import bz2
import codecs
import gzip
import lzma
import unicodedata
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from facefold.errors import InputError

MAX_BYTES = 2 * 10**9
"""About 140 million edges."""

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def ending(path: Path) -> str:
    """The suffix that tells the format: ".csv" for "Links.CSV.gz"."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_text(path: Path, encoding: str) -> str:
    """The text, with "\\n" at the end of each line and one spelling for each accented letter."""
    data = _read_bytes(path)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"there is no text encoding called {encoding}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {codecs.lookup(encoding).name} text; save the file as UTF-8, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"line {line} holds a NUL character; if this is text, try --encoding utf-16-le"
        )
    text = one_spelling(text)
    return text if text.endswith("\n") else text + "\n"


def one_spelling(text: str) -> str:
    """With accents composed, and a plain space for each one that does not break."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _read_bytes(path: Path) -> bytes:
    too_large = InputError(f"it holds more than {MAX_BYTES / 1e9:g} GB of text, the limit")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
        try:
            data: bytes = stream.read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"it cannot be read to its end: {error}") from None
    if len(data) > MAX_BYTES:
        raise too_large
    return data
