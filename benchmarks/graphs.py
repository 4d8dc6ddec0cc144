"""Seeded random graphs with planted groups."""

import argparse
import tracemalloc
from collections.abc import Callable

import numpy as np
from scipy import sparse

SHAPES = ("planted", "power-law", "hub")


def make_graph(shape: str, nodes: int, *, directed: bool) -> tuple[sparse.csr_array, np.ndarray]:
    """An unweighted graph, and each node's planted group. Ten edges a node, in random order.

    All shapes have groups of 50 that hold nine in ten edges. In `planted` the nodes are alike; in
    `power-law` their degrees follow Pareto's law; in `hub` one node is joined to all the others.
    """
    rng = np.random.default_rng(0)
    edges = 10 * nodes
    activity = 1 + rng.pareto(1.5, nodes) if shape == "power-law" else np.ones(nodes)
    ends = np.repeat(np.arange(nodes), rng.multinomial(edges, activity / activity.sum()))
    firsts = np.searchsorted(ends, np.arange(0, nodes + 50, 50))
    groups = ends // 50
    inside = rng.random(edges) < 0.9
    others = ends[
        rng.integers(
            np.where(inside, firsts[groups], 0), np.where(inside, firsts[groups + 1], edges)
        )
    ]
    if shape == "hub":
        ends, others = np.r_[ends, np.arange(nodes)], np.r_[others, np.zeros(nodes, int)]
    names = rng.permutation(nodes)
    return _from_pairs(names[ends], names[others], nodes, directed), names.argsort() // 50


def planted_partition(
    nodes: int, degree: int, size: int, between: float, shuffled: bool
) -> tuple[sparse.csr_array, np.ndarray]:
    """Groups of `size`, with a share of edges `between` them. In a row, unless shuffled."""
    rng = np.random.default_rng(0)
    ends = rng.integers(nodes, size=nodes * degree // 2)
    fellows = ends // size * size + rng.integers(size, size=len(ends))
    others = np.where(rng.random(len(ends)) < between, rng.integers(nodes, size=len(ends)), fellows)
    names = rng.permutation(nodes) if shuffled else np.arange(nodes)
    return _from_pairs(names[ends], names[others], nodes, False), names.argsort() // size


def _from_pairs(ends, others, nodes: int, directed: bool) -> sparse.csr_array:
    keep = ends != others
    pairs = ends[keep].astype(np.int32), others[keep].astype(np.int32)
    graph = sparse.csr_array((np.ones(keep.sum()), pairs), shape=(nodes, nodes))
    if not directed:
        graph = graph + graph.T
    graph.data[:] = 1
    return graph


def to_networkit(graph: sparse.csr_array, *, directed: bool):
    import networkit

    edges = (graph if directed else sparse.triu(graph)).tocoo()
    ends = tuple(side.astype(np.uint64) for side in edges.coords)
    return networkit.GraphFromCoo(ends, n=graph.shape[0], directed=directed)


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that `work` has allocated at once. Kernels allocate nothing, so this sees it all."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def graph_parser(description: str, peers: tuple[str, ...]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--nodes", nargs="+", type=int, default=[1000, 100_000, 1_000_000])
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    return parser
