"""Chinese Whispers against NetworKit's PLP and dlib's: seconds (adjusted Rand index).

Only facefold's time includes checking the graph. The peers get theirs ready-made.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks.graphs import (
    graph_parser,
    make_graph,
    peak_megabytes,
    planted_partition,
    to_networkit,
)
from benchmarks.timing import print_markdown, timed
from facefold.graph import whispers


def time_plp(graph: sparse.csr_array) -> tuple[float, Sequence[int]]:
    import networkit

    ready = to_networkit(graph, directed=False)
    seconds, run = timed(lambda: networkit.community.PLP(ready).run(), 3)
    return seconds, run.getPartition().getVector()


def time_dlib(graph: sparse.csr_array) -> tuple[float, Sequence[int]]:
    import dlib

    # The self-loop on the last node tells dlib how many there are.
    last = graph.shape[0] - 1
    edges = [
        *zip(*(side.tolist() for side in sparse.triu(graph).coords), strict=True),
        (last, last),
    ]
    return timed(lambda: dlib.chinese_whispers(edges))


PEERS = {"PLP": time_plp, "dlib": time_dlib}


PARTITIONS = [  # nodes, mean degree, size of a group, share of edges between groups
    (10_000, 20, 100, 0.1),
    (50_000, 100, 200, 0.3),
    (100_000, 10, 20, 0.1),
    (100_000, 20, 100, 0.1),
    (100_000, 20, 1000, 0.2),
    (100_000, 50, 100, 0.2),
    (500_000, 10, 50, 0.1),
    (500_000, 20, 100, 0.2),
]


def measure(graph: sparse.csr_array, truth: np.ndarray, peers: Sequence[str]) -> Iterator[object]:
    seconds, run = timed(lambda: whispers(graph), 3)
    yield round(peak_megabytes(lambda: whispers(graph)), 1)
    yield f"{seconds:.2g} ({adjusted_rand_score(truth, run.labels):.3f})"
    for peer in peers:
        theirs, labels = PEERS[peer](graph)
        yield f"{theirs:.2g} ({adjusted_rand_score(truth, np.array(labels)):.3f})"
        yield f"{theirs / seconds:.1f}x"


def main() -> None:
    parser = graph_parser(__doc__, tuple(PEERS))
    parser.add_argument(
        "--partitions",
        choices=("shuffled", "ordered"),
        help="instead of --shapes: planted partitions, with their nodes in this order",
    )
    options = parser.parse_args()
    whispers(make_graph("planted", 20_000, directed=False)[0])  # Compiles, or loads the cache.
    columns = ["MB", "facefold", *(name for peer in options.peers for name in (peer, "Speed-up"))]
    if options.partitions:
        header = ("Nodes", "Degree", "Group", "Between", *columns)
        shuffled = options.partitions == "shuffled"
        rows = (
            [
                f"{kind[0]:,}",
                *kind[1:],
                *measure(*planted_partition(*kind, shuffled), options.peers),
            ]
            for kind in PARTITIONS
        )
    else:
        header = ("Graph", "Nodes", *columns)
        rows = (
            [shape, f"{n:,}", *measure(*make_graph(shape, n, directed=False), options.peers)]
            for shape in options.shapes
            for n in options.nodes
        )
    print_markdown(header, rows)


if __name__ == "__main__":
    main()
