"""The neighbour graph against faiss's HNSW, build included, at equal recall."""

import argparse
from collections.abc import Iterator

import numpy as np

from benchmarks.synthetic import synthetic_faces
from benchmarks.timing import print_markdown, timed
from facefold.graph import neighbor_graph

SHAPES = ("faces", "clusters", "manifold", "unstructured")


def make_vectors(shape: str, count: int, size: int) -> np.ndarray:
    """Unit vectors, from the easiest for an index (`clusters`) to the hardest (`unstructured`)."""
    if shape == "faces":
        return synthetic_faces(count, dimensions=size).descriptors
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((count, size), np.float32)
    if shape == "clusters":
        centres = rng.standard_normal((count // 100, size), np.float32)
        vectors = 0.7 * vectors + centres[rng.integers(len(centres), size=count)]
    elif shape == "manifold":
        vectors = vectors[:, :16] @ rng.standard_normal((16, size), np.float32) + 0.4 * vectors
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Truth:
    """The true neighbours of 500 vectors, by NumPy."""

    def __init__(self, vectors: np.ndarray, k: int, cutoff: float | None) -> None:
        self.rows = np.random.default_rng(1).choice(len(vectors), 500, replace=False)
        self.neighbors = []
        for rows in np.split(self.rows, 10):
            similarities = vectors[rows] @ vectors.T
            similarities[np.arange(len(rows)), rows] = -np.inf
            for row in similarities:
                best = np.argpartition(row, -k)[-k:]
                self.neighbors.append(best[1 - row[best] < (cutoff or np.inf)])

    def recall(self, found: list[np.ndarray]) -> float:
        pairs = zip(self.neighbors, found, strict=True)
        return float(np.mean([np.isin(true, got).mean() for true, got in pairs if len(true)]))


def time_hnsw(vectors: np.ndarray, k: int, truth: Truth, links: int) -> tuple[float, float]:
    """Seconds and recall at the least `efSearch` that reaches 0.98, or else at 1,024.

    The search is timed on a twentieth of the vectors, and multiplied.
    """
    import faiss

    index = faiss.IndexHNSWFlat(vectors.shape[1], links, faiss.METRIC_INNER_PRODUCT)
    build, _ = timed(lambda: index.add(vectors))
    for effort in (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024):
        index.hnsw.efSearch = effort
        recall = truth.recall(list(index.search(vectors[truth.rows], k + 1)[1]))
        if recall >= 0.98:
            break
    part = vectors[: len(vectors) // 20]
    return build + 20 * timed(lambda: index.search(part, k + 1))[0], recall


def measure(shape: str, count: int, size: int, options: argparse.Namespace) -> Iterator[object]:
    vectors, k = make_vectors(shape, count, size), options.k
    truth = Truth(vectors, k, options.cutoff)
    search = {"k": k, "recall": options.recall, "cutoff": options.cutoff}
    seconds, graph = timed(lambda: neighbor_graph(vectors, **search), 1 + 4 * (count < 20_000))
    recall = truth.recall([graph[[row]].indices for row in truth.rows])
    yield from (shape, f"{count:,} x {size}", seconds, f"{recall:.3f}")
    runs = [time_hnsw(vectors, k, truth, links) for links in options.links]
    if runs:
        peer, recall = min(runs, key=lambda run: (run[1] < 0.98, run[0]))
        yield from (peer, f"{recall:.3f}", f"{peer / seconds:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES[:3])
    parser.add_argument("--counts", nargs="+", type=int, default=[100_000])
    parser.add_argument("--sizes", nargs="+", type=int, default=[128, 512])
    parser.add_argument("--recall", type=float, default=0.98, help="what facefold is asked for")
    parser.add_argument("--cutoff", type=float, help="count only neighbours under this distance")
    parser.add_argument("--k", type=int, default=30)
    parser.add_argument(
        "--links", nargs="*", type=int, default=[16, 32], help="HNSW's M; the best one counts"
    )
    options = parser.parse_args()
    neighbor_graph(make_vectors("clusters", 60_000, 16), k=1)  # Compiles, or loads the cache.
    print_markdown(
        ("data", "vectors", "facefold s", "recall", "HNSW s", "recall", "speed-up"),
        (
            list(measure(shape, count, size, options))
            for shape in options.shapes
            for count in options.counts
            for size in options.sizes
        ),
    )


if __name__ == "__main__":
    main()
