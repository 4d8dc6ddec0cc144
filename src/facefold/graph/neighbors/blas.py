"""The exact search for few pairs: NumPy's matrix products, which need nothing compiled.

A product gives squared distances as |a|^2 + |b|^2 - 2 a.b, in which rounding can cancel all the
digits of a short one. So it only rules pairs out, and the few that remain are measured.
"""

import numpy as np

from facefold.graph._arguments import Array
from facefold.graph.neighbors.vectors import Vectors, pair_squares

_ROWS, _COLUMNS = 512, 2048


def search_by_blas(asked: Vectors, base: Vectors, k: int, radius: float) -> tuple[Array, Array]:
    """Indices and squared distances, nearest first; some beyond `radius` may be among them."""
    real, size = np.finfo(base.values.dtype), base.values.shape[1]
    # The share of |a|^2 + |b|^2 that rounding can add to a square, or take from it.
    slack = min(4 * (size + 4) * float(real.eps), 0.01)
    limit = min(radius * (1 + slack), 1e19) ** 2
    indices = np.full((len(asked.values), k), -1, np.int32)
    squares = np.full(indices.shape, np.inf, real.dtype)
    centre = base.centre()
    for first in range(0, len(base.values), _COLUMNS):
        right, right_norms = _offsets(base, slice(first, first + _COLUMNS), centre)
        right[:, -2], right[:, -1] = 1, right_norms * (1 - slack)
        for top in range(0, len(indices), _ROWS):
            rows = slice(top, top + _ROWS)
            left, norms = _offsets(asked, rows, centre)
            left *= -2
            left[:, -2], left[:, -1] = norms * (1 - slack) - size * real.tiny, 1
            least = left @ right.T  # No pair is closer than this.
            if asked is base and first <= top < first + _COLUMNS:
                np.fill_diagonal(least[:, top - first :], np.inf)
            reach = np.minimum(squares[rows, -1], limit)
            near = least <= reach[:, None]
            if np.count_nonzero(near) > 2 * k * len(near):
                # The block's own k best bound the reach too, which spares measuring most of it.
                kth = np.partition(least, k - 1, axis=1)[:, k - 1]
                most = (kth + 6 * slack * norms + 2 * size * real.tiny) / (1 - 4 * slack)
                near = least <= np.minimum(reach, most)[:, None]
            row, column = np.divmod(np.flatnonzero(near), len(right))
            measured = pair_squares(asked, top + row, base, first + column)
            _keep_nearest(indices[rows], squares[rows], row, first + column, measured)
    return indices, squares


def _offsets(vectors: Vectors, rows: slice, centre: Array) -> tuple[Array, Array]:
    """Vectors less the centre, with room for two more numbers, and their squared lengths."""
    offsets = vectors.scaled(rows)
    offsets -= centre
    padded = np.zeros((len(offsets), len(centre) + 2), offsets.dtype)
    padded[:, :-2] = offsets
    return padded, np.einsum("ij,ij->i", offsets, offsets)


def _keep_nearest(indices: Array, squares: Array, row: Array, found: Array, new: Array) -> None:
    """Merges pairs, listed by rising row, into the rows' sorted lists. Ties go to the earlier."""
    rows, starts, counts = np.unique(row, return_index=True, return_counts=True)
    k = indices.shape[1]
    shape = (len(rows), k + counts.max(initial=0))
    all_indices, all_squares = np.full(shape, -1, np.int32), np.full(shape, np.inf, squares.dtype)
    all_indices[:, :k], all_squares[:, :k] = indices[rows], squares[rows]
    places = np.arange(len(rows)).repeat(counts), k + np.arange(len(row)) - starts.repeat(counts)
    all_indices[places], all_squares[places] = found, new
    best = all_squares.argsort(axis=1, kind="stable")[:, :k]
    indices[rows] = np.take_along_axis(all_indices, best, axis=1)
    squares[rows] = np.take_along_axis(all_squares, best, axis=1)
