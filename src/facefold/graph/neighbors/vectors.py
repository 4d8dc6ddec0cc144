"""Turns what users call vectors into finite arrays whose squares neither overflow nor vanish."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from facefold.errors import InputError
from facefold.graph._arguments import Array, float_array

Metric = Literal["cosine", "euclidean"]

_SAFE = (2.0**-30, 2.0**30)
_CHUNK_NUMBERS = 2**16
_SHORT_ROW = 256


class Vectors(NamedTuple):
    """Vector i is `values[i] * scales[i]`, so that unit vectors need no copy of the data."""

    values: Array
    scales: Array

    def scaled(self, rows: Any = slice(None)) -> Array:
        product: Array = self.values[rows] * self.scales[rows, None]
        return product

    def centre(self) -> Array:
        """Measured from the middle of the data, numbers spend their digits on what differs."""
        sample = self.scaled(slice(None, None, 1 + len(self.values) // 128))
        middle: Array = np.sort(sample, axis=0)[len(sample) // 2]
        return middle

    def chunks(self, count: int) -> list[slice]:
        """`count` rows, in pieces that stay in the cache."""
        step = max(1, _CHUNK_NUMBERS // self.values.shape[1])
        return [slice(start, start + step) for start in range(0, count, step)]


def is_long_and_sparse(vectors: Any) -> bool:
    """Shorter sparse rows are searched faster as dense ones."""
    is_table = hasattr(vectors, "toarray") and vectors.ndim == 2
    return is_table and vectors.shape[0] > 0 and vectors.shape[1] > _SHORT_ROW


def read_vectors(
    vectors: Any, queries: Any, *, on_sphere: bool, name: str = "vectors"
) -> tuple[Vectors, Vectors, float]:
    """The vectors, the queries (the same object if there are none), and their unit of length."""
    tables = {name: _table(vectors, name)}
    if queries is not None:
        tables["queries"] = _table(queries, "queries")
        have, want = tables["queries"].shape[1], tables[name].shape[1]
        if have != want and len(tables["queries"]) and len(tables[name]):
            raise InputError(f"queries have {have} numbers each, but the vectors have {want}")
    precision = np.result_type(*tables.values())
    tables = {label: table.astype(precision, copy=False) for label, table in tables.items()}
    if on_sphere:
        unit, read = 1.0, [_on_sphere(table, label) for label, table in tables.items()]
    else:
        peak = max(_peak(table, label) for label, table in tables.items())
        unit = 1.0 if _SAFE[0] < peak < _SAFE[1] else 2.0 ** (math.frexp(peak)[1] - 1)
        read = [
            Vectors(table if unit == 1 else table / unit, np.ones(len(table), precision))
            for table in tables.values()
        ]
    return read[0], read[-1], unit


def straight_line(distance: float, metric: Metric, unit: float) -> float:
    """A distance as the straight line between scaled vectors, which is what searches measure."""
    return math.sqrt(2 * distance) if metric == "cosine" else distance / unit


def as_distances(squares: Array, metric: Metric, unit: float) -> Array:
    """The squares of such lines as distances."""
    return np.minimum(squares / 2, 2) if metric == "cosine" else np.sqrt(squares) * unit


def pair_squares(one: Vectors, rows: Array, other: Vectors, other_rows: Array) -> Array:
    """The squared distance of each listed pair."""
    squares = np.empty(len(rows), one.values.dtype)
    for chunk in one.chunks(len(rows)):
        gaps = one.scaled(rows[chunk]) - other.scaled(other_rows[chunk])
        squares[chunk] = np.einsum("ij,ij->i", gaps, gaps)
    return squares


def _table(values: Any, name: str) -> Array:
    if hasattr(values, "toarray"):
        from facefold.graph._graph_input import checked_csr  # SciPy, which dense rows do without

        values = checked_csr(values, name).toarray()
    table = float_array(values, name)
    if table.shape == (0,):
        return table.reshape(0, 0)
    if table.ndim != 2 or (len(table) and not table.shape[1]):
        raise InputError(f"{name} must be a 2-D array with a row each, not of shape {table.shape}")
    # One layout, so that sums run in one order and give the same bits.
    return np.ascontiguousarray(table)


def _peak(table: Array, name: str) -> float:
    peak = float(np.maximum(table.max(initial=0), -table.min(initial=0)))
    if not math.isfinite(peak):
        row = (~np.isfinite(table)).any(axis=1).argmax()
        raise InputError(f"row {row} of {name} holds NaN or infinity")
    return peak


def _on_sphere(table: Array, name: str) -> Vectors:
    with np.errstate(all="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", table, table))
    if ((_SAFE[0] < lengths) & (lengths < _SAFE[1])).all():
        return Vectors(table, 1 / lengths)
    _peak(table, name)
    peaks = np.abs(table).max(axis=1, keepdims=True)
    if not peaks.all():
        raise InputError(f"row {peaks.argmin()} of {name} is all zeros: it has no cosine distance")
    return _on_sphere(table / peaks, name)
