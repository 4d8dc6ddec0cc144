"""Whether a picture may be several prints on a page, each of which lies its own way up.

Sweeping in every turn would nearly double the cost of each photo, and few need it.
"""

import cv2
import numpy as np

from facefold.vision.networks import Floats, Image

_SIDE = 96
# Grey levels from one pixel to the next, at that size.
_FLAT, _BUSY, _SEAM = 1.5, 4.0, 6.0
_MARGIN = _SIDE // 6


def may_be_prints(pixels: Image) -> bool:
    """Prints show by the bare page around or between them, or by the seam where two meet."""
    step = max(min(pixels.shape[:2]) // (2 * _SIDE), 1)
    small = cv2.resize(pixels[::step, ::step], (2 * _SIDE, 2 * _SIDE))
    grey = cv2.resize(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), (_SIDE, _SIDE)).astype(np.float32)
    across, down = np.abs(np.diff(grey, axis=1)), np.abs(np.diff(grey, axis=0))
    rows, columns = across.mean(axis=1), down.mean(axis=0)
    framed = max(rows[0], rows[-1], columns[0], columns[-1]) < _FLAT
    return bool(
        framed
        or _has_gutter(rows)
        or _has_gutter(columns)
        or _has_seam(down)
        or _has_seam(across.T)
    )


def _has_gutter(detail: Floats) -> bool:
    """A bare line, with something on both sides of it."""
    before, after = np.maximum.accumulate(detail), np.maximum.accumulate(detail[::-1])[::-1]
    return bool(((detail < _FLAT) & (np.minimum(before, after) > _BUSY)).any())


def _has_seam(steps: Floats) -> bool:
    """A line, well inside, that nearly all of the picture changes at more than just beside it."""
    at, beside = steps[2:-2], np.maximum(steps[:-4], steps[4:])
    return bool((at > beside + _SEAM)[_MARGIN:-_MARGIN].mean(axis=1).max() > 0.5)
