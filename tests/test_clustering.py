import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, pairwise_distances

from facefold import graph
from facefold.clustering import ClusterSettings, cluster_data, point_graph, typical_scale
from facefold.datafiles.data import Network, Points
from facefold.errors import InputError
from facefold.estimators import ChineseWhispers, Felzenszwalb
from facefold.graph import affinities, felzenszwalb, whispers


@pytest.mark.parametrize(("count", "clusters"), [(30, 3), (600, 4), (1000, 100)])
def test_defaults_find_few_large_and_many_small_clusters(count, clusters):
    points, truth = make_blobs(count, n_features=20, centers=clusters, random_state=5)
    labels = whispers(affinities(point_graph(points))).labels
    assert adjusted_rand_score(truth, labels) > 0.98


@pytest.mark.parametrize("unit", [2.0**-20, 1, 2.0**20])
def test_the_default_scale_follows_the_unit(unit):
    points, truth = make_moons(400, noise=0.05, random_state=1)
    distances = point_graph(points * unit)
    labels = felzenszwalb(distances, scale=typical_scale(distances), min_size=40)
    assert all(len(set(truth[labels == label])) == 1 for label in set(labels))
    assert labels.max() < 6


@pytest.mark.parametrize("points", [[[1.0, 2.0]], [[1.0, 2.0]] * 2, [[1.0, 2.0]] * 50])
def test_one_point_and_duplicates_are_one_cluster(points):
    distances = point_graph(np.array(points))
    assert not whispers(affinities(distances)).labels.any()
    assert not felzenszwalb(distances, scale=typical_scale(distances)).any()


def test_a_cosine_radius_links_all_within_it():
    points = np.random.default_rng(0).normal(size=(40, 5))
    distances = pairwise_distances(points, metric="cosine")
    found = point_graph(points, metric="cosine", radius=0.5).toarray()
    assert found == pytest.approx(distances * (distances <= 0.5))


@pytest.mark.parametrize("count", [300, 3000])
def test_large_clusters_in_a_plane_stay_whole_and_touching_ones_apart(count):
    points, truth = make_blobs(count, centers=[[0, 0], [5, 0], [20, 9]], random_state=0)
    found = cluster_data(Points(np.arange(count), points, ("x", "y")), ClusterSettings())
    assert adjusted_rand_score(truth, found.labels) > 0.9


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
@pytest.mark.parametrize(
    ("estimator", "settings"),
    [
        (ChineseWhispers, {"method": "whispers", "weighting": "uniform"}),
        (Felzenszwalb, {"method": "felzenszwalb"}),
    ],
)
def test_the_command_and_the_estimator_agree(estimator, settings, metric):
    source, _ = make_blobs(200, centers=[[0, 9], [9, 0], [9, 9]], random_state=0)
    if metric == "precomputed":
        source = pairwise_distances(source)
        found = cluster_data(
            Network(np.arange(200), sparse.coo_array(source)), ClusterSettings(**settings)
        )
    else:
        points = Points(np.arange(200), source, ("x", "y"))
        found = cluster_data(points, ClusterSettings(metric=metric, **settings))
    assert found.labels.any()
    assert adjusted_rand_score(estimator(metric=metric).fit_predict(source), found.labels) == 1


def test_joining_pieces_takes_no_second_search(monkeypatch):
    searches, nearest = [], graph.nearest
    monkeypatch.setattr(graph, "nearest", lambda *a, **k: searches.append(a) or nearest(*a, **k))
    points, _ = make_blobs(1000, centers=[[0, 0], [9, 0]], random_state=0)
    found = cluster_data(Points(np.arange(1000), points, ("x", "y")), ClusterSettings())
    assert "joined from" in found.description
    assert len(searches) == 1


def test_an_idle_setting_is_named_as_in_python():
    points = Points(np.arange(2), np.eye(2), ("x", "y"))
    with pytest.raises(InputError, match=r"^`min_size=\.\.\.` does not apply to whispers"):
        cluster_data(points, ClusterSettings("whispers", min_size=2))
