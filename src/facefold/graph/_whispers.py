"""Chinese Whispers (Biemann 2006): nodes take the label that weighs most around them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError
from facefold.graph._checks import one_per_node, real_array, whole
from facefold.graph._graphs import Graph, Rows, read_strengths
from facefold.graph._intrinsics import prefetch
from facefold.graph._runtime import Array, Threads, frozen, helper, kernel, spans

# A visit cannot change a settled node: no neighbour has turned against it since its last.
_SETTLED, _DUE, _FIXED = 0, 1, 2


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
    guarantees convergence; other ties are broken at random. The run has converged when a whole
    sweep changes no label.

    Edges are undirected: where `[i, j]` and `[j, i]` differ, the larger counts. Self-loops are
    ignored. Nodes start from the integer labels `initial`, or each from its own; those in the
    boolean mask `fixed` never change. The labels returned count from 0 in order of first
    appearance, unless `fixed` is given. Memory: about 30 bytes a node beyond the graph.

    >>> whispers([[0, 1, 0], [1, 0, 0], [0, 0, 0]]).labels
    array([0, 0, 1])
    """
    max_sweeps = whole(max_sweeps, "max_sweeps", least=1)
    run = _Run(affinities, seed, initial, fixed)
    counts = [run.cluster_count]
    converged = False
    while not converged and len(counts) <= max_sweeps:
        due = np.flatnonzero(run.state == _DUE)
        run.random.shuffle(due)
        converged = run.visit(due) == 0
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
    return WhispersResult(labels, counts, run.visit(np.arange(nodes)) == 0)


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
        self.labels = labels.astype(np.uint32)
        self.sizes = np.bincount(labels).astype(np.int32)
        self.cluster_count = len(self.names)
        self.state = np.full(nodes, _DUE, np.uint8)
        if fixed is not None:
            mask = one_per_node(real_array(fixed, "fixed"), "fixed", nodes)
            if mask.dtype != bool and nodes:
                raise InputError(f"fixed must be a mask of booleans, not of {mask.dtype}")
            self.state[mask.astype(bool)] = _FIXED
        self._votes = np.zeros(nodes)
        self._seen = np.empty(np.diff(self.rows.starts).max(initial=0), np.uint32)

    def visit(self, order: Array, counts: Array | None = None) -> int:
        """Visits the nodes in `order`, and returns how many changed."""
        rows = self.rows
        changes, self.cluster_count = _visit(
            frozen(order, np.uint32),
            rows.starts,
            rows.targets,
            rows.weights,
            rows.uniform,
            self.labels,
            self.state,
            self.sizes,
            self._votes,
            self._seen,
            self.random.integers(2**64, dtype=np.uint64),
            self.cluster_count,
            np.empty(0, np.int64) if counts is None else counts,
        )
        return changes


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
    bits = rows.weights.view(f"u{rows.weights.itemsize}")
    with Threads(worthwhile=len(bits) > 500_000) as threads:
        parts = spans(rows.nodes, threads.count)
        sums = threads.over(parts, _asymmetry, rows.starts, rows.targets, bits)
    if sum(sums) % 2**64 == 0:
        return rows
    matrix = rows.to_sparse()
    return read_strengths(matrix.maximum(matrix.T), "affinities")


@helper
def _scramble(word: Any) -> Any:
    """SplitMix64's finaliser."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def _asymmetry(start: int, stop: int, starts: Array, targets: Array, bits: Array) -> Any:
    """A checksum in which an edge cancels its reverse: one pass, where a transpose takes ten."""
    total = np.uint64(0)
    for node in range(start, stop):
        source = np.uint64(node)
        for edge in range(starts[node], starts[node + 1]):
            target = np.uint64(targets[edge])
            weight = _scramble(np.uint64(bits[edge]))
            total += _scramble(weight ^ (source << np.uint64(32) | target))
            total -= _scramble(weight ^ (target << np.uint64(32) | source))
    return total


@kernel
def _visit(
    order: Array,
    starts: Array,
    targets: Array,
    weights: Array,
    uniform: bool,
    labels: Array,
    state: Array,
    sizes: Array,
    votes: Array,
    seen: Array,
    salt: Any,
    cluster_count: int,
    counts: Array,
) -> tuple[int, int]:
    changes = 0
    for step in range(len(order)):
        if step + 16 < len(order):
            prefetch(starts, order[step + 16])
            prefetch(targets, starts[order[step + 8]])
        node = order[step]
        found = 0
        for edge in range(starts[node], starts[node + 1]):
            if targets[edge] != node:
                label = labels[targets[edge]]
                seen[found] = label
                found += votes[label] == 0
                votes[label] += 1.0 if uniform else weights[edge]
        old = best = labels[node]
        most, luck = votes[old], np.uint64(0)
        for place in range(found):
            label = seen[place]
            draw = _scramble(salt + (np.uint64(step) << np.uint64(32) | np.uint64(label)))
            if votes[label] > most or (votes[label] == most and best != old and draw > luck):
                best, most, luck = label, votes[label], draw
            votes[label] = 0
        state[node] = _SETTLED
        if best != old:
            changes += 1
            labels[node] = best
            sizes[best] += 1
            sizes[old] -= 1
            cluster_count -= sizes[old] == 0
            for edge in range(starts[node], starts[node + 1]):
                state[targets[edge]] |= labels[targets[edge]] != best
        if len(counts):
            counts[step] = cluster_count
    return changes, cluster_count
