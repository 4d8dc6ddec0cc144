"""Gives groups their ids, so that a person keeps theirs from one grouping to the next."""

import numpy as np

from facefold.people.grouping.arrays import largest
from facefold.people.grouping.faces import NOBODY, WEAK, FaceSet, Ints, Mask
from facefold.people.grouping.groups import Groups


def identify(faces: FaceSet, groups: Groups) -> Ints:
    """The person of each face.

    A group takes its owner's id, else the free id that it shares most faces with, else a new one,
    the largest group first. Without an owner it needs good faces in two photos, or is nobody.
    """
    ids, count = groups.owner.copy(), len(groups)
    wanting = (ids == NOBODY) & _in_several_photos(faces, groups)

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


def _in_several_photos(faces: FaceSet, groups: Groups) -> Mask:
    good = faces.quality >= WEAK
    label, photo = groups.label[good], faces.photo[good]
    last = largest(photo, label, len(groups), 0)
    return np.bincount(label[photo != last[label]], minlength=len(groups)) > 0
