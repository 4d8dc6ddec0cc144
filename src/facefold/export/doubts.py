"""The suggested faces that are too doubtful to send to a guest unseen.

In one's own folders a wrong photo is a nuisance, which grouping weighs against a missing one.
In a stranger's hands it is a leak.
"""

import numpy as np

from facefold.catalog import groups, recipients, settings
from facefold.catalog.database import Database

FAR = 0.7
"""A share of the match distance, from the person's other faces and from each confirmed one."""
MOST = 0.02
"""Packs spread one person's faces differently, so no more than this share is ever doubted."""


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
