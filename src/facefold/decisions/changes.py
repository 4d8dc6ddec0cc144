"""The changes that decisions are made of. Together they keep these true:

- no face is shown with a person that it was rejected from;
- no unconfirmed face is shown with a person who was born after its photo was taken;
- the faces of one track in a video are one person;
- a person who is spoken of in a decision has pinned faces, and so outlasts regrouping.
"""

from collections.abc import Iterable, Sequence

from facefold.catalog import decisions, people
from facefold.catalog.database import Database
from facefold.catalog.decisions import FaceState, Identity
from facefold.catalog.journal import UndoStep
from facefold.catalog.people import Placement
from facefold.decisions import names
from facefold.errors import DecisionError, NotFoundError

# A face that was central among others should not become its new person's cover.
_NEWCOMER = 0.5


def states_of(db: Database, faces: Iterable[int]) -> list[FaceState]:
    wanted = set(map(int, faces))
    if not wanted:
        raise DecisionError("no faces were given")
    states = decisions.states(db, wanted)
    if missing := wanted - {state.id for state in states}:
        raise NotFoundError(f"no face has the id {min(missing)}; `facefold faces` lists them")
    return states


def named(identity: Identity, name: str | None) -> Identity:
    return identity._replace(name=name, folded=name and names.fold(name))


def new_named(step: UndoStep, name: str, beside: int | None = None) -> int:
    person = people.new_person(step.db, beside)
    step.put("identities", *named(Identity(person), name))
    return person


def anchor(step: UndoStep, persons: Iterable[int | None]) -> None:
    """A group that grouping made becomes a person who lasts, with the faces it has now."""
    for person in set(persons):
        if person is not None and not decisions.is_anchored(step.db, person):
            step.claim(person)


def pin(
    step: UndoStep, faces: Sequence[FaceState], person: int | None, *, fresh: bool = False
) -> None:
    """With no person, the faces are ignored. Fresh ones draw in others at the next grouping."""
    faces = _whole_tracks(step.db, faces)
    if person is not None:
        for face in faces:
            step.delete("rejections", face.id, person)
    step.place([_moved(face, person)._replace(fresh=fresh, pinned=True) for face in faces])


def release(step: UndoStep, faces: Sequence[FaceState]) -> None:
    """Leave these faces to the next grouping."""
    faces = _whole_tracks(step.db, faces)
    step.place([Placement(face.id, None, 0.0, fresh=True) for face in faces])


def _whole_tracks(db: Database, faces: Sequence[FaceState]) -> list[FaceState]:
    given = {face.id for face in faces}
    others = people.with_their_tracks(db, given) - given
    return [*faces, *(decisions.states(db, others) if others else ())]


def release_before(step: UndoStep, person: int, born: str) -> list[FaceState]:
    """Release the unconfirmed faces from before a birth. Returns all such faces, as they were."""
    earlier = decisions.members_before(step.db, person, born)
    release(step, [face for face in earlier if not face.confirmed])
    return earlier


def keep_apart(step: UndoStep, one: int, other: int) -> None:
    step.put("apart", one, other)
    step.put("apart", other, one)


def join(step: UndoStep, one: int, other: int) -> int:
    """Make two persons one. The larger keeps its id, so the cost is the size of the smaller."""
    db = step.db
    keeper, leaver = sorted((one, other), key=lambda person: (-decisions.size(db, person), person))
    kept, left = decisions.identity(db, keeper), decisions.identity(db, leaver)
    born = _birth_of_both(step, kept, left)
    # The user judged an unnamed group as a whole. A named person's suggestions stay suggestions.
    for identity in (kept, left):
        if identity.name is None:
            step.claim(identity.person)
    people.settle(db, leaver)

    _hand_over_refusals(step, leaver, keeper)
    refused = decisions.states(db, decisions.rejected_from(db, keeper))
    release(step, [face for face in refused if face.person in (keeper, leaver)])

    members = decisions.members(db, leaver)
    if not all(face.confirmed for face in members):
        people.settle(db, keeper)
    step.place([_moved(face, keeper)._replace(pinned=face.confirmed) for face in members])

    step.delete("identities", leaver)
    hidden, cover = kept.hidden and left.hidden, kept.cover or left.cover
    both = kept._replace(hidden=hidden, cover=cover, born=born)
    step.put("identities", *named(both, kept.name or left.name))
    return keeper


def _birth_of_both(step: UndoStep, one: Identity, other: Identity) -> str | None:
    """The more exact of two dates that agree. The one who lacked it gives up earlier faces."""
    vague, exact = sorted((one, other), key=lambda identity: len(identity.born or ""))
    if exact.born is None or exact.born == vague.born:
        return exact.born
    first, second = (names.label(step.db, identity.person) for identity in (exact, vague))
    if not exact.born.startswith(vague.born or ""):
        raise DecisionError(
            f"the birth date of {first} is {exact.born}, and that of {second} is {vague.born}. "
            "If they are one person, change or remove one of the dates first"
        )
    earlier = release_before(step, vague.person, exact.born)
    if earlier and not decisions.exists(step.db, vague.person):
        raise DecisionError(
            f"every photo of {second} is from before {exact.born}, the birth date of {first}. "
            "If the photos' dates are wrong, assign the faces"
        )
    return exact.born


def _hand_over_refusals(step: UndoStep, leaver: int, keeper: int) -> None:
    for face in decisions.rejected_from(step.db, leaver):
        step.delete("rejections", face, leaver)
        step.put("rejections", face, keeper)
    for other in decisions.apart_from(step.db, leaver):
        step.delete("apart", leaver, other)
        step.delete("apart", other, leaver)
        if other != keeper:
            keep_apart(step, keeper, other)


def _moved(face: FaceState, person: int | None) -> Placement:
    stays = person == face.person
    return Placement(face.id, person, face.centrality * (1 if stays else _NEWCOMER))
