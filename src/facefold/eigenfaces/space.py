"""A fitted set of eigenfaces, and what can be asked of it. SciPy loads only where it is needed."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError

Floats = NDArray[np.float64]

_LARGEST = 1e100


class Unlikeness(NamedTuple):
    """How unlike a face each sample is, in the units of its (standardised) values."""

    outside: Floats
    """From its projection to the normal ellipsoid; 0 inside."""
    residual: Floats
    """From the sample to its reconstruction."""

    @property
    def total(self) -> Floats:
        """From the sample to the nearest point of the ellipsoid: the two are at right angles."""
        return np.hypot(self.outside, self.residual)


@dataclass(frozen=True, eq=False)
class FaceSpace:
    """What `fit_eigenfaces` returns. Its methods take one sample per row, flat or as images."""

    mean: Floats
    """`mu`, the mean face."""
    scale: Floats
    """What each centred value is divided by: 1, or its standard deviation if standardised."""
    components: Floats
    """The first `nu` eigenfaces as orthonormal rows: `U` transposed."""
    spectrum: Floats
    """The standard deviation along every eigenface, kept or not, in falling order."""

    @property
    def deviations(self) -> Floats:
        """The standard deviation along each of `components`."""
        return self.spectrum[: len(self.components)]

    @property
    def variance_kept(self) -> Floats:
        """At `i`, the share of the variance that `i + 1` eigenfaces keep."""
        return shares_kept(self.spectrum)

    @property
    def errors(self) -> Floats:
        """At `i`, the root-mean-square error per value when `i + 1` rebuild the fitted samples."""
        return errors_left(self.spectrum, len(self.mean))

    def truncated(self, components: int) -> "FaceSpace":
        """The same space with only its first eigenfaces."""
        if not 1 <= components <= len(self.components):
            raise InputError(f"components must be from 1 to {len(self.components)}")
        return replace(self, components=self.components[:components])

    def project(self, samples: ArrayLike) -> Floats:
        """`y = U^T (f - mu)` for each sample `f`."""
        return self._centred(samples) @ self.components.T

    def reconstruct(self, coordinates: ArrayLike) -> Floats:
        """`U y + mu` for each row `y`, flat."""
        rows = as_rows(coordinates, len(self.components))
        return np.asarray(rows @ self.components * self.scale + self.mean)

    def unlikeness(self, samples: ArrayLike, *, coverage: float = 0.95) -> Unlikeness:
        """Distances from the ellipsoid that would hold `coverage` of normally spread faces."""
        centred = self._centred(samples)
        coordinates = centred @ self.components.T
        residual = np.linalg.norm(centred - coordinates @ self.components, axis=1)
        return Unlikeness(_distance_outside(coordinates, self._semi_axes(coverage)), residual)

    def ellipse(self, *, coverage: float = 0.95) -> Floats:
        """Points round the normal ellipse of a space of two measurements, in their own units."""
        if self.components.shape != (2, 2):
            raise InputError("an ellipse takes two measurements, both components, and three rows")
        angles = np.linspace(0, 2 * np.pi, 181)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        return self.reconstruct(circle * self._semi_axes(coverage))

    def recognize(self, queries: ArrayLike, known: ArrayLike) -> tuple[NDArray[np.intp], Floats]:
        """For each query, the row of the nearest of `known` in this space, and its distance."""
        from scipy.spatial import KDTree

        distances, rows = KDTree(self.project(known)).query(self.project(queries))
        return rows, distances

    def _centred(self, samples: ArrayLike) -> Floats:
        return np.asarray((as_rows(samples, len(self.mean)) - self.mean) / self.scale)

    def _semi_axes(self, coverage: float) -> Floats:
        from scipy.special import chdtri

        if not 0 < coverage < 1:
            raise InputError(f"coverage must lie between 0 and 1, not {coverage}")
        return self.deviations * float(np.sqrt(chdtri(len(self.components), 1 - coverage)))


def as_rows(samples: ArrayLike, width: int | None = None) -> NDArray[Any]:
    """`samples` as a matrix of finite numbers with one of them, flattened, in each row."""
    try:
        rows = np.asarray(samples)
    except ValueError:
        raise InputError("the samples differ in size") from None
    if rows.dtype.kind not in "biuf":
        raise InputError(f"the samples must be real numbers, not {rows.dtype}")
    if rows.ndim < 2 or not rows.size:
        raise InputError(f"expected one sample in each row, not an array of shape {rows.shape}")
    rows = rows.reshape(len(rows), -1)
    if width is not None and rows.shape[1] != width:
        raise InputError(f"expected {width:,} values in each sample, not {rows.shape[1]:,}")
    if rows.dtype.kind == "f" and not max(float(rows.max()), -float(rows.min())) <= _LARGEST:
        row = (np.abs(rows, dtype=np.float64) <= _LARGEST).all(axis=1).argmin()
        raise InputError(f"sample {row} holds NaN, infinity or a value too large to square")
    return rows


def shares_kept(spectrum: Floats) -> Floats:
    variance = np.cumsum(spectrum**2)
    return variance / variance[-1] if variance[-1] else np.ones_like(variance)


def errors_left(spectrum: Floats, width: int) -> Floats:
    dropped = np.append(np.cumsum(spectrum[:0:-1] ** 2)[::-1], 0.0)
    return np.asarray(np.sqrt(dropped / width))


def _distance_outside(points: Floats, semi_axes: Floats) -> Floats:
    """The nearest point of the ellipsoid is `y a^2 / (a^2 + t)` for one `t`, found by bisection."""
    squares = semi_axes**2 + np.finfo(np.float64).tiny
    low = np.zeros((len(points), 1))
    high = np.linalg.norm(points * semi_axes, axis=1, keepdims=True) + np.sqrt(squares.min())
    for _ in range(100):
        middle = (low + high) / 2
        beyond = ((points * semi_axes / (squares + middle)) ** 2).sum(axis=1, keepdims=True) > 1
        low, high = np.where(beyond, middle, low), np.where(beyond, high, middle)
    # Along an axis of no length, the whole coordinate is outside.
    steps = np.where(semi_axes > 0, points * low / (squares + low), points)
    return np.asarray(np.linalg.norm(steps, axis=1))
