"""Places some faces among people who stay as they are. It loads no compiled code for a few."""

import numpy as np

from facefold.people.grouping.arrays import numbered
from facefold.people.grouping.conflicts import misplaced
from facefold.people.grouping.faces import NOBODY, WEAK, FaceSet, Ints
from facefold.people.grouping.groups import Groups
from facefold.people.grouping.identity import identify
from facefold.people.grouping.merging import merge
from facefold.people.grouping.rule import Rule

_NUMPY_FACES = 1000
_BLOCK = 8192


def place(faces: FaceSet, owner: Ints, rows: Ints, rule: Rule) -> Ints:
    """Each face's person, once `rows` have looked for theirs. A face with an `owner` keeps it.

    Every person is one group, but for the exemplars, which stand apart so that a new face can match
    one lobe of a person who has several. Faces in no group stand alone, and may be drawn in.
    """
    alone = owner == NOBODY
    alone[rows] = True
    alone[_exemplars(faces, owner, rows[owner[rows] == NOBODY])] = True
    singles = np.flatnonzero(alone)
    label = owner.copy()
    label[singles[np.argsort(faces.key[singles])]] = owner.max() + 1 + np.arange(len(singles))
    groups = Groups(faces, numbered(label), owner, rule.match_distance)
    merge(faces, groups, rule, np.sort(groups.label[rows]), settled=True)
    person = identify(faces, groups)

    leaving = misplaced(faces, person, owner != NOBODY, rule.match_distance)
    person[leaving] = NOBODY
    return person


def place_again(faces: FaceSet, person: Ints, rule: Rule) -> Ints:
    """Gives the faces that may not stay with their person a chance with somebody else."""
    leaving = misplaced(faces, person, faces.pinned, rule.match_distance)
    if not len(leaving):
        return person
    owner = person.copy()
    owner[leaving] = NOBODY
    person = place(faces, owner, leaving, rule)
    # Someone who is only ever seen beside their double is more likely a collage than a twin.
    doubles = np.setdiff1d(leaving, faces.rejections[:, 0])
    person[doubles[~np.isin(person[doubles], np.delete(person, doubles))]] = NOBODY
    return person


def _exemplars(faces: FaceSet, owner: Ints, rows: Ints) -> Ints:
    """For each of `rows`, the nearest good face that has an owner."""
    usable = (owner != NOBODY) & (faces.quality >= WEAK)
    if not usable.any() or not len(rows):
        return rows[:0]
    asking = faces.descriptors[rows]
    if len(rows) > _NUMPY_FACES:
        from facefold.graph import nearest

        return np.flatnonzero(usable)[
            nearest(faces.descriptors[usable], 1, queries=asking)[0][:, 0]
        ]
    found, best = np.zeros(len(rows), np.int64), np.full(len(rows), -2, np.float32)
    handicap = np.where(usable, 0, -4).astype(np.float32)
    for start in range(0, len(faces), _BLOCK):
        products = asking @ faces.descriptors[start : start + _BLOCK].T
        products += handicap[start : start + _BLOCK]
        column = products.argmax(axis=1)
        nearness = products[np.arange(len(rows)), column]
        found, best = np.where(nearness > best, start + column, found), np.maximum(nearness, best)
    return found
