"""Storing photos and the faces in them."""

import hashlib
from collections.abc import Collection
from datetime import datetime
from typing import Literal, NamedTuple

from facefold.catalog import journal
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.decisions import CONFIRMED
from facefold.catalog.people import delete_faces, settle_faces
from facefold.photos.dates import TRUSTED, DateSource
from facefold.records import Box, FoundFace

Origin = Literal["detected", "tagged", "drawn", "forgotten"]


class PhotoFacts(NamedTuple):
    hash: str
    size: int
    width: int
    height: int
    taken: datetime | None = None
    date_source: DateSource | None = None


class StoredPhoto(NamedTuple):
    id: int
    hash: str
    size: int
    width: int
    height: int
    taken: str | None
    fingerprint: str | None


class StoredFace(NamedTuple):
    id: int
    box: Box
    origin: Origin
    vector: bytes | None
    """Its descriptor under the fingerprint that was asked for."""


_PHOTO = "SELECT id, hash, size, width, height, taken, fingerprint FROM photos"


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
    sql = """INSERT INTO photos
        (hash, size, width, height, taken, date_source, fingerprint, present)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"""
    present = fingerprint is not None
    photo = db.value(sql, [*_columns(facts), facts.date_source, fingerprint, present])
    return StoredPhoto(photo, *_columns(facts), fingerprint)


def update_photo(db: Database, photo: int, facts: PhotoFacts, fingerprint: str) -> StoredPhoto:
    sql = """UPDATE photos SET hash = ?, size = ?, width = ?, height = ?, taken = ?,
        date_source = ?, fingerprint = ? WHERE id = ?"""
    db.run(sql, [*_columns(facts), facts.date_source, fingerprint, photo])
    return StoredPhoto(photo, *_columns(facts), fingerprint)


def count_without_date_source(db: Database) -> int:
    sql = "SELECT count(*) FROM photos WHERE date_source IS NULL AND taken IS NOT NULL AND present"
    return int(db.value(sql))


def set_date_source(db: Database, photo: int, source: DateSource) -> None:
    """A trusted date is news to grouping, so the faces that it may move become fresh."""
    db.run("UPDATE photos SET date_source = ? WHERE id = ?", [source, photo])
    if source in TRUSTED:
        db.run(
            f"""UPDATE faces SET fresh = 1 WHERE photo = ? AND NOT {CONFIRMED}
            AND EXISTS (SELECT 1 FROM descriptors WHERE face = faces.id)""",
            [photo],
        )


def clone_photo(db: Database, old: int, facts: PhotoFacts) -> StoredPhoto:
    """A second version of a photo, which starts with everything that was decided about the first.

    It is absent, and its faces have no descriptors, until a scan stores it.
    """
    new = add_photo(db, facts, None)
    faces = [face.id for face in faces_in(db, old)]
    settle_faces(db, faces)
    columns = "x, y, width, height, origin, score, quality, key, person, centrality, pinned, claim"
    for face in faces:
        twin = db.value(
            f"INSERT INTO faces (photo, {columns}) SELECT ?, {columns} FROM faces WHERE id = ? "
            "RETURNING id",
            [new.id, face],
        )
        for table, rest in (("rejections", "person"), ("tags", "name"), ("thumbnails", "jpeg")):
            db.run(
                f"INSERT INTO {table} SELECT ?, {rest} FROM {table} WHERE face = ?", [twin, face]
            )
        journal.share_history(db, face, twin)
    db.run(
        "UPDATE photos SET tagged = (SELECT tagged FROM photos WHERE id = ?) WHERE id = ?",
        [old, new.id],
    )
    return new


def _columns(facts: PhotoFacts) -> tuple[str, int, int, int, str | None]:
    return *facts[:4], facts.taken.isoformat() if facts.taken else None


def faces_in(db: Database, photo: int, fingerprint: str | None = None) -> list[StoredFace]:
    rows = db.rows(
        """SELECT id, x, y, width, height, origin, vector FROM faces
        LEFT JOIN descriptors ON face = id AND fingerprint = ? WHERE photo = ? ORDER BY id""",
        [fingerprint, photo],
    )
    return [StoredFace(row[0], Box._make(row[1:5]), *row[5:]) for row in rows]


def add_face(db: Database, photo: StoredPhoto, found: FoundFace, origin: Origin) -> int:
    # The key orders faces by what they are, so grouping cannot depend on the order of files.
    digest = hashlib.sha256(f"{photo.hash}{[int(side) for side in found.box]}".encode()).digest()
    face = db.value(
        """INSERT INTO faces (photo, x, y, width, height, origin, score, quality, key, fresh)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        [
            photo.id,
            *map(int, found.box),
            origin,
            float(found.score),
            float(found.quality),
            int.from_bytes(digest[:8]) >> 1,
            found.descriptor is not None,
        ],
    )
    _attach(db, face, found, photo.fingerprint)
    return int(face)


def describe_again(db: Database, face: int, found: FoundFace, fingerprint: str) -> None:
    """Give a stored face, whose id and box stay, the descriptor of another pack."""
    db.run(
        "UPDATE faces SET origin = 'detected', score = ?, quality = ?, fresh = 1 WHERE id = ?",
        [float(found.score), float(found.quality), face],
    )
    _attach(db, face, found, fingerprint)


def _attach(db: Database, face: int, found: FoundFace, fingerprint: str | None) -> None:
    if found.descriptor is not None:
        vector = found.descriptor.astype("<f4").tobytes()
        db.run("REPLACE INTO descriptors VALUES (?, ?, ?)", [face, fingerprint, vector])
    if found.thumbnail:
        db.run("REPLACE INTO thumbnails VALUES (?, ?)", [face, found.thumbnail])


def thumbnail(db: Database, face: int) -> bytes | None:
    jpeg: bytes | None = db.value("SELECT jpeg FROM thumbnails WHERE face = ?", [face])
    return jpeg


def retire_faces(db: Database, faces: Collection[int]) -> None:
    """The pack in use does not find these. Keep the ones that a decision, or its undo, needs."""
    needed = db.column(
        f"""SELECT id FROM faces WHERE id {AMONG} AND (
            {CONFIRMED} OR origin != 'detected'
            OR EXISTS (SELECT 1 FROM rejections WHERE face = faces.id)
            OR EXISTS (SELECT 1 FROM journal CROSS JOIN journal_rows ON entry = journal.id
                       AND journal_rows.kind = 'faces' AND a = faces.id))""",
        [listed(faces)],
    )
    db.run(f"DELETE FROM descriptors WHERE face {AMONG}", [listed(needed)])
    db.run(f"UPDATE faces SET fresh = 0 WHERE id {AMONG}", [listed(needed)])
    delete_faces(db, set(faces) - set(needed))


def note_tag(db: Database, face: int, name: str) -> bool:
    """Whether this name is new to this face's tags."""
    return bool(db.run("INSERT OR IGNORE INTO tags VALUES (?, ?)", [face, name]))


def was_tagged(db: Database, face: int, name: str) -> bool:
    return bool(db.value("SELECT 1 FROM tags WHERE face = ? AND name = ?", [face, name]))


def tag_names(db: Database, photo: int) -> set[str]:
    return set(db.column("SELECT name FROM faces JOIN tags ON face = id WHERE photo = ?", [photo]))


def mark_tagged(db: Database, photos: Collection[int]) -> None:
    db.run(f"UPDATE photos SET tagged = 1 WHERE id {AMONG}", [listed(photos)])
