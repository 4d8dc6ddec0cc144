"""Two siblings whom grouping takes for one person, and the ways to part them."""

import json

import numpy as np
import pytest

from facefold import Library
from tests.people.made_up import MATCH_DISTANCE, Cast
from tests.support import ids, run

ANN, BEN = set(range(1, 41)), set(range(41, 71))


@pytest.fixture
def mixed(tmp_path):
    cast = Cast()
    ann = cast.person()
    siblings = cast.photos(ann, 40, 0.6), cast.photos(cast.like(ann, 0.13), 30, 0.6)
    others = [cast.photos(person, 5) for person in cast.strangers(8)]
    with Library(tmp_path) as library:
        library.add_descriptors(np.concatenate([*siblings, *others]), match_distance=MATCH_DISTANCE)
        library.group()
        assert ids(library.faces(1)) == ANN | BEN
        yield library


@pytest.mark.parametrize("full", [False, True])
def test_a_few_corrected_faces_draw_the_rest_after_them(mixed, full):
    mixed.assign("Ben", [41, 42, 43])
    mixed.group(full=full)
    assert (ids(mixed.faces(1)), ids(mixed.faces("Ben"))) == (ANN, BEN)
    assert mixed.person("Ben").suggested == 27


def test_two_names_share_the_whole_group(mixed):
    mixed.assign("Ben", [41, 42, 43])
    mixed.assign("Ann", [1, 2, 3])
    mixed.group()
    assert (ids(mixed.faces("Ann")), ids(mixed.faces("Ben"))) == (ANN, BEN)
    mixed.undo(2)
    assert ids(mixed.faces(mixed.face(1).person)) == ANN | BEN
    assert not any(face.confirmed for face in mixed.faces())


def test_a_group_outlasts_the_faces_that_are_taken_out_of_it(mixed):
    mixed.assign("Ben", [41])
    mixed.assign("Ben", [42])
    mixed.reject([43])
    mixed.assign("Cy", [1])
    mixed.group(full=True)
    assert ids(mixed.faces(1)) > set()
    assert 43 not in ids(mixed.faces(1))


def test_the_parts_are_proposed_and_accepted_whole(mixed):
    assert [ids(part) for part in mixed.parts(1)] == [ANN, BEN]
    assert mixed.history() == []

    def split(*words):
        return run("split", "--person", 1, *words, "--library", mixed.folder)

    assert "may be 2 people" in split().stdout
    assert [len(part) for part in json.loads(split("--json").stdout)] == [40, 30]
    assert "in none of the parts" in split("--accept", 99).stderr
    assert split("--accept", 50, "--name", "Ben").returncode == 0
    mixed.group(full=True)
    assert (ids(mixed.faces(1)), ids(mixed.faces("Ben"))) == (ANN, BEN)


def test_one_person_has_no_parts(mixed):
    assert mixed.parts(mixed.face(71).person) == []
