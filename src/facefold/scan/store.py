"""Putting one file's findings into the catalog, without disturbing faces that it already has."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from facefold.catalog import paths, photos
from facefold.catalog.database import Database
from facefold.catalog.photos import StoredPhoto
from facefold.files import is_gone
from facefold.photos import PhotoFile
from facefold.photos.overlap import pair_boxes
from facefold.records import FoundFace, PackInUse, Tag
from facefold.scan.examine import Findings
from facefold.scan.plan import ScanPlan
from facefold.scan.versions import is_retouch

_NAMESAKES = 8
"""How many vanished files of its name a new file is compared with."""


class Stored(NamedTuple):
    faces: int | None
    """None if the library had the photo already."""
    tags: list[Tag]


class Store:
    def __init__(self, db: Database, pack: PackInUse, plan: ScanPlan) -> None:
        self._db, self._pack = db, pack
        self._sizes = Counter(file.size for file in plan.read)
        self._swept: set[int] = set()
        self._vanished: dict[str, list[Path]] = defaultdict(list)
        for path in (*plan.deleted, *plan.offline):
            self._vanished[path.name].append(path)

    def add(self, file: PhotoFile, findings: Findings) -> Stored | None:
        """None if the findings lack faces because the photo was known, and it no longer is."""
        db = self._db
        before = self._photo_at(file.path)
        photo = photos.by_hash(db, findings.facts.hash)
        follows, faces = photo is not None and photo == before, None
        if photo is None or photo.fingerprint != self._pack.fingerprint:
            if findings.faces is None:
                return None
            if photo is None and (photo := self._earlier_version(file, findings, before)):
                follows = True
            photo, faces = self._describe(photo, findings), len(findings.faces)
        elif photo.id not in self._swept:
            # A moved photo leaves its old place at once, whichever folder is being scanned.
            self._swept.add(photo.id)
            gone = [path for path in paths.paths_of(db, photo.id) if is_gone(path)]
            paths.remove(db, gone)

        tags = findings.tags
        if before and not follows and file.sidecars:
            tags = self._without_inherited(tags, before, photo)
        paths.record(db, file.path, photo.id, file.size, file.mtime_ns, file.sidecar_stamp)
        return Stored(faces, self._tagged_faces(photo, tags, follows) if tags else [])

    def _photo_at(self, path: Path) -> StoredPhoto | None:
        return photos.by_id(self._db, paths.photo_at(self._db, path))

    def _earlier_version(
        self, file: PhotoFile, findings: Findings, before: StoredPhoto | None
    ) -> StoredPhoto | None:
        """The photo whose decisions this new content takes over."""
        db = self._db
        moved = map(self._photo_at, self._vanished.get(file.path.name, [])[:_NAMESAKES])
        for old in filter(None, (before, *moved)):
            if is_retouch(db, old, findings, self._pack):
                # The old content may live on in a copy, or in a file that is yet to be stored.
                awaited = self._sizes[old.size] > (file.size == old.size)
                if awaited or paths.paths_of(db, old.id) != [file.path]:
                    return photos.clone_photo(db, old.id, findings.facts)
                return old
        return None

    def _describe(self, photo: StoredPhoto | None, findings: Findings) -> StoredPhoto:
        db, fingerprint, found = self._db, self._pack.fingerprint, findings.faces or []
        if photo is None:
            photo = photos.add_photo(db, findings.facts, fingerprint)
            for face in found:
                photos.add_face(db, photo, face, "detected")
            return photo
        photo = photos.update_photo(db, photo.id, findings.facts, fingerprint)
        stored = photos.faces_in(db, photo.id)
        pairs = pair_boxes([face.box for face in found], [face.box for face in stored])
        for i, face in enumerate(found):
            if i not in pairs:
                photos.add_face(db, photo, face, "detected")
            elif (same := stored[pairs[i]]).origin in ("detected", "tagged"):
                photos.describe_again(db, same.id, face, fingerprint)
        matched = set(pairs.values())
        photos.retire_faces(db, [face.id for j, face in enumerate(stored) if j not in matched])
        return photo

    def _without_inherited(
        self, tags: Sequence[tuple[str, FoundFace]], before: StoredPhoto, photo: StoredPhoto
    ) -> list[tuple[str, FoundFace]]:
        """A sidecar outlives its photo, and says nothing about the one that takes its name."""
        db = self._db
        stale = photos.tag_names(db, before.id)
        for face in photos.faces_in(db, photo.id):
            for name in stale:
                photos.note_tag(db, face.id, name)
        if stale:
            photos.mark_tagged(db, [photo.id])  # So that `tags write` withdraws what it wrote.
        return [(name, face) for name, face in tags if name not in stale]

    def _tagged_faces(
        self, photo: StoredPhoto, tags: Sequence[tuple[str, FoundFace]], edited: bool
    ) -> list[Tag]:
        db = self._db
        stored = photos.faces_in(db, photo.id)
        pairs = pair_boxes([face.box for _, face in tags], [face.box for face in stored])
        return [
            Tag(
                stored[pairs[i]].id if i in pairs else photos.add_face(db, photo, face, "tagged"),
                name,
                edited,
            )
            for i, (name, face) in enumerate(tags)
        ]
