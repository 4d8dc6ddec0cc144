"""Felzenszwalb and Huttenlocher's (2004) segmentation of a graph of distances."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold.graph._arguments import Array, number
from facefold.graph._forest import Forest
from facefold.graph._graph_input import (
    Graph,
    both_ways,
    read_distances,
    read_strengths,
    row_of_each,
)
from facefold.graph._symmetry import is_symmetric


def felzenszwalb(distances: Graph, *, scale: float, min_size: float = 1) -> NDArray[np.int64]:
    """A label for each node, counted from 0 in order of first appearance.

    Edges are taken in rising order, ties by lower and then higher node. One of weight w joins
    components A and B when `w <= min(Int(A) + k / |A|, Int(B) + k / |B|)`, where `Int` is the
    longest edge in a component's spanning tree and k is `scale`. A second pass in the same order
    joins across every edge with a side smaller than `min_size`.

    Edges are undirected: where `[i, j]` and `[j, i]` differ, the shorter counts. A stored zero,
    and any zero in a dense array, is an edge of distance 0; an infinite distance is no edge.
    Self-loops are ignored. Memory: about 70 bytes an edge.

    >>> felzenszwalb([[0, 1, 9], [1, 0, 9], [9, 9, 0]], scale=2)
    array([0, 0, 1])
    """
    scale, min_size = number(scale, "scale"), number(min_size, "min_size")
    nodes, *edges = _sorted_edges(distances)
    forest = Forest(nodes, scale, min_size)
    forest.join(*edges)
    forest.join_small()
    return forest.labels()


def spanning_forest(
    distances: Graph, *, scale: float = math.inf, min_size: float = 1
) -> sparse.csr_array:
    """The edges along which `felzenszwalb` joins, each stored once, as `[lower, higher]`.

    With the default `scale` no edge is refused, which gives a minimum spanning forest.
    """
    scale, min_size = number(scale, "scale"), number(min_size, "min_size")
    nodes, low, high, weights = _sorted_edges(distances)
    used = Forest(nodes, scale, min_size).join_all(low, high, weights)
    return sparse.csr_array((weights[used], (low[used], high[used])), shape=(nodes, nodes))


def _sorted_edges(distances: Graph) -> tuple[int, Array, Array, Array]:
    """The number of nodes, and each edge once: lower node, higher node, weight."""
    graph = read_distances(distances)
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
