import numpy as np
import pytest

from facefold.people.arrays import numbered


@pytest.mark.parametrize("labels", [[7, 2, 7, 0], [10**15, 2, 10**15, -1]])
def test_numbered_keeps_the_order(labels):
    assert numbered(np.array(labels)).tolist() == [2, 1, 2, 0]
