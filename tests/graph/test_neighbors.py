import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from facefold.errors import InputError
from facefold.graph import _string_graph, nearest, neighbor_graph, radius_graph, string_graph
from tests.graph import slow

metrics = st.sampled_from(["cosine", "euclidean"])

# Data that 8-bit codes describe badly, so that the bound on their error has to hold.
SPOILERS = [
    lambda rng, x: x,
    lambda rng, x: x + 100,
    lambda rng, x: 1 + (x > 0),
    lambda rng, x: x[rng.integers(min(5, len(x)), size=len(x))],
    lambda rng, x: x[rng.integers(min(3, len(x)), size=len(x))] + 0.01 * x,
    lambda rng, x: x * 10 ** rng.uniform(-3, 3, (len(x), 1)),
    lambda rng, x: x * 10 ** rng.uniform(-3, 3, x.shape[1]),
]


def random_vectors(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 300), rng.choice([1, 3, 7, 16, 33, 128])
    vectors = SPOILERS[rng.integers(len(SPOILERS))](rng, rng.standard_normal(shape))
    return vectors.astype(rng.choice([np.float32, np.float64]))


def assert_are_the_nearest(found, truth, k):
    indices, distances = found
    close = {"rtol": 2e-5, "atol": 5e-7}
    np.testing.assert_allclose(distances, np.sort(truth)[:, :k], **close)
    np.testing.assert_allclose(distances, np.take_along_axis(truth, indices, 1), **close)
    assert (np.diff(distances) >= 0).all() and (np.diff(np.sort(indices)) > 0).all()


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@given(slow.seeds, st.integers(1, 40))
@pytest.mark.usefixtures("either_search")
def test_the_search_is_exact(metric, seed, k):
    vectors = random_vectors(seed)
    before = vectors.copy()
    truth = slow.distances(vectors, vectors, metric)
    np.fill_diagonal(truth, np.inf)
    assert_are_the_nearest(nearest(vectors, k, metric=metric), truth, min(k, len(vectors) - 1))
    assert (vectors == before).all()


@given(slow.seeds, metrics, st.integers(1, 40))
@pytest.mark.usefixtures("either_search")
def test_queries_may_find_any_vector(seed, metric, k):
    vectors = random_vectors(seed)
    base, queries = vectors[::2], vectors[::3]
    found = nearest(base, k, queries=queries, metric=metric)
    assert_are_the_nearest(found, slow.distances(queries, base, metric), k)


@given(slow.seeds, metrics)
@pytest.mark.usefixtures("either_search")
def test_a_cutoff_keeps_exactly_what_lies_under_it(seed, metric):
    vectors = random_vectors(seed)
    _, everything = nearest(vectors, 8, metric=metric)
    cutoff = np.quantile(everything, 0.5, method="nearest")
    indices, distances = nearest(vectors, 8, metric=metric, cutoff=cutoff)
    assert distances == pytest.approx(np.where(everything < cutoff, everything, np.inf), rel=1e-6)
    assert ((indices == -1) == np.isinf(distances)).all()


@given(slow.seeds, metrics)
@pytest.mark.usefixtures("either_search")
def test_the_graph_joins_both_ways(seed, metric):
    vectors, expected = random_vectors(seed), {}
    for row, found in enumerate(zip(*nearest(vectors, 3, metric=metric), strict=True)):
        for column, distance in zip(*found, strict=True):
            expected[row, column] = expected[column, row] = distance
    assert slow.edges_of(neighbor_graph(vectors, k=3, metric=metric)) == expected


@pytest.mark.parametrize("size", [2, 20])
@pytest.mark.usefixtures("either_search")
def test_duplicates_are_joined_at_distance_zero(size):
    graph = neighbor_graph(np.full((50, size), 0.3), k=2, cutoff=1e-9)
    assert np.diff(graph.indptr).min() >= 2 and not graph.data.any()
    assert all(row != column for row, column in slow.edges_of(graph))


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize(
    "dtype, factor", [("f4", 1e-30), ("f4", 1e30), ("f8", 1e-250), ("f8", 1e250)]
)
@pytest.mark.usefixtures("either_search")
def test_extreme_magnitudes_change_nothing(metric, dtype, factor):
    vectors = np.random.default_rng(0).standard_normal((100, 12)).astype(dtype)
    indices, distances = nearest(vectors, 4, metric=metric)
    found = nearest(vectors * factor, 4, metric=metric)
    assert (found[0] == indices).all()
    assert found[1] / (1 if metric == "cosine" else factor) == pytest.approx(distances, rel=1e-4)


@pytest.mark.usefixtures("either_search")
def test_very_long_vectors_overflow_nothing():
    vectors = np.ones((9, 300_000), np.float32) * np.arange(9, dtype=np.float32)[:, None] ** 2
    assert nearest(vectors, 1, metric="euclidean")[0].ravel().tolist() == [1, 0, *range(1, 8)]


@pytest.mark.usefixtures("either_search")
def test_ties_go_to_the_lower_index():
    vectors = np.tile(np.eye(10, dtype=np.float32), (40, 1))
    indices, _ = nearest(vectors, 30, queries=vectors[3:4])
    assert indices.tolist() == [list(range(3, 303, 10))]


@pytest.mark.parametrize("vectors", [[], np.empty((0, 9)), np.ones((1, 9))])
def test_too_few_vectors_give_no_edges(vectors):
    count = len(vectors)
    assert nearest(vectors, 5)[0].shape == (count, 0)
    assert nearest(vectors, 5, queries=np.ones((2, 9)))[1].shape == (2, count)
    for graph in (neighbor_graph(vectors, k=5), radius_graph(vectors, 1)):
        assert (graph.shape, graph.nnz) == ((count, count), 0)


@pytest.mark.parametrize(
    "vectors, options, cause",
    [
        ([[1, 1], [0, 0]], {}, "row 1 of vectors is all zeros"),
        ([[1, 1], [1, np.nan]], {}, "row 1 of vectors holds NaN"),
        ([[1, 1], [1, -np.inf]], {"metric": "euclidean"}, "row 1 of vectors holds NaN or inf"),
        ([[1, 1]], {"queries": [[0, 0]]}, "row 0 of queries"),
        ([[1, 1]], {"queries": [[1, 1, 1]]}, "queries have 3"),
        ([1, 2, 3], {}, "2-D"),
        (np.ones((3, 0)), {}, "2-D"),
        (sparse.eye_array(3, 300, k=-1), {}, "row 0 of vectors is all zeros"),
        ([[1]], {"k": 0}, "k must"),
        ([[1]], {"k": 2.5}, "k must"),
        ([[1]], {"metric": "manhattan"}, "metric"),
        ([[1]], {"cutoff": np.nan}, "cutoff"),
        ([[1]], {"recall": 98}, "recall"),
        (np.ones((20_000, 1)), {"k": 20_000}, "smaller k"),
    ],
)
def test_bad_input_is_named(vectors, options, cause):
    with pytest.raises(InputError, match=cause):
        nearest(vectors, **{"k": 1, **options})


@given(slow.seeds)
def test_a_radius_includes_its_boundary(seed):
    points = np.random.default_rng(seed).integers(8, size=(40, 2))
    truth = slow.distances(points, points, "euclidean")
    expected = {(i, j): d for (i, j), d in np.ndenumerate(truth) if d <= 5 and i != j}
    assert slow.edges_of(radius_graph(points, 5)) == expected


def levenshtein(a, b):
    if not a or not b:
        return len(a + b)
    rest = levenshtein(a[1:], b[1:]) + (a[0] != b[0])
    return min(rest, 1 + levenshtein(a[1:], b), 1 + levenshtein(a, b[1:]))


@given(st.lists(st.text("abé🙂", max_size=4), max_size=8), st.sampled_from([None, 0, 1.5, np.inf]))
def test_words_are_joined_by_edit_distance(words, radius):
    pairs = itertools.permutations(range(len(words)), 2)
    edits = {(i, j): levenshtein(words[i], words[j]) for i, j in pairs}
    expected = {pair: d for pair, d in edits.items() if radius is None or d <= radius}
    assert slow.edges_of(string_graph(words, radius=radius)) == expected


@given(st.lists(st.text("abé😀", max_size=7), max_size=40), st.integers(0, 3))
def test_the_index_finds_what_all_pairs_do(words, radius):
    edges = {p: d for p, d in slow.edges_of(string_graph(words)).items() if d <= radius}
    least = [
        min([d for (i, _), d in edges.items() if i == at and d] or [0]) for at in range(len(words))
    ]
    closest = {(i, j): d for (i, j), d in edges.items() if d in (0, least[i], least[j])}
    for cost in (1e-9, 1e9):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(_string_graph, "_HASH_COST", cost)
            patch.setattr(_string_graph, "_CANDIDATE_COST", cost)
            assert slow.edges_of(string_graph(words, radius=radius)) == edges
            assert slow.edges_of(string_graph(words, radius=radius, closest=True)) == closest


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("width", [40, 300])
def test_sparse_rows_are_searched_as_dense_ones(metric, width):
    rows = sparse.random_array((60, width), density=0.3, rng=0, format="csr")[[*range(60), 0]]
    dense = rows.toarray()
    for queries in (None, dense[:5], rows[:5]):
        found = nearest(sparse.coo_matrix(rows), 4, queries=queries, metric=metric)[1]
        expected = nearest(dense, 4, queries=None if queries is None else dense[:5], metric=metric)
        assert found == pytest.approx(expected[1]) and found[0, 0] == 0
    radius = 1.001 * np.median(found)
    within = slow.edges_of(radius_graph(dense, radius, metric=metric))
    assert slow.edges_of(radius_graph(rows, radius, metric=metric)) == pytest.approx(within)
    assert nearest(rows[:1], 3, metric=metric)[0].shape == (1, 0)
    rows.data[rows.indptr[7]] = np.nan
    with pytest.raises(InputError, match="row 7 of vectors holds NaN"):
        nearest(rows, 4, metric=metric)


def test_a_long_word_list_is_taken_in_blocks():
    graph = string_graph([f"{number:04}" for number in range(5000)], radius=1)
    assert set(np.diff(graph.indptr)) == {4 + 3 * 9} and not graph.diagonal().any()


@pytest.mark.parametrize("words", ["word", None, ["a", 1], ["a"] * 30_000])
def test_bad_word_lists_are_refused(words):
    with pytest.raises(InputError, match=r"words must|smaller radius"):
        string_graph(words)


def test_a_radius_that_joins_everything_is_refused_quickly():
    with pytest.raises(InputError, match="smaller radius"):
        radius_graph(np.random.default_rng(0).random((30_000, 2)), 2)
