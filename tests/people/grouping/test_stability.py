"""New photos, another order of files and other threads leave people as they are."""

import subprocess
import sys

import numba
import numpy as np
import pytest

from benchmarks.synthetic import synthetic_faces
from facefold.people.evaluation import score_groups
from facefold.people.grouping import FaceSet
from tests.people.grouping.scenes import after, group, grow, library, same_people


@pytest.fixture(scope="module")
def made():
    return synthetic_faces(6000, seed=1)


@pytest.fixture(scope="module")
def faces(made):
    return FaceSet.of(made.descriptors, made.quality, made.photo)


@pytest.mark.parametrize("full", [True, False])
def test_one_percent_more_photos(faces, made, full):
    first, second = grow(faces, 5940, full=full)
    assert (second.person[:5940] == first.person).mean() > 0.995
    assert score_groups(made.truth, second.person).bcubed.f > 0.99
    assert (second.person[5940:] > 0).mean() > 0.7


def test_many_fresh_faces_are_placed_as_well_as_a_full_grouping_would(faces, made):
    assert score_groups(made.truth, grow(faces, 4000)[1].person).bcubed.f > 0.99


def test_placing_fresh_faces_changes_no_grouped_face_and_no_cover(faces):
    first, second = grow(faces, 5500)
    grouped = np.flatnonzero(first.person > 0)
    assert (second.person[grouped] == first.person[grouped]).all()
    assert (second.centrality[grouped] == first.centrality[grouped]).all()
    assert set(second.person[second.centrality == 1]) == set(second.person) - {-1}


def test_fresh_faces_form_groups_with_each_other_and_with_faces_seen_once(cast):
    regular, guest, newcomer = cast.strangers(3)
    burst = cast.photos(cast.photos(regular, 1), 100, 0.1)
    old = cast.photos(regular, 30), cast.photos(guest, 1)
    faces, truth = library(*old, cast.photos(guest, 1), cast.photos(newcomer, 5), burst)
    assert same_people(grow(faces, 31)[1].person, np.array([0, 1, 1, 2, 0])[truth])


def test_regrouping_changes_nothing(faces):
    first = group(faces)
    assert (group(after(faces, first)).person == first.person).all()


def test_the_order_of_the_rows_does_not_matter(faces):
    first = group(faces.take(np.arange(5900)))
    grown, order = after(faces, first), np.random.default_rng(0).permutation(len(faces))
    for start, calibration in ((faces, None), (grown, first.calibration)):
        one, other = group(start, calibration), group(start.take(order), calibration)
        assert (one.person[order] == other.person).all()
        assert np.allclose(one.centrality[order], other.centrality, atol=1e-5)


def test_the_number_of_threads_does_not_matter(faces, monkeypatch):
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append(group(faces))
    assert (results[0].person == results[1].person).all()
    assert (results[0].centrality == results[1].centrality).all()


def test_placing_a_few_faces_loads_no_compiler():
    script = (
        "import sys; from facefold.people.grouping import *;"
        "faces = FaceSet.of([[1, 0], [1, 0.1], [0, 1]]);"
        "grouping = group_faces(faces, 0.6, calibration=Calibration(0.5));"
        "print(grouping.person, 'numba' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == "[ 1  1 -1] False\n"
