"""A versioned SQLite file: connections, transactions, migrations and readable errors."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from facefold.errors import CatalogError, NotFoundError
from facefold.files import replacing

Values = Sequence[object] | Mapping[str, object]
Row = tuple[Any, ...]

BUSY_SECONDS = 60

_PRAGMAS = (
    "foreign_keys = ON",
    "synchronous = FULL",
    "cache_size = 512",  # In pages: a size in bytes is fixed before a new file's page size is.
    "secure_delete = ON",  # Otherwise a replaced descriptor would linger in a free page.
)

AMONG = "IN (SELECT value FROM json_each(?))"
"""Membership in a list of any length, which is bound with `listed`."""


def listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))


class Database:
    """One file, usable from any thread.

    `schema` holds the statements that make a new file. `migrations[0]` takes a file of version 1 to
    version 2, and so on up to that schema. `remedy` ends the message about a damaged file.
    """

    def __init__(
        self,
        path: Path,
        schema: Sequence[str],
        migrations: Sequence[Sequence[str]] = (),
        *,
        remedy: str,
        wal: bool = True,
        may_be_new: bool = True,
    ) -> None:
        self.path = path
        self._schema, self._migrations = schema, migrations
        self._version = len(migrations) + 1
        self._remedy = remedy
        self._may_be_new, self._existed = may_be_new, path.exists()
        self.writable = not self._existed or all(os.access(p, os.W_OK) for p in (path, path.parent))
        self._local: threading.local | None = threading.local()
        try:
            self._migrate(wal)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Another thread's connection may be in a query, so it closes when that lets go of it."""
        local, self._local = self._local, None
        if connection := getattr(local, "connection", None):
            connection.close()

    def rows(self, sql: str, values: Values = ()) -> list[Row]:
        with self._explained():
            return self._connection().execute(sql, values).fetchall()

    def row(self, sql: str, values: Values = ()) -> Row | None:
        return next(iter(self.rows(sql, values)), None)

    def column(self, sql: str, values: Values = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, values)]

    def value(self, sql: str, values: Values = ()) -> Any:
        row = self.row(sql, values)
        return row[0] if row else None

    def chunks(self, sql: str, values: Values = (), size: int = 2048) -> Iterator[list[Row]]:
        with self._explained(), closing(self._connection().execute(sql, values)) as cursor:
            while chunk := cursor.fetchmany(size):
                yield chunk

    def run(self, sql: str, values: Values = ()) -> int:
        """The number of rows changed."""
        with self._explained():
            return self._connection().execute(sql, values).rowcount

    def run_many(self, sql: str, values: Iterable[Values]) -> None:
        with self._explained():
            self._connection().executemany(sql, values)

    def check_present(self) -> None:
        """An open file outlives its name, and SQLite would make a new one without a word."""
        if self._existed and not self.path.exists():
            raise CatalogError(
                f"{self.path} is no longer there. If its folder was moved, or its drive unplugged, "
                "put it back and start again"
            )

    def writing(self) -> AbstractContextManager[None]:
        """All of the block's changes, or none. An inner block is part of the outer one."""
        self.check_present()
        return self._transaction("BEGIN IMMEDIATE")

    def reading(self) -> AbstractContextManager[None]:
        """The block's queries see one state, whatever others write meanwhile."""
        return self._transaction("BEGIN")

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Inside a transaction: an error takes back only this block's changes."""
        self.run("SAVEPOINT attempt")
        try:
            yield
        except Exception:
            if self._connection().in_transaction:  # A full disk ends the whole of it.
                self.run("ROLLBACK TO attempt")
                self.run("RELEASE attempt")
            raise
        self.run("RELEASE attempt")

    def backups(self) -> list[Path]:
        return sorted(self.path.parent.glob(f"{self.path.name}.v*.backup"))

    def scrub(self) -> None:
        """Leave no trace of deleted rows in the file, its log or its backups."""
        for backup in self.backups():
            backup.unlink()
        self.rows("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise CatalogError(
                f"another program is reading {self.path}; what was erased stays in its log file "
                "until that program ends"
            )

    def _connection(self) -> sqlite3.Connection:
        if (local := self._local) is None:
            raise CatalogError(f"{self.path} has been closed")
        connection: sqlite3.Connection | None = getattr(local, "connection", None)
        if connection is None:
            self.check_present()
            connection = sqlite3.connect(
                self._address(), timeout=BUSY_SECONDS, isolation_level=None, uri=True
            )
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
            local.connection = connection
        return connection

    def _address(self) -> str:
        """Reading a file with a write-ahead log takes a scratch file beside it, unless SQLite is
        told that it cannot change."""
        address = f"file:{quote(os.fsencode(self.path))}"
        has_log = self.path.with_name(f"{self.path.name}-wal").exists()
        return address if self.writable or has_log else f"{address}?immutable=1"

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._explained():
            connection = self._connection()
            if connection.in_transaction:
                yield
                return
            try:
                connection.execute(begin)
                yield
                connection.commit()
            except BaseException:
                connection.rollback()
                raise

    def _migrate(self, wal: bool) -> None:
        version = self.value("PRAGMA user_version")
        if version > self._version:
            raise CatalogError(
                f"{self.path} was written by a newer facefold (format {version}; this one reads "
                f"up to {self._version}). It is untouched: upgrade facefold to open it"
            )
        if version == self._version:
            return
        if not (version or self._may_be_new):
            raise CatalogError(f"{self.path} is damaged (it is empty). {self._remedy}")
        if version and not self.writable:
            raise CatalogError(
                f"{self.path} is from an older release and is read-only; to open it, copy its "
                "folder to where it can be brought up to date"
            )
        # Changing the journal mode does not wait for other writers, so openers take turns.
        from filelock import FileLock

        with FileLock(self.path.with_name(f"{self.path.name}.lock"), mode=0o600):
            self._upgrade(wal)

    def _upgrade(self, wal: bool) -> None:
        version = self.value("PRAGMA user_version")
        if version >= self._version:
            return
        if version:
            self._back_up(version)
        elif self.value("SELECT count(*) FROM sqlite_master"):
            raise CatalogError(f"{self.path} is some other program's database")
        elif wal:
            self.rows("PRAGMA page_size = 16384")
            self.rows("PRAGMA journal_mode = WAL")
        with self.writing():
            for statements in self._migrations[version - 1 :] if version else [self._schema]:
                for statement in statements:
                    self.run(statement)
            self.run(f"PRAGMA user_version = {self._version}")

    def _back_up(self, version: int) -> None:
        backup = self.path.with_name(f"{self.path.name}.v{version}.backup")
        with self._explained(), replacing(backup) as partial:
            partial.touch(0o600)
            with closing(sqlite3.connect(partial)) as copy:
                self._connection().backup(copy)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OverflowError as error:
            raise NotFoundError("that number is too large to be an id") from error
        except sqlite3.DatabaseError as error:
            message = self._explain(error)
            if message is None:
                raise
            raise CatalogError(message) from error

    def _explain(self, error: sqlite3.DatabaseError) -> str | None:
        """None for an error that only a bug of ours can cause."""
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                return f"{self.path} is damaged ({error}). {self._remedy}"
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return f"another command is writing to {self.path}; try again when it has ended"
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return (
                    f"cannot write {self.path}: the disk is full or failing ({error}). What was "
                    "saved is safe; free some space and run the command again"
                )
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                return f"cannot use {self.path} ({error}); check its permissions and free space"
        return None
