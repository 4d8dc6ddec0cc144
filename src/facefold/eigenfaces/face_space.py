"""Finding eigenfaces, and what can be asked of them. SciPy loads only where it is needed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError
from facefold.graph import nearest

Floats = NDArray[np.float64]

_LARGEST = 1e100
# Squaring the matrix halves the digits of its small singular values. One that is this fraction of
# the largest still has about eight.
_SMALLEST_TRUSTED = 1e-4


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
    right_vectors: Floats
    """`V`, the other factor: a row for each fitted sample, and orthonormal columns. Column `i` says
    how much of each sample went into eigenface `i`."""

    @property
    def deviations(self) -> Floats:
        """The standard deviation along each of `components`."""
        return self.spectrum[: len(self.components)]

    @property
    def explained_variance(self) -> Floats:
        """The variance along each of `components`, with `n - 1` as the divisor, as in `PCA`."""
        count = len(self.right_vectors)
        return self.deviations**2 * (count / (count - 1))

    @property
    def variance_kept(self) -> Floats:
        """At `i`, the share of the variance that `i + 1` eigenfaces keep."""
        return _shares_kept(self.spectrum)

    @property
    def errors(self) -> Floats:
        """At `i`, the root-mean-square error per value when `i + 1` rebuild the fitted samples."""
        return _errors_left(self.spectrum, len(self.mean))

    def truncated(self, components: int) -> "FaceSpace":
        """The same space with only its first eigenfaces."""
        if not 1 <= components <= len(self.components):
            raise InputError(f"components must be from 1 to {len(self.components)}")
        return replace(
            self,
            components=self.components[:components],
            right_vectors=self.right_vectors[:, :components],
        )

    def project(self, samples: ArrayLike, *, whiten: bool = False) -> Floats:
        """`y = U^T (f - mu)` for each sample `f`. `whiten` scales each to a variance of 1."""
        coordinates = self._centred(samples) @ self.components.T
        return coordinates / self._whitening() if whiten else coordinates

    def reconstruct(self, coordinates: ArrayLike, *, whiten: bool = False) -> Floats:
        """`U y + mu` for each row `y`, flat. `whiten` is as it was given to `project`."""
        rows = as_rows(coordinates, len(self.components))
        rows = rows * self._whitening() if whiten else rows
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
        asked = self.project(queries)
        rows, distances = nearest(self.project(known), 1, queries=asked, metric="euclidean")
        return rows[:, 0].astype(np.intp), distances[:, 0]

    def _centred(self, samples: ArrayLike) -> Floats:
        return np.asarray((as_rows(samples, len(self.mean)) - self.mean) / self.scale)

    def _whitening(self) -> Floats:
        """A component without variance holds only rounding errors, which are left small."""
        deviations = np.sqrt(self.explained_variance)
        return np.where(deviations > 1e-12 * deviations[0], deviations, deviations[0] or 1.0)

    def _semi_axes(self, coverage: float) -> Floats:
        from scipy.special import chdtri

        if not 0 < coverage < 1:
            raise InputError(f"coverage must lie between 0 and 1, not {coverage}")
        return self.deviations * float(np.sqrt(chdtri(len(self.components), 1 - coverage)))


def fit_eigenfaces(
    samples: ArrayLike,
    *,
    components: int | None = None,
    variance: float | None = None,
    error: float | None = None,
    standardize: bool = False,
) -> FaceSpace:
    """The SVD of the centred samples over `sqrt(n)` (Sirovich and Kirby 1987).

    `samples` holds `n` grey images of one size, or `n` rows of `d` measurements. At most one of
    these chooses `nu`, the number of eigenfaces; with none, all `min(n - 1, d)` are kept:

    - `components`: that many;
    - `variance`: the fewest that keep this share of the variance;
    - `error`: the fewest that rebuild the samples to this root-mean-square error per value.

    `standardize` divides each measurement by its standard deviation first, for columns in
    different units. Memory is one float64 copy of the samples, and `min(n, d)` squared.

    >>> fit_eigenfaces([[0, 0], [3, 4], [6, 8]], variance=0.99).components.round(3)
    array([[0.6, 0.8]])
    """
    rows = as_rows(samples)
    count, width = rows.shape
    if count < 2:
        raise InputError("eigenfaces take 2 samples or more, not 1 sample")
    most = min(count - 1, width)
    _check_choice(components, variance, error, most)

    mean = rows.mean(axis=0, dtype=np.float64)
    centred = np.subtract(rows, mean, dtype=np.float64)
    scale = np.ones(width)
    if standardize:
        scale = column_deviations(rows)
        centred /= scale

    for decompose in (_by_smaller_square, _by_svd):
        singular, factors = decompose(centred)
        spectrum = singular[:most] / np.sqrt(count)
        kept = components or _fewest(spectrum, width, variance, error)
        if spectrum[kept - 1] > _SMALLEST_TRUSTED * spectrum[0]:
            break
    axes, right = factors(kept)
    # Either sign is an answer; fixing one makes every machine give the same.
    signs = np.sign(axes[np.arange(kept), np.abs(axes).argmax(axis=1)])
    axes *= signs[:, None]
    return FaceSpace(mean, scale, axes, spectrum, right * signs)


def column_deviations(rows: NDArray[Any]) -> Floats:
    """What standardising divides by: 1 for a constant column, whose deviation is rounding error."""
    varying = rows.max(axis=0) > rows.min(axis=0)
    return np.where(varying, rows.std(axis=0, dtype=np.float64), 1.0)


def _check_choice(
    components: int | None, variance: float | None, error: float | None, most: int
) -> None:
    if sum(choice is not None for choice in (components, variance, error)) > 1:
        raise InputError("give only one of components, variance and error")
    if components is not None and not (
        isinstance(components, Integral) and 1 <= components <= most
    ):
        raise InputError(f"these samples have from 1 to {most} components, not {components}")
    if variance is not None and not 0 < variance <= 1:
        raise InputError(f"variance is a share above 0 and at most 1, not {variance}")
    if error is not None and not error >= 0:
        raise InputError(f"error must be 0 or more, not {error}")


def _fewest(spectrum: Floats, width: int, variance: float | None, error: float | None) -> int:
    if variance is not None:
        return int(np.argmax(_shares_kept(spectrum) >= variance)) + 1
    if error is not None:
        return int(np.argmax(_errors_left(spectrum, width) <= error)) + 1
    return len(spectrum)


_Factors = Callable[[int], tuple[Floats, Floats]]
"""Gives so many rows of `U` transposed, and columns of `V`."""


def _by_smaller_square(centred: Floats) -> tuple[Floats, _Factors]:
    """Singular values and vectors, from the smaller Gram matrix."""
    wide = centred.shape[0] < centred.shape[1]
    values, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    singular = np.sqrt(values[::-1].clip(min=0))

    def factors(kept: int) -> tuple[Floats, Floats]:
        first = vectors.T[::-1][:kept].copy()
        scaled = first / singular[:kept, None]
        return (scaled @ centred, first.T) if wide else (first, centred @ scaled.T)

    return singular, factors


def _by_svd(centred: Floats) -> tuple[Floats, _Factors]:
    right, singular, axes = np.linalg.svd(centred, full_matrices=False)
    return singular, lambda kept: (axes[:kept].copy(), right[:, :kept])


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


def _shares_kept(spectrum: Floats) -> Floats:
    variance = np.cumsum(spectrum**2)
    return variance / variance[-1] if variance[-1] else np.ones_like(variance)


def _errors_left(spectrum: Floats, width: int) -> Floats:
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
