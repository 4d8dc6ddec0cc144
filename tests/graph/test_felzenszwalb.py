import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.metrics import adjusted_rand_score

from facefold.errors import InputError
from facefold.graph import (
    felzenszwalb,
    felzenszwalb_grid,
    radius_graph,
    spanning_forest,
    string_graph,
)
from tests.graph import slow


@given(slow.seeds, st.booleans(), st.sampled_from([0, 0.1, 0.5, 2]), st.sampled_from([1, 1.5, 4]))
def test_labels_and_forest_follow_the_definition(seed, symmetric, scale, min_size):
    graph = slow.random_graph(seed, symmetric=symmetric)
    labels, tree = slow.felzenszwalb(graph, scale, min_size)
    assert felzenszwalb(graph, scale=scale, min_size=min_size).tolist() == labels
    assert slow.edges_of(spanning_forest(graph, scale=scale, min_size=min_size)) == tree


@given(slow.seeds)
def test_a_grid_of_settings_gives_each_one_its_labels(seed):
    graph = slow.random_graph(seed, symmetric=False)
    grid = list(felzenszwalb_grid(graph, [0.1, 1], [4, 1, 2]))
    assert len(grid) == 6
    for scale, min_size, labels in grid:
        assert (labels == felzenszwalb(graph, scale=scale, min_size=min_size)).all()


def test_the_default_forest_is_a_minimum_one():
    graph = radius_graph(np.random.default_rng(0).random((300, 2)), 0.07)
    forest, expected = spanning_forest(graph), minimum_spanning_tree(graph)
    assert (forest.nnz, forest.sum()) == (expected.nnz, pytest.approx(expected.sum()))


def test_distances_that_differ_in_the_last_bit_keep_their_order():
    longer = np.nextafter(1, 2)
    graph = sparse.csr_array(([longer, 1, 1], ([0, 0, 1], [1, 2, 2])), shape=(3, 3))
    assert set(slow.edges_of(spanning_forest(graph))) == {(0, 2), (1, 2)}


def test_in_a_dense_array_zero_is_an_edge_and_infinity_is_none():
    dense = [[0, -0.0, np.inf], [0, 0, np.inf], [np.inf, np.inf, 0]]
    assert felzenszwalb(dense, scale=0, min_size=5).tolist() == [0, 0, 1]


def test_the_five_node_example(data):
    rows, columns, weights = np.loadtxt(data / "graphs/simple.mtx", skiprows=3).T
    graph = sparse.coo_array((weights, (rows.astype(int) - 1, columns.astype(int) - 1)), (5, 5))
    assert felzenszwalb(graph, scale=1, min_size=1).tolist() == [0, 0, 1, 1, 0]


def test_the_hundred_commonest_words(data):
    example = json.loads((data / "graphs/words.json").read_text())
    words = np.array(example["words"])
    labels = felzenszwalb(string_graph(words), scale=0.2, min_size=1.5)
    groups = [sorted(words[labels == label]) for label in set(labels)]
    assert len(groups) == 16
    assert sorted(groups) == sorted(map(sorted, example["groups"]))


def test_the_a1_points(data):
    graph = radius_graph(np.loadtxt(data / "graphs/synthetic.txt"), 2000)
    assert graph.nnz == 2 * 87_010
    assert len(set(felzenszwalb(graph, scale=800, min_size=20))) == 43
    labels = felzenszwalb(graph, scale=6000, min_size=20)
    assert len(set(labels)) == 23
    truth = np.loadtxt(data / "graphs/a1.labels0")
    assert adjusted_rand_score(truth, labels) == pytest.approx(0.839, abs=5e-4)


@pytest.mark.parametrize("method", [felzenszwalb, spanning_forest])
@pytest.mark.parametrize("name", ["scale", "min_size"])
@pytest.mark.parametrize("value", [-1, np.nan, "3", None])
def test_a_bad_option_is_named(method, name, value):
    with pytest.raises(InputError, match=name):
        method(np.ones((2, 2)), **{"scale": 1, name: value})
