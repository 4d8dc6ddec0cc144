"""Which method and settings fit what a data file holds."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold import graph
from facefold.clustering.felzenszwalb import by_felzenszwalb
from facefold.clustering.neighbors import Measure
from facefold.clustering.whispers import by_whispers
from facefold.datafiles.data import Data, Network, Points, Words
from facefold.eigenfaces.face_space import as_rows, column_deviations
from facefold.errors import InputError
from facefold.graph import Metric, Weighting

_MOST_WORDS_IN_ALL_PAIRS = 3_000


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
    plain: bool = False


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
        labels, edges, run, neighbors = by_whispers(
            source,
            measure,
            settings.neighbors,
            radius,
            weighting=weighting,
            plain=settings.plain,
            seed=settings.seed,
        )
        outcome = "converged" if run.converged else "NOT converged"
        description = "Chinese Whispers" + (f" with `neighbors={neighbors}`" if neighbors else "")
        description += f", {outcome} after {len(run.cluster_counts) - 1} sweeps"
        if labels.max() < run.labels.max():
            description += f", and joined from {run.labels.max() + 1:,} pieces"
    else:
        # Edit distances are whole numbers: 0.2 joins equal words, 1.5 each other to its nearest.
        scale, min_size = (0.2, 1.5) if isinstance(data, Words) else (None, None)
        scale = scale if settings.scale is None else settings.scale
        min_size = min_size if settings.min_size is None else settings.min_size
        labels, edges, scale, min_size, neighbors = by_felzenszwalb(
            source, measure, settings.neighbors, radius, scale=scale, min_size=min_size
        )
        description = f"Felzenszwalb's method with `scale={scale:.4g}` `min_size={min_size:g}`"
        description += f" `neighbors={neighbors}`" if neighbors else ""
    places = np.argsort(-np.bincount(labels), kind="stable").argsort()
    return Clustering(places[labels], edges, description)


def _fitting_method(data: Data, settings: ClusterSettings) -> str:
    if settings.scale is not None or settings.min_size is not None:
        return "felzenszwalb"
    of_distances = isinstance(data, Words) or (isinstance(data, Network) and data.lengths)
    return (
        "felzenszwalb"
        if of_distances and not (settings.weighting or settings.plain)
        else "whispers"
    )


def _refuse_idle_settings(data: Data, settings: ClusterSettings, method: str) -> None:
    others = ["scale", "min_size"] if method == "whispers" else ["weighting", "plain"]
    idle = dict.fromkeys(others, method)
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
        # With a scale under one edit, a word can join only its nearest.
        few = (
            method == "felzenszwalb" and (settings.scale or 0) < 1 and (settings.min_size or 0) <= 2
        )
        return graph.string_graph(data.names, radius=radius, closest=few), "precomputed", radius
    if method == "whispers" and not (data.lengths or settings.weighting):
        return data.adjacency(), "affinity", None
    return data.distances(), "precomputed", None
