"""Turns what users call a graph into checked compressed rows, which kernels may trust."""

import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from facefold.errors import InputError
from facefold.graph._arguments import Array, float_array, frozen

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


def is_networkx(graph: Graph) -> bool:
    # Whoever holds such a graph has imported NetworkX; nobody else should pay for it.
    networkx = sys.modules.get("networkx")
    return networkx is not None and isinstance(graph, networkx.Graph)


def read_strengths(graph: Graph, name: str) -> Rows:
    """A graph whose weights add up (affinities, links). In a dense array, 0 is no edge."""
    if not (sparse.issparse(graph) or is_networkx(graph)):
        graph = sparse.csr_array(_dense(graph, name))
    rows = _read(graph, name)
    if rows.heaviest == np.inf:
        raise InputError(f"{name} has an infinite weight {_place(rows, np.isinf(rows.weights))}")
    if rows.heaviest > 1e250:  # Only ratios matter, and sums must not overflow.
        shrink = 2.0**-200
        weights = frozen(rows.weights * shrink)
        return Rows(
            rows.starts, rows.targets, weights, rows.lightest * shrink, float(weights.max())
        )
    return rows


def read_distances(graph: Graph) -> sparse.csr_array:
    """A canonical copy of a graph of distances, without self-loops and infinite distances.

    In a dense array every entry is an edge, 0 included.
    """
    if is_networkx(graph) and graph.is_multigraph():
        raise InputError("distances is a multigraph; give each pair of nodes one distance")
    if not (sparse.issparse(graph) or is_networkx(graph)):
        dense = _dense(graph, "distances")
        nodes = np.arange(len(dense), dtype=np.int32)
        starts = np.arange(len(dense) + 1) * len(dense)
        graph = compressed(dense.ravel(), np.tile(nodes, len(dense)), starts)
    matrix = _read(graph, "distances").to_sparse()
    sources = row_of_each(matrix)
    keep = (sources != matrix.indices) & (matrix.data != np.inf)
    if keep.all():
        return matrix
    starts = matrix.indptr - np.searchsorted(np.flatnonzero(~keep), matrix.indptr)
    return compressed(matrix.data[keep], matrix.indices[keep], starts)


def _dense(graph: Graph, name: str) -> Array:
    dense = float_array(graph, name)
    _check_shape(dense.shape, name)
    return dense


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"{name} must be a square matrix, not one of shape {shape}")
    if shape[0] > MAX_NODES:
        raise InputError(f"{name} has {shape[0]:,} nodes; the limit is {MAX_NODES:,}")


def _read(graph: Graph, name: str) -> Rows:
    if is_networkx(graph):
        graph = _from_networkx(graph, name)
    _check_shape(graph.shape, name)
    try:
        matrix = _to_csr(graph)
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(f"{name} is a malformed sparse array: {error}") from error
    edges = matrix.indptr[-1]
    weights = frozen(float_array(matrix.data[:edges], name))
    starts = frozen(matrix.indptr, np.uint64)
    targets = frozen(matrix.indices[:edges], np.int32).view(np.uint32)
    extremes = (float(weights.min()), float(weights.max())) if edges else (1.0, 1.0)
    rows = Rows(starts, targets, weights, *extremes)
    if np.isnan(rows.lightest):
        raise InputError(f"{name} has a weight that is NaN {_place(rows, np.isnan(weights))}")
    if rows.lightest < 0:
        raise InputError(f"{name} has a negative weight {_place(rows, weights < 0)}")
    return rows


def _from_networkx(graph: Graph, name: str) -> sparse.csr_array:
    if len(graph) == 0:
        return sparse.csr_array((0, 0))
    try:
        return sys.modules["networkx"].to_scipy_sparse_array(graph, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} has a weight that is not a number: {error}") from error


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
    nodes, starts, targets = matrix.shape[0], matrix.indptr, matrix.indices
    if starts.dtype.kind != "i" or targets.dtype.kind != "i":
        raise ValueError("indptr and indices must be signed integers")
    if starts.shape != (nodes + 1,) or starts[0] != 0 or (starts[1:] < starts[:-1]).any():
        raise ValueError(f"indptr must be {nodes + 1} numbers that rise from 0")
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
