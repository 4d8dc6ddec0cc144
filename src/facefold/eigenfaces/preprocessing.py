"""Preparing photos for eigenfaces."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError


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


def _require_rgb(shape: tuple[int, ...]) -> None:
    if len(shape) != 3 or shape[2] != 3:
        raise InputError(f"an RGB image has the shape (height, width, 3), not {shape}")
