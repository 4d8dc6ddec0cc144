"""Gives groups their ids, so that a person keeps theirs from one grouping to the next."""

import numpy as np

from facefold.people.grouping.faces import NOBODY, FaceSet, Ints


def identify(faces: FaceSet, group: Ints) -> Ints:
    """The person of each face, given groups (labels from 0) that hold one pinned person at most.

    A group takes the id of its pinned faces, else the id that it shares most faces with, else a
    new one, the largest group first. An unpinned group within one photo is nobody.
    """
    count = int(group.max(initial=-1)) + 1
    ids = np.full(count, NOBODY)
    ids[group[faces.pinned]] = faces.person[faces.pinned]
    lasting = _in_several_photos(faces.photo, group, count)

    taken = set(ids.tolist())
    known = (faces.person != NOBODY) & lasting[group]
    pairs, shared = np.unique(faces.person[known] * count + group[known], return_counts=True)
    for pair in pairs[np.argsort(-shared, kind="stable")].tolist():
        person, heir = divmod(pair, count)
        if ids[heir] == NOBODY and person not in taken:
            ids[heir] = person
            taken.add(person)

    new = np.flatnonzero(lasting & (ids == NOBODY))
    by_size = np.argsort(-np.bincount(group, minlength=count)[new], kind="stable")
    first = max(faces.next_id, int(faces.person.max(initial=NOBODY)) + 1)
    ids[new[by_size]] = first + np.arange(len(new))
    return ids[group]


def _in_several_photos(photo: Ints, group: Ints, count: int) -> np.ndarray:
    some_photo = np.zeros(count, dtype=np.int64)
    some_photo[group] = photo
    return np.bincount(group[photo != some_photo[group]], minlength=count) > 0
