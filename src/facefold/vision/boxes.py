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
    left, top, width, height = box.tolist()
    lefts, tops, widths, heights = boxes.T
    across = np.minimum(lefts + widths, left + width) - np.maximum(lefts, left)
    down = np.minimum(tops + heights, top + height) - np.maximum(tops, top)
    shared = np.maximum(across, 0) * np.maximum(down, 0)
    area, areas = width * height, widths * heights
    whole = np.minimum(areas, area) if of_smaller else areas + area - shared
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
