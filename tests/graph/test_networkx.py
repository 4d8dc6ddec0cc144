import networkx as nx
import numpy as np
import pytest

from facefold import graph
from facefold.errors import InputError
from facefold.estimators import ChineseWhispers, Felzenszwalb

METHODS = [
    lambda g, **k: graph.pagerank(g, **k).scores,
    lambda g, **k: graph.whispers(g, **k).labels,
    lambda g, **k: graph.whispers_steps(g, 50, **k).labels,
    lambda g, **k: graph.felzenszwalb(g, scale=1, **k),
    lambda g, **k: graph.spanning_forest(g, **k).toarray(),
    lambda g, **k: graph.affinities(g, "inverse-square", **k).toarray(),
    lambda g, **k: ChineseWhispers(metric="affinity", **k).fit_predict(g),
    lambda g, **k: Felzenszwalb(**k).fit_predict(g),
]


def roads(attribute):
    roads = nx.Graph()
    roads.add_weighted_edges_from([("d", "c", 1), ("c", (0, 1), 9), ((0, 1), "a", 1)], attribute)
    return roads


@pytest.mark.parametrize("method", METHODS)
def test_the_attribute_is_named_and_never_guessed(method):
    assert np.array_equal(method(roads("distance"), weight="distance"), method(roads("weight")))
    assert np.array_equal(method(roads("weight"), weight=None), method(nx.path_graph(4)))
    with pytest.raises(InputError, match=r'say `weight="distance"`, or `weight=None`'):
        method(roads("distance"))
    with pytest.raises(InputError, match=r"no edge of \w+ has the attribute 'distanse'"):
        method(roads("distance"), weight="distanse")


def test_a_weight_beside_a_distance_is_a_doubt_only_for_distances():
    both = roads("distance")
    nx.set_edge_attributes(both, 2, "weight")
    assert graph.pagerank(both).by_node() == pytest.approx(nx.pagerank(both), abs=1e-5)
    with pytest.raises(InputError, match="more than one attribute"):
        graph.felzenszwalb(both, scale=1)


def test_results_are_read_by_node():
    towns, pairs = roads("distance"), {"d": 0, "c": 0, (0, 1): 1, "a": 1}
    assert graph.by_node(towns, graph.felzenszwalb(towns, scale=1, weight="distance")) == pairs
    for kind in (ChineseWhispers, Felzenszwalb):
        assert kind(weight="distance").fit(towns).by_node() == pairs
    assert list(graph.whispers(towns, weight=None).by_node()) == list(towns)
    assert graph.pagerank([[0, 1], [1, 0]]).by_node() == {0: 0.5, 1: 0.5}


def test_a_matrix_has_no_attributes():
    with pytest.raises(InputError, match="attribute of a NetworkX graph"):
        graph.pagerank(np.eye(2), weight="distance")
