from dataclasses import replace

import numpy as np
import pytest

from facefold.people.grouping import FaceSet
from facefold.people.recognition import recognize
from tests.people.made_up import MATCH_DISTANCE


def names(queries, people, named=None, photo=None):
    owners = np.concatenate([np.full(len(faces), owner) for owner, faces in people.items()])
    library = FaceSet.of(np.concatenate(list(people.values())))
    library = replace(library, person=owners, pinned=np.isin(owners, named or owners))
    asked = FaceSet.of(queries, photo=photo)
    return recognize(asked, library, owners[library.pinned], MATCH_DISTANCE).person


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
    face = cast.like(ann, 0.3)
    known = {1: cast.photos(ann, 10), 2: cast.like(face, 0.42)[None]}
    assert names([face], known).tolist() == [1]
    assert names([face, ann], known, photo=np.array([4, 4])).tolist() == [2, 1]


def test_a_collage_names_one_person_twice(cast):
    ann = cast.person()
    twice = cast.photos(ann, 2, noise=0.5)
    assert names(twice, {1: cast.photos(ann, 10)}, photo=np.array([4, 4])).tolist() == [1, 1]


def test_with_nobody_known_everyone_is_a_stranger(cast):
    queries, library = FaceSet.of(cast.strangers(2)), FaceSet.of(cast.strangers(0))
    named = recognize(queries, library, np.empty(0, int), MATCH_DISTANCE)
    assert named.person.tolist() == [-1, -1]
    assert np.isinf(named.distance).all()


def test_an_unnamed_sibling_keeps_their_own_faces_from_a_named_one(cast):
    ann = cast.person()
    hers, his = cast.photos(ann, 6, 0.3), cast.photos(cast.like(ann, 0.2), 6, 0.3)
    queries = [hers[5], his[5]]
    assert names(queries, {1: hers[:5]}).tolist() == [1, 1]
    assert names(queries, {1: hers[:5], 2: his[:5]}, named=[1]).tolist() == [1, -1]
