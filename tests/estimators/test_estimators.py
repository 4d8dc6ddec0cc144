import networkx
import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from facefold.errors import InputError
from facefold.estimators import ChineseWhispers, Eigenfaces, Felzenszwalb

POINTS, TRUTH = make_blobs(300, n_features=8, centers=4, random_state=3)


@parametrize_with_checks(
    [ChineseWhispers(), Felzenszwalb(), Eigenfaces(), Eigenfaces(0.9, standardize=True)]
)
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips
    check(estimator)


@pytest.mark.parametrize("clusterer", [ChineseWhispers(50), Felzenszwalb(min_size=5)])
def test_pipeline_finds_blobs(clusterer):
    labels = make_pipeline(StandardScaler(), Eigenfaces(4), clusterer).fit_predict(POINTS)
    assert adjusted_rand_score(TRUTH, labels) > 0.98


@pytest.mark.parametrize("kind", [ChineseWhispers, Felzenszwalb])
def test_pipeline_with_a_precomputed_graph(kind):
    steps = KNeighborsTransformer(n_neighbors=40), kind(metric="precomputed")
    assert adjusted_rand_score(TRUTH, make_pipeline(*steps).fit_predict(POINTS)) > 0.98


@pytest.mark.parametrize("kind", [ChineseWhispers, Felzenszwalb])
@pytest.mark.parametrize("links", [{}, {"n_neighbors": 30}, {"radius": 3}])
def test_a_full_matrix_of_distances_clusters_as_its_points_do(kind, links):
    labels = kind(metric="precomputed", **links).fit_predict(pairwise_distances(POINTS))
    assert adjusted_rand_score(kind(**links).fit_predict(POINTS), labels) > 0.99


def test_blobs_in_a_plane_stay_whole():
    points, truth = make_blobs(1000, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    assert adjusted_rand_score(truth, ChineseWhispers().fit_predict(points)) > 0.95


def test_sparse_dense_and_networkx_agree():
    cliques = networkx.ring_of_cliques(4, 6)
    forms = cliques, networkx.to_scipy_sparse_array(cliques), networkx.to_numpy_array(cliques)
    for form in forms:
        fitted = ChineseWhispers(metric="affinity").fit(form)
        assert fitted.labels_.tolist() == np.repeat(range(4), 6).tolist()
        assert (fitted.n_clusters_, fitted.converged_) == (4, True)
    assert ChineseWhispers().fit(cliques).n_clusters_ == 4
    with pytest.raises(InputError, match="take distances"):
        ChineseWhispers(3).fit(cliques)


def test_felzenszwalb_takes_networkx_distances():
    path = networkx.Graph()
    path.add_weighted_edges_from([(0, 1, 1.0), (1, 2, 9.0), (2, 3, 1.0)])
    assert Felzenszwalb().fit_predict(path).tolist() == [0, 0, 1, 1]


def test_unknown_metric():
    with pytest.raises(InputError, match="metric must be one of"):
        Felzenszwalb(metric="affinity").fit(POINTS)


@pytest.mark.parametrize("whiten", [False, True])
def test_eigenfaces_match_pca(whiten):
    ours, theirs = (kind(0.95, whiten=whiten).fit(POINTS) for kind in (Eigenfaces, PCA))
    assert ours.explained_variance_ == pytest.approx(theirs.explained_variance_)
    assert ours.singular_values_ == pytest.approx(theirs.singular_values_)
    assert ours.n_components_ == theirs.n_components_
    assert ours.explained_variance_ratio_ == pytest.approx(theirs.explained_variance_ratio_)
    assert ours.transform(POINTS) == pytest.approx(theirs.transform(POINTS))
    back = ours.inverse_transform(ours.transform(POINTS))
    assert back == pytest.approx(theirs.inverse_transform(theirs.transform(POINTS)))


def test_standardizing_helps_a_classifier_on_mixed_units():
    def accuracy(standardize):
        model = make_pipeline(Eigenfaces(2, standardize=standardize), KNeighborsClassifier())
        return cross_val_score(model, *load_wine(return_X_y=True)).mean()

    assert accuracy(True) > 0.9 > accuracy(False)


def test_score_is_lower_for_outliers():
    fitted = Eigenfaces(3).fit(POINTS)
    assert fitted.score_samples(POINTS + 50).max() < fitted.score_samples(POINTS).min()
