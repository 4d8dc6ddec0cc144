"""Where photos were last seen, and the files that could not be read."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from facefold.catalog import dates, versions
from facefold.catalog.database import AMONG, Database, listed
from facefold.photos import PhotoFile
from facefold.photos.dates import PhotoDate
from facefold.records import Skipped

UNDER = "({0} = ? OR ({0} >= ? AND {0} < ?))"
"""A path column is a given path or lies below it; bind `bounds`."""


class KnownFile(NamedTuple):
    size: int
    mtime_ns: int
    sidecars: str
    online: bool
    fingerprint: str | None
    touched: str
    photo: int


def bounds(root: Path) -> tuple[bytes, bytes, bytes]:
    exact, separator = os.fsencode(root), os.fsencode(os.sep)
    stem = exact.rstrip(separator)
    return exact, stem + separator, stem + bytes([separator[0] + 1])


def as_path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def files_under(db: Database, root: Path) -> dict[bytes, KnownFile]:
    rows = db.rows(
        f"""SELECT path, files.size, mtime_ns, sidecars, online, fingerprint, touched, photo
        FROM files JOIN photos ON photos.id = photo WHERE {UNDER.format("path")}""",
        bounds(root),
    )
    return {row[0]: KnownFile._make(row[1:]) for row in rows}


def photos_under(db: Database, root: Path) -> list[tuple[int, Path]]:
    sql = f"SELECT photo, path FROM files WHERE online AND {UNDER.format('path')} ORDER BY path"
    return [(photo, as_path(path)) for photo, path in db.rows(sql, bounds(root))]


def all_photos_under(db: Database, root: Path) -> list[int]:
    return db.column(f"SELECT DISTINCT photo FROM files WHERE {UNDER.format('path')}", bounds(root))


def knows(db: Database, root: Path) -> bool:
    places = (("files", "path"), ("failures", "path"), ("photos", "last_path"))
    return any(
        db.value(f"SELECT 1 FROM {table} WHERE {UNDER.format(column)} LIMIT 1", bounds(root))
        for table, column in places
    )


def first_paths(db: Database, photos: Iterable[int]) -> dict[int, Path]:
    """Where each photo is, or last was."""
    rows = db.rows(
        f"""SELECT id, coalesce((SELECT min(path) FROM files WHERE photo = id), last_path)
        FROM photos WHERE id {AMONG}""",
        [listed(photos)],
    )
    return {photo: as_path(path) for photo, path in rows if path}


def photos_with_stem(db: Database, stem: Path) -> list[int]:
    start = os.fsencode(stem)
    sql = "SELECT photo FROM files WHERE path > ? AND path < ?"
    return db.column(sql, [start + b".", start + b"/"])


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


def record(db: Database, file: PhotoFile, photo: int, date: PhotoDate | None = None) -> None:
    """`date` is what the file's sidecars, name or folder say."""
    before = photo_at(db, file.path)
    if before not in (None, photo):
        remove(db, [file.path])
    stored = os.fsencode(file.path)
    db.run(
        """REPLACE INTO files (path, photo, size, mtime_ns, sidecars, online, date, date_source,
        touched) VALUES (?, ?, ?, ?, ?, 1, ?, ?, ?)""",
        [
            *(stored, photo, file.size, file.mtime_ns, file.sidecar_stamp),
            *(*dates.columns(date), file.touched),
        ],
    )
    db.run("DELETE FROM failures WHERE path = ?", [stored])
    db.run("UPDATE photos SET last_path = NULL WHERE id = ? AND last_path IS NOT NULL", [photo])
    if db.value("SELECT present FROM photos WHERE id = ?", [photo]) and not versions.is_linked(
        db, photo
    ):
        dates.choose(db, [photo])
    else:
        versions.arrange(db, photo)


def remove(db: Database, paths: Iterable[Path]) -> None:
    """These files are no more. Their photos keep their faces and decisions."""
    last_seen = {}
    for path in map(os.fsencode, paths):
        for photo in db.column("DELETE FROM files WHERE path = ? RETURNING photo", [path]):
            last_seen[photo] = path
    db.run_many(
        """UPDATE photos SET last_path = ? WHERE id = ?
        AND NOT EXISTS (SELECT 1 FROM files WHERE photo = id)""",
        ((path, photo) for photo, path in last_seen.items()),
    )
    for photo in last_seen:
        versions.arrange(db, photo)


def set_touched(db: Database, touched: Mapping[Path, str]) -> None:
    rows = ((stamp, os.fsencode(path)) for path, stamp in touched.items())
    db.run_many("UPDATE files SET touched = ? WHERE path = ?", rows)


def restamp(db: Database, path: Path, old: str | None, new: str) -> None:
    sql = "UPDATE files SET sidecars = ? WHERE path = ? AND sidecars = ?"
    db.run(sql, [new, os.fsencode(path), old])


def set_online(db: Database, paths: Iterable[Path], online: bool) -> None:
    sql = (
        "UPDATE files SET online = :online WHERE path = :path AND online != :online RETURNING photo"
    )
    changed = [db.value(sql, {"online": online, "path": os.fsencode(path)}) for path in paths]
    for photo in set(filter(None, changed)):
        versions.arrange_if_linked(db, photo)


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


def peeks_under(db: Database, root: Path) -> dict[bytes, tuple[str, str]]:
    """Each file's stamp when it was looked into, and what it was."""
    sql = f"SELECT path, stamp, kind FROM peeks WHERE {UNDER.format('path')}"
    return {path: (stamp, kind) for path, stamp, kind in db.rows(sql, bounds(root))}


def set_peeks(db: Database, new: Mapping[bytes, tuple[str, str]], gone: Iterable[bytes]) -> None:
    db.run_many("DELETE FROM peeks WHERE path = ?", ([path] for path in gone))
    db.run_many("REPLACE INTO peeks VALUES (?, ?, ?)", ((path, *new[path]) for path in new))


def drop_failures(db: Database, paths: Sequence[bytes]) -> None:
    db.run_many("DELETE FROM failures WHERE path = ?", ([path] for path in paths))
