"""Felzenszwalb and Huttenlocher's (2004) segmentation of a graph of distances."""

import copy
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold.graph._arguments import Array, frozen, number
from facefold.graph._compiling import helper, kernel
from facefold.graph._graph_input import (
    Graph,
    both_ways,
    read_distances,
    read_strengths,
    row_of_each,
)
from facefold.graph._networkx import Weight
from facefold.graph._symmetry import is_symmetric

_DONE, _JOINED, _POSTPONED = 0, 1, 2


def felzenszwalb(
    distances: Graph, *, scale: float, min_size: float = 1, weight: Weight = "auto"
) -> NDArray[np.int64]:
    """A label for each node, counted from 0 in order of first appearance.

    Edges are taken in rising order, ties by lower and then higher node. One of weight w joins
    components A and B when `w <= min(Int(A) + k / |A|, Int(B) + k / |B|)`, where `Int` is the
    longest edge in a component's spanning tree and k is `scale`. A second pass in the same order
    joins across every edge with a side smaller than `min_size`.

    Edges are undirected: where `[i, j]` and `[j, i]` differ, the shorter counts. A stored zero,
    and any zero in a dense array, is an edge of distance 0; an infinite distance is no edge.
    Self-loops are ignored. `weight` names the distances of a NetworkX graph.
    Memory: about 70 bytes an edge.

    >>> felzenszwalb([[0, 1, 9], [1, 0, 9], [9, 9, 0]], scale=2)
    array([0, 0, 1])
    """
    scale, min_size = number(scale, "scale"), number(min_size, "min_size")
    nodes, *edges = _sorted_edges(distances, weight)
    forest = Forest(nodes, scale, min_size)
    forest.join(*edges)
    forest.join_small()
    return forest.labels()


def felzenszwalb_grid(
    distances: Graph,
    scales: Sequence[float],
    min_sizes: Sequence[float],
    *,
    weight: Weight = "auto",
) -> Iterator[tuple[float, float, NDArray[np.int64]]]:
    """Each scale with each minimum size, and the labels that `felzenszwalb` gives for them.

    The edges are sorted once, and the first pass runs once for each scale.
    """
    min_sizes = [number(min_size, "min_size") for min_size in min_sizes]
    nodes, *edges = _sorted_edges(distances, weight)
    low, high, weights = map(np.ascontiguousarray, edges)
    for scale in scales:
        first = Forest(nodes, number(scale, "scale"), max(min_sizes, default=0))
        first.join(low.view(np.uint32), high.view(np.uint32), weights)
        for min_size in min_sizes:
            forest = first.with_min_size(min_size)
            forest.join_small()
            yield scale, min_size, forest.labels()


def spanning_forest(
    distances: Graph, *, scale: float = math.inf, min_size: float = 1, weight: Weight = "auto"
) -> sparse.csr_array:
    """The edges along which `felzenszwalb` joins, each stored once, as `[lower, higher]`.

    With the default `scale` no edge is refused, which gives a minimum spanning forest.
    """
    scale, min_size = number(scale, "scale"), number(min_size, "min_size")
    nodes, low, high, weights = _sorted_edges(distances, weight)
    used = Forest(nodes, scale, min_size).join_all(low, high, weights)
    return sparse.csr_array((weights[used], (low[used], high[used])), shape=(nodes, nodes))


def _sorted_edges(distances: Graph, weight: Weight) -> tuple[int, Array, Array, Array]:
    """The number of nodes, and each edge once: lower node, higher node, weight."""
    graph = read_distances(distances, weight=weight)
    if not is_symmetric(read_strengths(graph, "distances")):
        graph = both_ways(graph)
    nodes, low = graph.shape[0], row_of_each(graph)
    upper = np.flatnonzero(low < graph.indices)
    # One record for each edge, so that sorting fetches each from memory once.
    edges = np.empty(len(upper), [("low", np.int32), ("high", np.int32), ("weight", np.float64)])
    edges["low"], edges["high"] = low[upper], graph.indices[upper]
    edges["weight"] = np.abs(graph.data[upper])  # The bits of -0.0 would sort last.
    del graph, low, upper
    edges = edges.take(_rough_order(edges["weight"]))
    if (edges["weight"][1:] < edges["weight"][:-1]).any():
        edges = edges.take(edges["weight"].argsort(kind="stable"))  # Quick when nearly sorted.
    return nodes, edges["low"], edges["high"], edges["weight"]


def _rough_order(weights: Array) -> Array:
    """A stable argsort that ignores the weights' last bits, and so can sort plain integers."""
    places = np.uint64((1 << len(weights).bit_length()) - 1)
    keys = weights.view(np.uint64) & ~places
    keys |= np.arange(len(weights), dtype=np.uint64)
    keys.sort()
    keys &= places
    return keys.view(np.int64)


class Forest:
    """Disjoint sets that grow as edges arrive, in rising order and in any number of batches."""

    def __init__(self, nodes: int, scale: float, min_size: float) -> None:
        self._scale, self._min_size = scale, min_size
        self._parents = np.full(nodes, -1, np.int32)  # A root holds its size, negated.
        self._limits = np.full(nodes, scale)  # Int(C) + k / |C|
        self._postponed = [(np.empty(0, np.uint32),) * 2]

    def join(self, low: Array, high: Array, weights: Array) -> Array:
        """The first pass over a batch. Returns each edge's verdict."""
        verdicts = self._merge(low, high, frozen(weights, np.float64))
        # Components only grow, so the second pass needs no edge that is large on both sides now.
        later = np.flatnonzero(verdicts == _POSTPONED)
        self._postponed.append((low[later], high[later]))
        return verdicts

    def with_min_size(self, min_size: float) -> "Forest":
        """A copy for another second pass. `min_size` is at most this one's."""
        other = copy.copy(self)
        other._min_size, other._parents = min_size, self._parents.copy()
        return other

    def join_small(self) -> Array:
        """The second pass. Returns the verdict of each edge that the first postponed."""
        low, high = map(np.concatenate, zip(*self._postponed, strict=True))
        return self._merge(low, high, frozen(np.empty(0)))

    def join_all(self, low: Array, high: Array, weights: Array) -> NDArray[np.bool_]:
        """Both passes over a whole graph. Returns which edges joined two components."""
        verdicts = self.join(low, high, weights)
        verdicts[verdicts == _POSTPONED] = self.join_small()
        return np.equal(verdicts, _JOINED)

    def labels(self) -> NDArray[np.int64]:
        """Each node's component, counted from 0 in order of first appearance."""
        labels = np.full(len(self._parents), -1, np.int64)
        _label(self._parents, labels)
        return labels

    def _merge(self, low: Array, high: Array, weights: Array) -> Array:
        verdicts = np.full(len(low), _DONE, np.uint8)
        edges = (frozen(low, np.uint32), frozen(high, np.uint32), weights)
        _merge(*edges, self._scale, self._min_size, self._parents, self._limits, verdicts)
        return verdicts


@helper
def _root(parents: Array, node: Any) -> Any:
    root = node
    while parents[root] >= 0:
        root = np.uint32(parents[root])
        parents[node] = root
    return root


@kernel
def _merge(
    low: Array,
    high: Array,
    weights: Array,
    scale: float,
    min_size: float,
    parents: Array,
    limits: Array,
    verdicts: Array,
) -> None:
    """The first pass, or without `weights` the second."""
    for edge in range(len(low)):
        large, small = _root(parents, low[edge]), _root(parents, high[edge])
        if large == small:
            continue
        if parents[large] > parents[small]:
            large, small = small, large
        too_small = -parents[small] < min_size
        if weights[edge] <= min(limits[large], limits[small]) if len(weights) else too_small:
            parents[large] += parents[small]
            parents[small] = large
            verdicts[edge] = _JOINED
            if len(weights):
                limits[large] = weights[edge] + scale / -parents[large]
        elif too_small:
            verdicts[edge] = _POSTPONED


@kernel
def _label(parents: Array, labels: Array) -> None:
    count = 0
    for node in range(len(parents)):
        root = _root(parents, np.uint32(node))
        if labels[root] < 0:
            labels[root] = count
            count += 1
        labels[node] = labels[root]
