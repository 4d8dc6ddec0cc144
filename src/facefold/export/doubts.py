"""Erring on the safe side in what is handed over: who may not be a guest, or may have opted out.

In one's own folders a wrong photo is a nuisance, which grouping weighs against a missing one.
In a stranger's hands it is a leak.
"""

from collections.abc import Set
from contextlib import closing

import numpy as np

from facefold.catalog import decisions, groups, queries, recipients, settings
from facefold.catalog.database import Database

FAR = 0.7
"""A share of the match distance, from the person's other faces and from each confirmed one."""
MOST = 0.02
"""Packs spread one person's faces differently, so no more than this share is ever doubted."""
NEAR = 0.8
"""The share of the match distance under which a face without a name may be someone's."""
FEW_FACES = 5


def doubtful(db: Database) -> set[tuple[str, int]]:
    """Each photo and named person who is in it by doubtful faces alone."""
    if (pack := settings.pack(db)) is None:
        return set()
    facts, descriptors = groups.described(db, pack.fingerprint)
    person, confirmed = facts["person"], np.isin(facts["id"], recipients.confirmed_faces(db))
    distance = np.full(len(person), np.nan)
    for guest in recipients.names(db):
        theirs = np.flatnonzero(person == guest)
        suggested = theirs[~confirmed[theirs]]
        if len(theirs) > 1 and len(suggested):
            faces = descriptors[suggested]
            others = descriptors[theirs].sum(axis=0) - faces
            likeness = np.einsum("ij,ij->i", faces, others) / np.linalg.norm(others, axis=1)
            nearest = (faces @ descriptors[theirs[confirmed[theirs]]].T).max(axis=1, initial=-1)
            distance[suggested] = 1 - np.maximum(likeness, nearest)
    if np.isnan(distance).all():
        return set()
    limit = max(FAR * pack.match_distance, float(np.nanquantile(distance, 1 - MOST)))
    return recipients.only_by(db, facts["id"][distance > limit].tolist())


def may_also_be(db: Database, people: Set[int]) -> tuple[set[int], set[int]]:
    """The groups that the library would ask about, and the nameless faces that are near them.

    It asks about a large group even at long odds, which must not cost that person every photo.
    """
    if (pack := settings.pack(db)) is None:
        return set(), set()
    near = NEAR * pack.match_distance
    others: set[int] = set()
    faces: set[int] = set()
    with closing(queries.open_questions(db)) as questions:
        for question in questions:
            if not people.isdisjoint(sides := {question.person, question.other}):
                asked = list(filter(None, sides - people))
                if all(decisions.size(db, person) <= FEW_FACES for person in asked):
                    others.update(asked)
                    faces.add(question.other_face)
    facts, descriptors = groups.described(db, pack.fingerprint)
    nameless = ~np.isin(facts["person"], list(recipients.names(db)))
    refused = decisions.rejections(db)
    for person in people & set(facts["person"].tolist()):
        mean = descriptors[facts["person"] == person].sum(axis=0)
        close = nameless & (1 - descriptors @ mean / np.linalg.norm(mean) < near)
        close &= ~np.isin(facts["person"], decisions.apart_from(db, person))
        faces |= set(facts["id"][close].tolist()) - {f for f, other in refused if other == person}
    return others, faces
