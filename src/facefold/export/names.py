"""File and folder names that are safe and distinct on Linux, macOS and Windows.

pathvalidate would not spare these rules. Its result can still be `..`, hidden, or a device
(`aux .txt`, `CONIN$`); it keeps marks that reorder text, and raises on a name that is not UTF-8.
"""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from facefold.catalog.ledger import Entry
from facefold.export.originals import digest_of, source_at
from facefold.photos.companions import is_companion
from facefold.photos.sidecars import ENDINGS, sidecar_name, stem_of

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


class NamesInFolder:
    """The names in one folder: on the disk, in the ledger, or given out in this run."""

    def __init__(self, folder: str, entries: Collection[Entry], library: str) -> None:
        self._folder = folder
        present = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        own = {fold(entry.name) for entry in entries if entry.library == library}
        self._foreign = [name for name in present if fold(name) not in own]
        self._taken: set[str] = set()
        self._stems: Counter[str] = Counter()
        self._sidecar_stems: set[str] = set()
        self._next: dict[str, int] = {}
        self._origins = {
            stem_of(fold(each.name)): stem_of(each.source) for each in entries if not each.pattern
        }
        self._digests: dict[int, dict[str | None, str]] = {}
        for entry in entries:
            self.take(entry.name, entry.pattern)
        for name in present:
            self.take(name)

    def take(self, name: str, pattern: str = "") -> bool:
        """False if the name was in use."""
        folded = fold(name)
        if folded in self._taken:
            return False
        self._taken.add(folded)
        if ending := folded.endswith(ENDINGS) and max(filter(folded.endswith, ENDINGS), key=len):
            self._sidecar_stems.add(folded.removesuffix(ending))
        elif is_companion(pattern):
            self._sidecar_stems.add(stem_of(folded))
        else:
            self._stems[stem_of(folded)] += 1
        return True

    def give(self, source: str, patterns: list[str], alias: str = "") -> str:
        """A free name like `alias` or the source's. No photo is put beside another one's sidecar.

        Two photos share a stem only if their originals do, since x.xmp may turn up later.
        """
        stem, extension = file_name(alias or os.path.basename(source))
        needs_stem = any(pattern.startswith("{stem}") for pattern in patterns)
        origin = stem_of(source)
        # Remembered, so that 10,000 files named image.jpg do not each count from 1.
        key = fold(stem + extension)
        while True:
            number = self._next[key] = self._next.get(key, 0) + 1
            name = numbered(stem, number) + extension
            folded = fold(name)
            base = stem_of(folded)
            if folded in self._sidecar_stems or base in self._sidecar_stems:
                continue
            if base in self._stems and (needs_stem or self._origins.get(base) != origin):
                continue
            if self.take(name):
                self._origins[base] = origin
                return name

    def for_sidecar(self, pattern: str, name: str) -> str:
        """x.xmp becomes x.jpg.xmp where it would seem to belong to an x.png as well."""
        is_shared = self._stems[stem_of(fold(name))] > 1 and not is_companion(pattern)
        return sidecar_name(pattern.replace("{stem}", "{name}") if is_shared else pattern, name)

    def twin(self, digest: str, size: int) -> str | None:
        """A file with this content that is not ours, such as one from before a ledger was lost."""
        if size not in self._foreign_by_size:
            return None
        if size not in self._digests:
            names = reversed(self._foreign_by_size[size])
            self._digests[size] = {digest_of(self._folder + name): name for name in names}
        return self._digests[size].get(digest)

    @cached_property
    def _foreign_by_size(self) -> dict[int, list[str]]:
        by_size: dict[int, list[str]] = {}
        for name in self._foreign:
            if found := source_at(self._folder + name):
                by_size.setdefault(found.size, []).append(name)
        return by_size
