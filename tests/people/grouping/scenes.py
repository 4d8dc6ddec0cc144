"""Ways to set up a grouping and to read its result."""

from dataclasses import replace

import numpy as np

from facefold.people.grouping import FaceSet, group_faces
from facefold.records import GroupSettings
from tests.people.made_up import MATCH_DISTANCE


def library(*people, **columns):
    """A face set of these arrays of descriptors, and the number of each face's array."""
    truth = np.repeat(np.arange(len(people)), [len(faces) for faces in people])
    return FaceSet.of(np.concatenate(people), **columns), truth


def group(faces, calibration=None, **settings):
    return group_faces(faces, MATCH_DISTANCE, GroupSettings(**settings), calibration=calibration)


def pin(faces, persons):
    """Pins rows to persons, given as {row: person}."""
    person, pinned = faces.person.copy(), faces.pinned.copy()
    person[list(persons)], pinned[list(persons)] = list(persons.values()), True
    return replace(faces, person=person, pinned=pinned, next_id=int(person.max()) + 1)


def after(faces, grouping):
    """The faces as a library holds them once its first rows have had this grouping."""
    old = np.arange(len(faces)) < len(grouping.person)
    person, centrality = faces.person.copy(), faces.centrality.copy()
    person[old], centrality[old] = grouping.person, grouping.centrality
    next_id = max(faces.next_id, int(person.max()) + 1)
    return replace(faces, person=person, centrality=centrality, fresh=~old, next_id=next_id)


def grow(faces, old, *, full=False):
    """Groups the first `old` faces, and then all. Returns both groupings."""
    first = group(faces.take(np.arange(old)))
    return first, group(after(faces, first), None if full else first.calibration)


def same_people(person, truth):
    """Whether everyone has a person, of their own and only one."""
    pairs = set(zip(person.tolist(), truth.tolist(), strict=True))
    return person.min() > 0 and len(pairs) == len(set(person)) == len(set(truth))
