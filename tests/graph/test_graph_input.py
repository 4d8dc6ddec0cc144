"""What every method makes of the forms a graph comes in, odd and broken ones included."""

import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from facefold.errors import InputError
from facefold.graph import affinities, felzenszwalb, pagerank, spanning_forest, whispers
from tests.graph import slow

METHODS = {
    "whispers": lambda graph: whispers(graph).labels,
    "pagerank": lambda graph: pagerank(graph).scores,
    "felzenszwalb": lambda graph: felzenszwalb(graph, scale=2),
    "spanning_forest": lambda graph: spanning_forest(graph).toarray(),
    "affinities": lambda graph: affinities(graph, "inverse-square").toarray(),
}


@pytest.fixture(params=METHODS)
def method(request):
    return METHODS[request.param]


def club():
    return nx.to_scipy_sparse_array(nx.karate_club_graph(), dtype=float)


def untidy(graph):
    """The same graph with unsorted rows, 64-bit indices, and every entry in two halves."""
    rows = np.repeat(np.arange(graph.shape[0]), 2 * np.diff(graph.indptr))
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), rows))
    data, indices = (np.repeat(x, 2)[order] for x in (graph.data / 2, graph.indices))
    return sparse.csr_array((data, indices.astype(np.int64), 2 * graph.indptr))


def test_every_form_gives_the_same_result_and_is_left_as_it_was(method):
    graph = club()
    forms = [graph.asformat(name) for name in ("csc", "coo", "lil", "dok", "dia")]
    forms += [graph.tobsr((1, 1)), sparse.csr_matrix(graph), graph.astype(np.int8), untidy(graph)]
    for form in (*forms, graph.astype(np.float32)):
        before = pickle.dumps(form)
        assert method(form) == pytest.approx(method(graph))
        assert pickle.dumps(form) == before
    assert method(nx.karate_club_graph()) == pytest.approx(method(graph))


def test_dense_arrays_and_lists_are_graphs(method):
    dense = 1 + club().toarray()
    dense.flags.writeable = False
    expected = method(sparse.csr_array(dense))
    for form in (dense, dense.T, dense.tolist(), dense.astype(">f8"), dense.astype(np.float16)):
        assert method(form) == pytest.approx(expected)


@pytest.mark.parametrize("graph", [np.empty((0, 0)), sparse.csr_array((0, 0)), nx.Graph()])
def test_no_nodes_give_an_empty_result(method, graph):
    assert method(graph).size == 0


@pytest.mark.parametrize("nodes", [1, 3])
@pytest.mark.parametrize("loop", [0, 1])
def test_nodes_without_neighbours_stay_alone(nodes, loop):
    graph = sparse.csr_array(loop * np.eye(nodes))
    assert whispers(graph).labels.tolist() == list(range(nodes))
    assert felzenszwalb(graph, scale=9, min_size=9).tolist() == list(range(nodes))
    assert pagerank(graph).scores == pytest.approx(np.full(nodes, 1 / nodes))
    assert affinities(graph).nnz == spanning_forest(graph).nnz == 0


def test_a_stored_zero_is_the_shortest_distance_and_the_weakest_affinity():
    graph = sparse.csr_array(([0.0, 0.0], ([0, 1], [1, 0])), shape=(3, 3))
    assert felzenszwalb(graph, scale=0).tolist() == [0, 0, 1]
    assert slow.edges_of(affinities(graph)) == {(0, 1): 1, (1, 0): 1}
    assert whispers(affinities(graph, "inverse-square")).labels.tolist() == [0, 0, 1]
    assert whispers(graph).labels.tolist() == [0, 1, 2]
    assert pagerank(graph).scores == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
@pytest.mark.parametrize(
    "weight, cause", [(np.nan, "NaN"), (-1, "negative"), (-np.inf, "negative")]
)
def test_a_bad_weight_is_named_with_its_place(method, form, weight, cause):
    with pytest.raises(InputError, match=f"{cause}.* at row 1, column 0"):
        method(form([[0, 1], [weight, 0]]))


@pytest.mark.parametrize("method", [whispers, pagerank])
def test_an_infinite_strength_is_refused(method):
    with pytest.raises(InputError, match="infinite weight at row 0, column 1"):
        method([[0, np.inf], [1, 0]])


@pytest.mark.parametrize(
    "graph, cause",
    [
        (np.ones((2, 3)), "square"),
        (sparse.csr_array((2, 3)), "square"),
        (sparse.coo_array(np.ones(3)), "square"),
        (sparse.coo_array((2**31, 2**31)), "limit"),
        (None, "square"),
        ([[1, 2], [3]], "rectangular"),
        ("graph.mtx", "real numbers"),
        (sparse.csr_array(np.eye(2) * 1j), "real numbers"),
        (np.ma.masked_equal(np.eye(2), 0), "masked"),
        (nx.Graph([(0, 1, {"weight": "heavy"})]), "not a number"),
    ],
)
def test_what_is_no_graph_is_refused(method, graph, cause):
    with pytest.raises(InputError, match=cause):
        method(graph)


def test_parallel_edges_add_up_unless_they_are_distances():
    graph = nx.MultiDiGraph([(0, 1), (0, 1), (0, 2)])
    assert pagerank(graph).scores == pytest.approx(pagerank([[0, 2, 1], [0] * 3, [0] * 3]).scores)
    with pytest.raises(InputError, match="multigraph"):
        felzenszwalb(graph, scale=1)


def with_item(place, value):
    def change(array):
        array = array.copy()
        array[place] = value
        return array

    return change


DAMAGE = [
    ("indices", with_item(3, 34)),
    ("indices", with_item(3, -1)),
    ("indices", lambda array: array.astype(np.int64) + 2**32),
    ("indices", lambda array: array[:-5]),
    ("data", lambda array: array[:-5]),
    ("indptr", with_item(0, -4)),
    ("indptr", with_item(5, 10**6)),
    ("indptr", with_item(-1, 10**6)),
    ("indptr", lambda array: array[:-1]),
]


@pytest.mark.parametrize(
    "form, part, damage",
    [
        *((form, *damage) for form in ("csr", "csc", "bsr") for damage in DAMAGE),
        ("csr", "indices", lambda array: array.astype(float)),
        ("coo", "row", with_item(0, 10**6)),
        ("coo", "col", with_item(0, -1)),
        ("coo", "data", lambda array: array[:-5]),
        ("dia", "offsets", lambda array: array[:-1]),
        ("lil", "rows", with_item(11, [10**6])),
        ("lil", "data", with_item(11, [1.0] * 500)),
    ],
)
def test_a_malformed_sparse_array_reaches_no_kernel(form, part, damage):
    graph = club().asformat(form)
    setattr(graph, part, damage(getattr(graph, part)))
    for method in METHODS.values():
        with pytest.raises(InputError, match="malformed"):
            method(graph)
