"""Chinese Whispers against NetworKit's PLP and dlib's, with each one's agreement with the truth.

Only facefold's time includes checking the graph. The peers get theirs ready-made.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks.graphs import graph_parser, make_graph, peak_megabytes, to_networkit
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


def measure(shape: str, nodes: int, peers: Sequence[str]) -> Iterator[object]:
    graph, truth = make_graph(shape, nodes, directed=False)
    seconds, run = timed(lambda: whispers(graph), 3)
    memory = peak_megabytes(lambda: whispers(graph))
    yield from (shape, f"{nodes:,}", f"{graph.nnz // 2:,}", seconds, memory)
    yield f"{adjusted_rand_score(truth, run.labels):.3f}"
    for peer in peers:
        theirs, labels = PEERS[peer](graph)
        yield from (theirs, f"{adjusted_rand_score(truth, np.array(labels)):.3f}")
        yield f"{theirs / seconds:.1f}x"


def main() -> None:
    options = graph_parser(__doc__, tuple(PEERS)).parse_args()
    columns = [name for peer in options.peers for name in (f"{peer} s", "Rand", "speed-up")]
    print_markdown(
        ("graph", "nodes", "edges", "facefold s", "MB", "Rand", *columns),
        (list(measure(s, n, options.peers)) for s in options.shapes for n in options.nodes),
    )


if __name__ == "__main__":
    main()
