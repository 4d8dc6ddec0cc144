import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facefold.records import Box
from facefold.vision.geometry import overlaps, suppress

boxes = st.lists(st.builds(Box, *[st.integers(0, 20)] * 2, *[st.integers(1, 20)] * 2), min_size=1)


@given(boxes)
def test_overlaps_agree_with_those_of_records(some):
    array = np.array(some, np.float32)
    assert overlaps(array[0], array) == pytest.approx([some[0].overlap(box) for box in some])


@given(boxes, st.randoms())
def test_a_box_is_kept_unless_a_better_kept_one_overlaps_it(some, random):
    scores = random.sample(range(len(some)), len(some))
    kept = suppress(np.array(some, np.float32), np.array(scores, np.float32), 0.3141).tolist()
    assert kept == sorted(kept, key=lambda row: -scores[row])
    for row, box in enumerate(some):
        beaten = any(scores[k] > scores[row] and box.overlap(some[k]) > 0.3141 for k in kept)
        assert (row in kept) != beaten


def test_a_box_inside_another_goes_only_when_measured_by_the_smaller():
    nested = np.array([(0, 0, 100, 100), (10, 10, 20, 20)], np.float32)
    scores = np.array([0.9, 0.8], np.float32)
    assert suppress(nested, scores, 0.5).tolist() == [0, 1]
    assert suppress(nested, scores, 0.5, of_smaller=True).tolist() == [0]
