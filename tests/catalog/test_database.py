import os
import sqlite3
from contextlib import closing

import pytest

from facefold import Library
from facefold.catalog.database import Database
from facefold.errors import CatalogError

FIRST = ["CREATE TABLE notes (text)", "INSERT INTO notes VALUES ('kept')"]


def opened(path, schema, *migrations):
    return closing(Database(path, schema, migrations, remedy="Start again"))


def test_a_migration_backs_up_first(tmp_path):
    with opened(tmp_path / "db", FIRST):
        pass
    with opened(tmp_path / "db", FIRST, ["ALTER TABLE notes ADD extra DEFAULT 7"]) as db:
        assert db.rows("SELECT * FROM notes") == [("kept", 7)]
        [backup] = db.backups()
    with opened(backup, FIRST) as old:
        assert old.rows("SELECT * FROM notes") == [("kept",)]


def test_a_migration_that_fails_changes_nothing(tmp_path):
    with opened(tmp_path / "db", FIRST):
        pass
    with pytest.raises(sqlite3.OperationalError):
        opened(tmp_path / "db", FIRST, ["DELETE FROM notes", "not SQL"])
    with opened(tmp_path / "db", FIRST) as db:
        assert db.column("SELECT text FROM notes") == ["kept"]


def test_a_newer_catalog_is_refused_untouched(library):
    library.close()
    path = library.folder / "catalog.sqlite3"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    with pytest.raises(CatalogError, match="newer facefold"):
        Library(library.folder)
    assert path.read_bytes() == before


def test_the_remedy_for_a_damaged_catalog_works(library, album, tmp_path):
    named = library.name(1, "Saved")
    library.close()
    path = library.folder / "catalog.sqlite3"
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(CatalogError, match=r"damaged.*decisions restore"):
        Library(library.folder).people()
    old = library.folder.rename(tmp_path / "damaged")
    with Library(library.folder, model="dlib") as new:
        new.scan(album.folder)
        new.restore_decisions(old / "decisions.json")
        assert new.person("Saved").faces == named.faces


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")
def test_only_the_owner_can_read_a_library(album, tmp_path):
    with Library(tmp_path / "new", model="dlib") as library:
        library.scan(next(iter(album.truth)))
        library.assign("Private", 1)
        library.keep_spare()
        assert not any(p.stat().st_mode & 0o77 for p in [library.folder, *library.folder.iterdir()])
