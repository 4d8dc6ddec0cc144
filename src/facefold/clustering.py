"""Clustering points, words or a graph, with settings taken from the data where none are given."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold import graph
from facefold.datafiles.data import Data, Network, Points, Words
from facefold.eigenfaces.fitting import column_deviations
from facefold.eigenfaces.space import as_rows
from facefold.errors import InputError
from facefold.graph import Metric, Weighting

_MOST_NEIGHBORS = 100
_SURE_NEIGHBORS = 4
_JUMP = 1.5
_FEW_DIMENSIONS = 4
_VALLEY = 1.5
"""How many times denser than their border two clusters must both get, to stay apart."""
_MOST_WORDS_IN_ALL_PAIRS = 3_000

_Found = tuple[NDArray[np.int64], sparse.csr_array, str]
"""The fields of a `Clustering`, before its labels are ordered by size."""


@dataclass(frozen=True)
class ClusterSettings:
    """None leaves a setting to the data."""

    method: Literal["whispers", "felzenszwalb"] | None = None
    neighbors: int | None = None
    radius: float | None = None
    metric: Metric | None = None
    standardize: bool = False
    weighting: Weighting | None = None
    scale: float | None = None
    min_size: float | None = None
    seed: int = 0


class Clustering(NamedTuple):
    labels: NDArray[np.int64]
    """From 0, the largest cluster first."""
    edges: sparse.csr_array
    """The graph that was clustered."""
    description: str
    """The method and its settings, in words."""

    def shortest_links(self) -> sparse.csr_array:
        """A spanning tree of each cluster: what to draw of a graph that links all pairs."""
        inner = self.edges.tocoo(copy=True)
        inner.data[self.labels[inner.row] != self.labels[inner.col]] = np.inf
        return graph.spanning_forest(inner)


def cluster_data(data: Data, settings: ClusterSettings) -> Clustering:
    """By default Felzenszwalb's method for words and for edge lengths, else Chinese Whispers."""
    method = settings.method or _fitting_method(data, settings)
    _refuse_idle_settings(data, settings, method)
    if isinstance(data, Points) and settings.standardize:
        deviations = column_deviations(as_rows(data.values))
        data = replace(data, values=(data.values - data.values.mean(axis=0)) / deviations)
    by_method = _by_felzenszwalb if method == "felzenszwalb" else _by_whispers
    labels, edges, description = by_method(data, settings)
    places = np.argsort(-np.bincount(labels), kind="stable").argsort()
    return Clustering(places[labels], edges, description)


def _by_felzenszwalb(data: Data, settings: ClusterSettings) -> _Found:
    edges = _distances(data, settings)
    scale, min_size = settings.scale, settings.min_size
    # Edit distances are whole numbers: 0.2 joins equal words, and 1.5 each other to its nearest.
    if min_size is None:
        min_size = 1.5 if isinstance(data, Words) else 1.0
    if scale is None:
        if isinstance(data, Network):
            edges = nearest_edges(edges)
        scale = 0.2 if isinstance(data, Words) else typical_scale(edges)
    labels = graph.felzenszwalb(edges, scale=scale, min_size=min_size)
    return labels, edges, f"Felzenszwalb's method with --scale {scale:.4g} --min-size {min_size:g}"


def _by_whispers(data: Data, settings: ClusterSettings) -> _Found:
    if isinstance(data, Network) and not (data.lengths or settings.weighting):
        edges = data.adjacency()
    else:
        # Only in a graph of neighbours does an edge mean closeness whatever its length.
        weighting: Weighting = "uniform" if isinstance(data, Points) else "inverse-square"
        distances = _distances(data, settings, few=True)
        edges = graph.affinities(distances, settings.weighting or weighting)
    run = graph.whispers(edges, seed=settings.seed)
    labels = run.labels
    outcome = "converged" if run.converged else "NOT converged"
    description = f"Chinese Whispers, {outcome} after {len(run.cluster_counts) - 1} sweeps"
    unset = settings.neighbors is None and settings.radius is None
    if isinstance(data, Points) and unset and settings.metric != "cosine":
        labels = join_pieces(data.values, labels)
        if labels.max() < run.labels.max():
            description += f", and joined from {run.labels.max() + 1:,} pieces"
    return labels, edges, description


def point_graph(
    points: NDArray[Any],
    *,
    metric: Metric = "euclidean",
    neighbors: int | None = None,
    radius: float | None = None,
) -> sparse.csr_array:
    """Distances to each point's `neighbors` nearest, to all within `radius`, or to those in both.

    With neither, a point has about `1.25 sqrt(n)` neighbours, up to 100, which is enough for a
    label to cross a cluster. Its list ends early where the next is half as far again as the last,
    so that small clusters are not tied to each other.
    """
    if neighbors is not None:
        return graph.neighbor_graph(points, k=neighbors, cutoff=radius, metric=metric)
    if radius is not None:
        return graph.radius_graph(points, radius, metric=metric)
    return _up_to_a_jump(*graph.nearest(points, _usual_neighbors(len(points)), metric=metric))


def nearest_edges(
    distances: Any, *, neighbors: int | None = None, radius: float | None = None
) -> sparse.csr_array:
    """`point_graph` for distances that are measured already.

    With neither setting, a graph that lacks some pairs has had its edges chosen, and keeps them.
    """
    edges = graph.read_distances(distances).tocoo()
    count = edges.shape[0]
    unset = neighbors is None and radius is None
    if unset and not 0 < edges.nnz == count * (count - 1):
        return edges.tocsr()
    order = np.lexsort((edges.data, edges.row))
    rows, targets, lengths = edges.row[order], edges.col[order], edges.data[order]
    places = np.arange(len(rows)) - rows.searchsorted(rows)
    if unset:
        kept = places < _usual_neighbors(count)
        return _up_to_a_jump(targets[kept].reshape(count, -1), lengths[kept].reshape(count, -1))
    kept = places < (count if neighbors is None else neighbors)
    kept &= lengths <= (math.inf if radius is None else radius)
    return sparse.csr_array((lengths[kept], (rows[kept], targets[kept])), shape=edges.shape)


def join_pieces(points: NDArray[Any], labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Joins clusters that have no valley in the density of points between them.

    In few dimensions a point's neighbours span little of its cluster, so Whispers settles on
    several pieces of it. In many they span most of it, and the labels are returned as they are.
    """
    count, dimensions = points.shape
    if dimensions > _FEW_DIMENSIONS or count < 2:
        return labels
    targets, distances = graph.nearest(points, _usual_neighbors(count), metric="euclidean")
    spacing = distances.mean(axis=1)  # Density falls as this to the power of the dimensions.
    tightest = np.full(labels.max() + 1, np.inf)
    np.minimum.at(tightest, labels, spacing)
    rows, places = np.nonzero(labels[targets] != labels[:, None])
    ends = np.stack([rows, targets[rows, places]])
    # A border is as sparse as its two ends, or as the jump from one to the other.
    border = np.maximum(spacing[ends].max(axis=0), _JUMP * distances[rows, places])
    order = border.argsort(kind="stable")
    pairs = labels[ends[:, order]]
    _, firsts = np.unique(pairs[0] * len(tightest) + pairs[1], return_index=True)
    joined = np.arange(len(tightest))
    for edge in np.sort(firsts):
        denser, sparser = sorted(joined[pairs[:, edge]], key=tightest.__getitem__)
        if border[order[edge]] <= _VALLEY ** (1 / dimensions) * tightest[sparser]:
            joined[joined == sparser] = denser
    _, firsts, merged = np.unique(joined[labels], return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[merged]


def _usual_neighbors(count: int) -> int:
    return min(int(1.25 * math.sqrt(count)), max(1, count // 4), _MOST_NEIGHBORS)


def _up_to_a_jump(targets: NDArray[Any], distances: NDArray[Any]) -> sparse.csr_array:
    count = len(targets)
    before, after = distances[:, _SURE_NEIGHBORS - 1 : -1], distances[:, _SURE_NEIGHBORS:]
    kept = targets >= 0
    kept[:, _SURE_NEIGHBORS:] &= ((after > _JUMP * before) & (before > 0)).cumsum(axis=1) == 0
    starts = np.append(0, kept.sum(axis=1).cumsum())
    return sparse.csr_array((distances[kept], targets[kept], starts), shape=(count, count))


def typical_scale(distances: Any) -> float:
    """A `scale` for Felzenszwalb's method: half the summed edge lengths at a usual node."""
    edges = graph.read_distances(distances)
    if not edges.nnz:
        return 0.0
    return float(np.median(edges.data)) * max(1.0, edges.nnz / edges.shape[0] / 2)


def _fitting_method(data: Data, settings: ClusterSettings) -> str:
    if settings.scale is not None or settings.min_size is not None:
        return "felzenszwalb"
    of_distances = isinstance(data, Words) or (isinstance(data, Network) and data.lengths)
    return "felzenszwalb" if of_distances and not settings.weighting else "whispers"


def _refuse_idle_settings(data: Data, settings: ClusterSettings, method: str) -> None:
    idle = dict.fromkeys(["scale", "min_size"] if method == "whispers" else ["weighting"], method)
    if not isinstance(data, Points):
        idle |= dict.fromkeys(["neighbors", "metric", "standardize"], str(data))
    if isinstance(data, Network):
        idle["radius"] = str(data)
    for name, subject in idle.items():
        if getattr(settings, name) is not getattr(ClusterSettings, name):
            raise InputError(f"--{name.replace('_', '-')} does not apply to {subject}")


def _distances(data: Data, settings: ClusterSettings, *, few: bool = False) -> sparse.csr_array:
    if isinstance(data, Network):
        return data.distances()
    if isinstance(data, Words):
        near_only = few or len(data.names) > _MOST_WORDS_IN_ALL_PAIRS
        radius = 2 if near_only and settings.radius is None else settings.radius
        return graph.string_graph(data.names, radius=radius)
    points, metric = data.values, settings.metric or "euclidean"
    return point_graph(points, metric=metric, neighbors=settings.neighbors, radius=settings.radius)
