"""Felzenszwalb and Huttenlocher's (2004) segmentation of a graph of distances."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold.graph._checks import number
from facefold.graph._graphs import Graph, read_distances
from facefold.graph._labels import renumber
from facefold.graph._runtime import Array, helper, kernel


def felzenszwalb(distances: Graph, *, scale: float, min_size: float = 1) -> NDArray[np.int64]:
    """A label for each node, counted from 0 in order of first appearance."""
    scale, min_size = number(scale, "scale"), number(min_size, "min_size")
    nodes, low, high, weights = _sorted_edges(distances)
    return renumber(_segment(nodes, low, high, weights, scale, min_size)[0])


def spanning_forest(
    distances: Graph, *, scale: float = np.inf, min_size: float = 1
) -> sparse.csr_array:
    """The edges along which `felzenszwalb` joins, each stored once as [lower, higher]."""
    scale, min_size = number(scale, "scale"), number(min_size, "min_size")
    nodes, low, high, weights = _sorted_edges(distances)
    used = _segment(nodes, low, high, weights, scale, min_size)[1]
    return sparse.csr_array((weights[used], (low[used], high[used])), shape=(nodes, nodes))


def _sorted_edges(distances: Graph) -> tuple[int, Array, Array, Array]:
    graph = read_distances(distances).tocoo()
    low, high = np.minimum(*graph.coords), np.maximum(*graph.coords)
    order = np.lexsort((high, low, graph.data))
    return graph.shape[0], low[order], high[order], graph.data[order].astype(np.float64)


def _segment(
    nodes: int, low: Array, high: Array, weights: Array, scale: float, min_size: float
) -> tuple[Array, Array]:
    parents, used = np.arange(nodes), np.zeros(len(low), bool)
    _merge(low, high, weights, scale, min_size, parents, np.ones(nodes), np.zeros(nodes), used)
    return parents, used


@helper
def _root(parents: Array, node: Any) -> Any:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _merge(
    low: Array,
    high: Array,
    weights: Array,
    scale: float,
    min_size: float,
    parents: Array,
    sizes: Array,
    inner: Array,
    used: Array,
) -> None:
    for second in range(2):
        for edge in range(len(low)):
            a, b = _root(parents, low[edge]), _root(parents, high[edge])
            limit = min(inner[a] + scale / sizes[a], inner[b] + scale / sizes[b])
            if a != b and (
                min(sizes[a], sizes[b]) < min_size if second else weights[edge] <= limit
            ):
                parents[b] = a
                sizes[a] += sizes[b]
                inner[a] = weights[edge]
                used[edge] = True
    for node in range(len(parents)):
        parents[node] = _root(parents, node)
