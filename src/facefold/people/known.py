"""Asking the database of known people who a face is, and whom a person consists of."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from facefold.catalog import decisions, groups
from facefold.catalog.database import Database
from facefold.decisions import names
from facefold.people.arrays import numbered
from facefold.people.faces import NOBODY, FaceSet, Ints
from facefold.people.grouping.parts import find_parts
from facefold.people.recognition import recognize
from facefold.people.regroup import face_set
from facefold.photos.dates import as_years
from facefold.records import FoundFace, Match, OutsidePhoto, PackInUse


def identify(db: Database, pack: PackInUse, found: Sequence[OutsidePhoto]) -> list[Match]:
    faces = [(i, photo.path, face) for i, photo in enumerate(found) for face in photo.faces]
    library, named = _to_compare_with(db, pack)
    if not faces or not len(named):
        return [_match(path, face, None, None, None) for _, path, face in faces]
    photo = np.array([photo for photo, _, _ in faces])
    scene = numbered(photo * 2**32 + [face.scene for _, _, face in faces])
    columns = zip(*((face.descriptor, face.quality) for _, _, face in faces), strict=True)
    descriptors, quality = map(np.array, columns)
    taken = as_years(np.array([photo.taken for photo in found]))[photo]
    queries = FaceSet.of(descriptors, quality, scene, taken)
    result = recognize(queries, library, named, pack.match_distance)
    return [
        _match(path, face, None, None, distance)
        if person == NOBODY
        else _match(path, face, person, names.label(db, person), distance)
        for (_, path, face), person, distance in zip(
            faces, result.person.tolist(), result.distance.tolist(), strict=True
        )
    ]


def _match(
    path: Path, face: FoundFace, person: int | None, name: str | None, distance: float | None
) -> Match:
    time, page = (face.frame, 1) if face.track is not None else (None, 1 + int(face.frame))
    return Match(path, face.box, person, name, distance, time, page)


def _to_compare_with(db: Database, pack: PackInUse) -> tuple[FaceSet, Ints]:
    """The library without the faces whose name is only suggested, and its named people."""
    with db.reading():
        _, faces = face_set(db, pack)
        claimed = decisions.claimed(db)
        named = [one.person for one in decisions.identities(db) if one.name and not one.hidden]
    faces = replace(faces, pinned=faces.pinned | np.isin(faces.person, claimed))
    faces = faces.take(np.flatnonzero(faces.pinned | ~np.isin(faces.person, named)))
    return faces, np.intersect1d(np.array(named, np.int64), faces.person)


def parts(db: Database, pack: PackInUse, person: int) -> list[list[int]]:
    """The faces of each person whom this one may consist of."""
    facts, descriptors = groups.members(db, pack.fingerprint, person)
    if not len(descriptors):
        return []
    faces = FaceSet.of(descriptors, facts["quality"], facts["photo"], facts["taken"])
    return [facts["id"][rows].tolist() for rows in find_parts(faces, pack.match_distance)]
