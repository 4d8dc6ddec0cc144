"""Whether a file is still the photo that was scanned, or that photo saved again."""

from collections.abc import Sequence
from pathlib import Path

from facefold.catalog import photos
from facefold.catalog.database import Database
from facefold.catalog.photos import StoredFace, StoredPhoto
from facefold.catalog.queries import NamedFile
from facefold.errors import PhotoError
from facefold.files import reason_for
from facefold.photos import PhotoFile, Picture, open_photo, read_bytes, walk
from facefold.photos.overlap import pair_boxes
from facefold.records import FoundFace, PackInUse, Skipped
from facefold.scan.examine import Findings, content_hash

_UNMOVED_OVERLAP = 0.8
_UNMOVED_DISTANCE = 0.1
"""As a share of the pack's `match_distance`."""
_SAME_BOX = 0.95
"""The overlap that is enough for a face with no descriptor to compare."""


def is_retouch(db: Database, old: StoredPhoto, new: Findings, pack: PackInUse) -> bool:
    """Whether only metadata or tones changed: the same size, and the same faces where they were."""
    if (old.width, old.height) != (new.facts.width, new.facts.height):
        return False
    everyone = photos.faces_in(db, old.id, pack.fingerprint)
    stored = [face for face in everyone if face.vector or face.origin == "forgotten"]
    if not stored:
        return new.facts.taken is not None and new.facts.taken.isoformat() == old.taken
    found = new.faces or []
    pairs = pair_boxes([face.box for face in stored], [face.box for face in found])
    return all(
        i in pairs and _is_unmoved(face, found[pairs[i]], pack.match_distance)
        for i, face in enumerate(stored)
    )


def _is_unmoved(stored: StoredFace, found: FoundFace, match_distance: float) -> bool:
    import numpy as np  # Not at the top, since every listing loads this module.

    overlap = stored.box.overlap(found.box)
    if stored.vector is None or found.descriptor is None:
        return overlap >= _SAME_BOX
    distance = 1 - float(np.frombuffer(stored.vector, "<f4") @ found.descriptor)
    return overlap >= _UNMOVED_OVERLAP and distance <= _UNMOVED_DISTANCE * match_distance


def reopen(digest: str, places: Sequence[Path]) -> Picture:
    """From the first file that still holds the photo."""
    problem = "the photo has no file"
    for path in places:
        try:
            data = read_bytes(path)
        except PhotoError as error:
            problem = f"{path}: {error}"
            continue
        if content_hash(data) == digest:
            return open_photo(data)
        problem = f"{path} has changed since it was scanned; scan it again"
    raise PhotoError(problem)


def unchanged(files: Sequence[NamedFile]) -> tuple[list[NamedFile], list[Skipped]]:
    """The files that are as they were scanned, and what is wrong with the rest."""
    current, stale = [], []
    for file in files:
        try:
            status = file.path.stat()
        except OSError as error:
            stale.append(Skipped(file.path, reason_for(error)))
            continue
        if (status.st_size, status.st_mtime_ns) == (file.size, file.mtime_ns):
            current.append(file)
        else:
            stale.append(Skipped(file.path, "changed since it was scanned; scan it again"))
    return current, stale


def sidecar_stamps(photos: Sequence[Path]) -> dict[Path, str]:
    return {one.path: one.sidecar_stamp for one in walk(photos) if isinstance(one, PhotoFile)}
