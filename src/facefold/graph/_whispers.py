"""Chinese Whispers (Biemann 2006): nodes take the label that weighs most around them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError
from facefold.graph._arguments import Array, frozen, one_per_node, real_array, whole
from facefold.graph._compiling import helper, kernel
from facefold.graph._graph_input import Graph, Rows, read_strengths
from facefold.graph._symmetry import is_symmetric, scramble

_DUE = np.uint32(1 << 31)
"""Set in a node's label once a neighbour has turned against it: no other node can change."""
_LABEL = np.uint32(_DUE - 1)
_BLANK = _LABEL
"""A label whose ballots weigh nothing."""
_CROWD = 16
"""A label with more members than this gives way in a tie."""

_VACANT = np.uint32(2**32 - 1)
_LEAST_SLOTS = 1024  # So that few votes have a collision, which the processor cannot foresee.
_BATCH = 256
_ONE, _HALF = np.uint64(1), np.uint64(32)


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
        self._labels = labels.astype(np.uint32) | _DUE
        self._fixed = None if fixed is None else _mask(fixed, nodes)
        most_neighbors = int(np.diff(self.rows.starts).max(initial=0))
        self._ballots = _empty_ballots(most_neighbors)
        self._uniform = len(self.rows.unequal_weights) == 0
        self._weights = frozen(np.ones(most_neighbors)) if self._uniform else self.rows.weights

    @property
    def labels(self) -> Array:
        return self._labels & _LABEL

    def sweep(self) -> int:
        """Visits, in random order, the nodes that may change, and returns how many did."""
        due = np.flatnonzero(self._labels >= _DUE)
        if self._fixed is not None:
            due = due[~self._fixed[due]]
        self.random.shuffle(due)
        return self.visit(due, np.empty(0, np.int64))

    def visit(self, order: Array, counts: Array) -> int:
        changes, self.cluster_count = _visit(
            frozen(order, np.uint32),
            self.rows.starts,
            self.rows.targets,
            self._weights,
            self._uniform,
            self._labels,
            self.sizes,
            self._ballots,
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


class _Ballots(NamedTuple):
    """Working space for one node's vote, in which each neighbour casts a ballot for its label."""

    names: Array
    slots: Array
    """Where each ballot's label is in the hash table, which is empty between votes."""
    table_names: Array
    table_totals: Array


def _empty_ballots(most_neighbors: int) -> _Ballots:
    names, slots = np.zeros((2, most_neighbors), np.uint32)
    size = max(_LEAST_SLOTS, 2 << most_neighbors.bit_length())
    return _Ballots(
        names, slots, np.full(size, _VACANT), np.zeros(size + 1)
    )  # One for `_read_ahead`.


@kernel
def _visit(
    order: Array,
    starts: Array,
    targets: Array,
    weights: Array,
    uniform: bool,
    labels: Array,
    sizes: Array,
    ballots: _Ballots,
    salt: Any,
    cluster_count: int,
    counts: Array,
) -> tuple[int, int]:
    """Updates the nodes in `order`; returns the number of changes and the new `cluster_count`.

    If `uniform`, `weights` is one row of ones that serves every node. `counts`, unless empty, gets
    the number of labels after each node.
    """
    changes, names = 0, ballots.names
    for step in range(len(order)):
        if step % _BATCH == 0:
            batch = order[step : step + _BATCH]
            ballots.table_totals[-1] = _read_ahead(
                batch, starts, targets, weights, uniform, labels, sizes
            )
        node = order[step]
        begin, end = starts[node], starts[node + _ONE]
        old = np.uint32(labels[node] & _LABEL)
        labels[node] = _BLANK  # So that a self-loop has no say.
        count, agreeing = end - begin, np.uint64(0)
        for edge in range(begin, end):
            name = np.uint32(labels[targets[edge]] & _LABEL)
            names[edge - begin] = name
            agreeing += np.uint64(name == old)
        best = old
        if agreeing * np.uint64(2 if uniform else 1) < count:  # Otherwise its own label has won.
            most = _tally(ballots, count, weights, np.uint64(0) if uniform else begin)
            tied = _take_heaviest(ballots, count, most)
            if most > 0:
                best = _draw(names, tied, old, np.uint32(scramble(salt + np.uint64(step))), sizes)
        labels[node] = best
        if best != old:
            changes += 1
            sizes[best] += 1
            sizes[old] -= 1
            cluster_count -= sizes[old] == 0
            for edge in range(begin, end):
                label = labels[targets[edge]]
                labels[targets[edge]] = label | _DUE * np.uint64(label != best)
        if len(counts):
            counts[step] = cluster_count
    return changes, cluster_count


@helper
def _read_ahead(
    nodes: Array,
    starts: Array,
    targets: Array,
    weights: Array,
    uniform: bool,
    labels: Array,
    sizes: Array,
) -> Any:
    """Brings into the cache what visits to `nodes` will read.

    In random order every load misses the cache; in these short loops the misses overlap. The sum
    means nothing, but must be stored, or the compiler drops the loads.
    """
    total = 0.0
    for node in nodes:
        total += (starts[node] > 0) + sizes[labels[node] & _LABEL]
    for node in nodes:
        begin, end = starts[node], starts[node + _ONE]
        if begin < end:
            middle, last = (begin + end) >> _ONE, end - _ONE
            total += targets[begin] ^ targets[middle] ^ targets[last]
            if not uniform:
                total += weights[begin] + weights[middle] + weights[last]
    return total


@helper
def _tally(ballots: _Ballots, count: Any, weights: Array, first: Any) -> float:
    """Sums in the table each label's weights, which start at `first`. Returns the largest sum."""
    names, slots, table_names, table_totals = ballots
    size, most = np.uint64(_LEAST_SLOTS), 0.0
    while size < count + count:
        size += size
    for ballot in range(count):
        name = names[ballot]
        slot = (name * np.uint64(0x9E3779B97F4A7C15) >> _HALF) & (size - _ONE)
        while min(table_names[slot] ^ _VACANT, table_names[slot] ^ name):  # neither, in one branch
            slot = (slot + _ONE) & (size - _ONE)
        slots[ballot], table_names[slot] = slot, name
        if name != _BLANK:
            table_totals[slot] += weights[first + ballot]
            most = max(most, table_totals[slot])
    return most


@helper
def _take_heaviest(ballots: _Ballots, count: Any, most: float) -> Any:
    """Empties the table, puts the labels that weigh `most` first in `names`, and counts them."""
    names, slots, table_names, table_totals = ballots
    tied = np.uint64(0)
    for ballot in range(count):
        slot = slots[ballot]
        names[tied] = names[ballot]
        tied += np.uint64(table_totals[slot] == most)
        table_names[slot], table_totals[slot] = _VACANT, 0.0
    return tied


@helper
def _draw(names: Array, tied: Any, own: Any, chance: Any, sizes: Array) -> Any:
    """The winner among the first `tied` names: `own`, or else the highest hash with `chance`.

    A crowded label gives way to the next. Without that, a hub's label wins a share of all first
    ties, and from there floods the graph.
    """
    first = second = np.uint64(0)
    keeps_own = False
    for place in range(tied):
        keeps_own |= names[place] == own
        draw = np.uint32(names[place] + chance)
        for factor in (0x7FEB352D, 0x2C1B3C6D):
            draw = np.uint32((draw ^ draw >> np.uint32(15)) * np.uint32(factor))
        ticket = (np.uint64(draw) >> _ONE | _ONE) << _HALF | np.uint64(names[place])
        first, second = max(first, ticket), max(second, min(first, ticket))
    gives_way = (second > 0) & (sizes[np.uint32(first)] > _CROWD)
    return own if keeps_own else np.uint32(second if gives_way else first)
