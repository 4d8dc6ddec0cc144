"""Putting one file's findings into the catalog, without disturbing faces that it already has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facefold.catalog import paths, photos
from facefold.catalog.database import Database
from facefold.catalog.photos import StoredFace, StoredPhoto
from facefold.photos import PhotoFile
from facefold.photos.overlap import pair_boxes
from facefold.records import FoundFace, Tag
from facefold.scan.examine import Findings
from facefold.scan.plan import is_gone

# A face whose box and descriptor barely moved shows that only metadata or tones were edited.
_UNMOVED_OVERLAP = 0.8
_UNMOVED_DISTANCE = 0.1
"""As a share of the pack's `match_distance`."""


class Stored(NamedTuple):
    faces: int | None
    """None if the library had the photo already."""
    tags: list[Tag]


def store(
    db: Database, file: PhotoFile, findings: Findings, fingerprint: str, match_distance: float
) -> Stored | None:
    """None if the findings are of a photo that was known when they were asked for, and is not."""
    facts, faces = findings.facts, findings.faces
    before = photos.by_id(db, paths.photo_at(db, file.path))
    photo = photos.by_hash(db, facts.hash)
    described = photo is not None and photo.fingerprint == fingerprint
    if not described:
        if faces is None:
            return None
        if photo is None and before and _is_retouch(db, before, findings, match_distance):
            photo = before
        if photo is None:
            photo = photos.add_photo(db, facts, fingerprint)
            for face in faces:
                photos.add_face(db, photo, face, "detected")
        else:
            photos.update_photo(db, photo.id, facts, fingerprint)
            photo = photo._replace(hash=facts.hash, fingerprint=fingerprint)
            _describe_again(db, photo, faces, fingerprint)
    assert photo is not None
    paths.record(db, file.path, photo.id, file.size, file.mtime_ns, file.sidecar_stamp)
    if described:
        paths.remove(db, [path for path in paths.paths_of(db, photo.id) if is_gone(path)])
    edited = before is not None and before.id == photo.id
    tags = _tagged_faces(db, photo, findings.tags, edited) if findings.tags else []
    return Stored(None if described else len(faces or ()), tags)


def _is_retouch(db: Database, old: StoredPhoto, new: Findings, match_distance: float) -> bool:
    """Whether a photo's only file was saved again, say with a rating, and shows the same faces."""
    if (old.width, old.height) != (new.facts.width, new.facts.height):
        return False
    if len(paths.paths_of(db, old.id)) > 1:
        return False
    stored = [face for face in photos.faces_in(db, old.id, old.fingerprint) if face.vector]
    found = new.faces or []
    pairs = pair_boxes([face.box for face in stored], [face.box for face in found])
    return bool(stored) and all(
        i in pairs and _is_unmoved(face, found[pairs[i]], match_distance)
        for i, face in enumerate(stored)
    )


def _is_unmoved(stored: StoredFace, found: FoundFace, match_distance: float) -> bool:
    vector = np.frombuffer(stored.vector or b"", "<f4")
    return (
        found.descriptor is not None
        and vector.shape == found.descriptor.shape
        and stored.box.overlap(found.box) >= _UNMOVED_OVERLAP
        and 1 - float(vector @ found.descriptor) <= _UNMOVED_DISTANCE * match_distance
    )


def _describe_again(
    db: Database, photo: StoredPhoto, found: Sequence[FoundFace], fingerprint: str
) -> None:
    stored = photos.faces_in(db, photo.id)
    pairs = pair_boxes([face.box for face in found], [face.box for face in stored])
    for i, face in enumerate(found):
        if i not in pairs:
            photos.add_face(db, photo, face, "detected")
        elif (same := stored[pairs[i]]).origin in ("detected", "tagged"):
            photos.describe_again(db, same.id, face, fingerprint)
    matched = set(pairs.values())
    photos.retire_faces(db, [face.id for j, face in enumerate(stored) if j not in matched])


def _tagged_faces(
    db: Database, photo: StoredPhoto, tags: Sequence[tuple[str, FoundFace]], edited: bool
) -> list[Tag]:
    stored = photos.faces_in(db, photo.id)
    pairs = pair_boxes([face.box for _, face in tags], [face.box for face in stored])
    return [
        Tag(
            stored[pairs[i]].id if i in pairs else photos.add_face(db, photo, face, "tagged"),
            name,
            edited,
        )
        for i, (name, face) in enumerate(tags)
    ]
