"""Gives groups their ids, so that a person keeps theirs from one grouping to the next."""

import numpy as np

from facefold.people.arrays import largest
from facefold.people.faces import NOBODY, WEAK, FaceSet, Ints, Mask
from facefold.people.groups import Groups

_CLEAR, _SURE_SCORE = 0.6, 0.85
"""Either will do: a doubted detection has a low quality, but so has a small, certain one."""


def identify(faces: FaceSet, groups: Groups) -> Ints:
    """The person of each face.

    A group takes its owner's id, else the free id that it shares most faces with, else a new one,
    the largest group first. Without an owner it must be `founded`, or is nobody.
    """
    ids, count = groups.owner.copy(), len(groups)
    wanting = (ids == NOBODY) & founded(faces, groups.label, count)

    known = wanting[groups.label] & (faces.person != NOBODY)
    pairs, shared = np.unique(faces.person[known] * count + groups.label[known], return_counts=True)
    taken = set(ids[ids != NOBODY].tolist())
    for pair in pairs[np.argsort(-shared, kind="stable")].tolist():
        person, heir = divmod(pair, count)
        if ids[heir] == NOBODY and person not in taken:
            ids[heir] = person
            taken.add(person)

    new = np.flatnonzero(wanting & (ids == NOBODY))
    first = max(faces.next_id, int(faces.person.max()) + 1, int(ids.max()) + 1)
    ids[new[np.argsort(-groups.size[new], kind="stable")]] = first + np.arange(len(new))
    return ids[groups.label]


def founded(faces: FaceSet, label: Ints, count: int) -> Mask:
    """For each label, whether it has good faces in two photos, one of them surely a face.

    A detector also fires on a headlamp or a printed skull, and does so in every photo of it.
    """
    good = faces.quality >= WEAK
    sure = good & ((faces.quality >= _CLEAR) | (faces.score >= _SURE_SCORE))
    last = largest(faces.photo[good], label[good], count, 0)
    again = good & (faces.photo != last[label])
    return (np.bincount(label, again, count) > 0) & (np.bincount(label, sure, count) > 0)
