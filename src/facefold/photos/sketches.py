"""A photo's pixels in a kilobyte or two: enough to know it again when its file is gone."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from facefold.errors import PhotoError
from facefold.photos.picture import Picture, open_photo
from facefold.photos.warps import Size
from facefold.records import Box, Sketch

Grey = NDArray[np.float32]

SIDE = 64
"""A sketch is square, whatever the photo's shape."""
_WAVES = 10
_QUALITY = 94
_BLOCKS = 3
_UNSEEN = 6
"""In levels of 255."""

_COSINES = np.cos(np.outer(np.arange(_WAVES), np.arange(SIDE) + 0.5) * np.pi / SIDE).astype("f4")
_ROW, _COLUMN = (index[1:] for index in np.triu_indices(_WAVES))
_PITCH = np.hypot(_ROW, _COLUMN).astype("f4")


def sketch_of(picture: Picture) -> Sketch:
    """Call it after looking for faces, and it decodes nothing."""
    grey = cv2.cvtColor(_enough_of(picture), cv2.COLOR_RGB2GRAY)
    # Averaging is many times quicker by a factor of two than by any other.
    while min(grey.shape) >= 6 * SIDE:
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    small = np.asarray(cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)
    return Sketch(_encoded(small), _outline(small.astype("f4")))


def _enough_of(picture: Picture) -> NDArray[np.uint8]:
    return picture.pixels(4 * SIDE / min(picture.width, picture.height))


def _outline(grey: Grey) -> bytes:
    """The strengths of the longest waves, which a flip leaves alone. A quarter turn swaps them
    across the diagonal, so each pair gives its greater and its lesser."""
    waves = np.abs(_COSINES @ grey @ _COSINES.T)
    one, other = waves[_ROW, _COLUMN] * _PITCH, waves[_COLUMN, _ROW] * _PITCH
    strengths = np.sqrt(np.concatenate([np.maximum(one, other), np.minimum(one, other)]))
    return bytes((strengths * (255 / (strengths.max() + 1e-3))).astype("u1"))


def _encoded(grey: NDArray[np.uint8]) -> bytes:
    return bytes(simplejpeg.encode_jpeg(grey[..., None], _QUALITY, "GRAY"))


def decoded(jpeg: bytes) -> Grey:
    """A sketch, or a face's thumbnail."""
    grey: Grey = simplejpeg.decode_jpeg(jpeg, "GRAY")[..., 0].astype("f4")
    return grey


def cells(box: Box, size: Size) -> tuple[slice, slice]:
    """The rows and columns of a sketch that a box touches."""
    down, across = (
        slice(max(start * SIDE // side, 0), max(-(-(start + length) * SIDE // side), 0))
        for start, length, side in ((box.top, box.height, size[1]), (box.left, box.width, size[0]))
    )
    return down, across


def _blocks(patch: Grey) -> Grey:
    """Nine shades, from which nobody can be recognised."""
    return np.asarray(cv2.resize(patch, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA))


def obscured(jpeg: bytes, boxes: Iterable[Box], size: Size) -> bytes:
    """The sketch without these faces."""
    grey = decoded(jpeg)
    for box in boxes:
        if (patch := grey[cells(box, size)]).size:
            shape = patch.shape[::-1]
            patch[:] = cv2.resize(_blocks(patch), shape, interpolation=cv2.INTER_NEAREST_EXACT)
    return _encoded(grey.round().astype("u1"))


def has_all_pixels_of(photo: Path, other: Path) -> bool:
    """Whether a file shows what another does, in its colours and as large, however it is turned."""
    try:
        new, old = open_photo(photo), open_photo(other)
        if any(np.less(sorted((new.width, new.height)), sorted((old.width, old.height)))):
            return False
        one, two = (
            cv2.resize(_enough_of(picture), (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype("f4")
            for picture in (new, old)
        )
    except PhotoError:
        return False
    turned = (np.rot90(side, turns) for side in (one, one[::-1]) for turns in range(4))
    return any(np.abs(each - two).max() <= _UNSEEN for each in turned)
