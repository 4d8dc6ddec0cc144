import subprocess
import sys

import numpy as np
import pytest

from facefold import Library
from facefold.people import when_to_group
from facefold.records import GroupSettings


@pytest.fixture
def grouped(tmp_path):
    descriptors = np.repeat(np.eye(64)[:10], 5, axis=0)
    descriptors += 0.02 * np.random.default_rng(0).normal(size=descriptors.shape)
    with Library(tmp_path) as library:
        library.add_descriptors(descriptors, match_distance=0.6)
        library.group()
        yield library


def due(library):
    full = when_to_group.needs_full(library._db, GroupSettings())
    return "full" if full else "fresh faces" if when_to_group.is_behind(library._db) else None


def test_new_faces_are_only_placed_until_the_library_has_grown(grouped):
    assert due(grouped) is None
    for new, faces_at_last_full in [(slice(20, 24), 50), (slice(24, 28), 58)]:
        grouped.add_descriptors(np.eye(64)[new], match_distance=0.6)
        assert due(grouped) == "fresh faces"
        assert grouped.group().faces == faces_at_last_full
        assert due(grouped) is None


def test_undo_takes_back_the_grouping_that_a_decision_would_have_cost(grouped):
    grouped.born(1, 2020)
    assert due(grouped) == "full"
    grouped.undo(regroup=False)
    assert due(grouped) is None


def test_a_grouping_that_built_on_an_undone_decision_is_redone(grouped):
    grouped.reject(1)
    grouped.group()
    grouped.set_cover(50)
    grouped.undo(regroup=False)
    assert due(grouped) is None
    grouped.undo(regroup=False)
    grouped.set_cover(50)
    assert due(grouped) == "full"
    grouped.group()
    assert due(grouped) is None


def test_forgetting_ends_the_history_but_not_the_need_to_group(grouped):
    grouped.born(1, 2020)
    grouped.forget_person(2)
    assert (grouped.history(), due(grouped)) == ([], "full")


def test_with_nothing_to_do_neither_grouping_nor_a_listing_loads_numpy(grouped):
    script = (
        "import sys; from facefold import Library; library = Library(sys.argv[1]); "
        "library.group(); library.people(); sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, grouped.folder], check=True)
