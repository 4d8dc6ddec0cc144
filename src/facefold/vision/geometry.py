"""Geometry on boxes (rows of left, top, width, height) and on 2 x 3 affine transforms."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from facefold.vision.networks import MIRRORED_ORDER, Detections, Floats, Image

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


def centred(x: float, y: float, zoom: float, angle: float, width: int, height: int) -> Floats:
    """Puts (x, y) in the middle of a view, turning what leans clockwise by `angle` upright."""
    cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
    across, down = (width - 1) / 2 - cos * x - sin * y, (height - 1) / 2 + sin * x - cos * y
    return np.array([[cos, sin, across], [-sin, cos, down]], np.float32)


def mirrored(transform: Floats, width: int) -> Floats:
    """The same view, with left and right swapped."""
    return compose(np.array([[-1, 0, width - 1], [0, 1, 0]], np.float32), transform)


def compose(second: Floats, first: Floats) -> Floats:
    """One transform after another."""
    both = second[:, :2] @ first
    both[:, 2] += second[:, 2]
    return both


def invert(transform: Floats) -> Floats:
    return np.asarray(cv2.invertAffineTransform(transform))


def apply(transform: Floats, points: Floats) -> Floats:
    return points @ transform[:, :2].T + transform[:, 2]


def zoom_of(transform: Floats) -> float:
    (a, b, _), (c, d, _) = transform.tolist()
    return math.sqrt(abs(a * d - b * c))


def moved(found: Detections, transform: Floats) -> Detections:
    """Faces in another frame. Boxes keep their shape, and turn only by quarter turns."""
    (a, b, _), (c, d, _) = transform.tolist()
    centres = apply(transform, found.boxes[:, :2] + found.boxes[:, 2:] * np.float32(0.5))
    sizes = found.boxes[:, 2:] * zoom_of(transform)
    if abs(b) > abs(a):
        sizes = sizes[:, ::-1]
    landmarks = apply(transform, found.landmarks)
    if a * d < b * c:
        landmarks = landmarks[:, MIRRORED_ORDER]
    return Detections(np.hstack([centres - sizes / 2, sizes]), landmarks, found.scores)


def warp(image: Image, transform: Floats, width: int, height: int | None = None) -> Image:
    """The crop, square unless it has a height, and black where it leaves the image."""
    return np.asarray(cv2.warpAffine(image, transform, (width, height or width)))
