"""An export's record of the folders and files that it made. It lives in the export."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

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
        recipe TEXT NOT NULL DEFAULT '', pending TEXT NOT NULL DEFAULT '',
        alias BLOB NOT NULL DEFAULT '',
        PRIMARY KEY (folder, name)
    ) WITHOUT ROWID""",
]
_MIGRATIONS = [
    [
        "ALTER TABLE files ADD recipe TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE files ADD pending TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE files ADD alias BLOB NOT NULL DEFAULT ''",
    ]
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
    recipe: str = ""
    """How its content was made from the original's; empty if they are the same."""
    pending: str = ""
    """The digest and recipe of a content that is about to take this name, and may have."""
    alias: str = ""
    """The name that its photo was to have, if that is not the original's."""


_COLUMNS = ", ".join(Entry._fields)
_PATHS = (Entry._fields.index("source"), Entry._fields.index("alias"))


class Ledger:
    def __init__(self, path: Path) -> None:
        # A write-ahead log does not work on network drives.
        self._database = Database(path, _SCHEMA, _MIGRATIONS, remedy=_REMEDY, wal=False)

    def close(self) -> None:
        self._database.close()

    def read(self) -> tuple[dict[str, Claim], list[Entry]]:
        with self._database.reading():
            folders = self._database.rows("SELECT key, name, owner FROM folders")
            files = self._database.rows(f"SELECT {_COLUMNS} FROM files ORDER BY folder, name")
        claims = {key: Claim(name, owner) for key, name, owner in folders}
        return claims, [Entry._make(_recoded(row, os.fsdecode)) for row in files]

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
                f"REPLACE INTO files ({_COLUMNS}) VALUES ({', '.join('?' * len(Entry._fields))})",
                (_recoded(entry, os.fsencode) for entry in put),
            )

    def paths(self) -> list[str]:
        """Of every file, from the export's own folder."""
        return self._database.column(
            """SELECT coalesce(folders.name || '/', '') || files.name
            FROM files LEFT JOIN folders ON key = folder"""
        )

    def folders_in_use(self) -> set[str]:
        return set(self._database.column("SELECT DISTINCT folder FROM files"))


def _recoded(row: Iterable[Any], recode: Callable[[Any], object]) -> list[Any]:
    """Paths are stored as the file system's bytes, since not every name is valid text."""
    values = list(row)
    for column in _PATHS:
        values[column] = recode(values[column])
    return values
