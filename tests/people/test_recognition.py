import numpy as np
import pytest

from facefold.errors import InputError
from facefold.people.lobes import Lobes, find_lobes, owner_distances
from facefold.people.recognition import choose_subject, outbid, recognize
from facefold.records import Box
from tests.people.made_up import MATCH_DISTANCE


def names(queries, people, **options):
    owners = np.concatenate([np.full(len(faces), owner) for owner, faces in people.items()])
    exemplars = np.concatenate(list(people.values()))
    return recognize(np.array(queries), exemplars, owners, MATCH_DISTANCE, **options).person


def test_single_faces_are_at_their_cosine_distance(cast):
    a, b = cast.strangers(5), cast.strangers(7)
    known = find_lobes(b, np.arange(7), np.arange(7), MATCH_DISTANCE)
    distances = owner_distances(Lobes.single(a), known, MATCH_DISTANCE)
    np.testing.assert_allclose(distances, 1 - a @ b.T, atol=1e-5)


@pytest.mark.parametrize(("people", "examples"), [(1, 1), (1, 6), (5, 1), (5, 6), (200, 3)])
def test_the_enrolled_are_named_and_strangers_are_not(cast, people, examples):
    everyone = dict(enumerate(cast.strangers(people), start=7))
    known = {owner: cast.photos(person, examples) for owner, person in everyone.items()}
    queries = [cast.photos(person, 1)[0] for person in everyone.values()]
    assert names(queries, known).tolist() == list(everyone)
    assert (names(cast.strangers(500), known) != -1).sum() <= 2


def test_twenty_thousand_exemplars_neither_attract_strangers_nor_hide_anyone(cast):
    child, aunt = cast.strangers(2)
    grown = cast.like(child, 0.85)
    known = {
        1: np.concatenate([cast.photos(child, 20_000, noise=1.0), cast.photos(grown, 5)]),
        2: cast.photos(aunt, 1),
    }
    queries = [cast.photos(person, 1)[0] for person in (child, grown, aunt)]
    assert names(queries, known).tolist() == [1, 1, 2]
    assert (names(cast.strangers(1000), known) != -1).sum() <= 2


def test_each_age_of_a_person_is_recognised_though_their_mean_fits_none(cast):
    ages = cast.strangers(6)
    known = {1: np.concatenate([cast.photos(age, 8) for age in ages])}
    assert (names([cast.photos(age, 1)[0] for age in ages], known) == 1).all()


def test_a_look_alike_beside_someone_does_not_get_their_name(cast):
    ann = cast.person()
    known = {1: cast.photos(ann, 10)}
    pair = [cast.like(ann, 0.42), cast.photos(ann, 1)[0]]
    assert names(pair, known).tolist() == [1, 1]
    assert names(pair, known, photo=np.array([4, 4])).tolist() == [-1, 1]


def test_the_look_alike_takes_their_own_name_if_they_have_one(cast):
    ann = cast.person()
    face = cast.like(ann, 0.45)
    known = {1: cast.photos(ann, 10), 2: cast.like(face, 0.55)[None]}
    assert names([face], known).tolist() == [1]
    assert names([face, ann], known, photo=np.array([4, 4])).tolist() == [2, 1]


def test_a_collage_names_one_person_twice(cast):
    ann = cast.person()
    twice = cast.photos(ann, 2, noise=0.5)
    assert names(twice, {1: cast.photos(ann, 10)}, photo=np.array([4, 4])).tolist() == [1, 1]


def test_with_nobody_known_everyone_is_a_stranger(cast):
    named = recognize(cast.strangers(2), cast.strangers(0), np.empty(0, int), MATCH_DISTANCE)
    assert named.person.tolist() == [-1, -1]
    assert np.isinf(named.distance).all()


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


def test_an_unnamed_sibling_keeps_their_own_faces_from_a_named_one():
    random = np.random.default_rng(0)
    first, own = random.normal(size=(2, 64))
    faces = np.repeat([first, first + 0.8 * own], 6, axis=0) + 0.2 * random.normal(size=(12, 64))
    faces = (faces / np.linalg.norm(faces, axis=1, keepdims=True)).astype(np.float32)
    queries, owners = faces[[5, 11]], np.ones(5, np.int64)
    named = recognize(queries, faces[:5], owners, 0.7)
    assert named.person.tolist() == [1, 1]
    assert outbid(queries, named, faces[6:11], owners + 1, 0.7).person.tolist() == [1, -1]
