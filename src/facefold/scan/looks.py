"""Close looks: tiny views of one face, upright and of the size that detectors know best."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from facefold.scan.views import Canvas, centred, invert, mirrored, moved
from facefold.vision.boxes import overlaps
from facefold.vision.parts import Detector, Floats

QUARTER = math.pi / 2


class Face(NamedTuple):
    """One face in the photo's own frame. Its landmarks tell which way up it is."""

    box: Floats
    landmarks: Floats
    score: float

    @property
    def size(self) -> float:
        return float(max(self.box[2], self.box[3]))

    @property
    def lean(self) -> float:
        """Clockwise, in radians. From the eyes to the mouth, since a profile has no eye line."""
        across, down = self._eyes_to_mouth
        return math.atan2(-across, down)

    @property
    def turn(self) -> int:
        """The lean in whole quarter turns, from 0 to 3."""
        return round(self.lean / QUARTER) % 4

    @property
    def in_profile(self) -> bool:
        """Seen from the front, the eyes are about as far apart as they are from the mouth."""
        return math.dist(*self.landmarks[:2].tolist()) < 0.7 * math.hypot(*self._eyes_to_mouth)

    @property
    def _eyes_to_mouth(self) -> tuple[float, float]:
        xs, ys = self.landmarks.T.tolist()
        return (xs[3] + xs[4] - xs[0] - xs[1]) / 2, (ys[3] + ys[4] - ys[0] - ys[1]) / 2


class Framing(NamedTuple):
    """The side of a view, and the size of the face in it."""

    side: int
    face: int


WIDE = Framing(96, 48)
"""With its surroundings, a face is best told from a thing, and up from down."""
CLOSE = Framing(96, 76)
"""Landmarks are best placed on a face that nearly fills the view."""


class Looker:
    def __init__(self, canvas: Canvas, detector: Detector) -> None:
        self._canvas, self._detector = canvas, detector

    def with_mirror(self, face: Face, framing: Framing, lean: float) -> list[Face]:
        """What is seen of the face as it is and in a mirror, whose errors partly cancel."""
        plain = _framed(face, framing, lean)
        return self._look(face, framing.side, [plain, mirrored(plain, framing.side)])

    def turned(self, face: Face, turns: Sequence[int]) -> list[Face]:
        """What is seen of the face, supposing it to be turned each of these ways."""
        return self._look(face, WIDE.side, [_framed(face, WIDE, n * QUARTER) for n in turns])

    def _look(self, face: Face, side: int, transforms: Sequence[Floats]) -> list[Face]:
        # On views this small, a call costs as much as the pixels, so they go side by side.
        strip = np.hstack([self._canvas.view(transform, side, side) for transform in transforms])
        found = self._detector.detect(strip)
        seen = []
        for place, transform in enumerate(transforms):
            transform[0, 2] += place * side
            boxes, landmarks, scores = moved(found, invert(transform))
            shared = overlaps(face.box, boxes)
            if shared.max(initial=0) > 0.3:
                row = shared.argmax()
                seen.append(Face(boxes[row], landmarks[row], float(scores[row])))
        return seen


def blend(faces: Sequence[Face]) -> Face:
    """The mean of several sightings of one face."""
    box, landmarks, score = (reduce(add, field) / len(faces) for field in zip(*faces, strict=True))
    return Face(box, landmarks, score)


def _framed(face: Face, framing: Framing, lean: float) -> Floats:
    left, top, width, height = face.box.tolist()
    zoom = framing.face / face.size
    return centred(left + width / 2, top + height / 2, zoom, lean, framing.side, framing.side)
