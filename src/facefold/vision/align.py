"""From a detected face to the square crop that an embedder takes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facefold.vision.networks import Floats

Alignment = Callable[[Floats, Floats], Floats]
"""From a box and five landmarks to the 2 x 3 affine map from the image to the crop."""

_ARCFACE_112 = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)


def similarity(source: ArrayLike, target: ArrayLike) -> Floats:
    """The rotation, scaling and shift that takes points closest to their targets."""
    # As complex numbers the map is z -> a z + b, and the fit is a linear regression.
    zs, ws = ([complex(*xy) for xy in np.asarray(points).tolist()] for points in (source, target))
    z_mean, w_mean = sum(zs) / len(zs), sum(ws) / len(ws)
    spread = sum(abs(z - z_mean) ** 2 for z in zs)
    covariance = sum((z - z_mean).conjugate() * w for z, w in zip(zs, ws, strict=True))
    a = covariance / spread if spread > 0 else 1 + 0j
    b = w_mean - a * z_mean
    return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]], np.float32)


@dataclass(frozen=True)
class Template:
    """Brings the five landmarks as close as can be to these points of the crop."""

    points: tuple[tuple[float, float], ...]

    def __call__(self, box: Floats, landmarks: Floats) -> Floats:
        return similarity(landmarks, self.points)


def arcface(size: int = 112) -> Template:
    """The template of ArcFace and SFace, as in OpenCV's `alignCrop`."""
    return Template(tuple((x * size / 112, y * size / 112) for x, y in _ARCFACE_112))


@dataclass(frozen=True)
class BoxCrop:
    """Stretches the box over the crop, leaving `margin` pixels of the crop around it in all."""

    size: int
    margin: float = 0.0

    def __call__(self, box: Floats, landmarks: Floats) -> Floats:
        zoom = (self.size - self.margin) / np.maximum(box[2:], 1)
        # Affine maps take pixel centres, half a pixel in from the box's edge.
        shift = self.margin / 2 - 0.5 - (box[:2] - 0.5) * zoom
        return np.column_stack([np.diag(zoom), shift]).astype(np.float32)
