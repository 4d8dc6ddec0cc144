"""Forgetting. After either kind, `Database.scrub` removes the traces."""

from collections.abc import Collection, Sequence
from pathlib import Path

from facefold.catalog import journal, mentions, paths, sketches, versions
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.paths import UNDER, as_path, bounds
from facefold.catalog.people import photos_of, recounting
from facefold.catalog.versions import Member


def erase_faces(db: Database, faces: Collection[int]) -> None:
    """Only the boxes stay, so that no later scan describes these faces again."""
    among = [listed(faces)]
    photos = photos_of(db, faces)
    with recounting(db, photos):
        for table in ("descriptors", "thumbnails", "tags", "rejections"):
            db.run(f"DELETE FROM {table} WHERE face {AMONG}", among)
        db.run(
            f"""UPDATE faces SET origin = 'forgotten', person = NULL, score = 0, quality = 0,
            centrality = 0, fresh = 0, pinned = 1, claim = NULL WHERE id {AMONG}""",
            among,
        )
    for photo in photos:
        sketches.obscure_forgotten(db, photo)


def erase_person(db: Database, person: int) -> int:
    """The number of faces erased."""
    journal.end_history(db)
    faces = db.column("SELECT id FROM faces WHERE person = ?", [person])
    erase_faces(db, faces)
    db.run("DELETE FROM tags WHERE name = (SELECT name FROM identities WHERE person = ?)", [person])
    mentions.erase(db, db.value("SELECT name FROM identities WHERE person = ?", [person]))
    db.run("DELETE FROM apart WHERE ? IN (person, other)", [person])
    for table in ("identities", "rejections"):
        db.run(f"DELETE FROM {table} WHERE person = ?", [person])
    return len(faces)


def erase_path(db: Database, root: Path) -> int:
    """The number of faces erased. A picture with a copy elsewhere loses only what is here."""
    journal.end_history(db)
    files = db.column(f"SELECT path FROM files WHERE {UNDER.format('path')}", bounds(root))
    paths.remove(db, map(as_path, files))
    here = set(db.column(f"SELECT id FROM photos WHERE {UNDER.format('last_path')}", bounds(root)))
    photos: set[int] = set()
    for photo in here:
        members = versions.family(db, photo)
        is_elsewhere = any(member.held for member in members)
        if photo not in photos:
            photos |= {member.id for member in members if member.id in here or not is_elsewhere}
            _part_with(db, members, photos)
    among = [listed(photos)]
    faces = db.value(f"SELECT count(*) FROM faces WHERE photo {AMONG}", among)
    persons = db.column(f"SELECT DISTINCT person FROM faces WHERE photo {AMONG}", among)
    with recounting(db, photos):
        db.run(f"DELETE FROM photos WHERE id {AMONG}", among)
    db.run(f"DELETE FROM corrections WHERE photo {AMONG}", among)
    for table in ("failures", "peeks"):
        db.run(f"DELETE FROM {table} WHERE {UNDER.format('path')}", bounds(root))
    for person in persons:
        if person and not db.value("SELECT 1 FROM faces WHERE person = ? LIMIT 1", [person]):
            erase_person(db, person)
    return int(faces)


def _part_with(db: Database, members: Sequence[Member], leaving: Collection[int]) -> None:
    """The versions that stay keep their picture's corrected date, and a number of their own."""
    if staying := [member for member in members if member.id not in leaving]:
        versions.link(db, staying)
        sql = f"UPDATE OR IGNORE corrections SET photo = ? WHERE photo {AMONG}"
        db.run(sql, [staying[0].id, listed(member.id for member in members)])
