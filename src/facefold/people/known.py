"""The database of known people: teaching it from examples, and asking it who a face is."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from facefold.catalog import decided, groups, photos, settings
from facefold.catalog.database import Database
from facefold.catalog.journal import Entry
from facefold.errors import DecisionError
from facefold.people import changes, names
from facefold.people.grouping import NOBODY
from facefold.people.recognition import choose_subject, recognize
from facefold.people.regroup import calibration
from facefold.records import FoundFace, Match, PackInUse, Skipped


def enroll(
    db: Database, pack: PackInUse, name: str, examples: Mapping[int, Path]
) -> tuple[int, int, list[Skipped]]:
    """Pin the face that the examples share. Returns the person, the faces used, and the rest."""
    person = names.called(db, name)
    candidates = {photo: _candidates(db, pack, photo, person) for photo in examples}
    usable = {photo: faces for photo, faces in candidates.items() if faces}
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
    chosen = {
        photo: faces[choice].id
        for (photo, faces), choice in zip(usable.items(), choices, strict=True)
        if choice is not None
    }
    entry = Entry(db, f"enroll {name}")
    states = changes.states_of(db, chosen.values())
    person = person or changes.new_named(entry, name, states[0].person)
    changes.pin(entry, states, person, fresh=True)
    settings.put(db, "regroup", True)
    left_out = [
        Skipped(path, f"no face in it is {name}" if photo in usable else "no face to learn from")
        for photo, path in examples.items()
        if photo not in chosen
    ]
    return person, len(chosen), left_out


def _candidates(
    db: Database, pack: PackInUse, photo: int, person: int | None
) -> list[photos.StoredFace]:
    """The photo's faces, less those that the user has said are someone else."""
    faces = [face for face in photos.faces_in(db, photo, pack.fingerprint) if face.vector]
    taken = {
        state.id
        for state in decided.states(db, (face.id for face in faces))
        if (state.confirmed and (state.person is None or state.person != person))
        or (person and decided.is_rejected(db, state.id, person))
    }
    return [face for face in faces if face.id not in taken]


def identify(
    db: Database, pack: PackInUse, found: Sequence[tuple[Path, Sequence[FoundFace]]]
) -> list[Match]:
    faces = [(i, path, face) for i, (path, some) in enumerate(found) for face in some]
    facts, exemplars = groups.exemplars(db, pack.fingerprint)
    if not faces or not len(exemplars):
        return [Match(path, face.box, None, None, None) for _, path, face in faces]
    result = recognize(
        np.array([face.descriptor for _, _, face in faces], np.float32),
        exemplars,
        facts["person"],
        pack.match_distance,
        calibration(db),
        photo=np.array([photo for photo, _, _ in faces]),
    )
    return [
        Match(path, face.box, None, None, distance)
        if person == NOBODY
        else Match(path, face.box, person, names.label(db, person), distance)
        for (_, path, face), person, distance in zip(
            faces, result.person.tolist(), result.distance.tolist(), strict=True
        )
    ]
