"""Felzenszwalb and Huttenlocher's segmentation of an image."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage, sparse

from facefold.graph._checks import real_array
from facefold.graph._felzenszwalb import felzenszwalb


def segment_image(
    image: ArrayLike, *, scale: float = 1, sigma: float = 0.8, min_size: float = 20
) -> NDArray[np.int64]:
    """A label for each pixel."""
    raw = np.atleast_3d(real_array(image, "image"))
    pixels = raw / (np.iinfo(raw.dtype).max if raw.dtype.kind in "iu" else 1.0)
    flat = ndimage.gaussian_filter(pixels, (sigma, sigma, 0)).reshape(-1, raw.shape[2])
    at = np.arange(len(flat)).reshape(raw.shape[:2])
    a = np.concatenate([at[:, 1:], at[1:], at[1:, 1:], at[1:, :-1]], axis=None)
    b = np.concatenate([at[:, :-1], at[:-1], at[:-1, :-1], at[:-1, 1:]], axis=None)
    weights = np.linalg.norm(flat[a] - flat[b], axis=1)
    graph = sparse.csr_array((weights, (a, b)), shape=(len(flat),) * 2)
    return felzenszwalb(graph, scale=scale / 255, min_size=min_size).reshape(at.shape)
