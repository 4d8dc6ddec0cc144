"""Places some faces among people who stay as they are. It loads no compiled code for a few."""

from typing import NamedTuple

import numpy as np

from facefold.people import score
from facefold.people.conflicts import misplaced
from facefold.people.faces import NOBODY, FaceSet, Ints, Mask
from facefold.people.grouping.identity import founded, identify
from facefold.people.grouping.merging import merge
from facefold.people.groups import NO_LINKS, Groups, NearestFaces, Pairs


class Placed(NamedTuple):
    person: Ints
    groups: Groups


def place(
    faces: FaceSet,
    owner: Ints,
    rows: Ints,
    match_distance: float,
    cutoff: float | None = None,
    *,
    links: Pairs | None = None,
    first_into: Ints | None = None,
) -> Placed:
    """Each face's person, once `rows` have looked for theirs. A face with an `owner` keeps it.

    Faces of nobody's stand alone, and may be drawn in. The persons `first_into` get to take faces
    before those can form groups of their own.
    """
    if links is None:
        links = NearestFaces.search(faces, match_distance, rows).links(faces)
    groups = Groups.of_people(faces, owner, links, match_distance)
    asking = groups.holding(rows)
    if first_into is not None:
        merge(groups, asking, cutoff, into=np.isin(groups.owner, first_into))
    merge(groups, asking, cutoff)
    person = identify(faces, groups)
    leaving = misplaced(faces, person, owner != NOBODY, match_distance)
    if len(leaving):  # Two faces of one photo chose one person. The loser has a second choice.
        person[leaving] = NOBODY
        others = Groups.of_people(faces, person, links, match_distance)
        merge(others, others.holding(leaving), cutoff, into=others.owner != NOBODY)
        stays = person != NOBODY
        person[leaving] = others.owner[others.label[leaving]]
        person[misplaced(faces, person, stays, match_distance)] = NOBODY
    return Placed(_dissolve(faces, person, owner), groups)


def place_again(
    faces: FaceSet, person: Ints, links: Pairs, match_distance: float, cutoff: float | None
) -> Placed:
    """Gives the faces that may not stay with their person a chance with somebody else."""
    leaving = misplaced(faces, person, faces.pinned, match_distance)
    owner = person.copy()
    owner[leaving] = NOBODY
    owner = _dissolve(faces, owner, np.where(faces.pinned, owner, NOBODY))
    person, groups = place(faces, owner, leaving, match_distance, cutoff, links=links)
    # Someone who is only ever seen beside their double is more likely a collage than a twin.
    doubles = np.setdiff1d(leaving, faces.rejections[:, 0])
    person[doubles[~np.isin(person[doubles], np.delete(person, doubles))]] = NOBODY
    return Placed(person, groups)


def share_out(faces: FaceSet, person: Ints, match_distance: float, cutoff: float | None) -> Ints:
    """Deals the unconfirmed faces of look-alikes out again, from their confirmed ones.

    Siblings' faces find each other before they find a name, and would go to one of the two whole.
    """
    decided = np.isin(person, person[faces.pinned])
    if len(np.unique(person[faces.pinned])) < 2 or not (decided & ~faces.pinned).any():
        return person
    groups = Groups.of_people(faces, person, NO_LINKS, match_distance)
    pairs = groups.candidates(groups.pinned)
    pairs = pairs.take(groups.pinned[pairs.a] & groups.pinned[pairs.b])
    pairs = pairs.take(score.log_odds(groups, pairs) > score.POSSIBLE)
    rivals = groups.owner[np.r_[pairs.a, pairs.b]]
    del groups

    dealt: Mask = np.isin(person, rivals) & ~faces.pinned
    if not dealt.any():
        return person
    owner = np.where(dealt, NOBODY, person)
    rows = np.flatnonzero(dealt)
    return place(faces, owner, rows, match_distance, cutoff, first_into=rivals).person


def _dissolve(faces: FaceSet, person: Ints, owner: Ints) -> Ints:
    """Without those persons who own no face, and have lost too many to be one."""
    stands = founded(faces, person + 1, int(person.max()) + 2)
    stands[owner[person == owner] + 1] = True
    return np.where(stands[person + 1], person, NOBODY)
