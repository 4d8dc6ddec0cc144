"""What has become of the files that an export wrote, and which names are free beside them."""

import os
import stat
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from facefold.catalog.ledger import Entry
from facefold.export.names import file_name, fold, numbered
from facefold.export.originals import Originals, digest_of, source_at
from facefold.photos.sidecars import ENDINGS, sidecar_name, stem_of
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
        for name in (*present, *(entry.name for entry in entries)):
            self.take(name)

    def take(self, name: str) -> bool:
        """False if the name was in use."""
        folded = fold(name)
        if folded in self._taken:
            return False
        self._taken.add(folded)
        if ending := folded.endswith(ENDINGS) and max(filter(folded.endswith, ENDINGS), key=len):
            self._sidecar_stems.add(folded.removesuffix(ending))
        else:
            self._stems[stem_of(folded)] += 1
        return True

    def give(self, source: str, patterns: list[str]) -> str:
        """A free name like the source's. No photo is put beside another one's sidecar.

        Two photos share a stem only if their originals do, since x.xmp may turn up later.
        """
        stem, extension = file_name(os.path.basename(source))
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
        is_shared = self._stems[stem_of(fold(name))] > 1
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
