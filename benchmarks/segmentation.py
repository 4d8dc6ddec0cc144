"""`segment_image` against scikit-image's `felzenszwalb`, on a photo shrunk to several sizes.

A second table shows how `felzenszwalb` grows with the size of a graph.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.segmentation import felzenszwalb as peer
from sklearn.metrics import adjusted_rand_score

from benchmarks.graphs import make_graph, peak_megabytes
from benchmarks.timing import DATA, print_markdown, timed
from facefold.graph import felzenszwalb, segment_image

SETTINGS = {"scale": 100, "sigma": 0.8, "min_size": 50}


def measure(photo: Image.Image, megapixels: float) -> Iterator[object]:
    shrink = np.sqrt(megapixels * 1e6 / (photo.width * photo.height))
    pixels = np.asarray(photo.resize([round(side * shrink) for side in photo.size]))
    ours, labels = timed(lambda: segment_image(pixels, **SETTINGS), 3)
    theirs, expected = timed(lambda: peer(pixels, **SETTINGS), 3 if megapixels < 0.5 else 1)
    yield from (megapixels, ours, peak_megabytes(lambda: segment_image(pixels, **SETTINGS)), theirs)
    yield f"{theirs / ours:.1f}x"
    yield f"{adjusted_rand_score(expected.ravel(), labels.ravel()):.4f}"


def measure_graph(nodes: int) -> tuple[object, ...]:
    graph, _ = make_graph("planted", nodes, directed=False)
    graph.data = np.random.default_rng(0).random(graph.nnz)
    graph = graph + graph.T

    def work() -> object:
        return felzenszwalb(graph, scale=1, min_size=5)

    return f"{nodes:,}", f"{graph.nnz // 2:,}", timed(work, 2)[0], peak_megabytes(work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photo", type=Path, help="default: the first large test photo")
    parser.add_argument("--megapixels", nargs="+", type=float, default=[0.001, 0.1, 1, 3])
    parser.add_argument("--nodes", nargs="*", type=int, default=[1000, 100_000, 1_000_000])
    options = parser.parse_args()
    photo = Image.open(options.photo or min((DATA / "large").glob("*.jpg"))).convert("RGB")
    print_markdown(
        ("megapixels", "facefold s", "MB", "scikit-image s", "speed-up", "adjusted Rand"),
        (list(measure(photo, size)) for size in options.megapixels),
    )
    print()
    print_markdown(("nodes", "edges", "facefold s", "MB"), map(measure_graph, options.nodes))


if __name__ == "__main__":
    main()
