import numpy as np
import pytest

from facefold.errors import InputError
from facefold.people.enrolment import choose_subject
from facefold.records import Box
from tests.people.made_up import MATCH_DISTANCE


def subject(cast, photos, **options):
    """Each photo is a list of (person, side of the box)."""
    faces = [np.array([cast.photos(who, 1)[0] for who, _ in photo]) for photo in photos]
    boxes = [[Box(0, 0, side, side) for _, side in photo] for photo in photos]
    return choose_subject(faces, boxes, MATCH_DISTANCE, **options)


def test_a_larger_bystander_and_photos_without_the_subject_are_passed_over(cast):
    ann, bo, cy = cast.strangers(3)
    photos = [[(bo, 400), (ann, 60)], [(cy, 300)], [], [(ann, 50)], [(ann, 80), (bo, 90)]]
    assert subject(cast, photos) == [1, None, None, 0, 0]


def test_one_photo_is_of_the_face_that_dominates_it(cast):
    ann, bo = cast.strangers(2)
    assert subject(cast, [[(bo, 50), (ann, 200)]]) == [1]


@pytest.mark.parametrize(
    "layout",
    [
        [{0: 100, 1: 120}],
        [{0: 100, 1: 120}] * 3,
        [{0: 100}, {1: 400}],
        [{0: 300, 1: 50}, {0: 50, 1: 300}],
    ],
)
def test_two_people_in_equally_many_photos_are_ambiguous(cast, layout):
    people = cast.strangers(2)
    photos = [[(people[who], side) for who, side in photo.items()] for photo in layout]
    with pytest.raises(InputError, match="photo of the person alone"):
        subject(cast, photos)


def test_earlier_exemplars_settle_a_tie_but_do_not_bar_a_new_age(cast):
    ann, bo, baby = cast.strangers(3)
    known = cast.photos(ann, 3)
    assert subject(cast, [[(bo, 400), (ann, 60)]] * 2, known=known) == [1, 1]
    assert subject(cast, [[(baby, 60)]] * 2, known=known) == [0, 0]


def test_a_mirror_image_is_no_rival(cast):
    face = cast.person()
    both = np.array([face, cast.like(face, 0.1)])
    assert choose_subject([both], [[Box(0, 0, 90, 90), Box(0, 0, 99, 99)]], MATCH_DISTANCE) == [1]


def test_thousands_of_example_photos_are_all_used(cast):
    ann = cast.person()
    assert set(subject(cast, [[(other, 90), (ann, 50)] for other in cast.strangers(2500)])) == {1}


def test_photos_without_faces_are_refused(cast):
    with pytest.raises(InputError, match="no face"):
        subject(cast, [[], []])
