"""Labelled sets of points, of many shapes. Each function returns the rows and their true labels.

The clusterers' defaults were chosen on `DESIGN` and on other sizes and seeds of its generators.
`HELD_OUT` is for scoring only: do not tune on it.
"""

import numpy as np
from scipy import sparse
from sklearn import datasets
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import scale

from benchmarks.timing import DATA
from facefold.portraits import read_portraits


def published(points: str, labels: str):
    return np.loadtxt(DATA / "graphs" / points), np.loadtxt(DATA / "graphs" / labels, int)


def bundled(name: str, standardize: bool = False):
    points, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
    return scale(points) if standardize else points, truth


def stretched(count: int = 1500, seed: int = 170):
    points, truth = datasets.make_blobs(count, random_state=seed)
    return points @ [[0.6, -0.6], [-0.4, 0.8]], truth


def orl_pixels():
    portraits = read_portraits(DATA / "orl")
    return portraits.images.reshape(len(portraits.people), -1), portraits.people


def spirals(count: int = 1500):
    random, truth = np.random.default_rng(0), np.arange(count) % 3
    radius = np.sqrt(random.uniform(1, 36, count))
    turned = radius * np.exp(1j * (radius + 2 * np.pi * truth / 3))
    return np.column_stack([turned.real, turned.imag]) + random.normal(0, 0.12, (count, 2)), truth


def linked_rings(count: int = 1000):
    random, truth = np.random.default_rng(0), np.arange(count) % 2
    angle = random.uniform(0, 2 * np.pi, count)
    rings = [np.cos(angle) + truth, np.sin(angle) * truth, np.sin(angle) * (1 - truth)]
    return np.column_stack(rings) + random.normal(0, 0.1, (count, 3)), truth


def even_boxes(count: int = 2000):
    """Five evenly filled rectangles, from square to thin, with narrow gaps."""
    boxes = np.array([[0, 0, 4, 4], [4.6, 0, 1, 9], [0, 4.6, 4, 1], [0, 6.2, 2, 2], [6.2, 2, 3, 5]])
    random, areas = np.random.default_rng(0), boxes[:, 2] * boxes[:, 3]
    truth = random.choice(len(boxes), count, p=areas / areas.sum())
    return boxes[truth, :2] + boxes[truth, 2:] * random.random((count, 2)), truth


def topics(count: int = 1200, words: int = 5000):
    """TF-IDF of texts of 80 words, a third of them from the text's topic and the rest common."""
    random, truth = np.random.default_rng(0), np.arange(count) % 8
    zipf = 1 / np.arange(1, words + 1)
    own = np.array([random.permutation(zipf) for _ in range(8)])
    counts = random.multinomial(80, (2 * zipf + own[truth]) / (3 * zipf.sum()))
    return TfidfTransformer().fit_transform(sparse.csr_array(counts)), truth


DESIGN = {
    "A1: 20 touching blobs": lambda: published("synthetic.txt", "a1.labels0"),
    "Digits": lambda: bundled("digits"),
    "Wine": lambda: bundled("wine"),
    "Wine, standardised": lambda: bundled("wine", standardize=True),
    "Two moons": lambda: datasets.make_moons(1000, noise=0.07, random_state=0),
    "Two circles": lambda: datasets.make_circles(1000, noise=0.05, factor=0.5, random_state=0),
    "Blobs of three widths": lambda: datasets.make_blobs(
        1500, cluster_std=[1, 2.5, 0.5], random_state=170
    ),
    "Stretched blobs": stretched,
    "100 small blobs": lambda: datasets.make_blobs(1000, 20, centers=100, random_state=0),
}
HELD_OUT = {
    "S1: 15 blobs": lambda: published("s1.data", "s1.labels0"),
    "Iris": lambda: bundled("iris"),
    "Breast cancer, standardised": lambda: bundled("breast_cancer", standardize=True),
    "ORL faces' pixels": orl_pixels,
    "Three spirals": spirals,
    "Two linked rings": linked_rings,
    "Five even boxes": even_boxes,
    "Blobs of 25 to 1,600": lambda: datasets.make_blobs(
        [1600, 800, 200, 100, 50, 25], 5, cluster_std=1.5, random_state=0
    ),
    "TF-IDF of 8 topics": topics,
}
