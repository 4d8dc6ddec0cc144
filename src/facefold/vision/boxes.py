"""Geometry on arrays of boxes, each row being left, top, width, height."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facefold.vision.parts import Detections, Floats

NO_FACES = Detections(
    np.zeros((0, 4), np.float32), np.zeros((0, 5, 2), np.float32), np.zeros(0, np.float32)
)


def overlaps(box: Floats, boxes: Floats, *, of_smaller: bool = False) -> Floats:
    """The area that `box` shares with each of `boxes`, over their union or the smaller's area."""
    near = np.maximum(box[:2], boxes[:, :2])
    far = np.minimum(box[:2] + box[2:], boxes[:, :2] + boxes[:, 2:])
    shared = np.maximum(far - near, 0).prod(axis=1)
    area, areas = box[2] * box[3], boxes[:, 2] * boxes[:, 3]
    whole = np.minimum(area, areas) if of_smaller else area + areas - shared
    ratios: Floats = shared / np.maximum(whole, 1e-9)
    return ratios


def suppress(
    boxes: Floats, scores: Floats, overlap: float, *, of_smaller: bool = False
) -> NDArray[np.intp]:
    """Rows that no better-scoring kept box overlaps by more than `overlap`, best first."""
    kept = []
    waiting = np.argsort(-scores, kind="stable")
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        waiting = waiting[overlaps(boxes[best], boxes[waiting], of_smaller=of_smaller) <= overlap]
    return np.array(kept, dtype=np.intp)


def select(found: Detections, rows: NDArray[Any] | slice) -> Detections:
    """Some of the faces, by index or mask."""
    return Detections(found.boxes[rows], found.landmarks[rows], found.scores[rows])


def join(parts: Sequence[Detections]) -> Detections:
    """All the faces of several lists."""
    return Detections(*(np.concatenate(field) for field in zip(NO_FACES, *parts, strict=True)))
