"""Chinese Whispers and Felzenszwalb's method as scikit-learn clusterers."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from facefold.clustering import Measure, by_felzenszwalb, by_whispers
from facefold.errors import InputError
from facefold.graph import Metric, Weighting, is_networkx


class _GraphClusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    _GRAPH_METRICS: tuple[str, ...] = ("precomputed",)

    metric: Any

    def _checked(self, X: Any) -> tuple[Any, Any]:
        """`X`, and the metric that says what it is."""
        metrics = ("euclidean", "cosine", *self._GRAPH_METRICS)
        if self.metric not in metrics:
            raise InputError(f"metric must be one of {metrics}, not {self.metric!r}")
        # The graph functions check a graph: scikit-learn would trust a malformed sparse array.
        if self.metric in self._GRAPH_METRICS:
            return X, self.metric
        if is_networkx(X):
            return X, self._GRAPH_METRICS[-1]
        return validate_data(self, X, dtype=[np.float64, np.float32]), self.metric

    def _store(self, labels: Any) -> None:
        self.labels_ = labels
        self.n_clusters_ = int(labels.max(initial=-1)) + 1
        if self.metric in self._GRAPH_METRICS:
            self.n_features_in_ = len(labels)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.sparse = self.metric in self._GRAPH_METRICS
        return tags


class ChineseWhispers(_GraphClusterer):
    """Chinese Whispers on the graph of each sample's neighbours; no number of clusters is needed.

    Parameters
    ----------
    n_neighbors, radius : which samples are neighbours; see `facefold.clustering.point_graph`.
        With neither, `facefold.clustering.join_pieces` mends Euclidean clusters afterwards.
        Memory is about 50 bytes for each neighbour of each sample.
    metric : "euclidean" or "cosine" for rows of numbers. With "precomputed", `X` is a graph of
        distances, and with "affinity" a graph of the weights themselves: sparse, dense or NetworkX.
        A NetworkX graph holds affinities, unless the metric is "precomputed".
    weighting : "uniform", or "inverse-square" for a weight of 1 / distance**2.
    max_sweeps : the most passes over all nodes.
    random_state : seeds the order of visits, and ties.

    Attributes
    ----------
    labels_, n_clusters_, cluster_counts_ (at the start and after each sweep), converged_

    >>> ChineseWhispers(radius=2).fit_predict([[0, 0], [1, 0], [9, 9], [9, 8]])
    array([0, 0, 1, 1])
    """

    _GRAPH_METRICS = ("precomputed", "affinity")

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        radius: float | None = None,
        metric: Measure = "euclidean",
        weighting: Weighting = "uniform",
        max_sweeps: int = 100,
        random_state: Any = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.metric = metric
        self.weighting = weighting
        self.max_sweeps = max_sweeps
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        X, metric = self._checked(X)
        if metric == "affinity" and (self.n_neighbors is not None or self.radius is not None):
            raise InputError("n_neighbors and radius take distances, not a graph of affinities")
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        labels, _, run = by_whispers(
            X,
            metric,
            self.n_neighbors,
            self.radius,
            weighting=self.weighting,
            seed=seed,
            max_sweeps=self.max_sweeps,
        )
        self._store(labels)
        self.cluster_counts_, self.converged_ = run.cluster_counts, run.converged
        return self


class Felzenszwalb(_GraphClusterer):
    """Felzenszwalb and Huttenlocher's segmentation of the graph of each sample's neighbours.

    Parameters
    ----------
    scale : the paper's `k`, in units of distance; larger gives larger clusters. None takes it
        from the graph's edge lengths.
    min_size : smaller clusters join their nearest neighbour.
    n_neighbors, radius : which samples are neighbours; see `facefold.clustering.point_graph`.
        Memory is about 50 bytes for each neighbour of each sample.
    metric : "euclidean" or "cosine" for rows of numbers. With "precomputed", `X` is a graph of
        distances: sparse or dense. A NetworkX graph is one whatever the metric.

    Attributes
    ----------
    labels_, n_clusters_, scale_

    >>> Felzenszwalb(scale=1).fit_predict([[0, 0], [1, 0], [9, 9], [9, 8]])
    array([0, 0, 1, 1])
    """

    def __init__(
        self,
        scale: float | None = None,
        *,
        min_size: float = 1,
        n_neighbors: int | None = None,
        radius: float | None = None,
        metric: Metric | Literal["precomputed"] = "euclidean",
    ) -> None:
        self.scale = scale
        self.min_size = min_size
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.metric = metric

    def fit(self, X: Any, y: Any = None) -> Self:
        X, metric = self._checked(X)
        labels, _, self.scale_ = by_felzenszwalb(
            X, metric, self.n_neighbors, self.radius, scale=self.scale, min_size=self.min_size
        )
        self._store(labels)
        return self
