"""Finding the eigenfaces."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.eigenfaces.space import FaceSpace, Floats, as_rows, errors_left, shares_kept
from facefold.errors import InputError

# Squaring the matrix halves the digits of its small singular values. One that is this fraction of
# the largest still has about eight.
_SMALLEST_TRUSTED = 1e-4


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
        singular, first_axes = decompose(centred)
        spectrum = singular[:most] / np.sqrt(count)
        kept = components or _fewest(spectrum, width, variance, error)
        if spectrum[kept - 1] > _SMALLEST_TRUSTED * spectrum[0]:
            break
    axes = first_axes(kept)
    # Either sign is an answer; fixing one makes every machine give the same.
    axes *= np.sign(axes[np.arange(kept), np.abs(axes).argmax(axis=1)])[:, None]
    return FaceSpace(mean, scale, axes, spectrum)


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
        return int(np.argmax(shares_kept(spectrum) >= variance)) + 1
    if error is not None:
        return int(np.argmax(errors_left(spectrum, width) <= error)) + 1
    return len(spectrum)


def _by_smaller_square(centred: Floats) -> tuple[Floats, Callable[[int], Floats]]:
    """Singular values, and a function for the first axes, from the smaller Gram matrix."""
    wide = centred.shape[0] < centred.shape[1]
    values, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    singular = np.sqrt(values[::-1].clip(min=0))

    def first_axes(kept: int) -> Floats:
        first = _first_rows(vectors.T[::-1], kept)
        return (first / singular[:kept, None]) @ centred if wide else first

    return singular, first_axes


def _by_svd(centred: Floats) -> tuple[Floats, Callable[[int], Floats]]:
    _, singular, axes = np.linalg.svd(centred, full_matrices=False)
    return singular, partial(_first_rows, axes)


def _first_rows(matrix: Floats, count: int) -> Floats:
    return matrix[:count].copy()
