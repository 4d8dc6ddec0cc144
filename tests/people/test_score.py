import numpy as np

from benchmarks.fit_score import feature_names
from facefold.people import coefficients, score
from facefold.people.grouping import FaceSet
from facefold.people.groups import NO_LINKS, Groups, Pairs
from tests.people.grouping.scenes import group, library, same_people
from tests.people.made_up import MATCH_DISTANCE


def test_the_coefficients_are_those_of_todays_features():
    assert list(coefficients.WEIGHTS) == feature_names()


def odds_of_the_first_two(descriptors):
    faces = FaceSet.of(descriptors)
    groups = Groups(faces, np.arange(len(faces)), faces.person, NO_LINKS, MATCH_DISTANCE)
    pair = Pairs(np.array([0]), np.array([1]), np.array([np.inf], np.float32))
    return score.log_odds(groups, pair)[0]


def test_the_farther_apart_the_less_likely(cast):
    face, others = cast.person(), cast.strangers(50)
    distances = (0.2, 0.5, 0.7, 0.9)
    odds = [odds_of_the_first_two([face, cast.like(face, d), *others]) for d in distances]
    assert odds == sorted(odds, reverse=True)
    assert odds[0] > score.SURE
    assert odds[-1] < score.POSSIBLE


def test_children_who_share_a_look_are_told_apart_by_what_they_do_not_share(cast):
    children = cast.photos(cast.person(), 30, noise=0.9)
    faces, truth = library(*(cast.photos(child, 8, 0.6) for child in children))
    different = (1 - faces.descriptors @ faces.descriptors.T)[truth[:, None] != truth]
    assert (different < MATCH_DISTANCE).mean() > 0.95
    assert same_people(group(faces).person, truth)
