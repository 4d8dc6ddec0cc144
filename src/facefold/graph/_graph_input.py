"""Turns what users call a graph into checked compressed rows, which kernels may trust."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from facefold.errors import InputError
from facefold.graph._arguments import Array, float_array, frozen
from facefold.graph._networkx import Weight, is_networkx, to_matrix

Graph: TypeAlias = Any
"""A SciPy sparse array or matrix, a dense array, or a NetworkX graph."""

MAX_NODES = 2**31 - 1


class Rows(NamedTuple):
    """Node i's edges go to `targets[starts[i]:starts[i + 1]]`, in any order, maybe repeated.

    Every index is in range and every weight is finite and not negative. The arrays are read-only,
    and may share memory with the caller's graph.
    """

    starts: Array  # uint64: unsigned indices spare the kernels Python's wrap-around
    targets: Array  # uint32
    weights: Array  # float32 or float64
    lightest: float
    heaviest: float

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1

    @property
    def unequal_weights(self) -> Array:
        """The weights, or none if all are the same, so that kernels need not read them."""
        return frozen(np.empty(0)) if self.lightest == self.heaviest > 0 else self.weights

    def to_sparse(self) -> sparse.csr_array:
        """A copy, with each row sorted and repeated entries summed."""
        matrix = compressed(self.weights.copy(), self.targets.astype(np.int32), self.starts)
        matrix.sum_duplicates()
        return matrix


def compressed(weights: Array, targets: Array, starts: Array) -> sparse.csr_array:
    """A square CSR array, with 32-bit indices where they suffice."""
    starts = starts.astype(np.int32 if len(targets) <= MAX_NODES else np.int64)
    return sparse.csr_array((weights, targets, starts), shape=(len(starts) - 1,) * 2)


def row_of_each(graph: sparse.csr_array) -> Array:
    return np.repeat(np.arange(graph.shape[0], dtype=np.int32), np.diff(graph.indptr))


def both_ways(distances: sparse.csr_array) -> sparse.csr_array:
    """Every edge in both directions, the shorter where they differ. Spoils `distances`."""
    # SciPy's `maximum` takes a zero for no edge. Floats order as their bits do, so it gets their
    # distance from the largest integer, which is never zero. Only -0.0 would be out of order.
    real = distances.dtype
    bits = np.abs(distances.data, out=distances.data).view(f"i{real.itemsize}")
    top = np.iinfo(bits.dtype).max
    distances.data = np.subtract(top, bits, out=bits)
    distances.sort_indices()
    graph = distances.maximum(distances.T)
    graph.data = np.subtract(top, graph.data, out=graph.data).view(real)
    return graph


def read_strengths(graph: Graph, name: str, weight: Weight = "auto") -> Rows:
    """A graph whose weights add up (affinities, links). In a dense array, 0 is no edge."""
    if not (sparse.issparse(graph) or is_networkx(graph)):
        graph = sparse.csr_array(_dense(graph, name))
    rows = _read(graph, name, weight)
    if rows.heaviest == np.inf:
        raise InputError(f"{name} has an infinite weight {_place(rows, np.isinf(rows.weights))}")
    if rows.heaviest > 1e250:  # Only ratios matter, and sums must not overflow.
        shrink = 2.0**-200
        weights = frozen(rows.weights * shrink)
        return Rows(
            rows.starts, rows.targets, weights, rows.lightest * shrink, float(weights.max())
        )
    return rows


def read_distances(
    graph: Graph, *, weight: Weight = "auto", undirected: bool = False
) -> sparse.csr_array:
    """A canonical copy of a graph of distances, without self-loops and infinite distances.

    In a dense array every entry is an edge, 0 included. `undirected` puts each edge in both
    directions, the shorter where they differ.
    """
    if is_networkx(graph) and graph.is_multigraph():
        raise InputError("distances is a multigraph; give each pair of nodes one distance")
    if not (sparse.issparse(graph) or is_networkx(graph)):
        dense = _dense(graph, "distances")
        nodes = np.arange(len(dense), dtype=np.int32)
        starts = np.arange(len(dense) + 1) * len(dense)
        graph = compressed(dense.ravel(), np.tile(nodes, len(dense)), starts)
    matrix = _read(graph, "distances", weight).to_sparse()
    sources = row_of_each(matrix)
    keep = (sources != matrix.indices) & (matrix.data != np.inf)
    if not keep.all():
        starts = matrix.indptr - np.searchsorted(np.flatnonzero(~keep), matrix.indptr)
        matrix = compressed(matrix.data[keep], matrix.indices[keep], starts)
    return both_ways(matrix) if undirected else matrix


def _dense(graph: Graph, name: str) -> Array:
    dense = float_array(graph, name)
    _check_shape(dense.shape, name)
    return dense


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"{name} must be a square matrix, not one of shape {shape}")
    if shape[0] > MAX_NODES:
        raise InputError(f"{name} has {shape[0]:,} nodes; the limit is {MAX_NODES:,}")


def _read(graph: Graph, name: str, weight: Weight) -> Rows:
    if is_networkx(graph):
        graph = to_matrix(graph, weight, name)
    elif weight not in ("auto", "weight"):
        raise InputError(f"`weight=...` names an attribute of a NetworkX graph, and {name} is none")
    _check_shape(graph.shape, name)
    matrix = checked_csr(graph, name)
    edges = matrix.indptr[-1]
    weights = frozen(float_array(matrix.data[:edges], name))
    starts = frozen(matrix.indptr, np.uint64)
    targets = frozen(matrix.indices[:edges], np.int32).view(np.uint32)
    rows = Rows(starts, targets, weights, *_extremes(weights))
    if np.isnan(rows.lightest):
        raise InputError(f"{name} has a weight that is NaN {_place(rows, np.isnan(weights))}")
    if rows.lightest < 0:
        raise InputError(f"{name} has a negative weight {_place(rows, weights < 0)}")
    return rows


def _extremes(weights: Array) -> tuple[float, float]:
    """Part by part, so that the second pass finds each in the cache."""
    parts = np.array_split(weights, 1 + len(weights) // 2**16) if len(weights) else [np.ones(1)]
    found = np.array([(part.min(), part.max()) for part in parts])
    return float(found.min()), float(found.max())


def checked_csr(matrix: Graph, name: str) -> sparse.csr_array:
    """A sparse array of any format and shape as compressed rows, maybe sharing its memory."""
    try:
        return _to_csr(matrix)
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"{name} is a malformed sparse array: {error}") from error


def _to_csr(matrix: Graph) -> sparse.csr_array:
    """SciPy's conversions trust their input as much as our kernels do, so check before each."""
    if matrix.format == "csc":
        _check_compressed(matrix)
    elif matrix.format == "bsr":
        matrix = matrix.copy()
        matrix.check_format(full_check=True)
    elif matrix.format == "lil":
        lengths = [len(row) for row in matrix.rows]
        if len(lengths) != matrix.shape[0] or lengths != [len(row) for row in matrix.data]:
            raise ValueError("its rows and data differ in length")
    elif matrix.format == "coo":  # These two constructors check what they are given.
        matrix = sparse.coo_array((matrix.data, matrix.coords), shape=matrix.shape)
    elif matrix.format == "dia":
        matrix = sparse.dia_array((matrix.data, matrix.offsets), shape=matrix.shape)
    matrix = matrix.tocsr()
    _check_compressed(matrix)
    return matrix


def _check_compressed(matrix: Graph) -> None:
    # SciPy's `check_format` would alter the caller's matrix.
    starts, targets = matrix.indptr, matrix.indices
    lines, nodes = matrix.shape[::-1] if matrix.format == "csc" else matrix.shape
    if starts.dtype.kind != "i" or targets.dtype.kind != "i":
        raise ValueError("indptr and indices must be signed integers")
    if starts.shape != (lines + 1,) or starts[0] != 0 or (starts[1:] < starts[:-1]).any():
        raise ValueError(f"indptr must be {lines + 1} numbers that rise from 0")
    if targets.ndim != 1 or matrix.data.shape != targets.shape or starts[-1] > len(targets):
        raise ValueError("indptr, indices and data disagree on the number of entries")
    # Read as unsigned, a negative index is a huge one, so one pass finds both faults.
    unsigned = targets[: starts[-1]].view(targets.dtype.str.replace("i", "u"))
    if len(unsigned) and unsigned.max() >= min(nodes, np.iinfo(targets.dtype).max + 1):
        raise ValueError(f"an index lies outside 0 to {nodes - 1}")


def _place(rows: Rows, faulty: Array) -> str:
    edge = int(faulty.argmax())
    source = np.searchsorted(rows.starts, edge, side="right") - 1
    return f"at row {source}, column {rows.targets[edge]}"
