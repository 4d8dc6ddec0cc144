"""Chinese Whispers and Felzenszwalb's method as scikit-learn clusterers."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from facefold.clustering import Measure, by_felzenszwalb, by_whispers
from facefold.errors import InputError
from facefold.graph import Metric, Weight, Weighting, by_node, is_networkx, names_a_length


class _GraphClusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    _GRAPH_METRICS: tuple[str, ...] = ("precomputed",)

    metric: Any
    weight: Weight

    def by_node(self) -> dict[Any, int]:
        """`labels_` by the nodes of a NetworkX graph, or else by row."""
        check_is_fitted(self)
        return by_node(self._nodes, self.labels_)

    def _checked(self, X: Any) -> tuple[Any, Any]:
        """`X`, and the metric that says what it is."""
        metrics = ("euclidean", "cosine", *self._GRAPH_METRICS)
        if self.metric not in metrics:
            raise InputError(f"metric must be one of {metrics}, not {self.metric!r}")
        self._nodes = tuple(X) if is_networkx(X) else None
        # The graph functions check a graph: scikit-learn would trust a malformed sparse array.
        if self.metric in self._GRAPH_METRICS:
            return X, self.metric
        if is_networkx(X):
            return X, "precomputed" if names_a_length(self.weight) else self._GRAPH_METRICS[-1]
        if self.weight != "auto":
            raise InputError("`weight=...` names an attribute of a NetworkX graph, and X is none")
        floats = [np.float64, np.float32]
        return validate_data(self, X, accept_sparse="csr", dtype=floats), self.metric

    def _store(self, labels: Any) -> None:
        self.labels_ = labels
        self.n_clusters_ = int(labels.max(initial=-1)) + 1
        if self.metric in self._GRAPH_METRICS:
            self.n_features_in_ = len(labels)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric in self._GRAPH_METRICS
        tags.input_tags.sparse = True
        return tags


class ChineseWhispers(_GraphClusterer):
    """Chinese Whispers on the graph of each sample's neighbours; no number of clusters is needed.

    Parameters
    ----------
    n_neighbors : how many nearest samples each looks at; None is about `1.25 sqrt(n)`, up to 100.
        Whispers runs on the nearest third or so, and the pieces that it finds are joined where no
        valley in the density parts them. Memory is about 50 bytes for each neighbour.
    radius : link all samples this close, or those of `n_neighbors` that are, and join no pieces.
    plain : link all of `n_neighbors`, and join no pieces.
    metric : "euclidean" or "cosine" for rows of numbers, dense or sparse. With "precomputed", `X`
        is a graph of distances, and with "affinity" a graph of the weights themselves: sparse,
        dense or NetworkX. Without either, a NetworkX graph holds affinities, or distances if
        `weight` is called `distance`, `length` or `cost`.
    weight : the edge attribute of a NetworkX graph, or None for 1 everywhere.
    weighting : "uniform", or "inverse-square" for a weight of 1 / distance**2. None is the second
        for a NetworkX graph, and else the first.
    max_sweeps : the most passes over all nodes.
    random_state : seeds the order of visits, and ties.

    Attributes
    ----------
    labels_, n_clusters_, cluster_counts_ (at the start and after each sweep), converged_,
    n_neighbors_ (as given or chosen)

    >>> ChineseWhispers(radius=2).fit_predict([[0, 0], [1, 0], [9, 9], [9, 8]])
    array([0, 0, 1, 1])
    """

    _GRAPH_METRICS = ("precomputed", "affinity")

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        radius: float | None = None,
        plain: bool = False,
        metric: Measure = "euclidean",
        weight: Weight = "auto",
        weighting: Weighting | None = None,
        max_sweeps: int = 100,
        random_state: Any = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.metric = metric
        self.weight = weight
        self.weighting = weighting
        self.plain = plain
        self.max_sweeps = max_sweeps
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        X, metric = self._checked(X)
        if metric == "affinity" and (self.n_neighbors is not None or self.radius is not None):
            raise InputError("n_neighbors and radius take distances, not a graph of affinities")
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        labels, _, run, self.n_neighbors_ = by_whispers(
            X,
            metric,
            self.n_neighbors,
            self.radius,
            weighting=self.weighting or ("inverse-square" if is_networkx(X) else "uniform"),
            plain=self.plain,
            weight=self.weight,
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
    scale : the paper's `k`, in units of distance; larger gives larger clusters.
    min_size : smaller clusters join their nearest neighbour. For this and `scale`, None chooses
        the value whose clusters best follow the valleys in the samples' density.
    n_neighbors, radius : link this many nearest, all this close, or those that are both. With
        neither, 10 neighbours, or all the edges of a graph.
    metric : "euclidean" or "cosine" for rows of numbers, dense or sparse. With "precomputed", `X`
        is a graph of distances: sparse or dense. A NetworkX graph is one whatever the metric.
    weight : the edge attribute of a NetworkX graph that holds the distances.

    Attributes
    ----------
    labels_, n_clusters_, and the settings as given or chosen: scale_, min_size_, n_neighbors_

    >>> Felzenszwalb(scale=1).fit_predict([[0, 0], [1, 0], [9, 9], [9, 8]])
    array([0, 0, 1, 1])
    """

    def __init__(
        self,
        scale: float | None = None,
        *,
        min_size: float | None = None,
        n_neighbors: int | None = None,
        radius: float | None = None,
        metric: Metric | Literal["precomputed"] = "euclidean",
        weight: Weight = "auto",
    ) -> None:
        self.scale = scale
        self.min_size = min_size
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.metric = metric
        self.weight = weight

    def fit(self, X: Any, y: Any = None) -> Self:
        X, metric = self._checked(X)
        labels, _, self.scale_, self.min_size_, self.n_neighbors_ = by_felzenszwalb(
            X,
            metric,
            self.n_neighbors,
            self.radius,
            scale=self.scale,
            min_size=self.min_size,
            weight=self.weight,
        )
        self._store(labels)
        return self
