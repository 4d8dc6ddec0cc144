"""Descriptors that users computed themselves, stored as if a scan had found them."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facefold.catalog import paths, photos
from facefold.catalog.database import Database
from facefold.catalog.photos import PhotoFacts, StoredPhoto
from facefold.errors import InputError, photo_as_input
from facefold.files import located, mtime_of
from facefold.photos import PhotoFile, open_photo, read_bytes
from facefold.photos.dating import date_around
from facefold.photos.sidecars import xmp_sidecars
from facefold.records import Box, FoundFace
from facefold.scan.examine import content_hash, facts_of

PhotoKey = str | int | os.PathLike[str]


def store_descriptors(
    db: Database,
    fingerprint: str,
    descriptors: NDArray[np.float32],
    quality: NDArray[np.float32],
    keys: Sequence[PhotoKey] | None,
    boxes: Sequence[Sequence[int]] | None,
) -> list[int]:
    """The id of each row's face."""
    for name, column in (("photos", keys), ("boxes", boxes)):
        if column is not None and len(column) != len(descriptors):
            raise InputError(f"{name} has {len(column)} items for {len(descriptors)} descriptors")
    if boxes is not None and any(len(box) != 4 for box in boxes):
        raise InputError("each box is four numbers: left, top, width, height")
    met: dict[PhotoKey, StoredPhoto] = {}
    known: dict[tuple[int, str], int] = {}  # By photo and hash of the descriptor.
    sizes: dict[int, int] = {}
    faces = []
    for row, descriptor in enumerate(descriptors):
        if keys is None:
            photo = _photo(db, PhotoFacts(content_hash(descriptor.tobytes()), 0, 0, 0), fingerprint)
        elif (seen := met.get(keys[row])) is None:
            photo = met[keys[row]] = _photo_of(db, keys[row], fingerprint)
        else:
            photo = seen
        if photo.id not in sizes:
            stored = photos.faces_in(db, photo.id, fingerprint)
            sizes[photo.id] = len(stored)
            known |= {(photo.id, content_hash(x.vector)): x.id for x in stored[::-1] if x.vector}
        key = photo.id, content_hash(descriptor.astype("<f4").tobytes())
        if key not in known:
            # A box and a photo identify a face, so faces that have no box each get a made-up one.
            box = Box(sizes[photo.id], 0, 1, 1) if boxes is None else Box(*map(int, boxes[row]))
            found = FoundFace(box, 1.0, float(quality[row]), descriptor, b"")
            known[key] = photos.add_face(db, photo, found, "detected")
            sizes[photo.id] += 1
        faces.append(known[key])
    return faces


def _photo_of(db: Database, key: PhotoKey, fingerprint: str) -> StoredPhoto:
    if not isinstance(key, str | os.PathLike) or not Path(key).is_file():
        return _photo(db, PhotoFacts(content_hash(os.fsencode(str(key))), 0, 0, 0), fingerprint)
    path = located(key)
    with photo_as_input(path):
        data = read_bytes(path)
        picture = open_photo(data)
    facts = facts_of(data, picture)
    photo = _photo(db, facts, fingerprint)
    file = PhotoFile(path, len(data), mtime_of(path.stat()), (), "")
    paths.record(db, file, photo.id, date_around(path, xmp_sidecars(path), facts.date))
    return photo


def _photo(db: Database, facts: PhotoFacts, fingerprint: str) -> StoredPhoto:
    photo = photos.by_hash(db, facts.hash) or photos.add_photo(db, facts, fingerprint)
    return photo._replace(fingerprint=fingerprint)
