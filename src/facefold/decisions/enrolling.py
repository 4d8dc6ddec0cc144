"""The decision that example faces are the people whom they were given for."""

from collections.abc import Mapping, Sequence

from facefold.catalog import decisions
from facefold.catalog.database import Database
from facefold.catalog.journal import UndoStep
from facefold.decisions import changes, names
from facefold.errors import DecisionError


def enroll(
    db: Database, what: str, faces: Mapping[str, Sequence[int]], released: Sequence[int]
) -> dict[str, int]:
    """Everyone in one step, which returns the person of each name. A name may have no faces.

    Faces that are confirmed as someone unnamed bring that whole person along.
    """
    step = UndoStep(db, "enroll", what)
    if released:
        changes.release(step, changes.states_of(db, released))
    return {name: _enroll(step, name, some) for name, some in faces.items()}


def _enroll(step: UndoStep, name: str, faces: Sequence[int]) -> int:
    db = step.db
    states, person = decisions.states(db, faces), names.called(db, name)
    owners = {face.person for face in states if face.confirmed and face.person} - {person}
    person = person or changes.new_named(step, name, states[0].person if states else None)
    for owner in filter(None, owners):
        if other := decisions.identity(db, owner).name:
            raise DecisionError(f"{name} and {other} were given faces of one confirmed person")
        person = changes.join(step, person, owner)
    if faces:
        changes.pin(step, changes.states_of(db, faces), person, fresh=True)
    return person
