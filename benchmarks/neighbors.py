"""The neighbour graph against faiss's HNSW, IVF and flat indexes and blocked BLAS, at equal recall.

A peer's time is its build, plus its search of a twentieth of the vectors times twenty.
"""

import argparse
import math
import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from benchmarks.synthetic import synthetic_faces
from benchmarks.timing import print_markdown, timed
from facefold.graph import neighbor_graph
from facefold.graph.neighbors import dot_products

SHAPES = ("faces", "clusters", "manifold", "unstructured")
EFFORTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024)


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


def time_search(vectors: np.ndarray, search: Callable[[np.ndarray], object]) -> float:
    return 20 * timed(lambda: search(vectors[: len(vectors) // 20]))[0]


def time_index(
    index, vectors: np.ndarray, k: int, truth: Truth, setting: str, efforts: Sequence[int]
):
    """Seconds and recall at the least effort that reaches 0.98, or else at the last."""
    import faiss

    build, _ = timed(lambda: (index.train(vectors), index.add(vectors)))
    for effort in efforts:
        if setting:
            faiss.ParameterSpace().set_index_parameter(index, setting, effort)
        recall = truth.recall(list(index.search(vectors[truth.rows], k + 1)[1]))
        if recall >= 0.98:
            break
    return build + time_search(vectors, lambda part: index.search(part, k + 1)), recall


def time_hnsw(vectors: np.ndarray, k: int, truth: Truth, links: int) -> tuple[float, float]:
    import faiss

    index = faiss.IndexHNSWFlat(vectors.shape[1], links, faiss.METRIC_INNER_PRODUCT)
    return time_index(index, vectors, k, truth, "efSearch", EFFORTS[7:])


def time_ivf(vectors: np.ndarray, k: int, truth: Truth, _: int) -> tuple[float, float]:
    """`sqrt(n)` lists, trained on 40 vectors each."""
    import faiss

    lists = math.isqrt(len(vectors))
    index = faiss.index_factory(vectors.shape[1], f"IVF{lists},Flat", faiss.METRIC_INNER_PRODUCT)
    index.cp.max_points_per_centroid, index.cp.min_points_per_centroid = 40, 1
    return time_index(index, vectors, k, truth, "nprobe", EFFORTS)


def time_flat(vectors: np.ndarray, k: int, truth: Truth, _: int) -> tuple[float, float]:
    import faiss

    return time_index(faiss.IndexFlatIP(vectors.shape[1]), vectors, k, truth, "", [0])


def time_blas(vectors: np.ndarray, k: int, truth: Truth, _: int) -> tuple[float, float]:
    """Blocks of NumPy's products. Only what beats the k-th best of a first part is sorted."""

    def search(queries: np.ndarray) -> list[np.ndarray]:
        found = []
        for top in range(0, len(queries), 250):
            block = queries[top : top + 250] @ vectors.T
            floors = np.partition(block[:, :8192], -k - 1)[:, -k - 1]
            for row, floor in zip(block, floors, strict=True):
                near = np.flatnonzero(row >= floor)
                found.append(near[np.argpartition(row[near], -k - 1)[-k - 1 :]])
        return found

    return time_search(vectors, search), truth.recall(search(vectors[truth.rows]))


PEERS = {"HNSW": time_hnsw, "IVF": time_ivf, "flat": time_flat, "BLAS": time_blas}


def measure(shape: str, count: int, size: int, options: argparse.Namespace) -> Iterator[object]:
    vectors, k = make_vectors(shape, count, size), options.k
    truth = Truth(vectors, k, options.cutoff)
    search = {"k": k, "recall": options.recall, "cutoff": options.cutoff}
    seconds, graph = timed(lambda: neighbor_graph(vectors, **search), 1 + 4 * (count < 20_000))
    recall = truth.recall([graph[[row]].indices for row in truth.rows])
    runs = [PEERS[peer](vectors, k, truth, options.links) for peer in options.peers]
    yield from (shape, f"{count:,} x {size}")
    yield from (f"{time:.3g} ({share:.3f})" for time, share in [(seconds, recall), *runs])
    yield f"{min(runs)[0] / seconds:.1f}x" if runs else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES[:3])
    parser.add_argument("--counts", nargs="+", type=int, default=[100_000])
    parser.add_argument("--sizes", nargs="+", type=int, default=[128, 512])
    parser.add_argument("--recall", type=float, default=0.98, help="what facefold is asked for")
    parser.add_argument("--cutoff", type=float, help="count only neighbours under this distance")
    parser.add_argument("--k", type=int, default=30)
    parser.add_argument("--links", type=int, default=16, help="HNSW's M")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument(
        "--plain-numba",
        action="store_true",
        help="without the hand-written loop; set NUMBA_CACHE_DIR to an empty folder",
    )
    options = parser.parse_args()
    if options.plain_numba:
        if "NUMBA_CACHE_DIR" not in os.environ:
            parser.error("--plain-numba needs a NUMBA_CACHE_DIR of its own")
        dot_products.dot_products = dot_products._by_loops
    neighbor_graph(make_vectors("clusters", 60_000, 16), k=1)  # Compiles, or loads the cache.
    print_markdown(
        ("data", "vectors", "facefold s (recall)", *options.peers, "speed-up"),
        (
            list(measure(shape, count, size, options))
            for shape in options.shapes
            for count in options.counts
            for size in options.sizes
        ),
    )


if __name__ == "__main__":
    main()
