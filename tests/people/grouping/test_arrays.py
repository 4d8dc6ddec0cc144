import numpy as np
import pytest

from facefold.people.grouping.arrays import numbered, top_columns


@pytest.mark.parametrize("width", [1, 12, 13, 1536, 1567, 70_001])
def test_top_columns_agree_with_sorting(width):
    values = np.random.default_rng(width).random((5, width), np.float32)
    values[0, -1] = 2
    top = np.take_along_axis(values, top_columns(values, 12), axis=1)
    assert (np.sort(top) == np.sort(values)[:, -12:]).all()


@pytest.mark.parametrize("labels", [[7, 2, 7, 0], [10**15, 2, 10**15, -1]])
def test_numbered_keeps_the_order(labels):
    assert numbered(np.array(labels)).tolist() == [2, 1, 2, 0]
