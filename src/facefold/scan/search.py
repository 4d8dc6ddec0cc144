"""Where the faces in a photo are, with any detector and as few pixels as will do.

A sweep of a small overview proposes faces; finer sweeps follow only while the faces proposed are
small. Each proposal then gets a close look: a tiny view in which it is upright and of the size
that detectors know best. That look confirms it, places its landmarks, and tells which way is up.
"""

import math
from collections.abc import Iterator

import numpy as np

from facefold.errors import PhotoError
from facefold.scan.views import Canvas, centred, invert, moved
from facefold.vision.boxes import NO_FACES, join, overlaps, select, suppress
from facefold.vision.parts import Detections, Detector, Floats

MAX_FACES = 2000
MIN_FACE = 16
"""Pixels of the full-size photo. Nobody can be recognised from fewer."""

_OVERVIEW_PIXELS = 512 * 384
_OVERVIEW_SHORT_SIDE = 288
_SMALL_FACE = 22
_FINER_SWEEPS = 2
_WHOLE = 128
_GLANCE_PIXELS = 256 * 192
_TILE, _TILE_OVERLAP = 1024, 192
_LOOK, _LOOK_FACE = 128, 80
_TURNS = (math.pi / 2, -math.pi / 2, math.pi)
_SAME_FACE = 0.5


def overview_scale(width: int, height: int) -> float:
    """The zoom of the first sweep. A panorama gets more pixels, or its faces would vanish."""
    by_area = math.sqrt(_OVERVIEW_PIXELS / (width * height))
    return min(max(by_area, _OVERVIEW_SHORT_SIDE / min(width, height)), 1.0)


def locate(canvas: Canvas, detector: Detector) -> Detections:
    """The faces of a photo in its own frame, best first. Landmarks follow a turned face."""
    return _Search(canvas, detector).run()


def lean(landmarks: Floats) -> float:
    """How far a face leans clockwise, in radians. Unlike the eyes' line, this suits profiles."""
    across, down = (landmarks[3] + landmarks[4] - landmarks[0] - landmarks[1]).tolist()
    return math.atan2(-across, down)


class _Search:
    def __init__(self, canvas: Canvas, detector: Detector) -> None:
        self.canvas, self.detector = canvas, detector
        self.overview = overview_scale(canvas.width, canvas.height)
        # Faces seen the wrong way up can score `confident`, but hardly this.
        self.sure = detector.confident + 0.6 * (1 - detector.confident)

    def run(self) -> Detections:
        proposals = self.propose(0.0)
        faces = self.confirm(proposals, 0.0)
        if faces.scores.max(initial=0) >= self.sure:
            return faces
        turn = self.better_turn(proposals, faces)
        if turn is None:
            return faces
        return _distinct(join([faces, self.confirm(self.propose(turn), turn)]))

    def propose(self, turn: float) -> Detections:
        zoom = self.overview
        sweeps = [self.sweep(zoom, turn)]
        for _ in range(_FINER_SWEEPS):
            small = sweeps[-1].boxes[:, 2:].max(axis=1) * zoom < _SMALL_FACE
            if zoom >= self.canvas.finest or not small.any():
                break
            zoom = min(zoom * 2, self.canvas.finest)
            self.canvas.require(zoom * 0.75)
            sweeps.append(self.sweep(zoom, turn))
        longest = max(self.canvas.width, self.canvas.height)
        if longest * self.overview > 2.5 * _WHOLE or sweeps[0].scores.max(initial=0) < self.sure:
            sweeps.append(self.whole(turn))
        proposals = _distinct(join(sweeps))
        proposals = select(proposals, proposals.boxes[:, 2:].max(axis=1) >= MIN_FACE)
        if (proposals.scores >= self.detector.confident).sum() > MAX_FACES:
            raise PhotoError(f"more than {MAX_FACES:,} faces")
        return select(proposals, slice(2 * MAX_FACES))

    def sweep(self, zoom: float, turn: float) -> Detections:
        width, height = self.canvas.width * zoom, self.canvas.height * zoom
        if abs(math.sin(turn)) > 0.5:
            width, height = height, width
        columns, rows = math.ceil(width), math.ceil(height)
        whole = centred(*self.middle(), zoom, turn, columns, rows)
        found = []
        for top, tall in _tiles(rows):
            for left, wide in _tiles(columns):
                transform = whole.copy()
                transform[:, 2] -= (left, top)
                found.append(self.detect(transform, wide, tall))
        return join(found)

    def whole(self, turn: float) -> Detections:
        zoom = 0.75 * _WHOLE / max(self.canvas.width, self.canvas.height)
        return self.detect(centred(*self.middle(), zoom, turn, _WHOLE, _WHOLE), _WHOLE, _WHOLE)

    def middle(self) -> tuple[float, float]:
        return (self.canvas.width - 1) / 2, (self.canvas.height - 1) / 2

    def detect(self, transform: Floats, width: int, height: int) -> Detections:
        found = self.detector.detect(self.canvas.view(transform, width, height))
        return moved(found, invert(transform)) if len(found.scores) else NO_FACES

    def look(self, box: Floats, angle: float) -> Detections:
        x, y = (box[:2] + box[2:] / 2).tolist()
        zoom = _LOOK_FACE / float(box[2:].max())
        found = self.detect(centred(x, y, zoom, angle, _LOOK, _LOOK), _LOOK, _LOOK)
        same = np.flatnonzero(overlaps(box, found.boxes) > 0.3)
        return select(found, same[np.argsort(-found.scores[same])[:1]])

    def confirm(self, proposals: Detections, turn: float) -> Detections:
        faces = []
        for row, (box, score) in enumerate(zip(proposals.boxes, proposals.scores, strict=True)):
            face = self.look(box, turn)
            if face.scores.max(initial=0) >= self.detector.confident:
                faces.append(face)
            elif score >= self.detector.confident:
                faces.append(select(proposals, slice(row, row + 1)))
        return _distinct(join(faces))

    def better_turn(self, proposals: Detections, faces: Detections) -> float | None:
        boxes = list(proposals.boxes[:2])
        scores = {}
        for turn in _TURNS:
            more = []
            if not len(faces.scores):
                zoom = self.overview * math.sqrt(_GLANCE_PIXELS / _OVERVIEW_PIXELS)
                more = list(_distinct(self.sweep(zoom, turn)).boxes[:1])
            scores[turn] = join([self.look(b, turn) for b in boxes + more]).scores.max(initial=0)
        turn = max(scores, key=scores.__getitem__)
        needed = max(faces.scores.max(initial=0) + 0.02, (self.detector.confident + self.sure) / 2)
        return turn if scores[turn] >= needed else None


def _distinct(found: Detections) -> Detections:
    return select(found, suppress(found.boxes, found.scores, _SAME_FACE, of_smaller=True))


def _tiles(length: int) -> Iterator[tuple[int, int]]:
    count = max(math.ceil((length - _TILE_OVERLAP) / (_TILE - _TILE_OVERLAP)), 1)
    step = math.ceil((length - _TILE_OVERLAP) / count)
    for index in range(count):
        yield index * step, min(step + _TILE_OVERLAP, length - index * step)
