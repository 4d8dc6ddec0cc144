"""The database of known people: teaching it from examples, and asking it who a face is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from facefold.catalog import decisions, groups, photos
from facefold.catalog.database import Database
from facefold.decisions import actions, names
from facefold.errors import DecisionError
from facefold.people.enrolment import choose_subject
from facefold.people.faces import NOBODY, FaceSet, Ints
from facefold.people.grouping.parts import find_parts
from facefold.people.recognition import recognize
from facefold.people.regroup import face_set
from facefold.photos.dates import as_years
from facefold.records import Match, OutsidePhoto, PackInUse, Skipped


def enroll(
    db: Database, pack: PackInUse, name: str, examples: Mapping[int, Path]
) -> tuple[int, int, list[Skipped]]:
    """Pin the face that the examples share. Returns the person, the faces used, and the rest."""
    person = names.called(db, name)
    described = {
        photo: [face for face in photos.faces_in(db, photo, pack.fingerprint) if face.vector]
        for photo in examples
    }
    usable = {photo: faces for photo, faces in described.items() if faces}
    if not usable:
        raise DecisionError(f"those photos show no face that could be {name}")
    known = groups.exemplars(db, pack.fingerprint, person).descriptors
    choices = choose_subject(
        [np.stack([np.frombuffer(f.vector or b"", "<f4") for f in fs]) for fs in usable.values()],
        [[face.box for face in faces] for faces in usable.values()],
        pack.match_distance,
        known=known if len(known) else None,
    )
    # Every face had a vote, whatever was decided about it: else a bystander could win.
    chosen = {
        photo: state
        for (photo, faces), choice in zip(usable.items(), choices, strict=True)
        if choice is not None
        for state in decisions.states(db, [faces[choice].id])
        if not (state.confirmed and state.person is None)
        and not (person and decisions.is_rejected(db, state.id, person))
    }
    if not chosen:
        raise DecisionError(f"the faces in those photos were ignored, or rejected from {name}")
    left_out = [
        Skipped(path, f"no face in it is {name}" if photo in usable else "no face to learn from")
        for photo, path in examples.items()
        if photo not in chosen
    ]
    return actions.enroll(db, name, person, list(chosen.values())), len(chosen), left_out


def identify(db: Database, pack: PackInUse, found: Sequence[OutsidePhoto]) -> list[Match]:
    faces = [(i, photo.path, face) for i, photo in enumerate(found) for face in photo.faces]
    library, named = _to_compare_with(db, pack)
    if not faces or not len(named):
        return [Match(path, face.box, None, None, None) for _, path, face in faces]
    photo = np.array([photo for photo, _, _ in faces])
    columns = zip(*((face.descriptor, face.quality) for _, _, face in faces), strict=True)
    descriptors, quality = map(np.array, columns)
    taken = as_years(np.array([photo.taken for photo in found]))[photo]
    queries = FaceSet.of(descriptors, quality, photo, taken)
    result = recognize(queries, library, named, pack.match_distance)
    return [
        Match(path, face.box, None, None, distance)
        if person == NOBODY
        else Match(path, face.box, person, names.label(db, person), distance)
        for (_, path, face), person, distance in zip(
            faces, result.person.tolist(), result.distance.tolist(), strict=True
        )
    ]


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
