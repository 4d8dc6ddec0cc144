"""What has become of the files that an export wrote, and which names are free beside them."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from facefold.catalog.ledger import Entry
from facefold.export.names import file_name, fold, numbered
from facefold.export.originals import Originals, digest_of, source_at
from facefold.photos.sidecars import ENDINGS, stem_of
from facefold.records import LinkMode

Signature = tuple[int, int, int]


def signature(status: os.stat_result) -> Signature:
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(slots=True)
class Held:
    """A ledger entry beside the facts."""

    entry: Entry
    path: str
    state: Literal["intact", "edited", "absent", "foreign"]
    """Foreign: someone else's file took a name that was reserved."""
    form: LinkMode = "copy"
    signature: Signature | None = None

    def is_unchanged(self) -> bool:
        """Whether nobody has touched the file since it was inspected."""
        return signature(os.lstat(self.path)) == self.signature


def inspect(entry: Entry, path: str, originals: Originals) -> Held:
    """The entry in the result is brought up to date where the file proves to be ours."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return Held(entry, path, "absent")
    form: LinkMode = "copy"
    current = None
    if stat.S_ISLNK(status.st_mode):
        form = "symlink"
        target = os.readlink(path).removeprefix("\\\\?\\")
        if target == entry.source or originals.hash_at.get(target) == entry.photo:
            current = _following(entry, target, status, originals)
    elif stat.S_ISREG(status.st_mode):
        if status.st_nlink > 1 and (twin := _hard_linked_original(entry, status, originals)):
            form = "hardlink"
            if originals.hash_at.get(twin, entry.photo) != entry.photo:
                current = _following(entry, twin, status, originals)
        current = current or _by_content(entry, path, status, originals)
    if current is None:
        return Held(entry, path, "foreign" if entry.mtime_ns is None else "edited", form)
    return Held(current, path, "intact", form, signature(status))


def _following(entry: Entry, source: str, status: os.stat_result, originals: Originals) -> Entry:
    """A link shows whatever its original has become, so it stands for that photo."""
    photo = originals.hash_at.get(source, entry.photo)
    return entry._replace(
        photo=photo, digest=photo, source=source, size=status.st_size, mtime_ns=status.st_mtime_ns
    )


def _hard_linked_original(entry: Entry, status: os.stat_result, originals: Originals) -> str | None:
    for path in (entry.source, *originals.paths(entry.photo)):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), status):
                return path
    return None


def _by_content(
    entry: Entry, path: str, status: os.stat_result, originals: Originals
) -> Entry | None:
    if (status.st_size, status.st_mtime_ns) == (entry.size, entry.mtime_ns):
        return entry
    # After a kill, or a copy of OUT that lost the dates, only the content can tell.
    if not entry.pattern and status.st_size != entry.size:
        return None
    digest = digest_of(path)
    if digest != entry.digest:
        # The kill may have come just after a sidecar was brought up to date.
        newer = originals.sidecars(entry.photo).get(entry.pattern)
        if digest is None or newer is None or digest != digest_of(newer):
            return None
    return entry._replace(digest=digest, size=status.st_size, mtime_ns=status.st_mtime_ns)


class Names:
    """The names in one folder: on the disk, in the ledger, or given out in this run."""

    def __init__(self, folder: str, listed: list[str], ours: set[str]) -> None:
        self._folder = folder
        present = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        own = set(map(fold, ours))
        self._foreign = [name for name in present if fold(name) not in own]
        self._taken: set[str] = set()
        self._stems: set[str] = set()
        self._sidecar_stems: set[str] = set()
        self._next: dict[tuple[str, bool], int] = {}
        self._digests: dict[int, dict[str | None, str]] = {}
        for name in (*present, *listed):
            self.take(name)

    def take(self, name: str) -> bool:
        """False if the name was in use."""
        folded = fold(name)
        if folded in self._taken:
            return False
        self._taken.add(folded)
        self._stems.add(stem_of(folded))
        for ending in ENDINGS if folded.endswith(ENDINGS) else ():
            if folded.endswith(ending):
                self._sidecar_stems.add(folded.removesuffix(ending))
        return True

    def give(self, wish: str, patterns: list[str]) -> str:
        """A free name like `wish`, such that no photo is left beside another one's sidecar."""
        stem, extension = file_name(wish)
        needs_stem = any(pattern.startswith("{stem}") for pattern in patterns)
        key = fold(stem + extension), needs_stem
        while True:
            number = self._next[key] = self._next.get(key, 0) + 1
            name = numbered(stem, number) + extension
            folded = fold(name)
            base = stem_of(folded)
            if folded in self._sidecar_stems or base in self._sidecar_stems:
                continue
            if not (needs_stem and base in self._stems) and self.take(name):
                if needs_stem:
                    self._sidecar_stems.add(base)
                return name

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
