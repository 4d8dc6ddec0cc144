"""From points, words or a graph to clusters, with settings taken from the data by default.

`by_whispers` and `by_felzenszwalb` are the two pipelines. The estimators call them, and so does
`cluster_data`, which chooses one for what a data file holds.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold import graph
from facefold.datafiles.data import Data, Network, Points, Words
from facefold.eigenfaces.face_space import as_rows, column_deviations
from facefold.errors import InputError
from facefold.graph import Metric, Weighting

_MOST_NEIGHBORS = 100
_SURE_NEIGHBORS = 4
_JUMP = 1.5
_FEW_DIMENSIONS = 4
_VALLEY = 1.5
"""How many times denser than their border two clusters must both get, to stay apart."""
_MOST_WORDS_IN_ALL_PAIRS = 3_000

Measure = Metric | Literal["precomputed", "affinity"]
"""How rows of numbers are compared, or else that the input is a graph of distances or weights."""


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
    source, measure, radius = _measured(data, settings, method)
    if method == "whispers":
        # Only in a graph of neighbours does an edge mean closeness whatever its length.
        weighting = settings.weighting or (
            "uniform" if isinstance(data, Points) else "inverse-square"
        )
        labels, edges, run = by_whispers(
            source, measure, settings.neighbors, radius, weighting=weighting, seed=settings.seed
        )
        outcome = "converged" if run.converged else "NOT converged"
        description = f"Chinese Whispers, {outcome} after {len(run.cluster_counts) - 1} sweeps"
        if labels.max() < run.labels.max():
            description += f", and joined from {run.labels.max() + 1:,} pieces"
    else:
        # Edit distances are whole numbers: 0.2 joins equal words, 1.5 each other to its nearest.
        scale, min_size = (0.2, 1.5) if isinstance(data, Words) else (None, 1.0)
        scale = scale if settings.scale is None else settings.scale
        min_size = min_size if settings.min_size is None else settings.min_size
        labels, edges, scale = by_felzenszwalb(
            source, measure, settings.neighbors, radius, scale=scale, min_size=min_size
        )
        description = f"Felzenszwalb's method with `scale={scale:.4g}` `min_size={min_size:g}`"
    places = np.argsort(-np.bincount(labels), kind="stable").argsort()
    return Clustering(places[labels], edges, description)


def by_whispers(
    source: Any,
    measure: Measure,
    neighbors: int | None = None,
    radius: float | None = None,
    *,
    weighting: Weighting = "uniform",
    seed: int = 0,
    max_sweeps: int = 100,
) -> tuple[NDArray[np.int64], Any, "graph.WhispersResult"]:
    """The labels, the graph of affinities, and the run as it was before pieces were joined."""
    unset = neighbors is None and radius is None
    near = None
    if measure == "affinity":
        affinities = source
    elif measure == "euclidean" and unset:
        near = _usual_nearest(source, measure)
        affinities = graph.affinities(_up_to_a_jump(*near), weighting)
    else:
        distances = _distances(source, measure, neighbors, radius, weighting != "uniform")
        affinities = graph.affinities(distances, weighting)
    run = graph.whispers(affinities, seed=seed, max_sweeps=max_sweeps)
    if near and (dimensions := source.shape[1]) <= _FEW_DIMENSIONS and run.labels.any():
        return join_pieces(run.labels, *near, dimensions), affinities, run
    return run.labels, affinities, run


def by_felzenszwalb(
    source: Any,
    measure: Measure,
    neighbors: int | None = None,
    radius: float | None = None,
    *,
    scale: float | None = None,
    min_size: float = 1,
) -> tuple[NDArray[np.int64], Any, float]:
    """The labels, the graph of distances, and the scale that was used."""
    distances = _distances(source, measure, neighbors, radius, scale is not None)
    scale = typical_scale(distances) if scale is None else scale
    return graph.felzenszwalb(distances, scale=scale, min_size=min_size), distances, scale


def _distances(
    source: Any, measure: Measure, neighbors: int | None, radius: float | None, all_pairs: bool
) -> Any:
    """`all_pairs` keeps a precomputed graph whole, unless the settings choose its edges."""
    if measure in ("euclidean", "cosine"):
        return point_graph(source, metric=measure, neighbors=neighbors, radius=radius)
    if all_pairs and neighbors is None and radius is None:
        return source
    return nearest_edges(source, neighbors=neighbors, radius=radius)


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
    return _up_to_a_jump(*_usual_nearest(points, metric))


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


def join_pieces(
    labels: NDArray[np.int64], targets: NDArray[Any], distances: NDArray[Any], dimensions: int
) -> NDArray[np.int64]:
    """Joins clusters that have no valley in the density of points between them.

    In few dimensions a point's neighbours span little of its cluster, so Whispers settles on
    several pieces of it. `targets` and `distances` are as `graph.nearest` gives them.
    """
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


def _usual_nearest(points: NDArray[Any], metric: Metric) -> tuple[NDArray[Any], NDArray[Any]]:
    return graph.nearest(points, _usual_neighbors(len(points)), metric=metric)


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
            raise InputError(f"`{name}=...` does not apply to {subject}")


def _measured(
    data: Data, settings: ClusterSettings, method: str
) -> tuple[Any, Measure, float | None]:
    """What a pipeline takes for `data`: the source, its measure and the radius."""
    radius = settings.radius
    if isinstance(data, Points):
        return data.values, settings.metric or "euclidean", radius
    if isinstance(data, Words):
        if radius is None and (method == "whispers" or len(data.names) > _MOST_WORDS_IN_ALL_PAIRS):
            radius = 2
        return graph.string_graph(data.names, radius=radius), "precomputed", radius
    if method == "whispers" and not (data.lengths or settings.weighting):
        return data.adjacency(), "affinity", None
    return data.distances(), "precomputed", None
