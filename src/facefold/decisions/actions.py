"""The decisions that a user can make. Each is one step of undo, inside the caller's transaction."""

from collections.abc import Iterable, Sequence
from datetime import date

from facefold.catalog import decisions, journal, people, photos
from facefold.catalog.database import Database
from facefold.catalog.decisions import FaceState
from facefold.catalog.journal import UndoStep
from facefold.decisions import anchors, changes, names
from facefold.decisions.changes import states_of
from facefold.decisions.names import PersonKey, label
from facefold.errors import DecisionError, InputError
from facefold.photos import dates
from facefold.records import Box, Decision, FoundFace, Photo

SAME_BOX = 0.5


def name(db: Database, person: int, typed: str) -> int:
    """Naming a group confirms its faces. Someone else's name merges the two, spelt as it was."""
    new = names.clean(typed)
    namesake = names.called(db, new)
    if namesake and namesake != person:
        new = label(db, namesake)
        step = UndoStep(db, "merge", f"merge {label(db, person)} into {new}")
        person = changes.join(step, person, namesake)
    else:
        step = UndoStep(db, "name", f"name {label(db, person)} {new}")
        if decisions.identity(db, person).name is None:
            step.claim(person)
    step.put(
        "identities", *changes.named(decisions.identity(db, person), new)._replace(hidden=False)
    )
    return person


def unname(db: Database, person: int) -> None:
    identity = decisions.identity(db, person)
    if identity.name is None:
        raise DecisionError(f"{label(db, person)} has no name")
    UndoStep(db, "name", f"remove the name {identity.name}").put(
        "identities", *changes.named(identity, None)
    )


def born(db: Database, person: int, typed: str | int | date | None) -> list[int]:
    """Returns the person's faces from before the date. The confirmed ones stay theirs."""
    identity, who = decisions.identity(db, person), label(db, person)
    if typed is None:
        if identity.born is None:
            raise DecisionError(f"{who} has no birth date")
        step = UndoStep(db, "born", f"remove the birth date of {who}")
        step.put("identities", *identity._replace(born=None))
        return []
    period = dates.past_period(typed)
    step = UndoStep(db, "born", f"set the birth date of {who} to {period}")
    earlier = changes.release_before(step, person, period)
    if not decisions.exists(db, person):
        raise DecisionError(f"every photo of {who} is from before {period}")
    changes.anchor(step, [person])
    step.put("identities", *identity._replace(born=period))
    return [face.id for face in earlier]


def merge(db: Database, persons: Sequence[int]) -> int:
    first, *others = dict.fromkeys(persons)
    if not others:
        raise DecisionError("a merge takes two different people")
    known = [name for person in (first, *others) if (name := decisions.identity(db, person).name)]
    if len(known) > 1:
        raise DecisionError(
            f"{known[0]} and {known[1]} have different names. "
            "If they are one person, give one of them the other's name"
        )
    step = UndoStep(
        db, "merge", "merge " + " and ".join(label(db, person) for person in (first, *others))
    )
    for other in others:
        first = changes.join(step, first, other)
    return first


def keep_apart(db: Database, one: int, other: int) -> None:
    if one == other:
        raise DecisionError(f"those are both {label(db, one)}; split the faces that differ")
    step = UndoStep(db, "keep apart", f"keep {label(db, one)} and {label(db, other)} apart")
    changes.anchor(step, (one, other))
    changes.keep_apart(step, one, other)


def split(db: Database, faces: Iterable[int], name: str | None) -> int:
    """These faces are one person, and not whoever they are shown as now."""
    states = states_of(db, faces)
    sources = {face.person for face in states if face.person is not None}
    step = UndoStep(db, "split", f"split off {_faces(states)}")
    for source in sources:
        anchors.hold(step, source, states)
    beside = min(sources, default=None)
    if name is None:
        person = people.new_person(db, beside)
    elif names.called(db, names.clean(name)):
        raise DecisionError(f"{name} is already in the library; assign the faces to them")
    else:
        person = changes.new_named(step, names.clean(name), beside)
    changes.pin(step, states, person)
    for source in sources:
        changes.keep_apart(step, source, person)
    return person


def assign(db: Database, faces: Iterable[int], to: PersonKey) -> int:
    """A name that nobody has yet makes a new person."""
    return _assign(db, faces, to)[1]


def _assign(db: Database, faces: Iterable[int], to: PersonKey) -> tuple[UndoStep, int]:
    states = states_of(db, faces)
    person = names.resolve_or_name(db, to)
    whom = person if isinstance(person, str) else label(db, person)
    step = UndoStep(db, "assign", f"assign {_faces(states)} to {whom}")
    if isinstance(person, str):
        person = changes.new_named(step, person, states[0].person)
    changes.anchor(step, [person])
    for source in {face.person for face in states if face.person} - {person}:
        anchors.hold(step, source, states, person)
    changes.pin(step, states, person)
    return step, person


def confirm_person(db: Database, person: int) -> None:
    UndoStep(db, "confirm", f"confirm all faces of {label(db, person)}").claim(person)


def confirm_faces(db: Database, faces: Iterable[int]) -> None:
    states = _grouped(states_of(db, faces))
    step = UndoStep(db, "confirm", f"confirm {_faces(states)}")
    for person in {face.person for face in states}:
        changes.pin(step, [face for face in states if face.person == person], person)


def reject(db: Database, faces: Iterable[int], person: int | None) -> None:
    """These faces are not `person`, who by default is whoever each is shown as."""
    states = states_of(db, faces)
    wrong = {face.id: person or face.person for face in (states if person else _grouped(states))}
    step = UndoStep(db, "reject", f"reject {_faces(states)}")
    for source in set(filter(None, wrong.values())):
        anchors.hold(step, source, states)
    for face, someone in wrong.items():
        step.put("rejections", face, someone)
    changes.release(step, [face for face in states if face.person == wrong[face.id]])


def ignore_faces(db: Database, faces: Iterable[int]) -> None:
    states = states_of(db, faces)
    changes.pin(UndoStep(db, "ignore", f"ignore {_faces(states)}"), states, None)


def unignore_faces(db: Database, faces: Iterable[int]) -> None:
    states = states_of(db, faces)
    for face in states:
        if face.person is not None or not face.confirmed:
            raise DecisionError(f"face {face.id} is not ignored, unless its whole person is")
    changes.release(UndoStep(db, "ignore", f"stop ignoring {_faces(states)}"), states)


def set_hidden(db: Database, person: int, hidden: bool) -> None:
    """A hidden person goes on gathering their faces, which so stay out of sight too."""
    step = UndoStep(db, "ignore", f"{'ignore' if hidden else 'stop ignoring'} {label(db, person)}")
    identity = decisions.identity(db, person)
    if hidden and identity.name is None:
        step.claim(person)
    step.put("identities", *identity._replace(hidden=hidden))


def set_cover(db: Database, face: int) -> int:
    [state] = _grouped(states_of(db, [face]))
    assert state.person is not None
    step = UndoStep(db, "cover", f"choose the cover of {label(db, state.person)}")
    changes.anchor(step, [state.person])
    changes.pin(step, [state], state.person)
    step.put("identities", *decisions.identity(db, state.person)._replace(cover=state.id))
    return state.person


def box_inside(photo: Photo, sides: Sequence[int]) -> Box:
    box = Box(*map(int, sides))
    across = 0 <= box.left < box.left + box.width <= photo.width
    if not (across and 0 <= box.top < box.top + box.height <= photo.height):
        raise InputError(f"that box is not inside the photo of {photo.width} x {photo.height}")
    return box


def draw(db: Database, photo: int, found: FoundFace, to: PersonKey) -> int:
    """A box over a face that the library has already assigns that face."""
    stored = photos.by_id(db, photo)
    assert stored is not None
    there = [face for face in photos.faces_in(db, photo) if face.origin != "forgotten"]
    there = [face for face in there if face.frame == found.frame]
    same = max(there, key=lambda face: face.box.overlap(found.box), default=None)
    if same and same.box.overlap(found.box) >= SAME_BOX:
        assign(db, [same.id], to)
        return same.id
    face = photos.add_face(db, stored, found, "drawn")
    step, _ = _assign(db, [face], to)
    step.drew(face)
    return face


def answer(db: Database, face: int, other_face: int, same: bool) -> None:
    """Whether the people whom two faces stand for are one."""
    [one], [other] = states_of(db, [face]), states_of(db, [other_face])
    if one.person is None:
        one, other = other, one
    if one.person is None or one.person == other.person:
        raise DecisionError("that question has been settled since it was asked")
    if other.person is None and same:
        assign(db, [other.id], one.person)
    elif other.person is None:
        reject(db, [other.id], one.person)
    elif same:
        merge(db, [one.person, other.person])
    else:
        keep_apart(db, one.person, other.person)


def undo(db: Database, steps: int) -> list[Decision]:
    if steps < 1:
        raise InputError("the number of steps must be 1 or more")
    undone = journal.history(db, steps)
    if not undone:
        raise DecisionError("there is nothing to undo")
    for decision in undone:
        journal.undo(db, decision.id)
    return undone


def _grouped(states: list[FaceState]) -> list[FaceState]:
    for face in states:
        if face.person is None:
            raise DecisionError(f"face {face.id} belongs to nobody")
    return states


def _faces(states: Sequence[FaceState]) -> str:
    return f"face {states[0].id}" if len(states) == 1 else f"{len(states):,} faces"
