"""The approximate search, brought down to sizes that a test can check exactly."""

import numpy as np
import pytest

from benchmarks.neighbors import make_vectors
from facefold.graph import nearest
from facefold.graph.neighbors import cells
from facefold.graph.neighbors import nearest as choice


@pytest.fixture
def exact_passes(monkeypatch):
    """Lists the times that the search gave up on cells."""
    passes, all_pairs = [], cells.all_pairs
    monkeypatch.setattr(choice, "_ALWAYS_EXACT", 1000)
    monkeypatch.setattr(choice, "_FEW_PAIRS", 0)
    monkeypatch.setattr(cells, "_ROUND_OVERHEAD", 0)
    monkeypatch.setattr(cells, "all_pairs", lambda *args: passes.append(all_pairs(*args)))
    return passes


def recall_of(vectors, **options):
    indices, distances = nearest(vectors, 10, **options)
    ordered = np.sort(indices)
    assert ((np.diff(ordered) > 0) | (ordered[:, 1:] < 0)).all()
    truth = nearest(vectors, 10, **{**options, "recall": 1})[1]
    wanted = np.isfinite(truth)
    farthest = truth.max(axis=1, where=wanted, initial=0, keepdims=True)
    telling = wanted.any(axis=1)
    return np.mean((distances <= farthest).sum(axis=1)[telling] / wanted.sum(axis=1)[telling])


@pytest.mark.parametrize("shape, cutoff", [("faces", 0.45), ("clusters", None), ("manifold", None)])
@pytest.mark.parametrize("recall", [0.9, 0.98])
def test_cells_reach_the_recall_asked_for(exact_passes, shape, cutoff, recall):
    vectors = make_vectors(shape, 12_000, 128)
    assert recall <= recall_of(vectors, cutoff=cutoff, recall=recall) < 1
    assert not exact_passes


def test_unstructured_data_gets_the_exact_search(exact_passes):
    assert recall_of(make_vectors("unstructured", 3000, 256)) == 1
    assert exact_passes


def test_isolated_pairs_among_strangers_are_found(exact_passes):
    vectors = make_vectors("unstructured", 20_000, 128)
    vectors[:3000] += vectors[3000:6000]
    assert recall_of(vectors, cutoff=0.45) >= 0.98
    assert not exact_passes


def test_a_crowd_of_duplicates_is_split_into_cells(exact_passes):
    vectors = make_vectors("clusters", 5000, 32)
    vectors[:2000] = vectors[0]
    assert recall_of(vectors) >= 0.98


def test_nobody_within_the_cutoff(exact_passes):
    assert (nearest(make_vectors("unstructured", 2000, 64), 3, cutoff=0.1)[0] == -1).all()


@pytest.mark.parametrize("recall", [0.95, 1])
def test_any_number_of_threads_finds_the_same(exact_passes, on_threads, recall):
    vectors = np.repeat(make_vectors("manifold", 2000, 32), 3, axis=0)
    first, *others = on_threads(lambda: nearest(vectors, 7, recall=recall))
    for found in others:
        assert (found[0] == first[0]).all() and (found[1] == first[1]).all()
