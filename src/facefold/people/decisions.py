"""The decisions that a user can make. Each is one step of undo, inside the caller's transaction."""

from collections.abc import Iterable, Sequence

from facefold.catalog import decided, journal, photos, tally
from facefold.catalog.database import Database
from facefold.catalog.decided import FaceState
from facefold.catalog.journal import Entry
from facefold.errors import DecisionError, InputError
from facefold.people import changes, names
from facefold.people.changes import states_of
from facefold.people.names import PersonKey, label
from facefold.records import Decision, FoundFace

SAME_BOX = 0.5


def name(db: Database, person: int, typed: str) -> int:
    """Naming a group confirms its faces. A name that someone has already merges the two."""
    new = names.clean(typed)
    namesake = names.called_exactly(db, new)
    if namesake and namesake != person:
        entry = Entry(db, f"merge {label(db, person)} into {new}")
        person = changes.join(entry, person, namesake)
    else:
        entry = Entry(db, f"name {label(db, person)} {new}")
        if decided.identity(db, person).name is None:
            entry.claim(person)
    entry.put(
        "identities", *changes.named(decided.identity(db, person), new)._replace(hidden=False)
    )
    return person


def unname(db: Database, person: int) -> None:
    identity = decided.identity(db, person)
    if identity.name is None:
        raise DecisionError(f"person {person} has no name")
    Entry(db, f"remove the name {identity.name}").put("identities", *changes.named(identity, None))


def merge(db: Database, persons: Sequence[int]) -> int:
    first, *others = dict.fromkeys(persons)
    if not others:
        raise DecisionError("a merge takes two different people")
    known = [name for person in (first, *others) if (name := decided.identity(db, person).name)]
    if len(known) > 1:
        raise DecisionError(
            f"{known[0]} and {known[1]} have different names. "
            "If they are one person, give one of them the other's name"
        )
    entry = Entry(db, "merge " + " and ".join(label(db, person) for person in (first, *others)))
    for other in others:
        first = changes.join(entry, first, other)
    return first


def keep_apart(db: Database, one: int, other: int) -> None:
    if one == other:
        raise DecisionError(f"those are both {label(db, one)}; split the faces that differ")
    entry = Entry(db, f"keep {label(db, one)} and {label(db, other)} apart")
    changes.anchor(entry, (one, other))
    changes.keep_apart(entry, one, other)


def split(db: Database, faces: Iterable[int], name: str | None) -> int:
    """These faces are one person, and not whoever they are shown as now."""
    states = states_of(db, faces)
    sources = {face.person for face in states if face.person is not None}
    entry = Entry(db, f"split off {_faces(states)}")
    changes.anchor(entry, sources)
    beside = min(sources, default=None)
    if name is None:
        person = tally.new_person(db, beside)
    elif names.called_exactly(db, names.clean(name)):
        raise DecisionError(f"{name} is already in the library; assign the faces to them")
    else:
        person = changes.new_named(entry, names.clean(name), beside)
    changes.pin(entry, states, person)
    for source in sources:
        changes.keep_apart(entry, source, person)
    return person


def assign(db: Database, faces: Iterable[int], to: PersonKey) -> int:
    """A name that nobody has yet makes a new person."""
    return _assign(db, faces, to)[1]


def _assign(db: Database, faces: Iterable[int], to: PersonKey) -> tuple[Entry, int]:
    states = states_of(db, faces)
    person = names.resolve_or_name(db, to)
    whom = person if isinstance(person, str) else label(db, person)
    entry = Entry(db, f"assign {_faces(states)} to {whom}")
    if isinstance(person, str):
        person = changes.new_named(entry, person, states[0].person)
    changes.anchor(entry, [person, *(face.person for face in states)])
    changes.pin(entry, states, person)
    return entry, person


def confirm_person(db: Database, person: int) -> None:
    Entry(db, f"confirm all faces of {label(db, person)}").claim(person)


def confirm_faces(db: Database, faces: Iterable[int]) -> None:
    states = _grouped(states_of(db, faces))
    entry = Entry(db, f"confirm {_faces(states)}")
    for person in {face.person for face in states}:
        changes.pin(entry, [face for face in states if face.person == person], person)


def reject(db: Database, faces: Iterable[int], person: int | None) -> None:
    """These faces are not `person`, who by default is whoever each is shown as."""
    states = states_of(db, faces)
    wrong = {face.id: person or face.person for face in (states if person else _grouped(states))}
    entry = Entry(db, f"reject {_faces(states)}")
    changes.anchor(entry, wrong.values())
    for face, someone in wrong.items():
        entry.put("rejections", face, someone)
    changes.release(entry, [face for face in states if face.person == wrong[face.id]])


def ignore_faces(db: Database, faces: Iterable[int]) -> None:
    states = states_of(db, faces)
    changes.pin(Entry(db, f"ignore {_faces(states)}"), states, None)


def unignore_faces(db: Database, faces: Iterable[int]) -> None:
    states = states_of(db, faces)
    for face in states:
        if face.person is not None or not face.confirmed:
            raise DecisionError(f"face {face.id} is not ignored, unless its whole person is")
    changes.release(Entry(db, f"stop ignoring {_faces(states)}"), states)


def set_hidden(db: Database, person: int, hidden: bool) -> None:
    """A hidden person goes on gathering their faces, which so stay out of sight too."""
    entry = Entry(db, f"{'ignore' if hidden else 'stop ignoring'} {label(db, person)}")
    identity = decided.identity(db, person)
    if hidden and identity.name is None:
        entry.claim(person)
    entry.put("identities", *identity._replace(hidden=hidden))


def set_cover(db: Database, face: int) -> int:
    [state] = _grouped(states_of(db, [face]))
    assert state.person is not None
    entry = Entry(db, f"choose the cover of {label(db, state.person)}")
    changes.anchor(entry, [state.person])
    changes.pin(entry, [state], state.person)
    entry.put("identities", *decided.identity(db, state.person)._replace(cover=state.id))
    return state.person


def draw(db: Database, photo: int, found: FoundFace, to: PersonKey) -> int:
    """A box over a face that the library has already assigns that face."""
    stored = photos.by_id(db, photo)
    assert stored is not None
    there = [face for face in photos.faces_in(db, photo) if face.origin != "forgotten"]
    same = max(there, key=lambda face: face.box.overlap(found.box), default=None)
    if same and same.box.overlap(found.box) >= SAME_BOX:
        assign(db, [same.id], to)
        return same.id
    face = photos.add_face(db, stored, found, "drawn")
    entry, _ = _assign(db, [face], to)
    entry.drew(face)
    return face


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
