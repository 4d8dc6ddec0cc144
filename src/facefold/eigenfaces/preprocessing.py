"""Preparing photos for eigenfaces."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError

Images = NDArray[np.float64]
"""Grey: (n, height, width)."""

_SMALL_SIDE = 28


def grey(image: ArrayLike) -> NDArray[np.float32]:
    """The mean of R, G and B in each pixel. A grey image keeps its values."""
    pixels = np.asarray(image, dtype=np.float32)
    if pixels.ndim == 2:
        return pixels
    _require_rgb(pixels.shape)
    return np.asarray(pixels.mean(axis=2))


def mask_backdrop(
    image: NDArray[np.uint8], colour: Sequence[int], *, tolerance: float = 40.0
) -> NDArray[np.uint8]:
    """A copy of an RGB image that is black wherever it was within `tolerance` of `colour`."""
    _require_rgb(image.shape)
    masked = image.copy()
    masked[np.linalg.norm(image - np.asarray(colour, np.float32), axis=2) <= tolerance] = 0
    return masked


def normalize(images: ArrayLike) -> Images:
    """Each grey image with a mean of 0 and a deviation of 1. A blank one is all 0."""
    pixels = np.asarray(images, np.float64)
    centred = pixels - pixels.mean(axis=(-2, -1), keepdims=True)
    deviations = centred.std(axis=(-2, -1), keepdims=True)
    blank = deviations <= 1e-6 * np.abs(pixels).max(axis=(-2, -1), keepdims=True)
    return np.asarray(centred / np.where(blank, np.inf, deviations))


def shrink(images: NDArray[Any]) -> Images:
    """Blurred, and at most 28 pixels a side: detail depends on pose more than on the person."""
    step = max(1.0, max(images.shape[1:]) / _SMALL_SIDE)
    down, across = (
        _blurring(side, max(1, round(side / step)), 0.75 * step) for side in images.shape[1:]
    )
    return np.array([down @ image @ across.T for image in images])


def local_contrast(images: Images) -> Images:
    """Small images without their broad shading, in which a sky and a forehead are alike."""
    down, across = (_blurring(side, side, _SMALL_SIDE / 9) for side in images.shape[1:])
    pixels = normalize(images)
    detail = pixels - down @ pixels @ across.T
    strength = np.sqrt(down @ detail**2 @ across.T)
    return normalize(detail / (strength + 0.3 * strength.mean(axis=(1, 2), keepdims=True) + 1e-9))


def with_edges(images: Images) -> NDArray[np.float64]:
    """A row for each small image: its pixels, then how steeply it brightens in four directions."""
    pixels = normalize(images)
    padded = np.pad(pixels, ((0, 0), (1, 1), (1, 1)), mode="edge")
    slopes = padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1], padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]
    down, across = (_blurring(side, (side + 1) // 2, 1.3) for side in images.shape[1:])
    edges = [down @ (sign * slope).clip(min=0) @ across.T for slope in slopes for sign in (1, -1)]
    parts = pixels, 2 * normalize(np.sqrt(np.hstack(edges)))
    return np.hstack([part.reshape(len(images), -1) for part in parts])


def variants(images: Images) -> Iterator[Images]:
    """Small images as they are, and moved by a pixel in each of four directions."""
    height, width = images.shape[1:]
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)), mode="edge")
    for top, left in ((1, 1), (0, 1), (2, 1), (1, 0), (1, 2)):
        yield padded[:, top : top + height, left : left + width]


def _blurring(before: int, after: int, sigma: float) -> NDArray[np.float64]:
    """The matrix that takes a line of `before` pixels to `after`, through a Gaussian."""
    centres = (np.arange(after) + 0.5) * before / after - 0.5
    weights = np.exp(-0.5 * ((np.arange(before) - centres[:, None]) / sigma) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _require_rgb(shape: tuple[int, ...]) -> None:
    if len(shape) != 3 or shape[2] != 3:
        raise InputError(f"an RGB image has the shape (height, width, 3), not {shape}")
