"""From a file, compressed or not, to its text."""

import bz2
import gzip
import lzma
import re
import unicodedata
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from facefold.datafiles.hints import Hints
from facefold.errors import InputError
from facefold.records import Notify
from facefold.wording import count

MAX_BYTES = 2 * 10**9

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def ending(path: Path) -> str:
    """The suffix that tells the format: ".csv" for "Links.CSV.gz"."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_text(path: Path, encoding: str) -> str:
    """The text, with "\\n" at the end of each line and one spelling for each accented letter."""
    too_large = InputError(f"it holds more than {MAX_BYTES / 1e9:g} GB of text, the limit")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
        try:
            data = stream.read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"it cannot be read to its end: {error}") from None
    if len(data) > MAX_BYTES:
        raise too_large
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"there is no text encoding called {encoding}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {encoding} text; save the file as UTF-8, or name its encoding, "
            'as in `encoding="cp1252"` or `encoding="utf-16"`'
        ) from None
    text = one_spelling(text.replace("\r\n", "\n").replace("\r", "\n"))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f'line {line} holds a NUL character; if this is text, try `encoding="utf-16-le"`'
        )
    return text if text.endswith("\n") else text + "\n"


def one_spelling(text: str) -> str:
    """With accents composed, and a plain space for each one that does not break."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def take_comments(text: str, hints: Hints, marks: str = "#|%|```") -> tuple[str, dict[int, str]]:
    """The text with its comments left as empty lines, and each comment by its line."""
    if hints.comments is False:
        return text, {}
    # A search for a line end is several times faster than one for the start of a line.
    first, *parts = re.split(rf"\n[ \t]*((?:{marks}).*)", "\n" + text)
    comments, line = {}, 0
    for before, comment in zip([first, *parts[1::2]], parts[::2], strict=False):
        line += before.count("\n") + 1
        comments[line] = comment
    return "\n".join([first, *parts[1::2]])[1:], comments


def note_comments(lines: Collection[int], notify: Notify) -> None:
    if lines:
        notify(f"left out {count(len(lines), 'comment')}, the first on line {min(lines)}")


def comment_or_row(line: int, start: str) -> InputError:
    return InputError(
        f"line {line} starts with {start}, and may be a comment or a row; "
        "say which with `comments=True` or `comments=False`"
    )
