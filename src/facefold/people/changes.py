"""The steps that decisions are made of. Together they keep these true:

- a pinned face is shown with the person it is pinned to;
- no face is shown with a person that it was rejected from;
- a person who is spoken of in a decision has pinned faces, and so outlasts regrouping.
"""

from collections.abc import Iterable, Sequence

from facefold.catalog import decided, journal, tally
from facefold.catalog.database import Database
from facefold.catalog.decided import FaceState, Identity
from facefold.catalog.journal import Entry
from facefold.catalog.tally import Placement
from facefold.errors import DecisionError, NotFoundError
from facefold.people import names

# A face that was central among others should not become its new person's cover.
_NEWCOMER = 0.5


def states_of(db: Database, faces: Iterable[int]) -> list[FaceState]:
    wanted = set(map(int, faces))
    if not wanted:
        raise DecisionError("no faces were given")
    states = decided.states(db, wanted)
    if missing := wanted - {state.id for state in states}:
        raise NotFoundError(f"no face has the id {min(missing)}; `facefold faces` lists them")
    return states


def named(identity: Identity, name: str | None) -> Identity:
    return identity._replace(name=name, folded=name and names.fold(name))


def new_named(entry: Entry, name: str, beside: int | None = None) -> int:
    person = tally.new_person(entry.db, beside)
    entry.put("identities", *named(Identity(person), name))
    return person


def anchor(entry: Entry, persons: Iterable[int | None]) -> None:
    """A group that grouping made becomes a person who lasts, with the faces it has now."""
    for person in set(persons):
        if person is not None and not decided.is_anchored(entry.db, person):
            entry.claim(person)


def pin(
    entry: Entry, faces: Sequence[FaceState], person: int | None, *, fresh: bool = False
) -> None:
    """With no person, the faces are ignored. Fresh ones draw in others at the next grouping."""
    journal.settle_faces(entry.db, (face.id for face in faces))
    for face in faces:
        entry.put("pins", face.id, person, None)
        if person is not None:
            entry.delete("rejections", face.id, person)
    entry.place([_moved(face, person)._replace(fresh=fresh) for face in faces])


def release(entry: Entry, faces: Sequence[FaceState]) -> None:
    """Leave these faces to the next grouping."""
    journal.settle_faces(entry.db, (face.id for face in faces))
    for face in faces:
        entry.delete("pins", face.id)
    entry.place([Placement(face.id, None, 0.0, fresh=True) for face in faces])


def keep_apart(entry: Entry, one: int, other: int) -> None:
    entry.put("apart", one, other)
    entry.put("apart", other, one)


def join(entry: Entry, one: int, other: int) -> int:
    """Make two persons one. The larger keeps its id, so the cost is the size of the smaller."""
    db = entry.db
    keeper, leaver = sorted((one, other), key=lambda person: (-decided.size(db, person), person))
    kept, left = decided.identity(db, keeper), decided.identity(db, leaver)
    # The user judged an unnamed group as a whole. A named person's suggestions stay suggestions.
    for identity in (kept, left):
        if identity.name is None:
            entry.claim(identity.person)
    journal.settle(db, leaver)

    _hand_over_refusals(entry, leaver, keeper)
    refused = decided.states(db, decided.rejected_from(db, keeper))
    release(entry, [face for face in refused if face.person in (keeper, leaver)])

    members = decided.members(db, leaver)
    if not all(face.confirmed for face in members):
        journal.settle(db, keeper)
    entry.hand_over_pins(leaver, keeper)
    entry.place([_moved(face, keeper) for face in members])

    entry.delete("identities", leaver)
    both = kept._replace(hidden=kept.hidden and left.hidden, cover=kept.cover or left.cover)
    entry.put("identities", *named(both, kept.name or left.name))
    return keeper


def _hand_over_refusals(entry: Entry, leaver: int, keeper: int) -> None:
    for face in decided.rejected_from(entry.db, leaver):
        entry.delete("rejections", face, leaver)
        entry.put("rejections", face, keeper)
    for other in decided.apart_from(entry.db, leaver):
        entry.delete("apart", leaver, other)
        entry.delete("apart", other, leaver)
        if other != keeper:
            keep_apart(entry, keeper, other)


def _moved(face: FaceState, person: int | None) -> Placement:
    stays = person == face.person
    return Placement(face.id, person, face.centrality * (1 if stays else _NEWCOMER))
