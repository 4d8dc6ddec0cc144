"""The steps of a grouping, in order."""

from dataclasses import replace

import numpy as np

from facefold.people.grouping.arrays import numbered
from facefold.people.grouping.centrality import rank_faces, rank_newcomers
from facefold.people.grouping.faces import NOBODY, Calibration, FaceSet, Grouping
from facefold.people.grouping.groups import Groups
from facefold.people.grouping.identity import identify
from facefold.people.grouping.merging import merge
from facefold.people.grouping.placing import place, place_again
from facefold.people.grouping.rule import Rule
from facefold.records import GroupSettings


def group_all(faces: FaceSet, match_distance: float, settings: GroupSettings) -> Grouping:
    # Imported here, since placing a few fresh faces is over before Numba would have loaded.
    from facefold.people.grouping.cores import break_mixed, find_cores, link_faces

    order = np.argsort(faces.key, kind="stable")
    faces = replace(faces, photo=numbered(faces.photo)).take(order)
    rule = Rule.of(faces, match_distance, settings.cutoff, None)
    links = link_faces(faces, rule)
    core, cluster_counts = find_cores(links, rule, settings)
    owner = np.where(faces.pinned, faces.person, NOBODY)
    groups = Groups(faces, break_mixed(faces, core, match_distance), owner, match_distance)
    merge(faces, groups, rule, np.arange(len(groups)), settled=False)
    person, calibration = identify(faces, groups), rule.calibration(groups)
    del groups

    person = place_again(faces, person, rule)
    centrality = rank_faces(faces, person, links, match_distance)
    back = np.argsort(order)
    return Grouping(person[back], centrality[back], calibration, cluster_counts)


def group_fresh(
    faces: FaceSet, match_distance: float, settings: GroupSettings, calibration: Calibration
) -> Grouping:
    if not faces.fresh.any():
        return Grouping(faces.person.copy(), faces.centrality.copy(), calibration, ())
    faces = replace(faces, photo=numbered(faces.photo))
    rule = Rule.of(faces, match_distance, settings.cutoff, calibration)
    owner = np.where(faces.fresh & ~faces.pinned, NOBODY, faces.person)
    person = place(faces, owner, np.flatnonzero(faces.fresh), rule)
    placed = np.flatnonzero(faces.fresh | (person != faces.person))
    return Grouping(person, rank_newcomers(faces, person, placed, match_distance), calibration, ())
