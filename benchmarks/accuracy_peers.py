"""Other ways to group the same descriptors. They need the `peers` dependency group."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import DBSCAN, HDBSCAN

USUAL_SHARE = (0.5 / 0.6) ** 2
"""Of the match distance. dlib's example groups at a Euclidean 0.5 where it matches at 0.6."""
INFOMAP_NEIGHBORS = 50


class Peer(NamedTuple):
    name: str
    default: Callable[[], np.ndarray]
    variants: list[Callable[[float], np.ndarray]]
    """Each takes a cutoff."""


def peers(descriptors: np.ndarray, match_distance: float) -> list[Peer]:
    distances = (1 - descriptors @ descriptors.T).clip(min=0).astype(np.float64)
    distances = np.minimum(distances, distances.T)
    np.fill_diagonal(distances, 0)
    usual = USUAL_SHARE * match_distance
    ascending = np.sort(distances, axis=1)[:, : INFOMAP_NEIGHBORS + 1].copy()
    tree = linkage(squareform(distances, checks=False), "average")

    def whispers(cutoff: float) -> np.ndarray:
        """As `chinese_whispers_clustering`, self-loops included, without its slow pair loop."""
        import dlib

        edges = np.argwhere(np.triu(distances < cutoff))
        return np.array(dlib.chinese_whispers(list(map(tuple, edges.tolist()))))

    def dbscan(cutoff: float, least: int) -> np.ndarray:
        return DBSCAN(cutoff, min_samples=least, metric="precomputed").fit_predict(distances)

    @cache
    def hdbscan(least: int) -> np.ndarray:
        model = HDBSCAN(min_cluster_size=least, metric="precomputed", copy=True)
        return model.fit_predict(distances)

    def trimmed_hdbscan(cutoff: float, least: int) -> np.ndarray:
        """HDBSCAN has no cutoff, so it is helped by one: faces far from all others stand alone."""
        return np.where(ascending[:, 1] < cutoff, hdbscan(least), -1)

    def average(cutoff: float) -> np.ndarray:
        return fcluster(tree, cutoff, "distance")

    def infomap(cutoff: float) -> np.ndarray:
        from infomap import Infomap

        near = (distances < cutoff) & (distances <= ascending[:, -1:])
        a, b = np.nonzero(np.triu(near | near.T, 1))
        labels = np.full(len(distances), -1)
        if len(a):
            model = Infomap(two_level=True, silent=True, seed=1)
            model.add_links(zip(a.tolist(), b.tolist(), 1 - distances[a, b], strict=True))
            modules = model.run().modules()
            labels[list(modules)] = list(modules.values())
        return labels

    return [
        Peer("dlib's Whispers", lambda: whispers(usual), [whispers]),
        Peer("DBSCAN", lambda: dbscan(usual, 3), [lambda c, n=n: dbscan(c, n) for n in (2, 3)]),
        Peer("HDBSCAN", lambda: hdbscan(5), [lambda c, n=n: trimmed_hdbscan(c, n) for n in (2, 5)]),
        Peer("Average linkage", lambda: average(usual), [average]),
        Peer("Infomap", lambda: infomap(usual), [infomap]),
    ]


def best_over_cutoffs(quality: Callable[[float], float], match_distance: float) -> float:
    """The highest `quality`, searched down to steps of 2.5% of the match distance."""
    tried = {share: quality(share * match_distance) for share in np.arange(0.4, 1.11, 0.1)}
    for step in (0.05, 0.025):
        best = max(tried, key=tried.__getitem__)
        tried |= {share: quality(share * match_distance) for share in (best - step, best + step)}
    return max(tried.values())
