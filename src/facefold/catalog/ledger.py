"""An export's record of the folders and files that it made. It lives in the export."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from facefold.catalog.database import AMONG, Database, listed

_SCHEMA = [
    """CREATE TABLE folders (
        key TEXT PRIMARY KEY, name TEXT NOT NULL, owner TEXT NOT NULL
    ) WITHOUT ROWID""",
    """CREATE TABLE files (
        folder TEXT NOT NULL, name TEXT NOT NULL, library TEXT NOT NULL,
        photo TEXT NOT NULL, pattern TEXT NOT NULL, digest TEXT NOT NULL,
        size INTEGER NOT NULL, mtime_ns INTEGER,
        source_mtime_ns INTEGER NOT NULL, source BLOB NOT NULL,
        PRIMARY KEY (folder, name)
    ) WITHOUT ROWID""",
]
TOP = ""
"""The key of the export's own folder, which needs no claim."""
_REMEDY = "Delete it and export again: the files that are there will be recognised and left alone"


class Claim(NamedTuple):
    """A folder, and whose it is."""

    name: str
    owner: str


class Entry(NamedTuple):
    """One exported photo or sidecar."""

    folder: str
    """The key of its `Claim`."""
    name: str
    library: str
    photo: str
    """The photo's hash, for a sidecar too."""
    pattern: str = ""
    """Which of the photo's sidecars it is; empty for the photo itself."""
    digest: str = ""
    size: int = 0
    mtime_ns: int | None = None
    """None while the name is only reserved: the file may or may not have been written."""
    source_mtime_ns: int = 0
    source: str = ""


class Ledger:
    def __init__(self, path: Path) -> None:
        # A write-ahead log does not work on network drives.
        self._database = Database(path, _SCHEMA, remedy=_REMEDY, wal=False)

    def close(self) -> None:
        self._database.close()

    def read(self) -> tuple[dict[str, Claim], list[Entry]]:
        with self._database.reading():
            folders = self._database.rows("SELECT key, name, owner FROM folders")
            files = self._database.rows("SELECT * FROM files ORDER BY folder, name")
        claims = {key: Claim(name, owner) for key, name, owner in folders}
        return claims, [Entry._make((*row[:-1], os.fsdecode(row[-1]))) for row in files]

    def update(
        self,
        *,
        drop: Iterable[Entry] = (),
        put: Iterable[Entry] = (),
        claims: Mapping[str, Claim] | None = None,
    ) -> None:
        """In one transaction. `claims` replaces all folders; a folder that goes takes its files."""
        database = self._database
        with database.writing():
            if claims is not None:
                database.run("DELETE FROM folders")
                rows = ((key, *claim) for key, claim in claims.items())
                database.run_many("INSERT INTO folders VALUES (?, ?, ?)", rows)
                kept = listed([TOP, *claims])
                database.run(f"DELETE FROM files WHERE folder NOT {AMONG}", (kept,))
            database.run_many(
                "DELETE FROM files WHERE folder = ? AND name = ?",
                ((entry.folder, entry.name) for entry in drop),
            )
            database.run_many(
                "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((*entry[:-1], os.fsencode(entry.source)) for entry in put),
            )

    def names_at_top(self) -> list[str]:
        """The folders, and the files that are in none."""
        sql = "SELECT name FROM folders UNION SELECT name FROM files WHERE folder = ?"
        return self._database.column(sql, (TOP,))

    def folders_in_use(self) -> set[str]:
        return set(self._database.column("SELECT DISTINCT folder FROM files"))
