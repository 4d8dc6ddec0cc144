"""What has become of the files that an export wrote, and when one may go.

It may if we wrote it, nobody changed it, and its content is safe elsewhere.
"""

import os
import stat
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from facefold.catalog.ledger import Entry
from facefold.export.folders import Folders
from facefold.export.names import fold
from facefold.export.originals import Originals, Source, digest_of, source_at
from facefold.files import mtime_of
from facefold.photos.companions import is_companion
from facefold.photos.sidecars import suffix_of
from facefold.records import LinkMode

EDITED = "edited since it was exported"
LAST_COPY = "its original is missing or has changed, so it may be the last copy"
AN_ORIGINAL = "the library knows it as an original"
OUTDATED = "outdated"
"""The recipe of a file whose original has been re-tagged since. No export asks for it."""

Signature = tuple[int, int, int]


def signature(status: os.stat_result) -> Signature:
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(slots=True)
class ExportedFile:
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


def inspect(entry: Entry, path: str, originals: Originals) -> ExportedFile:
    """The entry in the result is brought up to date where the file proves to be ours."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return ExportedFile(entry, path, "absent")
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
        current = current or _by_content(entry, path, status)
    if current is None:
        return ExportedFile(entry, path, "foreign" if entry.mtime_ns is None else "edited", form)
    if form != "symlink" and _was_retagged(current, path, originals):
        current = current._replace(photo=originals.best(current.photo), recipe=OUTDATED)
    return ExportedFile(current, path, "intact", form, signature(status))


def _was_retagged(entry: Entry, path: str, originals: Originals) -> bool:
    """Whether the file's original has become another that has all of its pixels.

    After any other edit, such as a crop, the file may be all that is left of the photo as it was.
    """
    best = originals.best(entry.photo)
    if entry.pattern or best == entry.photo:
        return False
    if entry.photo in originals.by_hash and originals.hash_at.get(entry.source) != best:
        return False
    source = originals.source(best)
    if source is None or suffix_of(source.path) != suffix_of(entry.source):
        return False
    from facefold.photos.sketches import has_all_pixels_of

    return has_all_pixels_of(Path(source.path), Path(path))


def _following(entry: Entry, source: str, status: os.stat_result, originals: Originals) -> Entry:
    """A link shows whatever its original has become, so it stands for that photo."""
    photo = originals.hash_at.get(source, entry.photo)
    return entry._replace(
        photo=photo,
        digest=photo,
        source=source,
        size=status.st_size,
        mtime_ns=mtime_of(status),
        recipe="",
        pending="",
    )


def _hard_linked_original(entry: Entry, status: os.stat_result, originals: Originals) -> str | None:
    for path in (entry.source, *originals.paths(entry.photo)):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), status):
                return path
    return None


def _by_content(entry: Entry, path: str, status: os.stat_result) -> Entry | None:
    if not entry.pending and (status.st_size, mtime_of(status)) == (entry.size, entry.mtime_ns):
        return entry
    # After a kill, or a copy of OUT that lost the dates, only the content can tell.
    if not entry.pending and status.st_size != entry.size:
        return None
    if (digest := digest_of(path)) is None:
        return None
    coming, _, recipe = entry.pending.partition(" ")
    if digest == coming:
        entry = entry._replace(recipe=recipe)
    elif digest != entry.digest:
        return None
    size, mtime_ns = status.st_size, mtime_of(status)
    return entry._replace(digest=digest, size=size, mtime_ns=mtime_ns, pending="")


class Safety:
    def __init__(
        self, originals: Originals, folders: Folders, exported: Mapping[str, Container[str]]
    ) -> None:
        self._originals, self._folders, self._exported = originals, folders, exported

    def obstacle(self, held: ExportedFile) -> str | None:
        """Why a file may not be removed or replaced. An editor may keep the date, so it is read."""
        if self.is_original(held):
            return AN_ORIGINAL
        if held.state == "edited":
            return EDITED
        if held.form != "symlink" and digest_of(held.path) != held.entry.digest:
            return EDITED
        return None

    def is_original(self, held: ExportedFile) -> bool:
        """As when the export was scanned, or an original was swapped for a link to its copy."""
        entry = held.entry
        paths = self._originals.paths(entry.photo)
        if entry.pattern:
            paths = list(self._originals.sidecars(entry.photo).values())
        spellings = {*paths, *map(_followed, paths)}
        return any(_is_same_entry(path, held.path) for path in spellings)

    def proof(self, held: ExportedFile, paths: Iterable[str]) -> Source | None:
        """The original, if it is at one of `paths` or where it was exported from.

        A photo or its companion must have the same bytes. A sidecar may have been brought up to
        date since.
        """
        entry = held.entry
        candidates = dict.fromkeys(filter(None, (*paths, entry.source)))
        for real in map(os.path.realpath, candidates):
            source = None if self._is_exported(real) else source_at(real)
            if source and (held.form == "symlink" or _holds_content(source, entry)):
                return source
        return None

    def _is_exported(self, real: str) -> bool:
        """Two exported files must not vouch for each other."""
        folder, name = os.path.split(real)
        key = fold(os.path.basename(folder))
        names = self._exported.get(key)
        return (
            names is not None
            and name in names
            and _is_same_entry(self._folders.path(key, name), real)
        )


def _holds_content(source: Source, entry: Entry) -> bool:
    if not is_companion(entry.pattern):
        return bool(entry.pattern) or digest_of(source.path) == entry.photo
    if entry.recipe:  # The ledger has only the digest of what was made of it.
        return (source.size, source.mtime_ns) == (entry.size, entry.source_mtime_ns)
    return digest_of(source.path) == entry.digest


def _followed(path: str) -> str:
    return os.path.realpath(path) if os.path.islink(path) else path


def _is_same_entry(one: str, other: str) -> bool:
    """One name in one folder, by whatever route: a link, a second mount, another letter case."""
    (folder, name), (other_folder, its_name) = os.path.split(one), os.path.split(other)
    try:
        return fold(name) == fold(its_name) and os.path.samefile(folder, other_folder)
    except OSError:
        return False


def other_name(held: ExportedFile, in_place: Iterable[ExportedFile]) -> Source | None:
    """The very same file where it is wanted, as a kill in the middle of a move leaves it."""
    twins = (other for other in in_place if other.signature == held.signature)
    return next((source_at(twin.path) for twin in twins), None)
