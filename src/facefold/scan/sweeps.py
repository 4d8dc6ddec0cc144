"""Sweeps: the detector run over a whole photo, at some zoom and quarter turn."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from facefold.scan.looks import QUARTER, Face
from facefold.scan.views import Canvas, centred, invert, moved
from facefold.vision.boxes import suppress
from facefold.vision.parts import Detector

# Tiles bound a network's memory. A face wider than their overlap is left to a coarser sweep.
_TILE, _OVERLAP = 1280, 256
_SAME_FACE = 0.5


def sweep(
    canvas: Canvas, detector: Detector, zoom: float, turn: int, border: int = 0
) -> list[Face]:
    """Faces that stand upright once the photo is turned back by `turn` quarters."""
    sides = (canvas.height, canvas.width) if turn % 2 else (canvas.width, canvas.height)
    columns, rows = (max(round(side * zoom), 1) + 2 * border for side in sides)
    x, y = (canvas.width - 1) / 2, (canvas.height - 1) / 2
    whole = centred(x, y, zoom, turn * QUARTER, columns, rows)
    faces: list[Face] = []
    for top, height in _tiles(rows):
        for left, width in _tiles(columns):
            transform = whole - np.array([[0, 0, left], [0, 0, top]], np.float32)
            found = detector.detect(canvas.view(transform, width, height))
            boxes, landmarks, scores = moved(found, invert(transform))
            faces += map(Face, boxes, landmarks, scores.tolist())
    return faces


def distinct(faces: Sequence[Face]) -> list[Face]:
    """The best sighting of each face, best first."""
    if len(faces) < 2:
        return list(faces)
    boxes = np.array([face.box for face in faces])
    scores = np.array([face.score for face in faces], np.float32)
    return [faces[row] for row in suppress(boxes, scores, _SAME_FACE, of_smaller=True)]


def _tiles(length: int) -> Iterator[tuple[int, int]]:
    """The start and length of each tile along one side."""
    count = max(math.ceil((length - _OVERLAP) / (_TILE - _OVERLAP)), 1)
    step = math.ceil((length - _OVERLAP) / count)
    for index in range(count):
        yield index * step, min(step + _OVERLAP, length - index * step)
