import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from facefold.clustering import point_graph, typical_scale
from facefold.errors import InputError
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


def test_a_cosine_radius_needs_neighbors():
    with pytest.raises(InputError, match="number of neighbors"):
        point_graph(np.eye(3), metric="cosine", radius=0.5)
