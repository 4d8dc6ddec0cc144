"""Putting one file's findings into the catalog, without disturbing faces that it already has."""

from collections.abc import Sequence

from facefold.catalog import paths, photos, sketches, versions
from facefold.catalog.database import Database
from facefold.catalog.photos import StoredFace, StoredPhoto
from facefold.files import is_gone
from facefold.photos import PhotoFile
from facefold.photos.dating import date_around
from facefold.photos.overlap import pair_boxes
from facefold.records import FoundFace, PackInUse
from facefold.scan.examine import Findings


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
        if photo is None or photo.fingerprint != self._fingerprint:
            if findings.faces is None:
                return None
            photo = self._describe(photo, findings)
        elif findings.sketch:
            photos.update_photo(db, photo.id, facts, self._fingerprint)
        if findings.sketch:
            sketches.add(db, photo.id, findings.sketch, findings.moment, before)
            if known:
                sketches.obscure_forgotten(db, photo.id)
        paths.record(db, file, photo.id, date_around(file.path, file.sidecars, facts.date))
        if known and photo.id not in self._swept:
            # A moved photo leaves its old place at once, whichever folder is being scanned.
            self._swept.add(photo.id)
            paths.remove(db, filter(is_gone, paths.paths_of(db, photo.id)))
        return photo.id

    def _describe(self, photo: StoredPhoto | None, findings: Findings) -> StoredPhoto:
        db, found = self._db, findings.faces or []
        if photo is None:
            photo = photos.add_photo(db, findings.facts, self._fingerprint)
            for face in found:
                photos.add_face(db, photo, face, "detected")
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
        pairs = pair_boxes([face.box for face in found], [face.box for face in stored])
        for i, face in enumerate(found):
            if i not in pairs:
                if not is_copy:
                    photos.add_face(db, photo, face, "detected")
            elif (same := stored[pairs[i]]).origin in ("detected", "tagged") and (
                same.photo == photo.id or same.vector is None
            ):
                photos.describe_again(db, same.id, face, self._fingerprint)
        matched = set(pairs.values())
        lost = [f.id for j, f in enumerate(stored) if j not in matched and f.photo == photo.id]
        photos.retire_faces(db, lost)
