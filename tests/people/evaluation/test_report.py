from pathlib import Path

import numpy as np
import pytest

from facefold.people.evaluation.labels import Label
from facefold.people.evaluation.matching import LabelledFaces, match_labels
from facefold.people.evaluation.report import Merge, Split, evaluate_faces
from facefold.people.evaluation.separation import PairDistances, pair_distances, separation
from facefold.people.grouping import FaceSet
from facefold.records import GroupSettings
from tests.people.made_up import MATCH_DISTANCE


def test_the_report_names_splits_merges_and_misses(cast):
    ann, older_ann, twins, cy, bystander = cast.strangers(5)
    shown = [(ann, 6), (older_ann, 3), (twins, 7), (cy, 1), (bystander, 4)]
    faces = FaceSet.of(np.concatenate([cast.photos(who, n, noise=0.6) for who, n in shown]))
    person = np.array(["Ann"] * 9 + ["Bo"] * 3 + ["Di"] * 4 + ["Cy", "Bo"])
    paths = [Path(f"{number}.jpg") for number in range(18)]
    labelled = LabelledFaces(faces, MATCH_DISTANCE, person, np.r_[:17, -1], paths)

    result = evaluate_faces(labelled, GroupSettings())

    assert result.splits == (Split("Ann", (6, 3)),)
    assert result.merges == (Merge({"Di": 4, "Bo": 3}),)
    assert (result.labelled, result.unlabelled, result.missed) == (18, 4, (Path("17.jpg"),))
    assert (result.scores.people, result.scores.groups) == (4, 4)
    assert result.scores.bcubed.recall == pytest.approx((36 / 9 + 9 / 9 + 9 / 4 + 4 + 1) / 18)
    half = result.recognition
    assert (half.people, half.tested, half.strangers, half.strangers_named) == (3, 8, 1, 0)
    # Ann's later age was never learnt, and one of Bo's faces was missed.
    assert half.unknown == 0.5
    assert half.right + half.wrong == 0.5


def test_a_small_set_gives_every_pair_once(cast):
    faces, person = cast.strangers(12), np.array([2, 0, 1] * 3 + [0, 3, 0])
    a, b = np.triu_indices(12, 1)
    every, same = 1 - (faces[a] * faces[b]).sum(axis=1), person[a] == person[b]
    for found, kind in zip(pair_distances(faces, person), (same, ~same), strict=True):
        np.testing.assert_allclose(np.sort(found), np.sort(every[kind]), atol=1e-6)


def test_the_best_cutoff_weighs_both_kinds_of_pair_alike():
    different = np.r_[0.35, np.linspace(0.6, 1, 9)]
    result = separation(PairDistances(np.array([0.1, 0.2, 0.4]), different))
    assert (result.best_cutoff, result.accuracy) == pytest.approx((0.5, 0.95))
    assert separation(PairDistances(np.empty(0), different)) is None


def matched(cast, labels):
    """Ann alone and in a copy; then a large stranger, a small Ann, and Bo overlapping her."""
    ann, bo, stranger = cast.strangers(3)
    faces = FaceSet.of([cast.photos(who, 1)[0] for who in (ann, stranger, ann, bo)])
    boxes = np.array([[0, 0, 50, 50], [0, 0, 99, 99], [200, 0, 40, 40], [220, 0, 40, 40]])
    boxes_in = {Path("alone"): {0: boxes[0]}, Path("copy"): {0: 2 * boxes[0]}}
    boxes_in[Path("party")] = {row: boxes[row] for row in (1, 2, 3)}
    labels = [Label(Path(path), *rest) for path, *rest in labels]
    return match_labels(labels, faces, boxes_in, MATCH_DISTANCE)


def test_a_point_takes_the_face_around_it_or_none(cast):
    points = [("party", "Ann", (225, 9)), ("party", "Bo", (235, 9)), ("alone", "Ann", (70, 9))]
    assert matched(cast, [*points, ("empty", "Bo", (1, 1))]).row.tolist() == [2, 3, -1, -1]


def test_a_larger_copy_has_its_own_point_and_counts_once(cast):
    result = matched(cast, [("copy", "Ann", (90, 90)), ("alone", "Ann", (45, 45))])
    assert (result.row.tolist(), result.repeated) == ([0], 1)


def test_a_label_without_a_point_goes_by_likeness_then_by_size(cast):
    result = matched(cast, [("alone", "Ann"), ("party", "Ann"), ("party", "Eve"), ("copy", "Ann")])
    assert result.row.tolist() == [0, 2, 1]
    assert (result.guessed, result.repeated) == (2, 1)
