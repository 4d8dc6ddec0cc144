from dataclasses import replace

import numpy as np
import pytest

from facefold.people.grouping import FaceSet
from facefold.people.groups import Groups, NearestFaces
from facefold.people.suggestions import suggest
from tests.people.made_up import MATCH_DISTANCE


def grouped(groups, loose=()):
    """Groups have the ids 1, 2, ..., and their first face is their cover."""
    person = [number for number, faces in enumerate(groups, 1) for _ in faces] + [-1] * len(loose)
    faces = FaceSet.of([face for part in (*groups, loose) for face in part])
    first = np.diff(person, prepend=0) != 0
    return replace(faces, person=np.array(person), centrality=np.where(first, 1, 0.5).astype("f4"))


def suggested(faces, rows=None):
    links = NearestFaces.search(faces, MATCH_DISTANCE, rows).links(faces)
    groups = Groups.of_people(faces, faces.person, links, MATCH_DISTANCE)
    asking = groups.alive if rows is None else groups.holding(rows)
    return suggest(groups, asking, faces.person, faces.centrality)


def questions(faces, rows=None):
    found = suggested(faces, rows)
    assert (np.diff(found.gain) <= 0).all()
    pairs = zip(faces.person[found.row_a].tolist(), faces.person[found.row_b].tolist(), strict=True)
    return list(pairs)


def others(cast, count=10):
    return [cast.photos(person, 8) for person in cast.strangers(count)]


def test_three_lobes_of_a_person_come_first(cast):
    ann = cast.person()
    lobes = [cast.photos(cast.like(ann, 0.33), size) for size in (30, 20, 10)]
    faces = grouped([*lobes, *others(cast)], cast.strangers(30))
    assert set(questions(faces)[:3]) == {(1, 2), (1, 3), (2, 3)}


def test_different_people_are_not_asked_about(cast):
    assert questions(grouped(others(cast))) == []


def test_a_large_split_comes_before_a_surer_single_face(cast):
    ann, bo = cast.strangers(2)
    groups = [cast.photos(ann, 50), cast.photos(cast.like(ann, 0.25), 40), cast.photos(bo, 60)]
    faces = grouped([*groups, *others(cast)], cast.photos(bo, 1))
    assert questions(faces)[:2] == [(1, 2), (3, -1)]
    assert suggested(faces).row_a[:2].tolist() == [0, 90]


def test_two_faces_in_no_group_are_never_paired(cast):
    twins = cast.photos(cast.person(), 2, noise=0.1)
    assert questions(grouped([], twins)) == []
    assert all(group > 0 for group, _ in questions(grouped(others(cast), twins)))


@pytest.fixture
def split(cast):
    """Person 1 again as group 2, and as the last face."""
    ann = cast.person()
    return grouped([cast.photos(ann, 9), cast.photos(ann, 5)], cast.photos(ann, 1))


def test_parties_that_share_a_photo_are_not_paired(split):
    assert set(questions(split)) == {(1, 2), (1, -1), (2, -1)}
    photo = split.photo.copy()
    photo[[10, 14]] = photo[[3, 4]]
    assert questions(replace(split, photo=photo)) == [(2, -1)]


def test_a_rejection_from_either_side_rules_a_pair_out(split):
    assert questions(replace(split, rejections=np.array([[3, 2], [14, 1], [5, 99]]))) == [(2, -1)]


def test_only_the_groups_that_ask_get_questions(cast):
    people = cast.strangers(30)
    faces = grouped([cast.photos(person, size) for person in people for size in (6, 4)])
    assert len(questions(faces)) >= 30
    for person, rows in (3, np.r_[12:16]), (4, np.r_[17:20]):
        asked = questions(faces, rows=rows)
        assert asked[0] == (3, 4)
        assert all(person in pair for pair in asked)


def test_a_new_face_is_offered_to_a_large_group_unless_they_share_a_photo(cast):
    ann = cast.person()
    faces = grouped([cast.photos(ann, 900), *others(cast)], cast.photos(ann, 1))
    new = np.array([len(faces) - 1])
    assert questions(faces, rows=new)[0] == (1, -1)
    for row in range(1, 6):
        photo = faces.photo.copy()
        photo[new] = photo[row]
        assert (1, -1) not in questions(replace(faces, photo=photo), rows=new)


def test_the_order_of_the_rows_does_not_matter(cast):
    people = cast.strangers(8)
    groups = [cast.photos(person, 5, noise=1.1) for person in (*people, *people)]
    faces = grouped(groups, cast.photos(people[0], 6, noise=1.5))
    shuffled = faces.take(cast.rng.permutation(len(faces)))
    one, other = suggested(faces), suggested(shuffled)
    assert len(one.gain) > 8
    assert faces.key[one.row_a].tolist() == shuffled.key[other.row_a].tolist()
    assert faces.key[one.row_b].tolist() == shuffled.key[other.row_b].tolist()


def test_a_huge_group_is_still_found_among_many_small_ones(cast):
    ann = cast.person()
    pairs = [cast.photos(person, 2) for person in cast.strangers(1100)]
    faces = grouped([cast.photos(ann, 3), cast.photos(ann, 5000), *pairs])
    assert questions(faces)[0] == (2, 1)
