"""Any part of a photo at any zoom and angle, decoding no more pixels than it takes."""

import math

import cv2
import numpy as np

from facefold.photos import Picture
from facefold.vision.parts import Detections, Floats, Image

MAX_DECODED_PIXELS = 64_000_000
"""Larger photos are read at half scale or less, which bounds a worker's memory."""

# Bilinear sampling reads two pixels each way, so a stronger shrink would skip some and alias.
_PLAIN_SHRINK = 0.5


class Canvas:
    """The pixels of a picture decoded so far. Transforms start from its full-size frame."""

    def __init__(self, picture: Picture, scale: float) -> None:
        self.width, self.height = picture.width, picture.height
        self._picture = picture
        halvings = math.ceil(math.log(self.width * self.height / MAX_DECODED_PIXELS, 4))
        self.finest = 0.5 ** max(halvings, 0)
        self._pixels = picture.pixels(min(scale, self.finest))

    @property
    def scale(self) -> float:
        """Decoded pixels per pixel of the photo."""
        return float(self._pixels.shape[1] / self.width)

    def require(self, scale: float) -> None:
        """Decode again if fewer pixels than this are at hand."""
        scale = min(scale, self.finest)
        if scale > self.scale:
            self._pixels = self._picture.pixels(scale)

    def view(self, transform: Floats, width: int, height: int) -> Image:
        """What `transform` maps into an image of this size, black beyond the photo."""
        rows, columns = self._pixels.shape[:2]
        onto = compose(transform, resizing(self.width / columns, self.height / rows))
        pixels = self._pixels
        if zoom_of(onto) < _PLAIN_SHRINK:
            pixels, onto = _shrink(pixels, onto, width, height)
        return np.asarray(cv2.warpAffine(pixels, onto, (width, height), flags=cv2.INTER_LINEAR))


def _shrink(pixels: Image, onto: Floats, width: int, height: int) -> tuple[Image, Floats]:
    """The part that a view needs, halved by averaging until it can be sampled plainly."""
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)], np.float32)
    reach = apply(invert(onto), corners)
    margin = 2 / zoom_of(onto)
    left, top = np.maximum(reach.min(axis=0) - margin, 0).astype(int)
    right, bottom = np.maximum(reach.max(axis=0) + margin, 0).astype(int)
    part = pixels[top:bottom, left:right]
    if not part.size:
        return pixels, onto
    onto = compose(onto, np.array([[1, 0, left], [0, 1, top]], np.float32))
    while zoom_of(onto) < _PLAIN_SHRINK and min(part.shape[:2]) > 1:
        rows, columns = part.shape[0] // 2, part.shape[1] // 2
        even = part[: rows * 2, : columns * 2]
        part = np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
        onto = compose(onto, resizing(2, 2))
    return part, onto


def resizing(across: float, down: float) -> Floats:
    """The transform of a resize, which keeps the image's edges, not its first pixel's centre."""
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]], np.float32)


def centred(x: float, y: float, zoom: float, angle: float, width: int, height: int) -> Floats:
    """Puts (x, y) in the middle of a view, turning what leans clockwise by `angle` upright."""
    cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
    across, down = (width - 1) / 2 - cos * x - sin * y, (height - 1) / 2 + sin * x - cos * y
    return np.array([[cos, sin, across], [-sin, cos, down]], np.float32)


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
    centres = apply(transform, found.boxes[:, :2] + found.boxes[:, 2:] / 2)
    sizes = found.boxes[:, 2:] * zoom_of(transform)
    if abs(transform[0, 1]) > abs(transform[0, 0]):
        sizes = sizes[:, ::-1]
    boxes = np.hstack([centres - sizes / 2, sizes])
    return Detections(boxes, apply(transform, found.landmarks), found.scores)
