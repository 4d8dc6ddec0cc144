"""No library is made, emptied or lost without a word."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from facefold import Library
from facefold.errors import CatalogError
from tests.support import hashes, run


def test_a_listing_makes_no_library(tmp_path):
    result = run("people", "--library", tmp_path)
    assert (result.returncode, "no library in" in result.stderr) == (1, True)
    default = os.environ | {"FACEFOLD_LIBRARY": str(tmp_path / "default")}
    assert run("people", "--json", env=default).stdout == "[]\n"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("damage", ["emptied", "deleted", "blank"])
def test_a_lost_catalog_is_damage_and_its_spare_is_kept(library, damage):
    library.name(1, "Anna")
    library.close()
    catalog, spare = library.folder / "catalog.sqlite3", library.folder / "decisions.json"
    before = spare.read_bytes()
    catalog.unlink()
    if damage != "deleted":
        catalog.touch()
    if damage == "blank":
        with closing(sqlite3.connect(catalog)) as blank:
            blank.execute("VACUUM")
    with pytest.raises(CatalogError, match="decisions restore"):
        Library(library.folder)
    assert spare.read_bytes() == before


def test_a_read_only_library_is_listed_and_left_as_it_is(library, monkeypatch):
    library.reject(library.faces(library.name(1, "Anna").id)[0].id)
    library.close()
    before = hashes(library.folder)
    monkeypatch.setattr(os, "access", lambda *_: False)  # No mode stops a test that runs as root.
    with Library(library.folder) as locked:
        assert "Anna" in [person.name for person in locked.people()]
        assert (bool(locked.find("Anna")), locked.status().photos) == (True, 22)
        with pytest.raises(CatalogError, match="permissions"):
            locked.name(2, "Ben")
    assert hashes(library.folder) == before


@pytest.mark.skipif(os.name == "nt", reason="Windows does not let go of an open file")
def test_a_folder_that_goes_missing_is_not_made_again(library):
    shutil.rmtree(library.folder)
    for work in (library.group, lambda: library.name(1, "Anna")):
        with pytest.raises(CatalogError, match="no longer there"):
            work()
    library.keep_spare()
    library.close()
    assert not library.folder.exists()
