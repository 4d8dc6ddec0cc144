from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks.graphs import make_graph
from facefold.errors import InputError
from facefold.graph import _whispers, affinities, neighbor_graph, whispers, whispers_steps
from tests.graph import slow


def star(leaves):
    dense = np.zeros((leaves + 1,) * 2)
    dense[0, 1:] = dense[1:, 0] = 1
    return dense


@pytest.mark.parametrize("most_nodes", [30, 200])
@given(slow.seeds)
def test_a_step_follows_the_definition(most_nodes, seed):
    graph = slow.random_graph(seed, symmetric=True, most_nodes=most_nodes)
    if seed % 3 == 0:
        graph.data[:] = 1
    rng, dense = np.random.default_rng(seed), graph.toarray()
    labels = rng.integers(-5, rng.integers(1, 60), len(dense)) * 1000
    for node in rng.integers(len(dense), size=10):
        run = whispers_steps(graph, [node], seed=seed, initial=labels)
        assert run.labels[node] in slow.allowed_labels(dense, labels, node)
        assert (np.delete(run.labels, node) == np.delete(labels, node)).all()
        assert run.cluster_counts.tolist() == [len(set(labels)), len(set(run.labels))]
        labels = run.labels


@pytest.mark.parametrize("edges_for_rounds", [200, 10**6])
@given(slow.seeds)
def test_a_run_ends_where_no_visit_changes_a_label(edges_for_rounds, seed):
    graph = slow.random_graph(seed, symmetric=True, most_nodes=100)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_whispers, "_EDGES_FOR_ROUNDS", edges_for_rounds)
        run, dense = whispers(graph, seed=seed), graph.toarray()
    assert run.converged
    for node, label in enumerate(run.labels):
        assert slow.allowed_labels(dense, run.labels, node) == {label}
    assert run.labels.tolist() == slow.by_first_appearance(run.labels)
    assert run.cluster_counts[[0, -1]].tolist() == [len(dense), run.labels.max() + 1]


@pytest.mark.parametrize("leaves", [3, 70])
def test_ties_are_broken_evenly(leaves):
    graph = sparse.csr_array(star(leaves))
    initial = np.r_[9, np.arange(leaves) % 3]
    initial[1 + leaves // 3 * 3 :] = 8
    wins = Counter(
        whispers_steps(graph, [0], seed=s, initial=initial).labels[0] for s in range(450)
    )
    assert set(wins) == {0, 1, 2}
    assert min(wins.values()) > 115


def test_an_unchanged_count_is_not_convergence():
    # Along a path of falling weights the first label creeps forward, and the count stays at two.
    weights = np.arange(40.0, 0, -1)
    path = sparse.diags_array([weights, weights], offsets=[1, -1])
    initial = np.arange(41) >= 2
    run = whispers(path, initial=initial.astype(int))
    assert run.cluster_counts[:4].tolist() == [2, 2, 2, 2]
    assert run.converged and not run.labels.any()
    cut_short = whispers(path, initial=initial.astype(int), max_sweeps=3)
    assert not cut_short.converged and len(cut_short.cluster_counts) == 4


def test_fixed_nodes_keep_their_labels_and_spread_them():
    initial, fixed = np.array([5, -7, -7, 42, 6]), np.array([False, True, True, True, False])
    for seed in range(5):
        run = whispers(star(4), initial=initial, fixed=fixed, seed=seed)
        assert run.labels.tolist() == [-7, -7, -7, 42, -7]


def test_random_steps_count_the_labels_as_they_go():
    run = whispers_steps(np.kron(np.eye(3), np.ones((4, 4))), 200)
    assert len(run.cluster_counts) == 201
    assert run.cluster_counts[[0, -1]].tolist() == [12, 3]
    assert set(np.diff(run.cluster_counts)) == {0, -1}
    assert run.converged and not whispers_steps(star(5), 1).converged


@given(slow.seeds)
def test_of_two_directions_the_heavier_counts(seed):
    dense = slow.random_graph(seed, symmetric=False).toarray()
    assert (whispers(dense).labels == whispers(np.maximum(dense, dense.T)).labels).all()


def test_planted_groups_are_found_alike_on_any_number_of_threads(on_threads):
    graph, truth = make_graph("planted", 40_000, directed=False)
    first, *others = on_threads(lambda: whispers(graph).labels)
    assert all((labels == first).all() for labels in others)
    assert adjusted_rand_score(truth, first) > 0.99
    assert (whispers(graph, seed=1).labels != first).any()


@pytest.mark.parametrize("seed", range(3))
def test_a_hub_does_not_flood_the_graph(seed):
    graph, _ = make_graph("hub", 20_000, directed=False)
    assert np.bincount(whispers(graph, seed=seed).labels).max() < 2000


def test_pairs_that_vote_in_one_round_do_not_swap_labels_for_ever():
    nodes = np.arange(400_000)
    run = whispers(sparse.csr_array((np.ones(len(nodes)), (nodes, nodes ^ 1))))
    assert run.converged and (run.labels == nodes // 2).all()


def test_inverse_square_weights_split_near_duplicates_off_and_stay_finite():
    rng = np.random.default_rng(0)
    photos = np.repeat(1 + 0.3 * rng.standard_normal((10, 16)), 2, axis=0)
    distances = neighbor_graph(photos, k=19)
    assert distances.data.min() == 0
    weights = affinities(distances, "inverse-square")
    assert np.isfinite(weights.data).all()
    assert weights[0, 2] == pytest.approx(distances[0, 2] ** -2)
    assert whispers(weights).cluster_counts[-1] == 10
    assert whispers(affinities(distances)).cluster_counts[-1] == 1


@pytest.mark.parametrize(
    "options",
    [
        {"seed": -1},
        {"seed": 0.5},
        {"max_sweeps": 0},
        {"initial": [0, 1]},
        {"initial": [0.5, 1, 2]},
        {"fixed": [True]},
        {"fixed": [0, 1, 2]},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        whispers(star(2), **options)


@pytest.mark.parametrize("steps", [-1, [3], [-1], [0.5], [[0]]])
def test_bad_steps_are_refused(steps):
    with pytest.raises(InputError, match="steps"):
        whispers_steps(star(2), steps)
