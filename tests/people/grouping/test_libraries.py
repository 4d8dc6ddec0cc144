"""One rule, with no settings, for libraries of every shape."""

import tracemalloc

import numpy as np
import pytest

from benchmarks.synthetic import synthetic_faces
from facefold.errors import InputError
from facefold.people.evaluation import score_groups
from facefold.people.grouping import FaceSet, group_faces
from tests.people.grouping.scenes import group, library, same_people
from tests.people.made_up import MATCH_DISTANCE, unit


@pytest.mark.parametrize("count", [0, 1, 2, 30, 2000])
def test_strangers_stay_alone(cast, count):
    assert group(FaceSet.of(cast.strangers(count))).person.tolist() == [-1] * count


@pytest.mark.parametrize("sizes", [[2], [40], [2, 2], [3, 300], [900, 700, 400, 200, 50]])
@pytest.mark.parametrize("noise", [0.3, 0.75, 0.9])
def test_everyone_is_one_person_and_the_most_seen_comes_first(cast, sizes, noise):
    faces, truth = library(*(cast.photos(cast.person(), size, noise) for size in sizes))
    person = group(faces).person
    assert same_people(person, truth)
    assert np.bincount(person)[1:].tolist() == sorted(sizes, reverse=True)


@pytest.mark.parametrize(
    "settings", [{}, {"method": "felzenszwalb"}, {"weighting": "inverse-square"}, {"seed": 7}]
)
def test_a_skewed_library_with_bursts_and_weak_faces(settings):
    made = synthetic_faces(3000)
    person = group(FaceSet.of(made.descriptors, made.quality, made.photo), **settings).person
    scores = score_groups(made.truth, person).bcubed
    assert scores.precision > 0.99
    assert scores.recall > 0.98


@pytest.mark.parametrize("error", [0.9, 1, 1.1])
def test_descriptors_far_from_centred_and_a_wrong_match_distance(error):
    made = synthetic_faces(2000)
    # An offset shrinks every distance by one factor, to about those of dlib's network.
    shifted = np.c_[made.descriptors, np.full(2000, 3.0)]
    faces = FaceSet.of(shifted, made.quality, made.photo)
    person = group_faces(faces, MATCH_DISTANCE / 10 * error).person
    assert score_groups(made.truth, person).bcubed.f > 0.985


def test_the_cutoff_tightens_as_strangers_come_nearer(cast):
    few, many = (group(FaceSet.of(cast.strangers(n))).calibration.cutoff for n in (10, 3000))
    assert many < 0.9 * few < MATCH_DISTANCE


def test_one_child_fills_the_library_but_not_the_memory(cast):
    child, older = cast.person(), cast.person()
    ages = np.linspace(-0.5, 0.5, 20_000)[:, None]
    faces = FaceSet.of(cast.photos(unit(child + ages * older), 20_000, noise=0.9))
    group(faces.take(np.arange(50)))  # Compiling is not what is measured.
    tracemalloc.start()
    person = group(faces).person
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(person) == {1}
    assert peak < 300e6  # All pairs would take 1,600 MB.


@pytest.mark.parametrize("weighting", ["auto", "inverse-square"])
@pytest.mark.parametrize("jitter", [0, 0.1])
def test_bursts_do_not_hide_the_real_neighbours(cast, jitter, weighting):
    photos = cast.photos(cast.person(), 12)
    bursts = [cast.photos(shot, 100, jitter) for shot in photos[:3]]
    faces, truth = library(np.concatenate([photos, *bursts]), cast.photos(cast.person(), 8))
    assert same_people(group(faces, weighting=weighting).person, truth)


@pytest.mark.parametrize(("occasions", "photos"), [(2, 60), (12, 25), (150, 20)])
def test_a_family_photographed_many_times_on_each_occasion(cast, occasions, photos):
    looks = [cast.photos(person, occasions, 0.8) for person in cast.strangers(3)]
    people = [cast.photos(look.repeat(photos, axis=0), occasions * photos, 0.35) for look in looks]
    faces, truth = library(*people)
    assert same_people(group(faces).person, truth)


def test_weak_faces_join_but_never_link(cast):
    people = [cast.person() for _ in range(5)]
    blur = cast.person()
    sharp = [cast.photos(person, 10, 0.6) for person in people]
    blurred = [cast.photos(unit(person + 0.9 * blur), 10, 0.3) for person in people]
    faces, truth = library(*sharp, *blurred, quality=[1] * 50 + [0.1] * 50)
    grouping = group(faces)
    assert same_people(grouping.person, truth % 5)
    assert grouping.centrality[50:].max() < grouping.centrality[:50].min()


def test_weak_faces_start_no_group(cast):
    faces = FaceSet.of(cast.photos(cast.person(), 9, 0.3), quality=[1] + [0.1] * 8)
    assert set(group(faces).person) == {-1}


@pytest.mark.parametrize("count", [10, 400])
def test_siblings_stay_two_without_any_name(cast, count):
    one = cast.person()
    faces, truth = library(cast.photos(one, count), cast.photos(cast.like(one, 0.55), count))
    assert same_people(group(faces).person, truth)


def test_look_alikes_who_are_photographed_together_stay_two(cast):
    one = cast.person()
    people = cast.photos(one, 30, 0.5), cast.photos(cast.like(one, 0.2), 30, 0.5)
    apart, truth = library(*people)
    assert len(set(group(apart).person)) == 1
    together, _ = library(*people, photo=np.r_[0:30, 20:50])
    assert same_people(group(together).person, truth)


@pytest.mark.parametrize(("distance", "same"), [(0.4, False), (0.05, True)])
def test_two_faces_of_one_photo_are_two_people_unless_in_a_mirror(cast, distance, same):
    photos = cast.photos(cast.person(), 10, 0.5)
    faces, _ = library(photos, [cast.like(photos[0], distance)], photo=[*range(10), 0])
    person = group(faces).person
    assert set(person[:10]) == {1}
    assert (person[10] == 1) == same


def test_a_few_collages_make_no_second_person(cast):
    faces = FaceSet.of(cast.photos(cast.person(), 300), photo=np.r_[0:295, 0:5])
    assert set(group(faces).person) == {1, -1}


def test_a_mirror_alone_is_someone_seen_once(cast):
    faces = FaceSet.of(cast.photos(cast.person(), 2, 0.1), photo=[5, 5])
    assert set(group(faces).person) == {-1}


def test_the_cover_is_a_typical_face_and_an_odd_one_comes_last(cast):
    one = cast.person()
    faces, _ = library([one], cast.photos(one, 30), [cast.like(one, 0.5)], cast.strangers(1))
    centrality = group(faces).centrality
    assert centrality[0] == 1
    assert 0 == centrality[32] < centrality[31] < centrality[1:31].min()


@pytest.mark.parametrize(("cutoff", "people"), [(0.01, 0), (0.5, 3), (1.9, 1)])
def test_a_chosen_cutoff_is_the_only_limit(cast, cutoff, people):
    grouping = group(library(*(cast.photos(cast.person(), 6) for _ in range(3)))[0], cutoff=cutoff)
    assert len(set(grouping.person) - {-1}) == people
    assert grouping.calibration.cutoff == pytest.approx(cutoff)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: FaceSet.of([1, 2]), "shape"),
        (lambda: FaceSet.of([[1, 2], [3]]), "numbers"),
        (lambda: FaceSet.of([[1, 0], [0, 0]]), "descriptor 1"),
        (lambda: FaceSet.of([[np.nan, 1]]), "descriptor 0"),
        (lambda: FaceSet.of([[1, 0]], quality=[1, 1]), "quality"),
        (lambda: FaceSet.of([[1, 0]], quality=[np.nan]), "quality"),
        (lambda: FaceSet.of([[1, 0]], quality=[80]), "quality"),
        (lambda: group(FaceSet.of([[1, 0]]), cutoff=float("nan")), "cutoff"),
        (lambda: group(FaceSet.of([[1, 0]]), method="kmeans"), "whispers, felzenszwalb"),
        (lambda: group_faces(FaceSet.of([[1, 0]]), 0), "match_distance"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
