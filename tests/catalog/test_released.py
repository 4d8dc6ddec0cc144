"""What each release stored opens, whole, in this one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from facefold import Library
from facefold.records import GroupSettings
from tests.catalog import release

VERSIONS = sorted(folder.name for folder in release.RELEASED.iterdir())


@pytest.fixture(params=VERSIONS)
def stored(request):
    return release.RELEASED / request.param


@pytest.fixture
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


@pytest.fixture
def old(stored, expected, tmp_path):
    release.write_photos(tmp_path)
    for path in map(Path, expected["exported"]):
        release.write_photo(tmp_path / path, int(path.stem))
    for name, path in release.DATABASES.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        script = (stored / f"{name}.sql").read_text("utf-8")
        with closing(sqlite3.connect(tmp_path / path)) as connection:
            connection.executescript(release.moved(script, release.ANYWHERE, tmp_path))
    with Library(tmp_path / "library") as library:
        yield library


def test_the_catalog_shows_what_it_did(old, expected, tmp_path):
    assert release.shown(old, tmp_path).items() <= expected.items()


def test_its_decisions_outlast_a_grouping_and_can_all_be_undone(old):
    confirmed = [face for face in old.faces() if face.confirmed]
    old.group(full=True)
    assert [face for face in old.faces() if face.confirmed] == confirmed
    assert old.face(1).name is None
    old.undo(99)
    old.group()
    assert [(p.name, p.faces) for p in old.people()] == [(None, 4)] * release.PEOPLE


def test_the_ledger_still_owns_its_files(old, expected, tmp_path):
    assert old.export(tmp_path / "out").unchanged == len(expected["exported"])
    old.name("Last", "Renamed")
    old.export(tmp_path / "out")
    assert len(list((tmp_path / "out" / "Renamed").iterdir())) == release.PHOTOS_EACH
    assert not (tmp_path / "out" / "Last").exists()


def test_the_dump_restores(old, stored):
    def named():
        return {(face.photo, face.box, face.name) for face in old.faces() if face.name}

    before = named()
    old.undo(99)
    old.restore_decisions(stored / "decisions.json")
    assert named() == before


def test_a_migrated_catalog_has_the_schema_of_a_new_one(old, tmp_path):
    def schema(library):
        with closing(sqlite3.connect(library.folder / "catalog.sqlite3")) as connection:
            rows = connection.execute("SELECT sql FROM sqlite_master WHERE sql > ''")
            return sorted("".join(sql.split()) for [sql] in rows)

    with Library(tmp_path / "new") as new:
        assert schema(old) == schema(new)


def test_its_counts_stay_right_while_its_history_is_undone(old):
    while old.history():
        old.undo(regroup=False)
        for person in old.people() + old.people("hidden"):
            faces = old.faces(person.id)
            assert (person.faces, person.suggested) == (len(faces), sum(f.suggested for f in faces))
    assert not any(face.confirmed for face in old.faces())


def test_its_next_grouping_is_a_full_one_and_nothing_waits_for_it(old, tmp_path):
    last = old.last_grouping()
    assert (last.settings, old.status().cutoff) == (GroupSettings(), last.cutoff)
    assert old.suggestions() == []
    old.export(tmp_path / "out")
    assert old.calibration() is None
    old.regroup()
    assert old.calibration() is not None
    assert old.last_grouping().settings == last.settings
