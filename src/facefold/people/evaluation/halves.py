"""Recognition, trained on the first half of each person's photos and tested on the rest."""

from dataclasses import dataclass, replace

import numpy as np

from facefold.people.evaluation.matching import LabelledFaces
from facefold.people.faces import NOBODY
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


def half_and_half(labelled: LabelledFaces) -> HalfAndHalf | None:
    """None unless someone has two photos."""
    _, person, sizes = np.unique(labelled.person, return_inverse=True, return_counts=True)
    place = np.empty_like(person)
    place[np.argsort(person, kind="stable")] = np.arange(len(person))
    place -= (sizes.cumsum() - sizes)[person]
    tested = 2 * place >= sizes[person]
    if not tested.any():
        return None
    found, rows, faces = labelled.found, labelled.row, labelled.faces
    learnt = ~tested & (sizes[person] > 1) & found
    strangers = (sizes[person] == 1) & found
    asked = (tested & found) | strangers

    library = faces.take(rows[learnt])
    library = replace(library, person=person[learnt], pinned=np.ones(len(library), bool))
    answers = recognize(faces.take(rows[asked]), library, person[learnt], labelled.match_distance)
    named, nearest = np.full((2, len(person)), NOBODY)
    named[asked], nearest[asked] = answers.person, answers.nearest
    right, unknown = named == person, named == NOBODY
    return HalfAndHalf(
        people=int((sizes > 1).sum()),
        tested=int(tested.sum()),
        nearest=float((nearest == person)[tested].mean()),
        right=float(right[tested].mean()),
        wrong=float((~right & ~unknown)[tested].mean()),
        unknown=float(unknown[tested].mean()),
        strangers=int(strangers.sum()),
        strangers_named=int((strangers & ~unknown).sum()),
    )
