"""The database of known people: teaching it from examples, and asking it who a face is."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from facefold.catalog import decided, groups, photos, settings
from facefold.catalog.database import Database
from facefold.catalog.decided import FaceState
from facefold.catalog.journal import Entry
from facefold.errors import DecisionError
from facefold.people import changes, names
from facefold.people.grouping import NOBODY
from facefold.people.recognition import choose_subject, outbid, recognize
from facefold.people.regroup import calibration
from facefold.records import FoundFace, Match, PackInUse, Skipped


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
        for state in decided.states(db, [faces[choice].id])
        if not (state.confirmed and state.person is None)
        and not (person and decided.is_rejected(db, state.id, person))
    }
    if not chosen:
        raise DecisionError(f"the faces in those photos were ignored, or rejected from {name}")
    left_out = [
        Skipped(path, f"no face in it is {name}" if photo in usable else "no face to learn from")
        for photo, path in examples.items()
        if photo not in chosen
    ]
    return _teach(db, name, person, list(chosen.values())), len(chosen), left_out


def _teach(db: Database, name: str, person: int | None, faces: Sequence[FaceState]) -> int:
    """Faces that are confirmed as someone unnamed bring that whole person along."""
    entry = Entry(db, f"enroll {name}")
    owners = {face.person for face in faces if face.confirmed and face.person} - {person}
    person = person or changes.new_named(entry, name, faces[0].person)
    for owner in filter(None, owners):
        if other := decided.identity(db, owner).name:
            raise DecisionError(
                f"those photos show {other}. To rename them, use `facefold name`; "
                "if a face is wrongly theirs, reject it first"
            )
        person = changes.join(entry, person, owner)
    changes.pin(entry, changes.states_of(db, (face.id for face in faces)), person, fresh=True)
    settings.put(db, "regroup", True)
    return person


def identify(
    db: Database, pack: PackInUse, found: Sequence[tuple[Path, Sequence[FoundFace]]]
) -> list[Match]:
    faces = [(i, path, face) for i, (path, some) in enumerate(found) for face in some]
    facts, exemplars = groups.exemplars(db, pack.fingerprint)
    if not faces or not len(exemplars):
        return [Match(path, face.box, None, None, None) for _, path, face in faces]
    queries = np.array([face.descriptor for _, _, face in faces], np.float32)
    result = recognize(
        queries,
        exemplars,
        facts["person"],
        pack.match_distance,
        calibration(db),
        photo=np.array([photo for photo, _, _ in faces]),
    )
    if (result.person != NOBODY).any():  # The unnamed may be most of the library.
        facts, others = groups.unnamed(db, pack.fingerprint)
        result = outbid(queries, result, others, facts["person"], pack.match_distance)
    return [
        Match(path, face.box, None, None, distance)
        if person == NOBODY
        else Match(path, face.box, person, names.label(db, person), distance)
        for (_, path, face), person, distance in zip(
            faces, result.person.tolist(), result.distance.tolist(), strict=True
        )
    ]
