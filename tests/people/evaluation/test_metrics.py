import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score

from facefold.errors import InputError
from facefold.people.evaluation import score_groups

labellings = st.lists(st.tuples(st.integers(0, 4), st.integers(-1, 4)), min_size=1, max_size=30)


@given(labellings)
def test_scores_match_their_definitions(faces):
    truth, groups = np.array(faces).T
    apart = np.where(groups < 0, 100 + np.arange(len(groups)), groups)
    same, together = truth[:, None] == truth, apart[:, None] == apart
    right = same & together

    scores = score_groups(truth, groups)

    assert scores.bcubed.precision == pytest.approx((right.sum(1) / together.sum(1)).mean())
    assert scores.bcubed.recall == pytest.approx((right.sum(1) / same.sum(1)).mean())
    pairs = np.triu_indices(len(truth), 1)
    for score, among in (scores.pairwise.precision, together), (scores.pairwise.recall, same):
        assert score * among[pairs].sum() == pytest.approx(right[pairs].sum())
    assert scores.nmi == pytest.approx(normalized_mutual_info_score(truth, apart), abs=1e-9)
    assert (scores.people, scores.groups) == (len(set(truth)), len(set(apart)))


def test_missing_someone_who_appears_once_costs_recall():
    scores = score_groups(["Ann", "Ann", "Bo"], [3, 3, -1], found=[True, True, False])
    assert scores.bcubed.precision == 1
    assert scores.bcubed.recall == pytest.approx(2 / 3)
    assert (scores.people, scores.groups) == (2, 1)


def test_finding_nobody_scores_zero():
    assert score_groups([1, 1], [-1, -1], found=[False, False]).bcubed.f == 0


def test_a_table_of_forty_billion_cells_is_never_built():
    faces = np.arange(400_000)
    assert score_groups(faces // 2, faces // 2).pairwise.f == 1


@pytest.mark.parametrize(("truth", "groups"), [([], []), ([1, 2], [1]), ([[1]], [[1]])])
def test_mismatched_input_is_refused(truth, groups):
    with pytest.raises(InputError, match="one label and one group"):
        score_groups(truth, groups)
