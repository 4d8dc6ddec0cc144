"""The exact search among long sparse rows, such as TF-IDF, by sparse matrix products."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from facefold.errors import InputError
from facefold.graph._arguments import Array, float_array
from facefold.graph._graph_input import checked_csr

_BLOCK_PAIRS = 2**22
_ROUNDING = 1e-13
"""The share of |a|^2 + |b|^2 under which their difference from 2 a.b is no distance."""


def search_sparse(
    vectors: Any, queries: Any, k: int, *, on_sphere: bool
) -> tuple[Array, Array, float]:
    """Indices and squared distances, nearest first, and their unit of length."""
    base, asked, unit = read_rows(vectors, queries, on_sphere=on_sphere)
    indices, squares = np.empty((asked.shape[0], k), np.int32), np.empty((asked.shape[0], k))
    for top, block in square_blocks(asked, base):
        best = np.sort(block.argpartition(k - 1, axis=1)[:, :k], axis=1)
        best = np.take_along_axis(best, np.take_along_axis(block, best, 1).argsort(stable=True), 1)
        rows = slice(top, top + len(block))
        indices[rows], squares[rows] = best, np.take_along_axis(block, best, 1)
    return indices, squares, unit


def square_blocks(asked: sparse.csr_array, base: sparse.csr_array) -> Iterator[tuple[int, Array]]:
    """Rows of squared distances, with the first one's number. No row is its own neighbour."""
    columns, norms = base.T.tocsr(), _squared_lengths(base)
    step = max(1, _BLOCK_PAIRS // base.shape[0])
    for top in range(0, asked.shape[0], step):
        rows = asked[top : top + step]
        sums = _squared_lengths(rows)[:, None] + norms
        block = sums - 2 * (rows @ columns).toarray()
        block[block <= _ROUNDING * sums] = 0
        if asked is base:
            np.fill_diagonal(block[:, top:], np.inf)
        yield top, block


def read_rows(
    vectors: Any, queries: Any, *, on_sphere: bool, name: str = "vectors"
) -> tuple[sparse.csr_array, sparse.csr_array, float]:
    """As `read_vectors`, but the rows are scaled copies."""
    given = {name: vectors} if queries is None else {name: vectors, "queries": queries}
    tables = {label: sparse_table(values, label) for label, values in given.items()}
    if len(widths := {table.shape[1] for table in tables.values()}) > 1:
        raise InputError(f"queries and vectors differ in their numbers of columns: {widths}")
    peak = max(np.abs(table.data).max(initial=0) for table in tables.values())
    unit = 1.0 if on_sphere else 2.0 ** (int(np.frexp(peak)[1]) - 1)
    for label, table in tables.items():
        table.data /= unit
        if on_sphere and table.shape[0]:
            peaks, counts = abs(table).max(axis=1).toarray(), np.diff(table.indptr)
            if not peaks.all():
                row = peaks.argmin()
                raise InputError(f"row {row} of {label} is all zeros: it has no cosine distance")
            table.data /= peaks.repeat(counts)
            table.data /= np.sqrt(_squared_lengths(table)).repeat(counts)
    return tables[name], tables.get("queries", tables[name]), unit


def sparse_table(values: Any, name: str) -> sparse.csr_array:
    """A checked copy, in double precision."""
    if not sparse.issparse(values):
        values = float_array(values, name)
    if values.ndim != 2:
        raise InputError(f"{name} must be a 2-D array with a row each, not of shape {values.shape}")
    table = sparse.csr_array(checked_csr(values, name) if sparse.issparse(values) else values)
    float_array(table.data, name)
    table = table.astype(np.float64, copy=True)
    table.sum_duplicates()
    if not (finite := np.isfinite(table.data)).all():
        row = table.indptr.searchsorted(finite.argmin(), "right") - 1
        raise InputError(f"row {row} of {name} holds NaN or infinity")
    return table


def _squared_lengths(rows: sparse.csr_array) -> Array:
    lengths: Array = rows.multiply(rows).sum(axis=1)
    return lengths
