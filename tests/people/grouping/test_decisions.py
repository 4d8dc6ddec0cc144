"""Pins and rejections constrain a grouping, full or incremental."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from facefold.people.grouping import FaceSet
from tests.people.grouping.scenes import after, group, grow, library, pin
from tests.people.made_up import Cast

either_way = pytest.mark.parametrize("full", [True, False])


@pytest.mark.parametrize("settings", [{}, {"method": "felzenszwalb"}, {"cutoff": 0.9}])
def test_siblings_with_a_named_face_each_stay_two(cast, settings):
    one = cast.person()
    faces, truth = library(cast.photos(one, 40, 0.5), cast.photos(cast.like(one, 0.2), 40, 0.5))
    assert len(set(group(faces, **settings).person)) == 1
    assert (group(pin(faces, {0: 7, 40: 8}), **settings).person == 7 + truth).all()


@either_way
def test_a_merge_of_three_lobes_lasts_and_each_takes_new_photos(cast, full):
    ages = cast.strangers(3)
    old = [cast.photos(age, count) for age, count in zip(ages, (200, 20, 3), strict=True)]
    faces, _ = library(*old, cast.photos(ages, 3))
    assert set(grow(pin(faces, {0: 4, 200: 4, 220: 4}), 223, full=full)[1].person) == {4}


@either_way
def test_one_pinned_face_takes_new_photos_and_no_strangers(cast, full):
    known = cast.strangers(5)
    faces, _ = library(cast.photos(known, 5), cast.photos(known, 5), cast.strangers(500))
    person = grow(pin(faces, {row: row + 1 for row in range(5)}), 5, full=full)[1].person
    assert person.tolist() == [1, 2, 3, 4, 5] * 2 + [-1] * 500


def test_a_fresh_pinned_face_draws_in_a_face_seen_once(cast):
    photos = cast.photos(cast.person(), 2)
    faces, _ = library(cast.strangers(20), photos)
    first, second = grow(pin(faces, {21: 3}), 21)
    assert first.person[20] == -1
    assert second.person.tolist() == [-1] * 20 + [3, 3]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("count", [1, 4])
def test_rejected_faces_stay_out_and_keep_an_id_of_their_own(cast, named, count):
    faces = FaceSet.of(cast.photos(cast.person(), 20, 0.5))
    faces = after(faces, group(faces))
    faces = pin(faces, {19: 1}) if named else faces
    faces = replace(faces, rejections=np.array([(row, 1) for row in range(count)]))
    for _ in range(2):
        faces = after(faces, group(faces))
        assert faces.person.tolist() == [2 if count > 1 else -1] * count + [1] * (20 - count)


def test_a_rejected_face_goes_to_the_next_best_person(cast):
    one = cast.person()
    other = cast.like(one, 0.6)
    faces, _ = library([1.2 * one + other], cast.photos(one, 9, 0.4), cast.photos(other, 9, 0.4))
    faces = pin(faces, {1: 1, 10: 2})
    assert group(faces).person[0] == 1
    assert group(replace(faces, rejections=np.array([[0, 1]]))).person[0] == 2


def test_the_user_may_say_that_someone_is_twice_in_a_photo(cast):
    faces = pin(FaceSet.of(cast.strangers(2), photo=[0, 0]), {0: 1, 1: 1})
    assert group(faces).person.tolist() == [1, 1]


@given(st.integers(0, 10**6), st.integers(1, 60), st.booleans(), st.sampled_from([None, 0.2, 1.5]))
@example(seed=585, count=27, full=True, cutoff=None)
def test_no_decision_is_ever_contradicted(seed, count, full, cutoff):
    cast = Cast(seed)
    rng, people = cast.rng, cast.strangers(3)
    descriptors = cast.photos(people[rng.integers(3, size=count)], count, rng.uniform(0, 1.2))
    faces = FaceSet.of(descriptors, rng.random(count), rng.integers(count, size=count) * 10**12)
    first = group(faces.take(np.arange(count // 2)))
    pins = {int(row): int(rng.integers(1, 5)) for row in rng.integers(count, size=4)}
    faces = pin(after(faces, first), pins)
    rejections = np.c_[rng.integers(count, size=6), rng.integers(1, faces.next_id, size=6)]
    rejections = rejections[~faces.pinned[rejections[:, 0]]]
    faces = replace(faces, rejections=rejections)

    grouping = group(faces, None if full else first.calibration, cutoff=cutoff)
    person, centrality = grouping.person, grouping.centrality
    assert (person[faces.pinned] == faces.person[faces.pinned]).all()
    assert (person[rejections[:, 0]] != rejections[:, 1]).all()
    assert ((centrality >= 0) & (centrality <= 1)).all()
    if full:
        for someone in set(person) - {-1}:
            his = person == someone
            assert centrality[his].max() == 1
            assert faces.pinned[his].any() or len(set(faces.photo[his])) > 1
