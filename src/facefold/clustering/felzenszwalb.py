"""Felzenszwalb's method on points or a graph, and the choice of its two settings.

Touching blobs want a scale near the length of an edge, and two moons one hundreds of times as
large. So many settings are tried, and those win whose clusters best follow the valleys in the
density of the items, as `whisper_and_join` finds them.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold import graph
from facefold.clustering.neighbors import (
    Measure,
    Neighbors,
    distance_graph,
    nearest_neighbors,
    usual_neighbors,
)
from facefold.clustering.whispers import whisper_and_join

_NEIGHBORS = 10
_MOST_TRIED_EDGES = 4_000_000
"""Settings for a larger, dense graph are tried on its short edges, which nearly decide."""


class Segmented(NamedTuple):
    """With the settings as given or chosen."""

    labels: NDArray[np.int64]
    distances: sparse.csr_array
    scale: float
    min_size: float
    neighbors: int | None
    """None if the edges are the input's own, or all within a radius."""


def by_felzenszwalb(
    source: Any,
    measure: Measure,
    neighbors: int | None = None,
    radius: float | None = None,
    *,
    scale: float | None = None,
    min_size: float | None = None,
    weight: graph.Weight = "auto",
) -> Segmented:
    if measure == "precomputed":
        source = graph.read_distances(source, weight=weight, undirected=True)
    usual = usual_neighbors(source.shape[0])
    if measure != "precomputed" and neighbors is None and radius is None:
        neighbors = min(_NEIGHBORS, usual)
    distances = distance_graph(source, measure, neighbors, radius)
    if scale is None or min_size is None:
        near = nearest_neighbors(source, measure, usual)
        dense = distances.nnz > max(2 * near.targets.size, _MOST_TRIED_EDGES)
        tried = near.as_graph() if dense else distances
        scale, min_size = _best_settings(tried, near, scale, min_size)
    labels = graph.felzenszwalb(distances, scale=scale, min_size=min_size)
    return Segmented(labels, distances, scale, min_size, neighbors)


def _best_settings(
    distances: sparse.csr_array, near: Neighbors, scale: float | None, min_size: float | None
) -> tuple[float, float]:
    """Of equally good ones the smallest, so that stating either choice leads to the other."""
    count = max(1, len(near.targets))
    lengths = near.first(_NEIGHBORS).distances
    lengths = lengths[(lengths > 0) & (lengths < np.inf)]
    edge = float(np.median(lengths)) if len(lengths) else 0.0
    # Rounded, so that a printed scale is the one that was used.
    scales = [float(f"{edge * 2.0**power:.3g}") for power in range(-2, count.bit_length() + 1)]
    sizes = sorted({1, 2, *(math.ceil(math.sqrt(count) * 2.0**power) for power in range(-6, 2))})
    valleys = whisper_and_join(near).labels
    grid = graph.felzenszwalb_grid(
        distances, scales if scale is None else [scale], sizes if min_size is None else [min_size]
    )
    best, settings = -math.inf, (0.0, 1.0)
    for *tried, labels in grid:
        if (agreement := _adjusted_rand(labels, valleys)) > best:
            best, settings = agreement, (tried[0], tried[1])
        if best == 1:
            break
    return settings


def _adjusted_rand(one: NDArray[np.int64], other: NDArray[np.int64]) -> float:
    """scikit-learn's takes a second to import, and longer to check labels than to compare them."""

    def pairs(sizes: Any) -> int:
        return int(np.dot(sizes, sizes)) - len(one)

    both = pairs(np.unique_counts(one * len(one) + other).counts)
    first, second, every = pairs(np.bincount(one)), pairs(np.bincount(other)), pairs(len(one))
    if both == first == second:
        return 1.0
    return 2 * (both * every - first * second) / ((first + second) * every - 2 * first * second)
