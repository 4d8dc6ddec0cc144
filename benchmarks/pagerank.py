"""PageRank against fast-pagerank, NetworKit and igraph, each to an error of 1e-8 in the 1-norm.

Only facefold's time includes checking the graph. The peers get theirs ready-made.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import sparse

from benchmarks.graphs import graph_parser, make_graph, peak_megabytes, to_networkit
from benchmarks.timing import print_markdown, timed
from facefold.graph import pagerank

TOL = 1e-9


def with_fast_pagerank(graph: sparse.csr_array) -> Callable[[], Sequence[float]]:
    from fast_pagerank import pagerank_power

    # It stops on the 2-norm of the change, which is at least the 1-norm over sqrt(n).
    matrix, tol = sparse.csr_matrix(graph), 2 * TOL / np.sqrt(graph.shape[0])
    return lambda: pagerank_power(matrix, p=0.85, tol=tol, max_iter=1000)


def with_networkit(graph: sparse.csr_array) -> Callable[[], Sequence[float]]:
    from networkit import centrality

    ready = to_networkit(graph, directed=True)

    def run() -> Sequence[float]:
        sinks = centrality.SinkHandling.DistributeSinks
        ranking = centrality.PageRank(ready, damp=0.85, tol=TOL, distributeSinks=sinks)
        ranking.norm = centrality.Norm.L1_NORM
        return ranking.run().scores()

    return run


def with_igraph(graph: sparse.csr_array) -> Callable[[], Sequence[float]]:
    import igraph

    ready = igraph.Graph(graph.shape[0], directed=True)
    ready.add_edges(np.column_stack(graph.tocoo().coords))
    return lambda: ready.pagerank(damping=0.85)


PEERS = {"fast-pagerank": with_fast_pagerank, "NetworKit": with_networkit, "igraph": with_igraph}


def measure(shape: str, nodes: int, peers: Sequence[str]) -> Iterator[object]:
    graph, _ = make_graph(shape, nodes, directed=True)
    exact = pagerank(graph, tol=1e-13).scores

    def cell(run: Callable[[], Sequence[float]]) -> tuple[float, str]:
        seconds, scores = timed(run, 5 if nodes < 500_000 else 1)
        return seconds, f"{seconds:.3g} ({np.abs(np.asarray(scores) - exact).sum():.0e})"

    ours, text = cell(lambda: pagerank(graph, tol=TOL).scores)
    yield from (
        shape,
        f"{nodes:,}",
        f"{graph.nnz:,}",
        peak_megabytes(lambda: pagerank(graph)),
        text,
    )
    yield cell(lambda: pagerank(graph, tol=TOL, solver="linear").scores)[1]
    theirs = [cell(PEERS[peer](graph)) for peer in peers]
    yield from (text for _, text in theirs)
    yield f"{min(theirs)[0] / ours:.1f}x" if theirs else ""


def main() -> None:
    options = graph_parser(__doc__, tuple(PEERS)).parse_args()
    print_markdown(
        ("graph", "nodes", "links", "MB", "power s (error)", "linear", *options.peers, "speed-up"),
        (list(measure(s, n, options.peers)) for s in options.shapes for n in options.nodes),
    )


if __name__ == "__main__":
    main()
