import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, pairwise_distances

from benchmarks.point_sets import DESIGN, HELD_OUT, topics
from benchmarks.words import make_words
from facefold import graph
from facefold.clustering import ClusterSettings, cluster_data
from facefold.datafiles.data import Network, Points, Words
from facefold.errors import InputError
from facefold.estimators import ChineseWhispers, Felzenszwalb

both = pytest.mark.parametrize("kind", [ChineseWhispers, Felzenszwalb])


@both
@pytest.mark.parametrize(("count", "clusters"), [(30, 3), (600, 4), (1000, 100)])
def test_defaults_find_few_large_and_many_small_clusters(kind, count, clusters):
    points, truth = make_blobs(count, n_features=20, centers=clusters, random_state=5)
    assert adjusted_rand_score(truth, kind().fit_predict(points)) > 0.98


@both
@pytest.mark.parametrize("unit", [2.0**-60, 1, 2.0**60])
def test_defaults_follow_two_moons_in_any_unit(kind, unit):
    points, truth = make_moons(400, noise=0.05, random_state=1)
    assert adjusted_rand_score(truth, kind().fit_predict(points * unit)) == 1


@pytest.mark.parametrize(("sets", "hdbscan"), [(DESIGN, 0.75), (HELD_OUT, 0.74)])
def test_defaults_beat_the_mean_that_the_benchmark_gives_hdbscan(data, sets, hdbscan):
    made = [make() for make in sets.values()]
    for kind in (ChineseWhispers, Felzenszwalb):
        assert np.mean([adjusted_rand_score(y, kind().fit_predict(x)) for x, y in made]) > hdbscan


@both
@pytest.mark.parametrize("points", [[[1.0, 2.0]], [[1.0, 2.0]] * 2, [[1.0, 2.0]] * 50])
def test_one_point_and_duplicates_are_one_cluster(kind, points):
    assert not kind().fit_predict(points).any()


@both
def test_heaps_of_duplicates_are_a_cluster_each(kind):
    truth = np.arange(300) % 3
    assert kind().fit_predict(np.eye(3)[truth]).tolist() == truth.tolist()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_stating_a_chosen_setting_changes_nothing(metric):
    points, _ = make_blobs(600, cluster_std=2, random_state=0)
    points = pairwise_distances(points) if metric == "precomputed" else points
    chosen = ChineseWhispers(metric=metric).fit(points)
    assert chosen.n_neighbors_ == 30
    stated = ChineseWhispers(30, metric=metric, weighting="uniform")
    assert (stated.fit_predict(points) == chosen.labels_).all()
    chosen = Felzenszwalb(metric=metric).fit(points)
    for name in ("scale", "min_size", "n_neighbors"):
        stated = Felzenszwalb(metric=metric, **{name: getattr(chosen, f"{name}_")})
        assert (stated.fit_predict(points) == chosen.labels_).all()


def test_plain_whispers_and_stated_settings_are_the_textbook_methods():
    points, _ = make_blobs(600, random_state=0)
    distances = graph.neighbor_graph(points, k=12, metric="euclidean")
    plain = graph.whispers(graph.affinities(distances)).labels
    assert (ChineseWhispers(12, plain=True).fit_predict(points) == plain).all()
    textbook = graph.felzenszwalb(distances, scale=2, min_size=3)
    assert (Felzenszwalb(2, min_size=3, n_neighbors=12).fit_predict(points) == textbook).all()


@both
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_tf_idf_with_some_empty_texts(kind, metric):
    texts, truth = topics(400)
    texts = sparse.vstack([texts, sparse.csr_array((20, texts.shape[1]))])
    labels = kind(metric=metric).fit_predict(texts)
    assert adjusted_rand_score([*truth, *[-1] * 20], labels) > 0.9


@pytest.mark.parametrize(("count", "radius"), [(300, None), (3500, 2)])
def test_words_cluster_as_on_all_their_edges(count, radius):
    words = np.array([*make_words(count), "tete", "tete"], object)
    expected = graph.felzenszwalb(graph.string_graph(words, radius=radius), scale=0.2, min_size=1.5)
    assert adjusted_rand_score(expected, cluster_data(Words(words), ClusterSettings()).labels) == 1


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
