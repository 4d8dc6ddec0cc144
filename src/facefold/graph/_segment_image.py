"""Felzenszwalb and Huttenlocher's (2004) segmentation of an image."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from facefold.errors import InputError
from facefold.graph._arguments import Array, number, real_array
from facefold.graph._felzenszwalb import Forest
from facefold.graph._threads import Threads

MAX_PIXELS = 250_000_000

# Down and across to a pixel's four later neighbours, in rising order of their flat index.
_DIRECTIONS = ((0, 1), (1, -1), (1, 0), (1, 1))
_NO_EDGE = np.uint64(2**64 - 1)
_STRIPE_PIXELS = 2**15
_BATCH = 2**16


def segment_image(
    image: ArrayLike, *, scale: float = 1, sigma: float = 0.8, min_size: float = 20
) -> NDArray[np.int64]:
    """A label for each pixel: `felzenszwalb` on the grid of 8 neighbours, after Gaussian smoothing.

    `image` is (height, width) or (height, width, channels). Floats run from 0 to 1, integers of 8
    or 16 bits over their type's range, and wider integers from 0 to 255. An edge weighs the
    Euclidean distance between two colours, in single precision. The arguments mean what they do
    in scikit-image: `scale` is the paper's k for colours from 0 to 255, `sigma` is in pixels.
    Memory: about 60 bytes a pixel.

    >>> segment_image([[0, 0, 255, 255]], scale=10, sigma=0, min_size=1)
    array([[0, 0, 1, 1]])
    """
    scale, min_size = number(scale, "scale"), number(min_size, "min_size")
    sigma = number(sigma, "sigma", most=1000)
    pixels, white = _read(image)
    height, width, _ = pixels.shape
    if height * width == 0:
        return np.empty((height, width), np.int64)
    keys = _sorted_edges(pixels, white, sigma)
    forest = Forest(height * width, scale / 255, min_size)
    jumps = np.array([max(0, down * width + across) for down, across in _DIRECTIONS], np.uint32)
    for start in range(0, len(keys), _BATCH):
        batch = keys[start : start + _BATCH]
        edges = batch.astype(np.uint32)
        weights = (batch >> np.uint64(32)).astype(np.uint32).view(np.float32)
        low = edges >> 2
        forest.join(low, low + jumps.take(edges & 3), weights)
    forest.join_small()
    return forest.labels().reshape(height, width)


def _read(image: ArrayLike) -> tuple[Array, float]:
    """The pixels as (height, width, channels), and the value that stands for white."""
    pixels = real_array(image, "image")
    if pixels.ndim not in (2, 3) or pixels.shape[2:] == (0,):
        raise InputError(
            f"image must be (height, width) or (height, width, channels), not {pixels.shape}"
        )
    pixels = np.atleast_3d(pixels)
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise InputError(f"image has more than the limit of {MAX_PIXELS:,} pixels")
    kind = pixels.dtype.kind
    if kind == "b":
        return pixels, 1
    if kind != "f" and pixels.itemsize <= 2:
        return pixels, np.iinfo(pixels.dtype).max
    least, most = float(pixels.min(initial=0)), float(pixels.max(initial=0))
    if kind == "f":
        if not -1e30 < least <= most < 1e30:
            raise InputError("image holds NaN, infinity or a number beyond 1e30")
        return pixels, 1
    if least < 0 or most > 255:
        raise InputError(
            f"image holds {pixels.dtype} values outside 0 to 255, so white is unknown; "
            "give floats from 0 to 1"
        )
    return pixels, 255


def _sorted_edges(pixels: Array, white: float, sigma: float) -> Array:
    """Each edge as one integer: its weight's bits, then its lower pixel, then its direction."""
    height, width, _ = pixels.shape
    keys = np.full((height, len(_DIRECTIONS), width), _NO_EDGE)
    halo = int(4 * sigma + 0.5)  # SciPy's reach

    def fill(top: int, bottom: int) -> None:
        above = min(top, halo)
        planes = np.moveaxis(pixels[top - above : bottom + 1 + halo], 2, 0)
        planes = np.multiply(planes, 1 / white, dtype=np.float64, order="C")
        ndimage.gaussian_filter(planes, (0, sigma, sigma), output=planes)
        _weigh(planes[:, above : above + bottom + 1 - top], top, keys[top:bottom])

    step = max(_STRIPE_PIXELS // width, 8 * halo, 1)
    with Threads(worthwhile=height > step) as threads:
        threads.over(((top, top + step) for top in range(0, height, step)), fill)
    flat = keys.reshape(-1)
    flat.sort()
    return flat[: flat.searchsorted(_NO_EDGE)]


def _weigh(planes: Array, top: int, keys: Array) -> None:
    """Fills in the edges that start in a stripe. `planes` also has the row below it, if any."""
    rows, _, width = keys.shape
    places = 4 * np.arange(top * width, (top + rows) * width, dtype=np.uint64).reshape(rows, width)
    for direction, (down, across) in enumerate(_DIRECTIONS):
        count = min(rows, planes.shape[1] - down)
        here = slice(max(0, -across), width - max(0, across))
        there = slice(max(0, across), width - max(0, -across))
        gaps = planes[:, :count, here] - planes[:, down : down + count, there]
        weights = np.sqrt(np.einsum("cij,cij->ij", gaps, gaps)).astype(np.float32)
        packed = np.left_shift(weights.view(np.uint32), 32, dtype=np.uint64)
        packed += np.uint64(direction)
        np.add(packed, places[:count, here], out=keys[:count, direction, here])
