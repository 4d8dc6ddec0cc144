"""Grouping and recognition on labelled faces, and everything there is to say about the result."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from facefold.people.evaluation.halves import HalfAndHalf, half_and_half
from facefold.people.evaluation.matching import LabelledFaces
from facefold.people.evaluation.metrics import Scores, number_groups, overlaps, score_groups
from facefold.people.evaluation.separation import (
    PairDistances,
    Separation,
    pair_distances,
    separation,
)
from facefold.people.faces import Ints
from facefold.people.grouping import group_faces
from facefold.records import GroupSettings

WORST = 10


@dataclass(frozen=True, slots=True)
class Split:
    person: str
    pieces: tuple[int, ...]
    """Their faces in each group, the most first; a face in no group is a piece of 1."""


@dataclass(frozen=True, slots=True)
class Merge:
    people: dict[str, int]
    """The faces of each person in one group, the most first."""


@dataclass(frozen=True, slots=True)
class Evaluation:
    labelled: int
    missed: tuple[Path, ...]
    """The photo of each labelled face that was not found."""
    unlabelled: int
    """Faces that took part in the grouping and count in no score."""
    guessed: int
    """Labels without a point, in photos of several faces."""
    repeated: int
    """Further labels that said the same of the same photo, or of a copy."""
    match_distance: float
    cutoff: float
    scores: Scores
    splits: tuple[Split, ...]
    merges: tuple[Merge, ...]
    separation: Separation | None
    recognition: HalfAndHalf | None
    distances: PairDistances = field(repr=False, compare=False)


def evaluate_faces(labelled: LabelledFaces, how: GroupSettings) -> Evaluation:
    grouping = group_faces(labelled.faces, labelled.match_distance, how)
    groups, found = labelled.per_label(grouping.person), labelled.found
    names, person = np.unique(labelled.person, return_inverse=True)
    cells = overlaps(person[found], number_groups(groups[found]))
    distances = pair_distances(labelled.faces.descriptors[labelled.row[found]], person[found])
    return Evaluation(
        labelled=len(person),
        missed=tuple(labelled.paths[label] for label in np.flatnonzero(~found).tolist()),
        unlabelled=len(labelled.faces) - int(found.sum()),
        guessed=labelled.guessed,
        repeated=labelled.repeated,
        match_distance=labelled.match_distance,
        cutoff=grouping.calibration.cutoff,
        scores=score_groups(person, groups, found=found),
        splits=tuple(
            Split(str(names[cells.person[some[0]]]), tuple(cells.faces[some].tolist()))
            for some in _most_divided(cells.person, cells.faces)
        ),
        merges=tuple(
            Merge({str(names[cells.person[cell]]): int(cells.faces[cell]) for cell in some})
            for some in _most_divided(cells.group, cells.faces)
        ),
        separation=separation(distances),
        recognition=half_and_half(labelled),
        distances=distances,
    )


def _most_divided(whole: Ints, faces: Ints) -> list[Ints]:
    """The cells, largest first, of the wholes (people or groups) that cost BCubed the most."""
    sizes = np.bincount(whole, faces)
    cost = sizes - np.bincount(whole, faces**2) / sizes.clip(min=1)
    worst = [one for one in np.argsort(-cost, kind="stable")[:WORST] if cost[one] > 0]
    by_size = np.argsort(-faces, kind="stable")
    return [by_size[whole[by_size] == one] for one in worst]
