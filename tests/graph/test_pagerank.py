import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from benchmarks.graphs import make_graph
from facefold.errors import InputError
from facefold.graph import pagerank
from tests.graph import slow

both_solvers = pytest.mark.parametrize("solver", ["power", "linear"])


@both_solvers
@given(slow.seeds, st.sampled_from([0, 0.5, 0.85, 0.99]), st.booleans())
def test_scores_solve_the_linear_system(solver, seed, alpha, personal):
    graph = slow.random_graph(seed, symmetric=False)
    teleport = np.ones(graph.shape[0])
    if personal:
        teleport[1:] = np.random.default_rng(seed).integers(3, size=len(teleport) - 1)
    weights = teleport if personal else None
    run = pagerank(graph, alpha=alpha, personalization=weights, tol=1e-12, solver=solver)
    assert run.converged and run.scores.min() >= 0
    assert np.abs(run.scores - slow.pagerank(graph.toarray(), alpha, teleport)).sum() < 1e-10


@both_solvers
@pytest.mark.parametrize("name", ["CA-GrQc", "Wiki-Vote", "email-Eu-core"])
def test_snap_graphs_rank_as_in_igraph(data, solver, name):
    pairs = np.loadtxt(data / f"graphs/{name}.txt", int, skiprows=int(name == "CA-GrQc"))
    names, pairs = np.unique(pairs, return_inverse=True)
    graph = sparse.coo_array((np.ones(len(pairs)), pairs.T), shape=(len(names),) * 2)
    expected = igraph.Graph(len(names), pairs.tolist(), directed=True).pagerank(damping=0.85)
    assert np.abs(pagerank(graph, solver=solver).scores - expected).sum() < 1e-8


@both_solvers
@pytest.mark.parametrize("kind", ["dir", "undir"])
def test_the_ldbc_answers(data, solver, kind):
    folder = data / "graphs/ldbc-pagerank"
    graph = nx.read_adjlist(folder / f"{kind}-input", create_using=nx.DiGraph, nodetype=int)
    expected = dict(np.loadtxt(folder / f"{kind}-output").tolist())
    scores = pagerank(graph, solver=solver).scores
    assert scores == pytest.approx([expected[node] for node in graph], rel=1e-4)


@both_solvers
def test_weights_and_named_nodes_rank_as_in_networkx(solver):
    graph, around = nx.les_miserables_graph(), {"Javert": 1, "Cosette": 3}
    graph.add_edge("Javert", "Javert", weight=9)
    expected = nx.pagerank(graph, personalization=around, tol=1e-13, max_iter=1000)
    scores = pagerank(graph, personalization=around, solver=solver).scores
    assert scores == pytest.approx(list(expected.values()), abs=1e-8)


def test_without_teleports_two_pages_soak_up_all_rank():
    web = np.zeros((4, 4))
    web[[0, 1, 2, 3], [2, 3, 3, 2]] = 1
    run = pagerank(web, alpha=1)
    assert run.converged and run.scores.tolist() == [0, 0, 0.5, 0.5]
    web[1] = web[0]  # Now the two pass unequal shares back and forth for ever.
    run = pagerank(web, alpha=1, max_iterations=50)
    assert (run.converged, run.iterations, run.scores[2:].sum()) == (False, 50, 1)


@both_solvers
@pytest.mark.parametrize("limit", [1, 4, 9])
def test_a_run_that_is_cut_short_says_so(solver, limit):
    run = pagerank(nx.karate_club_graph(), max_iterations=limit, solver=solver)
    assert (run.converged, run.iterations) == (False, limit)
    assert run.scores.sum() == pytest.approx(1)


@pytest.mark.parametrize("shape", [nx.path_graph, nx.cycle_graph])
def test_the_linear_solver_survives_chains(shape):
    graph = shape(500, create_using=nx.DiGraph)
    run = pagerank(graph, personalization={0: 1}, solver="linear")
    assert run.converged
    assert run.scores == pytest.approx(0.15 * 0.85 ** np.arange(500), abs=1e-8)


def test_the_linear_solver_needs_far_fewer_passes_near_alpha_one():
    graph = nx.barbell_graph(10, 30)
    power, linear = (pagerank(graph, alpha=0.999, solver=s) for s in ("power", "linear"))
    assert linear.converged and linear.iterations < power.iterations / 10


@both_solvers
def test_any_number_of_threads_gives_the_same_bits(on_threads, solver):
    graph, _ = make_graph("hub", 70_000, directed=True)
    graph.data = np.random.default_rng(0).random(graph.nnz)
    first, *others = on_threads(lambda: pagerank(graph, solver=solver).scores)
    assert all((scores == first).all() for scores in others)
    out = graph.sum(axis=1)
    followed = 0.85 * graph.T @ (first / np.where(out, out, 1))
    assert np.abs(followed + (1 - followed.sum()) / len(out) - first).sum() < 1e-9


@pytest.mark.parametrize("factor", [5e-324, 1e-200, 5e307])
def test_only_the_ratios_of_weights_matter(factor):
    dense = np.array([[0, 3, 2], [1, 0, 3], [0, 0, 0]])
    assert pagerank(dense * factor).scores == pytest.approx(pagerank(dense).scores)


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 1.01},
        {"alpha": np.nan},
        {"alpha": 1, "solver": "linear"},
        {"solver": "magic"},
        {"tol": -1},
        {"max_iterations": 0},
        {"personalization": [1]},
        {"personalization": [0, 0]},
        {"personalization": [2, -1]},
        {"personalization": [1, np.nan]},
        {"personalization": [1, np.inf]},
        {"personalization": {2: 1}},
        {"initial": [0, 0]},
        {"initial": {2: 1}},
        {"trace": True, "solver": "linear"},
        {"sources": "diagonals"},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        pagerank(np.ones((2, 2)), **options)


TEXTBOOK = np.array(
    [[0, 0, 1, 1 / 2], [1 / 3, 0, 0, 0], [1 / 3, 1 / 2, 0, 1 / 2], [1 / 3, 1 / 2, 0, 0]]
)


@pytest.mark.parametrize(
    "matrix",
    [
        TEXTBOOK,
        TEXTBOOK.round(2),
        TEXTBOOK * [1, 1, 0, 1],
        np.array([[0, 1, 1], [1, 0, 0], [0, 0, 0]]),
    ],
)
def test_a_column_stochastic_matrix_needs_its_reading_said(matrix):
    for form in (matrix, sparse.csc_array(matrix)):
        with pytest.raises(InputError, match=r'sources="columns".*sources="rows"'):
            pagerank(form)
        for sources, dense in (("rows", matrix), ("columns", matrix.T)):
            expected = slow.pagerank(dense, 0.85, np.ones(len(dense)))
            assert pagerank(form, sources=sources).scores == pytest.approx(expected)


@pytest.mark.parametrize(
    "graph",
    [TEXTBOOK.T, np.full((3, 3), 0.33), [[0, 1, 1], [0, 0, 0], [0, 0, 0]], nx.DiGraph(TEXTBOOK)],
)
def test_rows_that_sum_to_one_trees_and_networkx_leave_no_doubt(graph):
    assert pagerank(graph).converged


def test_the_trace_is_the_power_iteration_from_the_start_vector():
    run = pagerank(TEXTBOOK, sources="columns", alpha=1, initial={1: 5}, trace=True)
    steps = [np.linalg.matrix_power(TEXTBOOK, i)[:, 1] for i in range(run.iterations + 1)]
    assert run.trace == pytest.approx(np.array(steps))
    assert run.scores == pytest.approx(np.array([12, 4, 9, 6]) / 31)
    assert pagerank(TEXTBOOK.T).trace is None


@both_solvers
def test_a_start_at_the_answer_ends_at_once_and_any_other_reaches_it(solver):
    graph = nx.karate_club_graph()
    answer = pagerank(graph, tol=1e-13)
    assert pagerank(graph, initial=answer.by_node(), solver=solver).iterations <= 2
    assert pagerank(graph, initial={3: 1}, solver=solver).scores == pytest.approx(answer.scores)
