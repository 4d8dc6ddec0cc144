"""When a file in OUT may go: we wrote it, nobody changed it, and its content is safe elsewhere."""

import os
from collections.abc import Container, Iterable, Mapping

from facefold.export.folders import Folders
from facefold.export.inventory import Held
from facefold.export.names import fold
from facefold.export.originals import Originals, Source, digest_of, source_at

EDITED = "edited since it was exported"
LAST_COPY = "its original is missing or has changed, so it may be the last copy"
AN_ORIGINAL = "the library knows it as an original"


class Safety:
    def __init__(
        self, originals: Originals, folders: Folders, exported: Mapping[str, Container[str]]
    ) -> None:
        self._originals, self._folders, self._exported = originals, folders, exported

    def obstacle(self, held: Held) -> str | None:
        """Why a file may not be removed or replaced. An editor may keep the date, so it is read."""
        if self.is_original(held):
            return AN_ORIGINAL
        if held.state == "edited":
            return EDITED
        if held.form != "symlink" and digest_of(held.path) != held.entry.digest:
            return EDITED
        return None

    def is_original(self, held: Held) -> bool:
        """As when the export was scanned, or an original was swapped for a link to its copy."""
        entry = held.entry
        paths = self._originals.paths(entry.photo)
        if entry.pattern:
            paths = list(self._originals.sidecars(entry.photo).values())
        spellings = {*paths, *map(_followed, paths)}
        return any(_is_same_entry(path, held.path) for path in spellings)

    def proof(self, held: Held, paths: Iterable[str]) -> Source | None:
        """The original, if it is at one of `paths` or where it was exported from.

        A photo must have the same bytes. A sidecar may have been brought up to date since.
        """
        entry = held.entry
        candidates = dict.fromkeys(filter(None, (*paths, entry.source)))
        for real in map(os.path.realpath, candidates):
            source = None if self._is_exported(real) else source_at(real)
            if source and (
                entry.pattern or held.form == "symlink" or digest_of(real) == entry.photo
            ):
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


def _followed(path: str) -> str:
    return os.path.realpath(path) if os.path.islink(path) else path


def _is_same_entry(one: str, other: str) -> bool:
    """One name in one folder, by whatever route: a link, a second mount, another letter case."""
    (folder, name), (other_folder, its_name) = os.path.split(one), os.path.split(other)
    try:
        return fold(name) == fold(its_name) and os.path.samefile(folder, other_folder)
    except OSError:
        return False


def other_name(held: Held, in_place: Iterable[Held]) -> Source | None:
    """The very same file where it is wanted, as a kill in the middle of a move leaves it."""
    twins = (other for other in in_place if other.signature == held.signature)
    return next((source_at(twin.path) for twin in twins), None)
