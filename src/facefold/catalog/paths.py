"""Where photos were last seen, and the files that could not be read."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.people import recounting
from facefold.records import Skipped

UNDER = "({0} = ? OR ({0} >= ? AND {0} < ?))"
"""A path column is a given path or lies below it; bind `bounds`."""


class KnownFile(NamedTuple):
    size: int
    mtime_ns: int
    sidecars: str
    online: bool
    fingerprint: str | None


class PhotoAt(NamedTuple):
    photo: int
    path: Path
    size: int
    mtime_ns: int


def bounds(root: Path) -> tuple[bytes, bytes, bytes]:
    exact, separator = os.fsencode(root), os.fsencode(os.sep)
    stem = exact.rstrip(separator)
    return exact, stem + separator, stem + bytes([separator[0] + 1])


def as_path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def files_under(db: Database, root: Path) -> dict[bytes, KnownFile]:
    rows = db.rows(
        f"""SELECT path, files.size, mtime_ns, sidecars, online, fingerprint
        FROM files JOIN photos ON photos.id = photo WHERE {UNDER.format("path")}""",
        bounds(root),
    )
    return {row[0]: KnownFile._make(row[1:]) for row in rows}


def photos_under(db: Database, root: Path) -> list[tuple[int, Path]]:
    sql = f"SELECT photo, path FROM files WHERE online AND {UNDER.format('path')} ORDER BY path"
    return [(photo, as_path(path)) for photo, path in db.rows(sql, bounds(root))]


def knows(db: Database, root: Path) -> bool:
    places = (("files", "path"), ("failures", "path"), ("photos", "last_path"))
    return any(
        db.value(f"SELECT 1 FROM {table} WHERE {UNDER.format(column)} LIMIT 1", bounds(root))
        for table, column in places
    )


def without_date_source(db: Database) -> list[PhotoAt]:
    """The files whose dates format 1 stored."""
    rows = db.rows(
        """SELECT photo, path, files.size, mtime_ns FROM photos CROSS JOIN files ON photo = id
        WHERE date_source IS NULL AND taken IS NOT NULL AND online ORDER BY path"""
    )
    return [PhotoAt(photo, as_path(path), *stamp) for photo, path, *stamp in rows]


def photo_at(db: Database, path: Path) -> int | None:
    photo: int | None = db.value("SELECT photo FROM files WHERE path = ?", [os.fsencode(path)])
    return photo


def paths_of(db: Database, photo: int) -> list[Path]:
    sql = "SELECT path FROM files WHERE photo = ? ORDER BY online DESC, path"
    return [as_path(path) for path in db.column(sql, [photo])]


def embedded_by_others(db: Database, fingerprint: str) -> list[Path]:
    """The files whose faces some other pack described."""
    sql = """SELECT path FROM files JOIN photos ON photos.id = photo
        WHERE fingerprint IS NOT ? ORDER BY path"""
    return [as_path(path) for path in db.column(sql, [fingerprint])]


def record(db: Database, path: Path, photo: int, size: int, mtime_ns: int, sidecars: str) -> None:
    if photo_at(db, path) not in (None, photo):
        remove(db, [path])
    stored = os.fsencode(path)
    db.run(
        "REPLACE INTO files VALUES (?, ?, ?, ?, ?, 1)", [stored, photo, size, mtime_ns, sidecars]
    )
    db.run("DELETE FROM failures WHERE path = ?", [stored])
    if not db.value("SELECT present FROM photos WHERE id = ?", [photo]):
        with recounting(db, [photo]):
            db.run("UPDATE photos SET present = 1, last_path = NULL WHERE id = ?", [photo])


def remove(db: Database, paths: Iterable[Path]) -> None:
    """These files are no more. Their photos keep their faces and decisions."""
    last_seen = {}
    for path in map(os.fsencode, paths):
        for photo in db.column("DELETE FROM files WHERE path = ? RETURNING photo", [path]):
            last_seen[photo] = path
    held = db.column(f"SELECT photo FROM files WHERE photo {AMONG}", [listed(last_seen)])
    absent = last_seen.keys() - set(held)
    with recounting(db, absent):
        db.run_many(
            "UPDATE photos SET present = 0, last_path = ? WHERE id = ?",
            ((last_seen[photo], photo) for photo in absent),
        )


def restamp(db: Database, path: Path, old: str | None, new: str) -> None:
    sql = "UPDATE files SET sidecars = ? WHERE path = ? AND sidecars = ?"
    db.run(sql, [new, os.fsencode(path), old])


def set_online(db: Database, paths: Iterable[Path], online: bool) -> None:
    db.run_many(
        "UPDATE files SET online = ? WHERE path = ?", ((online, os.fsencode(p)) for p in paths)
    )


def failures_under(db: Database, root: Path) -> dict[bytes, tuple[str, str | None]]:
    """Each failure's reason, and the stamp of the file that would fail the same way again."""
    sql = f"SELECT path, reason, stamp FROM failures WHERE {UNDER.format('path')}"
    return {path: (reason, stamp) for path, reason, stamp in db.rows(sql, bounds(root))}


def failures(db: Database) -> list[Skipped]:
    rows = db.rows("SELECT path, reason FROM failures ORDER BY path")
    return [Skipped(as_path(path), reason) for path, reason in rows]


def add_failures(db: Database, failed: Iterable[Skipped], stamp: str | None = None) -> None:
    db.run_many(
        "INSERT OR IGNORE INTO failures VALUES (?, ?, ?)",
        (
            (os.fsencode(one.path), one.reason.encode(errors="replace").decode(), stamp)
            for one in failed
        ),
    )


def drop_failures(db: Database, paths: Sequence[bytes]) -> None:
    db.run_many("DELETE FROM failures WHERE path = ?", ([path] for path in paths))
