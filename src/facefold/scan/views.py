"""Any part of a photo at any zoom and angle, decoding no more pixels than it takes."""

import math

import cv2
import numpy as np

from facefold.photos import Picture
from facefold.vision.align import warp
from facefold.vision.parts import MIRRORED_ORDER, Detections, Floats, Image

MAX_DECODED_PIXELS = 64_000_000
"""Larger photos are read at half scale or less, which bounds a worker's memory."""

# Bilinear sampling reads two pixels each way, so a stronger shrink would skip some and alias.
_PLAIN_SHRINK = 0.5


class Canvas:
    """The pixels of a picture decoded so far. Transforms start from its full-size frame."""

    def __init__(self, picture: Picture, scale: float) -> None:
        self.width, self.height = picture.width, picture.height
        halvings = math.ceil(math.log(self.width * self.height / MAX_DECODED_PIXELS, 4))
        self.finest = 0.5 ** max(halvings, 0)
        """The largest scale at which this photo is ever decoded."""
        self._picture = picture
        self._decode(min(scale, self.finest))

    def require(self, scale: float) -> None:
        """Decode again if fewer pixels than this are at hand."""
        scale = min(scale, self.finest)
        if scale * self._reduction > 1:
            self._decode(scale)

    def view(self, transform: Floats, width: int, height: int) -> Image:
        """What `transform` maps into an image of this size, black beyond the photo."""
        shortest = min(self._pyramid[0].shape[:2])
        zoom, level = zoom_of(transform) * self._reduction, 0
        while zoom * 2**level < _PLAIN_SHRINK and shortest >> level > 1:
            level += 1
        onto = compose(transform, _enlarging(self._reduction << level))
        return warp(self._halved(level), onto, width, height)

    def _decode(self, scale: float) -> None:
        pixels = self._picture.pixels(scale)
        self._pyramid = [pixels]
        self._reduction: int = round(max(self.width, self.height) / max(pixels.shape[:2]))

    def _halved(self, times: int) -> Image:
        while len(self._pyramid) <= times:
            rows, columns = (side // 2 for side in self._pyramid[-1].shape[:2])
            even = self._pyramid[-1][: rows * 2, : columns * 2]
            half = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
            self._pyramid.append(np.asarray(half))
        return self._pyramid[times]


def _enlarging(factor: int) -> Floats:
    """A pixel stands for a square of `factor` pixels each way, and lies at its middle."""
    shift = (factor - 1) / 2
    return np.array([[factor, 0, shift], [0, factor, shift]], np.float32)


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
