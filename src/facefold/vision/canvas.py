"""Any part of a photo at any zoom and angle, decoding no more pixels than it takes."""

import math

import cv2
import numpy as np

from facefold.photos import Picture
from facefold.vision.geometry import compose, warp, zoom_of
from facefold.vision.networks import Floats, Image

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
