"""Chinese Whispers (Biemann 2006): nodes take the label that weighs most around them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError
from facefold.graph._arguments import Array, frozen, one_per_node, real_array, whole
from facefold.graph._graph_input import Graph, Rows, read_strengths
from facefold.graph._symmetry import is_symmetric
from facefold.graph._voting import DUE, LABEL, visit, working_space


@dataclass(frozen=True)
class WhispersResult:
    labels: NDArray[np.int64]
    cluster_counts: NDArray[np.int64]
    """The number of labels at the start, and then after each sweep or step."""
    converged: bool
    """Whether no visit to any node would change its label."""


def whispers(
    affinities: Graph,
    *,
    seed: int = 0,
    max_sweeps: int = 100,
    initial: ArrayLike | None = None,
    fixed: ArrayLike | None = None,
) -> WhispersResult:
    """Clusters a graph whose weights say how alike two nodes are.

    A sweep visits the nodes in random order, and each takes the label with the largest summed
    weight among its neighbours. A node keeps its label if that is among the heaviest, which
    guarantees convergence; other ties are broken at random. If that draw falls on a label with over
    16 members, the next tied label wins, which keeps one hub from flooding the graph. The run has
    converged when a whole sweep changes no label.

    Edges are undirected: where `[i, j]` and `[j, i]` differ, the larger counts. Self-loops are
    ignored. Nodes start from the integer labels `initial`, or each from its own; those in the
    boolean mask `fixed` never change. The labels returned count from 0 in order of first
    appearance, unless `fixed` is given. Memory: about 60 bytes a node beyond the graph.

    >>> whispers([[0, 1, 0], [1, 0, 0], [0, 0, 0]]).labels
    array([0, 0, 1])
    """
    max_sweeps = whole(max_sweeps, "max_sweeps", least=1)
    run = _Run(affinities, seed, initial, fixed)
    counts = [run.cluster_count]
    converged = False
    while not converged and len(counts) <= max_sweeps:
        converged = run.sweep() == 0
        counts.append(run.cluster_count)
    labels = _renumber(run.labels) if fixed is None else run.names[run.labels]
    return WhispersResult(labels, np.array(counts, np.int64), converged)


def whispers_steps(
    affinities: Graph, steps: int | ArrayLike, *, seed: int = 0, initial: ArrayLike | None = None
) -> WhispersResult:
    """`whispers`, one node at a time: `steps` randomly drawn nodes, or the nodes listed in it.

    Labels are not renumbered, and `cluster_counts` has one entry more than there are steps.
    """
    run = _Run(affinities, seed, initial, None)
    nodes = run.rows.nodes
    if np.ndim(steps) == 0:
        count = whole(steps, "steps")
        order = run.random.integers(nodes, size=count) if nodes else np.empty(0, np.int64)
    else:
        order = _integers(steps, "steps")
        if ((order < 0) | (order >= nodes)).any():
            raise InputError(f"steps lists a node outside 0 to {nodes - 1}")
    counts = np.full(len(order) + 1, run.cluster_count, np.int64)
    run.visit(order, counts[1:])
    labels = run.names[run.labels]
    return WhispersResult(labels, counts, run.sweep() == 0)


class _Run:
    """The labels of one run, as numbers below the node count, and the kernel's working space."""

    def __init__(self, graph: Graph, seed: int, initial: Any, fixed: Any) -> None:
        self.random = np.random.default_rng(whole(seed, "seed"))
        self.rows = _undirected(read_strengths(graph, "affinities"))
        nodes = self.rows.nodes
        if initial is None:
            self.names = labels = np.arange(nodes, dtype=np.int64)
        else:
            initial = one_per_node(_integers(initial, "initial"), "initial", nodes)
            self.names, labels = np.unique(initial, return_inverse=True)
        self.sizes = (
            np.ones(nodes, np.int32) if initial is None else np.bincount(labels).astype(np.int32)
        )
        self.cluster_count = len(self.names)
        self._labels = labels.astype(np.uint32) | DUE
        self._fixed = None if fixed is None else _mask(fixed, nodes)
        most_neighbors = int(np.diff(self.rows.starts).max(initial=0))
        self._space = working_space(most_neighbors)
        self._uniform = len(self.rows.unequal_weights) == 0
        self._weights = frozen(np.ones(most_neighbors)) if self._uniform else self.rows.weights

    @property
    def labels(self) -> Array:
        return self._labels & LABEL

    def sweep(self) -> int:
        """Visits, in random order, the nodes that may change, and returns how many did."""
        due = np.flatnonzero(self._labels >= DUE)
        if self._fixed is not None:
            due = due[~self._fixed[due]]
        self.random.shuffle(due)
        return self.visit(due, np.empty(0, np.int64))

    def visit(self, order: Array, counts: Array) -> int:
        changes, self.cluster_count = visit(
            frozen(order, np.uint32),
            self.rows.starts,
            self.rows.targets,
            self._weights,
            self._uniform,
            self._labels,
            self.sizes,
            *self._space,
            self.random.integers(2**64, dtype=np.uint64),
            self.cluster_count,
            counts,
        )
        return changes


def _mask(fixed: Any, nodes: int) -> Array:
    mask = one_per_node(real_array(fixed, "fixed"), "fixed", nodes)
    if mask.dtype != bool and nodes:
        raise InputError(f"fixed must be a mask of booleans, not of {mask.dtype}")
    return mask.astype(bool)


def _integers(values: Any, name: str) -> Array:
    array = real_array(values, name)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a list of whole numbers")
    return array.astype(np.int64)


def _renumber(labels: Array) -> NDArray[np.int64]:
    """Labels below `len(labels)`, renamed 0, 1, 2... in order of first appearance."""
    nodes = np.arange(len(labels), dtype=np.int32)
    first = np.full(len(labels), len(labels), np.int32)
    np.minimum.at(first, labels, nodes)
    used = np.flatnonzero(first < len(labels))
    names = np.empty(len(labels), np.int64)
    names[used[first[used].argsort()]] = np.arange(len(used))
    return names.take(labels)


def _undirected(rows: Rows) -> Rows:
    if is_symmetric(rows):
        return rows
    matrix = rows.to_sparse()
    return read_strengths(matrix.maximum(matrix.T), "affinities")
