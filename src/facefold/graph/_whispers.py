"""Chinese Whispers (Biemann 2006): nodes take the label that weighs most around them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError
from facefold.graph._arguments import Array, frozen, one_per_node, real_array, whole
from facefold.graph._compiling import helper, kernel
from facefold.graph._graph_input import Graph, read_strengths
from facefold.graph._networkx import Weight, by_node, nodes_of
from facefold.graph._symmetry import scramble, undirected
from facefold.graph._threads import Threads, spans

_DUE = np.uint32(1 << 31)
"""Set in a node's label once a neighbour has turned against it: no other node can change."""
_LABEL = np.uint32(_DUE - 1)
_CROWD = 16
"""A label with more members than this gives way in a tie."""

_BATCH = 256
_ROUNDS, _RUN = 8, 8
"""A large sweep has this many rounds, and deals nodes to them in runs of this many."""
_APART = 256
"""Spare places at the end of a thread's arrays, so that no two threads share a cache line."""
_EDGES_FOR_ROUNDS, _EDGES_FOR_THREADS = 2**17, 2**19
_ONE, _HALF = np.uint64(1), np.uint64(32)


@dataclass(frozen=True)
class WhispersResult:
    labels: NDArray[np.int64]
    cluster_counts: NDArray[np.int64]
    """The number of labels at the start, and then after each sweep or step."""
    converged: bool
    """Whether no visit to any node would change its label."""
    nodes: Sequence[Any] | None = field(default=None, repr=False)
    """Those of a NetworkX graph."""

    def by_node(self) -> dict[Any, int]:
        return by_node(self.nodes, self.labels)


def whispers(
    affinities: Graph,
    *,
    seed: int = 0,
    max_sweeps: int = 100,
    initial: ArrayLike | None = None,
    fixed: ArrayLike | None = None,
    weight: Weight = "auto",
) -> WhispersResult:
    """Clusters a graph whose weights say how alike two nodes are.

    A sweep visits the nodes in random order, and each takes the label with the largest summed
    weight among its neighbours. A node keeps its label if that is among the heaviest, which
    guarantees convergence; other ties are broken at random. If that draw falls on a label with over
    16 members, the next tied label wins, which keeps one hub from flooding the graph. The run has
    converged when a whole sweep changes no label. A sweep over 131,072 edges or more goes in eight
    rounds: a random eighth of the nodes vote at once, on all cores.

    Edges are undirected: where `[i, j]` and `[j, i]` differ, the larger counts. Self-loops are
    ignored. Nodes start from the integer labels `initial`, or each from its own; those in the
    boolean mask `fixed` never change. The labels returned count from 0 in order of first
    appearance, unless `fixed` is given. `weight` names the weights of a NetworkX graph.
    Memory: about 50 bytes a node beyond the graph, and up to 8 more for each core.

    >>> whispers([[0, 1, 0], [1, 0, 0], [0, 0, 0]]).labels
    array([0, 0, 1])
    """
    max_sweeps = whole(max_sweeps, "max_sweeps", least=1)
    run = _Run(affinities, weight, seed, initial, fixed)
    counts = [run.cluster_count]
    converged = False
    while not converged and len(counts) <= max_sweeps:
        converged = run.sweep() == 0
        counts.append(run.cluster_count)
    labels = run.labels.astype(np.int64) if fixed is None else run.named_labels()
    if fixed is None:
        _renumber(labels, np.full(len(labels), -1, np.int32))
    return WhispersResult(labels, np.array(counts, np.int64), converged, nodes_of(affinities))


def whispers_steps(
    affinities: Graph,
    steps: int | ArrayLike,
    *,
    seed: int = 0,
    initial: ArrayLike | None = None,
    weight: Weight = "auto",
) -> WhispersResult:
    """`whispers`, one node at a time: `steps` randomly drawn nodes, or the nodes listed in it.

    Labels are not renumbered, and `cluster_counts` has one entry more than there are steps.
    """
    run = _Run(affinities, weight, seed, initial, None)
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
    labels = run.named_labels()
    return WhispersResult(labels, counts, run.sweep() == 0, nodes_of(affinities))


class _Run:
    """The labels of one run, as numbers below the node count, and the kernel's working space."""

    def __init__(self, graph: Graph, weight: Weight, seed: int, initial: Any, fixed: Any) -> None:
        self.random = np.random.default_rng(whole(seed, "seed"))
        self.rows = undirected(read_strengths(graph, "affinities", weight))
        nodes = self.rows.nodes
        labels: Array
        if initial is None:
            self.names = labels = np.arange(nodes, dtype=np.uint32)
        else:
            initial = one_per_node(_integers(initial, "initial"), "initial", nodes)
            self.names, labels = np.unique(initial, return_inverse=True)
        self.sizes = (
            np.ones(nodes, np.int32) if initial is None else np.bincount(labels).astype(np.int32)
        )
        self.cluster_count = len(self.names)
        self._labels = labels.astype(np.uint32, copy=False) | _DUE
        self._fixed = None if fixed is None else _mask(fixed, nodes)
        self._most_neighbors = int(np.diff(self.rows.starts).max(initial=0))
        uniform = len(self.rows.unequal_weights) == 0
        weights = frozen(np.ones(self._most_neighbors, np.int32)) if uniform else self.rows.weights
        self._edges = _Edges(self.rows.starts, self.rows.targets, weights, uniform)
        self._ballots = [self._new_ballots()]

    @property
    def labels(self) -> Array:
        return self._labels & _LABEL

    def named_labels(self) -> NDArray[np.int64]:
        return self.names[self.labels].astype(np.int64)

    def sweep(self) -> int:
        """Visits, in random order, the nodes that may change, and returns how many did."""
        due = np.flatnonzero(self._labels >= _DUE)
        if self._fixed is not None:
            due = due[~self._fixed[due]]
        edges = len(due) * len(self.rows.targets) // max(1, self.rows.nodes)
        if edges >= _EDGES_FOR_ROUNDS:
            with Threads(worthwhile=edges >= _EDGES_FOR_THREADS) as threads:
                return self._in_rounds(due, threads)
        self.random.shuffle(due)
        return self.visit(due, np.empty(0, np.int64))

    def visit(self, order: Array, counts: Array) -> int:
        """One node after another."""
        state = (self._edges, self._labels, self.sizes, self._ballots[0])
        changes, self.cluster_count = _visit(
            frozen(order, np.uint32), *state, self._salt(), self.cluster_count, counts
        )
        return changes

    def _in_rounds(self, due: Array, threads: Threads) -> int:
        """Each node votes in one round, on the labels that the rounds before have left.

        All draw the same lots for ties, so that neighbours agree in fewer sweeps.
        """
        self._ballots += [self._new_ballots() for _ in range(threads.count - len(self._ballots))]
        chance, changed = self._salt(), []
        self._labels &= _LABEL
        for nodes in _deal(due, self.random):
            parts = zip(spans(len(nodes), threads.count), self._ballots, strict=False)
            jobs = [(nodes[a:b], np.empty((b - a, 3), np.uint32), own) for (a, b), own in parts]
            counts = threads.over(jobs, _vote_all, self._edges, self._labels, chance)
            for (_, choices, _), count in zip(jobs, counts, strict=True):
                _adopt_all(choices[:count], self._labels, self.sizes)
                changed.append(choices[:count, 0])
        changes = sum(map(len, changed))
        self.cluster_count = int(np.count_nonzero(self.sizes))
        if changes > self.rows.nodes // 8:  # Nearly every node has a neighbour among them.
            self._labels |= _DUE
        else:
            _alert_all(np.concatenate(changed), self._edges, self._labels)
        return changes

    def _new_ballots(self) -> "_Ballots":
        totals = np.zeros(len(self.names) + _APART, np.int32 if self._edges.uniform else np.float64)
        return _Ballots(np.zeros(self._most_neighbors + _APART, np.uint32), totals)

    def _salt(self) -> Any:
        return self.random.integers(2**64, dtype=np.uint64)


def _deal(due: Array, random: np.random.Generator) -> Iterator[Array]:
    """The nodes of each round, at random, but in short runs and rising, as memory likes them."""
    # Runs start at a random place, or two nodes of one run could swap labels for ever.
    runs = np.roll(due.astype(np.uint32), random.integers(_RUN))
    dealt = len(due) - len(due) % (_ROUNDS * _RUN)
    firsts = np.arange(0, dealt // _RUN, _ROUNDS)
    shifts = random.integers(_ROUNDS, size=len(firsts), dtype=np.uint8)
    rest = random.permutation(runs[dealt:])
    for turn in range(_ROUNDS):
        nodes = runs[:dealt].reshape(-1, _RUN).take(firsts + (shifts + turn) % _ROUNDS, axis=0)
        yield np.append(nodes, rest[turn::_ROUNDS])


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


@kernel
def _renumber(labels: Array, names: Array) -> None:
    """Renames labels 0, 1, 2... in order of first appearance. `names` has a -1 for each."""
    count = 0
    for node in range(len(labels)):
        if names[labels[node]] < 0:
            names[labels[node]] = count
            count += 1
        labels[node] = names[labels[node]]


class _Edges(NamedTuple):
    starts: Array
    targets: Array
    weights: Array
    uniform: bool
    """Whether `weights` is one row of ones that serves every node."""


class _Ballots(NamedTuple):
    """Working space for one node's vote, in which each neighbour casts a ballot for its label."""

    names: Array
    totals: Array
    """Each label's summed weight, which is 0 between votes. The last is for `_read_ahead`."""


@kernel
def _visit(
    order: Array,
    edges: _Edges,
    labels: Array,
    sizes: Array,
    ballots: _Ballots,
    salt: Any,
    cluster_count: int,
    counts: Array,
) -> tuple[int, int]:
    """Updates the nodes in `order`; returns the number of changes and the new `cluster_count`.

    `counts`, unless empty, gets the number of labels after each node.
    """
    changes = 0
    for step in range(len(order)):
        if step % _BATCH == 0:
            ballots.totals[-1] = _read_ahead(order[step : step + _BATCH], edges)
        node = order[step]
        old = np.uint32(labels[node] & _LABEL)
        first, second = _vote(node, edges, labels, ballots, scramble(salt + np.uint64(step)))
        if _adopt(node, first, second, labels, sizes):
            changes += 1
            cluster_count -= sizes[old] == 0
            _alert(node, edges, labels)
        if len(counts):
            counts[step] = cluster_count
    return changes, cluster_count


@kernel
def _vote_all(
    nodes: Array, choices: Array, ballots: _Ballots, edges: _Edges, labels: Array, chance: Any
) -> Any:
    """Lists in `choices` each node that changes, with its first and second label. Counts them."""
    count = np.uint64(0)
    for step in range(len(nodes)):
        if step % _BATCH == 0:
            ballots.totals[-1] = _read_ahead(nodes[step : step + _BATCH], edges)
        node = nodes[step]
        first, second = _vote(node, edges, labels, ballots, chance)
        choices[count, 0], choices[count, 1], choices[count, 2] = node, first, second
        count += np.uint64(first != labels[node])
    return count


@kernel
def _adopt_all(choices: Array, labels: Array, sizes: Array) -> None:
    for step in range(len(choices)):
        _adopt(choices[step, 0], choices[step, 1], choices[step, 2], labels, sizes)


@kernel
def _alert_all(changed: Array, edges: _Edges, labels: Array) -> None:
    for node in changed:
        _alert(node, edges, labels)
        labels[node] |= _DUE  # It may have chosen while a neighbour was changing too.


@helper
def _adopt(node: Any, first: Any, second: Any, labels: Array, sizes: Array) -> Any:
    """Gives a node its choice, and says whether that is a change.

    In a tie a crowded label gives way. Without that, a hub's label wins a share of all first ties,
    and from there floods the graph.
    """
    old = np.uint32(labels[node] & _LABEL)
    labels[node] = best = second if sizes[first] > _CROWD else first
    sizes[best] += 1
    sizes[old] -= 1
    return best != old


@helper
def _alert(node: Any, edges: _Edges, labels: Array) -> None:
    """Makes due the neighbours of `node` that have another label."""
    own = labels[node] & _LABEL
    for edge in range(edges.starts[node], edges.starts[node + _ONE]):
        label = labels[edges.targets[edge]]
        labels[edges.targets[edge]] = label | _DUE * np.uint64(label != own)


@helper
def _read_ahead(nodes: Array, edges: _Edges) -> Any:
    """Brings into the cache the edges of `nodes`.

    In random order every load misses the cache; in this short loop the misses overlap. The result
    means nothing, but must be stored, or the compiler drops the loads.
    """
    starts, targets, weights, uniform = edges
    total = np.uint32(0)
    for node in nodes:
        begin, end = starts[node], starts[node + _ONE]
        if begin < end:
            middle, last = (begin + end) >> _ONE, end - _ONE
            total ^= targets[begin] ^ targets[middle] ^ targets[last]
            if not uniform:
                total ^= np.uint32(weights[begin] + weights[middle] + weights[last] > 0)
    return total


@helper
def _vote(node: Any, edges: _Edges, labels: Array, ballots: _Ballots, chance: Any) -> Any:
    """The label that wins among a node's neighbours, and the next in a tie, or else it again."""
    starts, targets, weights, uniform = edges
    names, totals = ballots
    begin, end = starts[node], starts[node + _ONE]
    own, agreeing = np.uint32(labels[node] & _LABEL), np.uint64(0)
    for edge in range(begin, end):
        names[edge - begin] = name = np.uint32(labels[targets[edge]] & _LABEL)
        agreeing += np.uint64(name == own)
    # With enough that agree, its own label has won, and no ballot need be counted.
    count = (end - begin) * np.uint64(agreeing * np.uint64(2 if uniform else 1) < end - begin)
    most, first_weight = totals[own], np.uint64(0) if uniform else begin
    for ballot in range(count):
        name = names[ballot]
        totals[name] = total = totals[name] + weights[first_weight + ballot]
        most = max(most, total)
    keeps_own = totals[own] == most
    # The tied labels draw lots by a hash of their names, so that the edges' order plays no part.
    mask, factor = np.uint32(chance), np.uint32(chance >> _HALF | _ONE)
    first = second = np.uint64(0)
    for ballot in range(count):
        name = names[ballot]
        lot = np.uint64(np.uint32((name ^ mask) * factor) | _ONE) << _HALF | np.uint64(name)
        lot *= np.uint64(totals[name] == most)
        totals[name] = 0
        first, second = max(first, lot), max(second, min(first, lot))
    return (own, own) if keeps_own else (np.uint32(first), np.uint32(second or first))
