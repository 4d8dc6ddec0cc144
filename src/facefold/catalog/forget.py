"""Forgetting. After either kind, `Database.scrub` removes the traces."""

from collections.abc import Collection
from pathlib import Path

from facefold.catalog import journal
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.paths import UNDER, bounds
from facefold.catalog.people import photos_of, recounting


def erase_faces(db: Database, faces: Collection[int]) -> None:
    """Only the boxes stay, so that no later scan describes these faces again."""
    among = [listed(faces)]
    with recounting(db, photos_of(db, faces)):
        for table in ("descriptors", "thumbnails", "tags", "rejections"):
            db.run(f"DELETE FROM {table} WHERE face {AMONG}", among)
        db.run(
            f"""UPDATE faces SET origin = 'forgotten', person = NULL, score = 0, quality = 0,
            centrality = 0, fresh = 0, pinned = 1, claim = NULL WHERE id {AMONG}""",
            among,
        )


def erase_person(db: Database, person: int) -> int:
    """The number of faces erased."""
    journal.end_history(db)
    faces = db.column("SELECT id FROM faces WHERE person = ?", [person])
    erase_faces(db, faces)
    db.run("DELETE FROM tags WHERE name = (SELECT name FROM identities WHERE person = ?)", [person])
    db.run("DELETE FROM apart WHERE ? IN (person, other)", [person])
    for table in ("identities", "rejections"):
        db.run(f"DELETE FROM {table} WHERE person = ?", [person])
    return len(faces)


def photos_only_under(db: Database, root: Path) -> list[int]:
    """The photos that are, or last were, at or below `root`, and nowhere else."""
    under = UNDER.format("path")
    return db.column(
        f"""SELECT photo FROM files WHERE {under}
        EXCEPT SELECT photo FROM files WHERE NOT {under}
        UNION SELECT id FROM photos WHERE {UNDER.format("last_path")}""",
        bounds(root) * 3,
    )


def erase_path(db: Database, root: Path) -> int:
    """The number of faces erased. A photo with a copy elsewhere loses only this path."""
    journal.end_history(db)
    photos = photos_only_under(db, root)
    among = [listed(photos)]
    faces = db.value(f"SELECT count(*) FROM faces WHERE photo {AMONG}", among)
    persons = db.column(f"SELECT DISTINCT person FROM faces WHERE photo {AMONG}", among)
    with recounting(db, photos):
        db.run(f"DELETE FROM photos WHERE id {AMONG}", among)
    for table in ("files", "failures"):
        db.run(f"DELETE FROM {table} WHERE {UNDER.format('path')}", bounds(root))
    for person in persons:
        if person and not db.value("SELECT 1 FROM faces WHERE person = ? LIMIT 1", [person]):
            erase_person(db, person)
    return int(faces)
