"""Keeping an unnamed group in place once faces are taken out of it, without confirming all of it.

"Not this person" needs a person who lasts, and so some pinned faces. But the group may be two
siblings, whose other faces must stay free to be shared out. So only a few are pinned. If a face was
assigned to someone, their `claim` is minus that person's id: nobody chose them, and they may go.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from facefold.catalog import decisions, settings
from facefold.catalog.database import Database
from facefold.catalog.decisions import FaceState, Identity
from facefold.catalog.journal import UndoStep
from facefold.catalog.people import Placement

if TYPE_CHECKING:
    import numpy as np

_ANCHORS = 5
_CANDIDATES = 200


def hold(step: UndoStep, person: int, leaving: Sequence[FaceState], to: int | None = None) -> None:
    """Pins the faces that are most like the group, and least like those `leaving` it `to` someone.

    Once faces go to a second person, and the anchors resemble those, the group is two people with
    names. It is then let go, for them to share.
    """
    db, gone = step.db, [face.id for face in leaving]
    if decisions.is_anchored(db, person):
        if to is not None and (anchors := _provisional(db, person, to)):
            _let_go_if_alike(step, person, anchors, gone)
        return
    central = decisions.most_central(db, person, _CANDIDATES + len(gone))
    faces, staying = _descriptors(db, set(central) - set(gone))
    _, theirs = _descriptors(db, gone)
    if len(faces) < 2 or not len(theirs):
        step.claim(person)
        return
    fit = staying @ (staying.mean(axis=0) - theirs.mean(axis=0))
    best = (-fit).argsort(kind="stable")[: min(_ANCHORS, len(faces) // 2)]
    _place(step, [faces[row] for row in best], pinned=True, claim=to and -to)


def _provisional(db: Database, person: int, to: int) -> list[int]:
    """The anchors, if someone else's faces caused them and nothing more is said of the person."""
    pins = decisions.pins(db, person, _ANCHORS + 1)
    spoken_of = (
        decisions.identity(db, person) != Identity(person)
        or person in decisions.claimed(db)
        or decisions.rejected_from(db, person)
        or decisions.apart_from(db, person)
    )
    loose = all(claim and claim < 0 and claim != -to for claim in pins.values())
    return list(pins) if loose and len(pins) <= _ANCHORS and not spoken_of else []


def _let_go_if_alike(step: UndoStep, person: int, anchors: list[int], gone: list[int]) -> None:
    central = decisions.most_central(step.db, person, _CANDIDATES)
    ours, theirs, members = (_descriptors(step.db, some)[1] for some in (anchors, gone, central))
    if len(ours) and len(theirs) and len(members):
        mean = ours.mean(axis=0)
        if (members @ mean < theirs.mean(axis=0) @ mean).mean() > 1 / 4:
            _place(step, anchors, pinned=False, claim=None)
            step.become("take apart")


def _place(step: UndoStep, faces: list[int], *, pinned: bool, claim: int | None) -> None:
    states = decisions.states(step.db, faces)
    step.place([Placement(s.id, s.person, s.centrality, False, pinned, claim) for s in states])


def _descriptors(db: Database, faces: Iterable[int]) -> "tuple[list[int], np.ndarray]":
    import numpy as np

    pack = settings.pack(db)
    found = decisions.descriptors(db, faces, pack.fingerprint) if pack else {}
    return list(found), np.array([np.frombuffer(vector, "<f4") for vector in found.values()])
