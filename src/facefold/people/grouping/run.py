"""The steps of a grouping, in order."""

from dataclasses import replace

import numpy as np

from facefold.people.arrays import numbered
from facefold.people.faces import NOBODY, Calibration, FaceSet, Grouping
from facefold.people.grouping.centrality import rank_faces, rank_newcomers
from facefold.people.grouping.identity import identify
from facefold.people.grouping.merging import merge
from facefold.people.grouping.placing import place, place_again, share_out
from facefold.people.groups import Groups, NearestFaces
from facefold.people.suggestions import suggest
from facefold.records import GroupSettings


def group_all(faces: FaceSet, match_distance: float, how: GroupSettings) -> Grouping:
    # Imported here, since placing a few fresh faces is over before Numba would have loaded.
    from facefold.people.grouping.cores import find_cores

    order = np.argsort(faces.key, kind="stable")
    faces = replace(faces, photo=numbered(faces.photo)).take(order)
    near = NearestFaces.search(faces, match_distance, None)
    links = near.links(faces)
    cores = find_cores(faces, near, links, match_distance, how)
    del near

    owner = np.where(faces.pinned, faces.person, NOBODY)
    groups = Groups.of_people(faces, owner, links, match_distance, cores.label)
    merge(groups, groups.alive, how.cutoff)
    person = share_out(faces, identify(faces, groups), match_distance, how.cutoff)
    del groups
    person, groups = place_again(faces, person, links, match_distance, how.cutoff)

    centrality = rank_faces(faces, person, links, match_distance)
    asked = suggest(groups, groups.alive, person, centrality)
    asked = asked._replace(row_a=order[asked.row_a], row_b=order[asked.row_b])
    back = np.argsort(order)
    return Grouping(person[back], centrality[back], cores.calibration, cores.cluster_counts, asked)


def group_fresh(
    faces: FaceSet,
    match_distance: float,
    how: GroupSettings,
    calibration: Calibration,
    corrected: bool,
) -> Grouping:
    faces = replace(faces, photo=numbered(faces.photo))
    person = np.where(faces.fresh & ~faces.pinned, NOBODY, faces.person)
    if corrected:
        person = share_out(faces, person, match_distance, how.cutoff)
    rows = np.flatnonzero(faces.fresh | (person != faces.person))
    if not len(rows):
        return Grouping(person, faces.centrality.copy(), calibration)
    person, groups = place(faces, person, rows, match_distance, how.cutoff)

    placed = np.flatnonzero(faces.fresh | (person != faces.person))
    centrality = rank_newcomers(faces, person, placed, match_distance)
    # A few more faces change little about a large group, whose questions have been asked.
    new = 2 * np.bincount(groups.label[placed], minlength=len(groups)) >= groups.size
    return Grouping(person, centrality, calibration, (), suggest(groups, new, person, centrality))
