"""Storing photos and the faces in them."""

import hashlib
from collections.abc import Collection
from typing import Literal, NamedTuple

from facefold.catalog import dates, versions
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.decisions import CONFIRMED
from facefold.catalog.people import delete_faces
from facefold.photos.dates import PhotoDate
from facefold.records import Box, FoundFace

Origin = Literal["detected", "tagged", "drawn", "forgotten"]


class PhotoFacts(NamedTuple):
    hash: str
    size: int
    width: int
    height: int
    date: PhotoDate | None = None
    """What its content says."""
    duration: float | None = None


class StoredPhoto(NamedTuple):
    id: int
    hash: str
    size: int
    width: int
    height: int
    fingerprint: str | None


class StoredFace(NamedTuple):
    id: int
    box: Box
    origin: Origin
    vector: bytes | None
    """Its descriptor under the fingerprint that was asked for."""
    photo: int
    """The version that it is stored on."""
    frame: float


_PHOTO = "SELECT id, hash, size, width, height, fingerprint FROM photos"


def by_hash(db: Database, digest: str) -> StoredPhoto | None:
    row = db.row(f"{_PHOTO} WHERE hash = ?", [digest])
    return StoredPhoto._make(row) if row else None


def by_id(db: Database, photo: int | None) -> StoredPhoto | None:
    row = db.row(f"{_PHOTO} WHERE id = ?", [photo])
    return StoredPhoto._make(row) if row else None


def any_of_size(db: Database, size: int, fingerprint: str) -> bool:
    sql = "SELECT 1 FROM photos WHERE size = ? AND fingerprint = ? LIMIT 1"
    return bool(db.value(sql, [size, fingerprint]))


def any_at_all(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM photos WHERE fingerprint IS NOT NULL LIMIT 1"))


def any_fresh(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM faces WHERE fresh LIMIT 1"))


def add_photo(db: Database, facts: PhotoFacts, fingerprint: str | None) -> StoredPhoto:
    """With no fingerprint, a photo that decisions refer to and no scan has met yet."""
    date = facts.date
    photo = db.value(
        """INSERT INTO photos (hash, size, width, height, fingerprint, present, taken,
            date, date_source, own_date, own_source, duration)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        [
            *facts[:4],
            fingerprint,
            fingerprint is not None,
            date and date.last.isoformat(),
            *dates.columns(date) * 2,
            facts.duration,
        ],
    )
    return StoredPhoto(photo, *facts[:4], fingerprint)


def update_photo(db: Database, photo: int, facts: PhotoFacts, fingerprint: str) -> StoredPhoto:
    """Its date counts once its file is recorded."""
    sql = """UPDATE photos SET hash = ?, size = ?, width = ?, height = ?, own_date = ?,
        own_source = ?, duration = ?, fingerprint = ? WHERE id = ?"""
    db.run(sql, [*facts[:4], *dates.columns(facts.date), facts.duration, fingerprint, photo])
    return StoredPhoto(photo, *facts[:4], fingerprint)


def facts_of(db: Database, photo: StoredPhoto) -> PhotoFacts:
    sql = "SELECT own_date, own_source, duration FROM photos WHERE id = ?"
    [(date, source, duration)] = db.rows(sql, [photo.id])
    return PhotoFacts(*photo[1:5], PhotoDate.of(date, source) if date else None, duration)


def count_without_date_source(db: Database) -> int:
    sql = "SELECT count(*) FROM photos WHERE date_source IS NULL AND taken IS NOT NULL AND present"
    return int(db.value(sql))


def faces_in(db: Database, photo: int, fingerprint: str | None = None) -> list[StoredFace]:
    """In this photo's own pixels, though a better version may be the one that has them."""
    boxes = versions.boxes_in(db, photo) if versions.is_linked(db, photo) else None
    rows = db.rows(
        f"""SELECT id, x, y, width, height, origin, vector, photo, frame FROM faces
        LEFT JOIN descriptors ON face = id AND fingerprint = ?
        WHERE {"photo = ?" if boxes is None else f"id {AMONG}"} ORDER BY id""",
        [fingerprint, photo if boxes is None else listed(boxes)],
    )
    return [StoredFace(r[0], boxes[r[0]] if boxes else Box._make(r[1:5]), *r[5:]) for r in rows]


def add_face(db: Database, photo: StoredPhoto, found: FoundFace, origin: Origin) -> int:
    # The key orders faces by what they are, so grouping cannot depend on the order of files.
    place = f"{[int(side) for side in found.box]}{float(found.frame) or ''}"
    digest = hashlib.sha256(f"{photo.hash}{place}".encode()).digest()
    face = db.value(
        """INSERT INTO faces (photo, x, y, width, height, origin, score, quality, key, fresh,
            frame, scene)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        [
            photo.id,
            *map(int, found.box),
            origin,
            float(found.score),
            float(found.quality),
            int.from_bytes(digest[:8]) >> 1,
            found.descriptor is not None,
            found.frame,
            found.scene,
        ],
    )
    _attach(db, face, found, photo.fingerprint)
    if origin != "detected" or found.descriptor is None:  # It may be news to a better version.
        versions.arrange_if_linked(db, photo.id)
    return int(face)


def describe_again(db: Database, face: int, found: FoundFace, fingerprint: str) -> None:
    """Give a stored face, whose id and box stay, the descriptor of another pack."""
    db.run(
        """UPDATE faces SET origin = 'detected', score = ?, quality = ?, fresh = ?, scene = ?,
        lead = NULL WHERE id = ?""",
        [float(found.score), float(found.quality), found.descriptor is not None, found.scene, face],
    )
    db.run("DELETE FROM descriptors WHERE face = ?", [face])
    _attach(db, face, found, fingerprint)


def set_track(db: Database, lead: int, others: Collection[int]) -> None:
    db.run(f"UPDATE faces SET lead = ? WHERE id {AMONG}", [lead, listed(others)])


def _attach(db: Database, face: int, found: FoundFace, fingerprint: str | None) -> None:
    if found.descriptor is not None:
        vector = found.descriptor.astype("<f4").tobytes()
        db.run("REPLACE INTO descriptors VALUES (?, ?, ?)", [face, fingerprint, vector])
    if found.thumbnail:
        db.run("REPLACE INTO thumbnails VALUES (?, ?)", [face, found.thumbnail])


def thumbnail(db: Database, face: int) -> bytes | None:
    jpeg: bytes | None = db.value("SELECT jpeg FROM thumbnails WHERE face = ?", [face])
    return jpeg


def needed(db: Database, faces: Collection[int]) -> list[int]:
    """Those of these faces that a decision, or its undo, needs."""
    return db.column(
        f"""SELECT id FROM faces WHERE id {AMONG} AND (
            {CONFIRMED} OR origin != 'detected'
            OR EXISTS (SELECT 1 FROM rejections WHERE face = faces.id)
            OR EXISTS (SELECT 1 FROM journal CROSS JOIN journal_rows ON entry = journal.id
                       AND journal_rows.kind = 'faces' AND a = faces.id))""",
        [listed(faces)],
    )


def retire_faces(db: Database, faces: Collection[int]) -> None:
    """The pack in use does not find these."""
    kept = needed(db, faces)
    db.run(f"DELETE FROM descriptors WHERE face {AMONG}", [listed(kept)])
    db.run(f"UPDATE faces SET fresh = 0 WHERE id {AMONG}", [listed(kept)])
    delete_faces(db, set(faces) - set(kept))


def note_tag(db: Database, face: int, name: str) -> bool:
    """Whether this name is new to this face's tags."""
    return bool(db.run("INSERT OR IGNORE INTO tags VALUES (?, ?)", [face, name]))


def was_tagged(db: Database, face: int, name: str) -> bool:
    return bool(db.value("SELECT 1 FROM tags WHERE face = ? AND name = ?", [face, name]))


def tag_names(db: Database, photo: int) -> set[str]:
    """In any version of its picture."""
    kin = versions.KIN.format(":photo")
    sql = f"SELECT name FROM faces JOIN tags ON face = id WHERE photo IN {kin}"
    return set(db.column(sql, {"photo": photo}))


def mark_tagged(db: Database, photos: Collection[int]) -> None:
    db.run(f"UPDATE photos SET tagged = 1 WHERE id {AMONG}", [listed(photos)])
