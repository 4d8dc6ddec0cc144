"""Recognition, trained on the first half of each person's photos and tested on the rest."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from facefold.people.evaluation.matching import LabelledFaces
from facefold.people.faces import NOBODY, Ints, Mask
from facefold.people.recognition import recognize


@dataclass(frozen=True, slots=True)
class HalfAndHalf:
    """The rates are shares of the faces tested; a missed face is unknown, and never nearest."""

    people: int
    tested: int
    nearest: float
    """The nearest known person is the right one, however far: the rate that papers report."""
    right: float
    wrong: float
    unknown: float
    strangers: int
    """Faces of people who were not learnt."""
    strangers_named: int


class Answers(NamedTuple):
    """A row per label. People are numbers, and -1 is nobody."""

    person: Ints
    tested: Mask
    stranger: Mask
    named: Ints
    nearest: Ints


def half_and_half(labelled: LabelledFaces) -> HalfAndHalf | None:
    """None unless someone has two photos."""
    person, tested, stranger, named, nearest = answers_by_halves(labelled)
    if not tested.any():
        return None
    right, unknown = named == person, named == NOBODY
    return HalfAndHalf(
        people=len(np.unique(person[tested])),
        tested=int(tested.sum()),
        nearest=float((nearest == person)[tested].mean()),
        right=float(right[tested].mean()),
        wrong=float((~right & ~unknown)[tested].mean()),
        unknown=float(unknown[tested].mean()),
        strangers=int(stranger.sum()),
        strangers_named=int((stranger & ~unknown).sum()),
    )


def answers_by_halves(labelled: LabelledFaces) -> Answers:
    _, person, sizes = np.unique(labelled.person, return_inverse=True, return_counts=True)
    place = np.empty_like(person)
    place[np.argsort(person, kind="stable")] = np.arange(len(person))
    place -= (sizes.cumsum() - sizes)[person]
    tested = 2 * place >= sizes[person]
    found, rows, faces = labelled.found, labelled.row, labelled.faces
    learnt = ~tested & (sizes[person] > 1) & found
    stranger = (sizes[person] == 1) & found
    asked = (tested & found) | stranger

    library = faces.take(rows[learnt])
    library = replace(library, person=person[learnt], pinned=np.ones(len(library), bool))
    answers = recognize(faces.take(rows[asked]), library, person[learnt], labelled.match_distance)
    named, nearest = np.full((2, len(person)), NOBODY)
    named[asked], nearest[asked] = answers.person, answers.nearest
    return Answers(person, tested, stranger, named, nearest)
