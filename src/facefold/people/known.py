"""The database of known people: teaching it from examples, and asking it who a face is."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from facefold.catalog import decisions, groups, photos
from facefold.catalog.database import Database
from facefold.decisions import actions, names
from facefold.errors import DecisionError
from facefold.people.grouping import NOBODY
from facefold.people.recognition import choose_subject, outbid, recognize
from facefold.people.regroup import births, calibration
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
    facts, exemplars = groups.exemplars(db, pack.fingerprint)
    known = exemplars[facts["person"] == person]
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
    facts, exemplars = groups.exemplars(db, pack.fingerprint)
    if not faces or not len(exemplars):
        return [Match(path, face.box, None, None, None) for _, path, face in faces]
    queries = np.array([face.descriptor for _, _, face in faces], np.float32)
    photo = np.array([photo for photo, _, _ in faces])
    taken = as_years(np.array([photo.taken for photo in found]))[photo]
    result = recognize(
        queries,
        exemplars,
        facts["person"],
        pack.match_distance,
        calibration(db),
        photo=photo,
    )
    if (result.person != NOBODY).any():  # The unnamed may be most of the library.
        facts, others = groups.unnamed(db, pack.fingerprint)
        result = outbid(queries, result, others, facts["person"], pack.match_distance)
    born = births(db)
    too_early = taken < [born.get(person, np.nan) for person in result.person.tolist()]
    persons = np.where(too_early, NOBODY, result.person)
    return [
        Match(path, face.box, None, None, distance)
        if person == NOBODY
        else Match(path, face.box, person, names.label(db, person), distance)
        for (_, path, face), person, distance in zip(
            faces, persons.tolist(), result.distance.tolist(), strict=True
        )
    ]
