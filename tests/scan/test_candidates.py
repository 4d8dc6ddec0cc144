import numpy as np
import pytest

from facefold.scan.candidates import near_pairs


@pytest.mark.parametrize("count", [1_000, 12_000])
def test_near_copies_are_found_by_either_search(count):
    random = np.random.default_rng(0)
    originals = random.standard_normal((count, 64), np.float32)
    copies = originals[:500] + 0.1 * random.standard_normal((500, 64), np.float32)
    vectors = np.concatenate([originals, copies])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    rows, others, _ = near_pairs(vectors, np.ones(len(vectors), bool), 0.92, 4)
    assert (abs(rows - others) == count).all()
    assert len(rows) >= 2 * 498


def test_a_long_burst_gives_each_shot_only_a_few_candidates():
    vectors = np.full((8_000, 64), 1 / 8, np.float32)
    rows, _, _ = near_pairs(vectors, np.ones(len(vectors), bool), 0.92, 4)
    assert np.bincount(rows).tolist() == [4] * len(vectors)
