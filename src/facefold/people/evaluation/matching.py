"""Which found face each label means."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from facefold.people.evaluation.labels import Label
from facefold.people.faces import FaceSet, Floats, Ints, Mask
from facefold.people.recognition import distances_to_person

MISSED = -1
_OUTSIDE = 1e6


@dataclass(frozen=True, slots=True)
class LabelledFaces:
    """All faces in some labelled photos, as yet ungrouped, and the labels one by one."""

    faces: FaceSet
    match_distance: float
    person: NDArray[np.str_]
    row: Ints
    """Each label's face, or -1 where none was found."""
    paths: Sequence[Path]
    guessed: int = 0
    """Labels without a point in photos of several faces."""
    repeated: int = 0
    """Labels that were dropped for saying the same of the same photo, or of a copy."""

    @property
    def found(self) -> Mask:
        return self.row > MISSED

    def per_label(self, groups: Ints) -> Ints:
        """Each label's group, given each face's; -1 where its face was missed."""
        return np.append(groups, MISSED)[self.row]


def match_labels(
    labels: Sequence[Label],
    faces: FaceSet,
    boxes_in: Mapping[Path, Mapping[int, Sequence[int]]],
    match_distance: float,
) -> LabelledFaces:
    """Give each label a face of its own. Copies of a photo with the same label count once.

    `boxes_in` has each file's faces by their rows, as that file shows them. A label without a point
    takes the face most like the person's photos of one face, and for want of those the largest.
    """
    by_file: dict[Path, list[Label]] = defaultdict(list)
    for label in dict.fromkeys(labels):
        by_file[label.path].append(label)
    photos, rows_in = by_file.values(), {path: list(boxes) for path, boxes in boxes_in.items()}
    alone = defaultdict(list)
    for first, *others in photos:
        if not others and len(rows := rows_in.get(first.path, [])) == 1:
            alone[first.person].append(rows[0])

    def cost(label: Label, rows: list[int]) -> Floats:
        boxes = np.array(list(boxes_in[label.path].values()))
        if label.point is not None:
            return _offsets(label.point, boxes)
        area = boxes[:, 2] * boxes[:, 3]
        unlike = np.ones(len(rows), np.float32)
        if examples := alone[label.person][:100]:
            here, there = faces.descriptors[rows], faces.descriptors[examples]
            unlike = (distances_to_person(here, there) / match_distance).clip(max=1)
        # Any label with a point has the first claim.
        costs: Floats = 10 + unlike - 0.01 * area / max(area.max(), 1)
        return costs

    row_of, guessed = {}, 0
    for some in photos:
        if rows := list(rows_in.get(some[0].path, ())):
            costs = np.array([cost(label, rows) for label in some])
            for which, face in zip(*linear_sum_assignment(costs), strict=True):
                if costs[which, face] < _OUTSIDE:
                    row_of[some[which]] = rows[face]
                    guessed += some[which].point is None and len(rows) > 1

    distinct: dict[object, Label] = {}
    for label in labels:
        distinct.setdefault((label.person, row_of[label]) if label in row_of else label, label)
    kept = list(distinct.values())
    person = np.array([label.person for label in kept])
    row = np.array([row_of.get(label, MISSED) for label in kept])
    paths, repeated = [label.path for label in kept], len(labels) - len(kept)
    return LabelledFaces(faces, match_distance, person, row, paths, guessed, repeated)


def _offsets(point: tuple[float, float], boxes: Ints) -> Floats:
    """From each box's centre to the point, in sides of that box."""
    offsets = (np.array(point) - boxes[:, :2]) / boxes[:, 2:].clip(min=1) - 0.5
    inside = (np.abs(offsets) <= 0.5).all(axis=1)
    return np.where(inside, np.hypot(*offsets.T), _OUTSIDE).astype(np.float32)
