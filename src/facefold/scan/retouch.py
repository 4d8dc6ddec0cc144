"""Telling a photo that was saved again, say with a rating, from another photo in its place."""

import numpy as np

from facefold.catalog import photos
from facefold.catalog.database import Database
from facefold.catalog.photos import StoredFace, StoredPhoto
from facefold.photos.overlap import pair_boxes
from facefold.records import FoundFace, PackInUse
from facefold.scan.examine import Findings

_UNMOVED_OVERLAP = 0.8
_UNMOVED_DISTANCE = 0.1
"""As a share of the pack's `match_distance`."""
_SAME_BOX = 0.95
"""The overlap that is enough for a face with no descriptor to compare."""


def is_retouch(db: Database, old: StoredPhoto, new: Findings, pack: PackInUse) -> bool:
    """Whether only metadata or tones changed: the same size, and the same faces where they were."""
    if (old.width, old.height) != (new.facts.width, new.facts.height):
        return False
    everyone = photos.faces_in(db, old.id, pack.fingerprint)
    stored = [face for face in everyone if face.vector or face.origin == "forgotten"]
    if not stored:
        return new.facts.taken is not None and new.facts.taken.isoformat() == old.taken
    found = new.faces or []
    pairs = pair_boxes([face.box for face in stored], [face.box for face in found])
    return all(
        i in pairs and _is_unmoved(face, found[pairs[i]], pack.match_distance)
        for i, face in enumerate(stored)
    )


def _is_unmoved(stored: StoredFace, found: FoundFace, match_distance: float) -> bool:
    overlap = stored.box.overlap(found.box)
    if stored.vector is None or found.descriptor is None:
        return overlap >= _SAME_BOX
    distance = 1 - float(np.frombuffer(stored.vector, "<f4") @ found.descriptor)
    return overlap >= _UNMOVED_OVERLAP and distance <= _UNMOVED_DISTANCE * match_distance
