"""Putting one file's findings into the catalog, without disturbing faces that it already has."""

from collections.abc import Sequence

from facefold.catalog import mentions, paths, photos, settings, sketches, versions
from facefold.catalog.database import Database
from facefold.catalog.photos import StoredFace, StoredPhoto
from facefold.files import is_gone
from facefold.photos import PhotoFile
from facefold.photos.dating import date_around
from facefold.photos.overlap import pair_in_frames
from facefold.records import FoundFace, PackInUse
from facefold.scan.examine import Findings

_UNCHANGED = 0.9
"""The cosine between two descriptors of one face in one frame."""


class Store:
    def __init__(self, db: Database, pack: PackInUse) -> None:
        self._db, self._fingerprint = db, pack.fingerprint
        self._swept: set[int] = set()

    def add(self, file: PhotoFile, findings: Findings, before: int | None) -> int | None:
        """The photo's id. `before` is the photo that the file held.

        None if the findings lack faces because the photo was known, and it no longer is.
        """
        db, facts = self._db, findings.facts
        photo = known = photos.by_hash(db, facts.hash)
        if photo is None and (earlier := self._before_retagging(file, findings, before)):
            photo = photos.update_photo(db, earlier.id, facts, self._fingerprint)
            settings.put(db, "spare", None)  # It names faces by the earlier hash.
        elif photo is None or photo.fingerprint != self._fingerprint:
            if findings.faces is None:
                return None
            photo = self._describe(photo, findings)
        elif findings.faces and _has_new_pages(findings, photos.faces_in(db, photo.id)):
            photo = self._describe(photo, findings)
        elif findings.sketch:
            photos.update_photo(db, photo.id, facts, self._fingerprint)
        if findings.sketch:
            sketches.add(db, photo.id, findings.sketch, findings.moment, before)
            if known:
                sketches.obscure_forgotten(db, photo.id)
        paths.record(db, file, photo.id, date_around(file.path, file.sidecars, facts.date))
        if findings.mentions or (known and findings.mentions is not None):
            mentions.store(db, photo.id, findings.mentions or ())
        if known and photo.id not in self._swept:
            # A moved photo leaves its old place at once, whichever folder is being scanned.
            self._swept.add(photo.id)
            paths.remove(db, filter(is_gone, paths.paths_of(db, photo.id)))
        return photo.id

    def _before_retagging(
        self, file: PhotoFile, findings: Findings, before: int | None
    ) -> StoredPhoto | None:
        """What a video or a TIFF of many pages was, if only its metadata has changed since.

        These have no sketch to be joined by. The same frames give the very same faces.
        """
        db, facts = self._db, findings.facts
        old = None if findings.sketch else photos.by_id(db, before)
        if old is None or not findings.faces or paths.paths_of(db, old.id) != [file.path]:
            return None
        stored = photos.faces_in(db, old.id, self._fingerprint)
        pairs = _paired(findings.faces, stored)
        same = (old.width, old.height) == (facts.width, facts.height) and all(
            i in pairs and self._is_alike(face, stored[pairs[i]])
            for i, face in enumerate(findings.faces)
            if face.descriptor is not None
        )
        return old if same and old.fingerprint == self._fingerprint else None

    def _is_alike(self, found: FoundFace, stored: StoredFace) -> bool:
        import numpy as np

        if stored.vector is None or found.descriptor is None:
            return stored.origin == "forgotten"
        return float(found.descriptor @ np.frombuffer(stored.vector, "<f4")) > _UNCHANGED

    def _describe(self, photo: StoredPhoto | None, findings: Findings) -> StoredPhoto:
        db, found = self._db, findings.faces or []
        if photo is None:
            photo = photos.add_photo(db, findings.facts, self._fingerprint)
            self._tie_tracks(found, [photos.add_face(db, photo, f, "detected") for f in found])
            return photo
        photo = photos.update_photo(db, photo.id, findings.facts, self._fingerprint)
        self._describe_again(photo, found, photos.faces_in(db, photo.id, self._fingerprint))
        return photo

    def _describe_again(
        self, photo: StoredPhoto, found: Sequence[FoundFace], stored: Sequence[StoredFace]
    ) -> None:
        """A copy adds no faces to its original, and describes only those that still lack it."""
        db = self._db
        is_copy = versions.standing_for(db, photo.id) != photo.id
        pairs = _paired(found, stored)
        ids = [stored[pairs[i]].id if i in pairs else None for i in range(len(found))]
        for i, face in enumerate(found):
            if i not in pairs:
                if not is_copy:
                    ids[i] = photos.add_face(db, photo, face, "detected")
            elif (same := stored[pairs[i]]).origin in ("detected", "tagged") and (
                same.photo == photo.id or same.vector is None
            ):
                photos.describe_again(db, same.id, face, self._fingerprint)
        matched = set(pairs.values())
        lost = [f.id for j, f in enumerate(stored) if j not in matched and f.photo == photo.id]
        photos.retire_faces(db, lost)
        self._tie_tracks(found, ids)

    def _tie_tracks(self, found: Sequence[FoundFace], ids: Sequence[int | None]) -> None:
        tracks: dict[int, list[int]] = {}
        for face, number in zip(found, ids, strict=True):
            if face.track is not None and number is not None:
                tracks.setdefault(face.track, []).append(number)
        for lead, *others in tracks.values():
            photos.set_track(self._db, lead, others)


def _paired(found: Sequence[FoundFace], stored: Sequence[StoredFace]) -> dict[int, int]:
    return pair_in_frames([(f.frame, f.box) for f in found], [(f.frame, f.box) for f in stored])


def _has_new_pages(findings: Findings, stored: Sequence[StoredFace]) -> bool:
    return any(f.frame for f in findings.faces or ()) and not any(f.frame for f in stored)
