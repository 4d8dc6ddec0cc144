"""File and folder names that are safe and distinct on Linux, macOS and Windows."""

import re
import unicodedata

_FOLDER_BYTES = 100
_STEM_BYTES = 190  # leaves room for a number, an extension and a sidecar's ending
_EXTENSION = re.compile(r"\.[A-Za-z0-9_-]{1,16}\Z")
_FORBIDDEN = re.compile(
    '[<>:"/\\\\|?*\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]'
)
_DEVICE = re.compile(
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|\Z)", re.IGNORECASE
)


def folder_name(name: str) -> str:
    return _safe(unicodedata.normalize("NFC", name), _FOLDER_BYTES)


def file_name(name: str) -> tuple[str, str]:
    """A safe stem, and the extension with its dot."""
    found = _EXTENSION.search(name, 1)
    extension = found[0] if found else ""
    return _safe(name.removesuffix(extension), _STEM_BYTES), extension


def numbered(stem: str, number: int) -> str:
    return stem if number == 1 else f"{stem} ({number})"


def fold(name: str) -> str:
    """The same for any two names that some file system takes for one."""
    if name.isascii():
        return name.lower()
    # Windows compares in upper case, macOS folds and decomposes, and HFS+ skips invisible marks.
    letters = unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())
    return "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")


def _safe(text: str, limit: int) -> str:
    text = _FORBIDDEN.sub("_", text).encode()[:limit].decode(errors="ignore")
    text = text.lstrip().rstrip(". ")
    # A leading dot would hide the file, or name a parent folder.
    hidden = fold(text)[:1] in ("", ".")
    return "_" + text if hidden or _DEVICE.match(text) else text
