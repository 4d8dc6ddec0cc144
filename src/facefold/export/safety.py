"""When a file in OUT may go: we wrote it, nobody changed it, and its content is safe elsewhere."""

import os
from collections.abc import Container, Iterable, Mapping

from facefold.export.folders import Folders
from facefold.export.inventory import Held
from facefold.export.names import fold
from facefold.export.originals import Originals, Source, digest_of, source_at

EDITED = "edited since it was exported"
LAST_COPY = "its original cannot be found, so it may be the last copy"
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
        return held.path in paths or held.path in self._originals.real_paths(paths)

    def proof(self, held: Held, paths: Iterable[str]) -> Source | None:
        """The original, if it is at one of `paths` or where it was exported from.

        A photo must have the same bytes. A sidecar may have been brought up to date since.
        """
        entry = held.entry
        candidates = dict.fromkeys(filter(None, (*paths, entry.source)))
        for real in self._originals.real_paths(candidates):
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
        return name in self._exported.get(key, ()) and self._folders.path(key, name) == real


def other_name(held: Held, in_place: Iterable[Held]) -> Source | None:
    """The very same file where it is wanted, as a kill in the middle of a move leaves it."""
    twins = (other for other in in_place if other.signature == held.signature)
    return next((source_at(twin.path) for twin in twins), None)
