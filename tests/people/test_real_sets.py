"""Floors under the accuracy on real photos, a little below what docs/accuracy.md reports."""

import argparse

import numpy as np

from benchmarks import labelled as sets
from benchmarks.families import bcubed, libraries
from facefold import Library
from facefold.people import score
from facefold.people.evaluation.halves import half_and_half
from facefold.people.evaluation.labels import read_labels
from facefold.people.grouping import group_faces


def scores(labelled):
    return sets.score(labelled, group_faces(labelled.faces, labelled.match_distance).person).bcubed


def test_the_labelled_sets(data, pack_folder, tmp_path, monkeypatch):
    """One test, so that each set is scanned once. Of lfw it takes the names from A and B."""

    def read_fewer(folder):
        return [one for one in read_labels(folder) if folder.name != "lfw" or one.person < "C"]

    monkeypatch.setattr(sets, "read_labels", read_fewer)
    options = argparse.Namespace(data=data, libraries=tmp_path)
    for name, least in ("lfw", 0.985), ("facescrub", 0.993), ("cfp", 0.855):
        found = scores(sets.load(options, pack_folder, name))
        assert (found.f > least, found.precision > 0.97) == (True, True), (name, found)

    floors = {"with dates": 0.86, "albums of 4": 0.84, "among adults": 0.8}
    floors["albums of 8, their 5 earliest photos"] = 0.77
    for name, drawn in libraries(options, pack_folder, albums=30).items():
        f, precision = np.mean([bcubed(library, [score.NETWORK]) for library in drawn], axis=0)
        assert (f > floors.get(name, 0.83), precision > 0.95) == (True, True), (name, f, precision)

    halves = half_and_half(sets.load(options, pack_folder, "fgnet"))
    assert halves.right > 0.75
    assert halves.wrong < 0.01


def test_a_headlamp_is_no_person(data, pack_folder, tmp_path):
    with Library(tmp_path, model=pack_folder) as library:
        library.scan(data / "cases/headlamp-is-a-person")
        library.group()
        assert library.people() == []
