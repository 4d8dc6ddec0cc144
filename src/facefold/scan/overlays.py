"""Laying one small grey picture on another, and measuring how well they agree."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from facefold.photos.sketches import SIDE, Grey
from facefold.photos.warps import Size, Warp

_FINE, _COARSE = 0.8, 2.4
"""Detail is what lies between these two blurs: neither noise nor lighting."""
_PATCH = (7, 7)
_NOISE = 6.0
"""The variance, in grey levels, below which a patch shows nothing but compression."""
_BLANK = 0.05
_LEAST_CELLS = 30
_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4)


class Likeness(NamedTuple):
    """Correlations of detail, which a change of tones hardly alters."""

    overall: float
    worst: float
    """Of the small patch that agrees least."""

    def reaches(self, least: "Likeness") -> bool:
        return self.overall >= least.overall and self.worst >= least.worst


UNLIKE = Likeness(-1, -1)


def likeness(one: Grey, other: Grey, shared: Grey) -> Likeness:
    """Of two pictures on one grid, wherever `shared` is 1."""
    area = float(shared.sum())
    a, b = _details(shared, one, other)
    power_a, power_b = float(np.vdot(a, a)), float(np.vdot(b, b))
    if area < _LEAST_CELLS or min(power_a, power_b) < _BLANK * area:
        return UNLIKE
    gain = (power_a / power_b) ** 0.25
    both, of_a, of_b = (
        np.asarray(cv2.blur(product, _PATCH))
        for product in (a * b, a * a / gain**2, b * b * gain**2)
    )
    # Tones may halve the contrast of a patch, but not take it away.
    spread = np.maximum(np.sqrt(np.abs(of_a * of_b)), 0.4 * np.maximum(of_a, of_b))
    worst = ((both + _NOISE) / (spread + _NOISE)).min()
    return Likeness(float(np.vdot(a, b)) / math.sqrt(power_a * power_b), float(worst))


def _details(shared: Grey, *pictures: Grey) -> Iterator[Grey]:
    """What is not shared must not bleed into the rest as it is blurred."""
    fine, coarse = (shared / (_blurred(shared, sigma) + 1e-6) for sigma in (_FINE, _COARSE))
    for grey in pictures:
        yield _blurred(grey * shared, _FINE) * fine - _blurred(grey * shared, _COARSE) * coarse


def _blurred(grey: Grey, sigma: float) -> Grey:
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), sigma))


def in_tones_of(model: Grey, grey: Grey, shared: Grey) -> Grey:
    """With the model's histogram, wherever `shared` is 1."""
    if not (where := shared > 0).any():
        return grey
    toned: Grey = np.interp(grey, np.sort(grey[where]), np.sort(model[where])).astype("f4")
    return toned


def resized(grey: Grey, shape: Sequence[int]) -> Grey:
    return np.asarray(cv2.resize(grey, shape, interpolation=cv2.INTER_AREA))


def laid(sketch: Grey, warp: Warp) -> Grey:
    """A sketch on the grid of the photo that the warp leads to."""
    if warp == Warp():
        return sketch
    shrunk = _shrunk_for(sketch, warp)
    matrix = _matrix(warp, shrunk)
    return np.asarray(cv2.warpAffine(shrunk, matrix, sketch.shape, borderMode=cv2.BORDER_REPLICATE))


def laid_mask(mask: Grey, warp: Warp) -> Grey:
    """The same for a mask, less its rim."""
    moved = cv2.warpAffine(mask, _matrix(warp, mask), mask.shape, flags=cv2.INTER_NEAREST)
    return np.asarray(cv2.erode(moved, np.ones((3, 3), "u1")))


def climbed(score: Callable[[Warp], float], warp: Warp) -> Warp:
    """Shift and zoom in ever smaller steps while the score rises. Slow, but any score will do."""
    best = score(warp)
    for step in (0.03, 0.015, 0.007, 0.003):
        moves = [
            Warp(1 + zoom, 0, x - zoom / 2, 0, 1 + zoom, y - zoom / 2)
            for size in (step, -step)
            for x, y, zoom in ((size, 0, 0), (0, size, 0), (0, 0, 2 * size))
        ]
        for _ in range(6):
            near, better = max((score(moved), moved) for moved in (m.then(warp) for m in moves))
            if near <= best:
                break
            best, warp = near, better
    return warp


def fitted(part: Grey, whole: Grey, guess: Warp) -> Warp | None:
    """The warp near the guess that lays one sketch best on the other."""
    shrunk = _shrunk_for(part, guess)
    if (matrix := _aligned(shrunk, whole, _matrix(guess, shrunk))) is None:
        return None
    return _onto(shrunk.shape).then(Warp(*matrix.ravel().tolist())).then(_onto(whole.shape).back())


def slid(part: Grey, size: Size, whole: Grey, whole_size: Size, legible: Grey) -> Warp | None:
    """Where, and how large, one sketch fits best inside the other."""
    [detail] = _details(legible, whole)
    shares = np.divide(size, whole_size)
    places = []
    for zoom in 0.94 ** np.arange(30) / shares.max():
        columns, rows = (SIDE * zoom * shares).round().astype(int).tolist()
        if min(columns, rows) < 10:
            break
        shrunk = resized(part, (columns, rows))
        template = _blurred(shrunk, _FINE) - _blurred(shrunk, _COARSE)
        scores = cv2.matchTemplate(detail, template, cv2.TM_CCOEFF_NORMED)
        _, score, _, (left, top) = cv2.minMaxLoc(scores)
        place = Warp(*(value / SIDE for value in (columns, 0, left, 0, rows, top)))
        # A small template fits somewhere by chance.
        places.append((score - 4 / math.sqrt(columns * rows), place))
    return max(places)[1] if places else None


def likeness_of_middles(one: Grey, other: Grey, margin: int) -> Likeness:
    """Of two square pictures that are framed nearly alike."""
    inner = one[margin:-margin, margin:-margin]
    matrix = _aligned(inner, other, np.array([[1, 0, margin], [0, 1, margin]], "f4"))
    if matrix is None:
        return UNLIKE
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    over = cv2.warpAffine(other, matrix, inner.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return likeness(inner, np.asarray(over), np.ones_like(inner))


def _aligned(part: Grey, whole: Grey, matrix: NDArray[np.float32]) -> NDArray[np.float32] | None:
    mask = np.ones(whole.shape, "u1")
    try:
        for blur in (7, 3):
            found = cv2.findTransformECC(part, whole, matrix, cv2.MOTION_AFFINE, _UNTIL, mask, blur)
            matrix = np.asarray(found[1])
    except cv2.error:  # how it says that nothing fits
        return None
    return matrix if abs(np.linalg.det(matrix[:, :2])) > 0.1 else None


def _onto(shape: Sequence[int]) -> Warp:
    """From fractions to a grid, as OpenCV counts: from the middle of the first pixel."""
    return Warp(shape[1], 0, -0.5, 0, shape[0], -0.5)


def _matrix(warp: Warp, source: Grey) -> NDArray[np.float32]:
    between = _onto(source.shape).back().then(warp).then(_onto((SIDE, SIDE)))
    return np.array(between, "f4").reshape(2, 3)


def _shrunk_for(sketch: Grey, warp: Warp) -> Grey:
    """With no more pixels than it covers once it is warped."""
    spans = math.hypot(warp.xx, warp.yx), math.hypot(warp.xy, warp.yy)
    return resized(sketch, [min(max(round(SIDE * span), 2), SIDE) for span in spans])
