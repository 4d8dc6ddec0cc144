"""Dates from every source, corrections, and what `find` makes of them."""

import json
import shutil
from datetime import datetime

import pytest

from examples.make_sample import orl_faces, side_by_side
from facefold.errors import DecisionError, InputError, NotFoundError
from tests.library import editing
from tests.support import QuickLibrary, exif_of, run

NAMES = ["IMG_20100605_101112.jpg", "2012/a.jpg", "b.jpg", "c.jpg"]


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos" / "2012").mkdir(parents=True)
    for name, portrait in zip(NAMES, orl_faces()[1], strict=False):
        exif = exif_of(DateTimeOriginal="2016:03:04 05:06:07") if name == "c.jpg" else b""
        side_by_side([portrait]).save(tmp_path / "photos" / name, exif=exif)
    return tmp_path / "photos"


@pytest.fixture
def quick(photos, pack_folder, tmp_path):
    with QuickLibrary(tmp_path / "library", model=pack_folder) as library:
        library.scan(photos)
        library.assign("Anna", [face.id for face in library.faces()])
        yield library


def dated(library, path):
    photo = library.photo(path)
    return photo.taken, photo.date_precision, photo.date_source


def test_every_source_in_the_public_case_is_read(data, pack_folder, tmp_path):
    with QuickLibrary(tmp_path, model=pack_folder) as library:
        library.scan(data / "cases" / "dates-outside-exif")
        library.assign("Anna", [face.id for face in library.faces()])
        found = library.find("Anna", since="2019-07-03", until="2019-07-05")
    sources = ["name", "sidecar", "sidecar", "stated", "takeout", "xmp"]
    assert sorted(photo.date_source for photo in found) == sources


@pytest.mark.parametrize(
    ("since", "until", "found", "unjudged"),
    [
        (None, None, [0, 1, 3, 2], 0),
        (2010, "2015", [0, 1], 1),
        ("2010-06", "2010-06", [0], 1),
        ("2012-06", None, [3], 2),
        (None, "2010-06-04", [], 1),
    ],
)
def test_find_takes_what_is_surely_within_and_counts_what_it_cannot_judge(
    quick, photos, since, until, found, unjudged
):
    paths = [photo.path for photo in quick.find("Anna", since=since, until=until)]
    assert paths == [photos / NAMES[number] for number in found]
    assert quick.unjudged("Anna", since=since, until=until) == unjudged


def test_a_correction_wins_follows_edits_and_is_undone(quick, photos):
    path = photos / "c.jpg"
    assert quick.date("1987-06", path) == 1
    editing.resize(path, 0.7)
    quick.scan(photos)
    assert dated(quick, path) == (datetime(1987, 6, 1), "month", "corrected")
    quick.date(None, photos)
    # The edit dropped the EXIF, and the picture keeps the date that it had.
    assert dated(quick, path) == (datetime(2016, 3, 4, 5, 6, 7), "time", "stated")
    quick.undo()
    assert dated(quick, path)[2] == "corrected"
    quick.undo()
    assert dated(quick, path)[2] == "stated"


def test_corrections_are_dumped_and_restored_before_a_scan(quick, photos, pack_folder, tmp_path):
    assert quick.date(1987, photos) == 4
    quick.dump_decisions(dump := tmp_path / "dump.json")
    with QuickLibrary(tmp_path / "new", model=pack_folder) as library:
        library.restore_decisions(dump)
        library.scan(photos)
        assert len(library.find("Anna", since=1987, until=1987)) == 4


def test_a_vague_date_is_before_a_birth_only_if_all_of_it_is(quick, photos):
    quick.date(2000, photos / "b.jpg")
    assert quick.born("Anna", "2000-06").kept == ()
    assert [face.path.name for face in quick.born("Anna", 2001).kept] == ["b.jpg"]


def test_a_date_follows_a_move_and_a_new_sidecar(quick, photos):
    (photos / "1999").mkdir()
    path = shutil.move(photos / "b.jpg", photos / "1999" / "b.jpg")
    quick.scan(photos)
    assert dated(quick, path) == (datetime(1999, 1, 1), "year", "folder")
    takeout = {"title": "b.jpg", "photoTakenTime": {"timestamp": "962712000"}}
    path.with_name("b.jpg.json").write_text(json.dumps(takeout))
    quick.scan(photos)
    assert (dated(quick, path)[0].year, dated(quick, path)[2]) == (2000, "takeout")


def test_mistakes_change_nothing(quick, photos):
    for error, date, path in [
        (InputError, "2999", photos),
        (InputError, "June 1987", photos),
        (NotFoundError, 1987, [photos, photos / "typo.jpg"]),
        (DecisionError, None, photos),
    ]:
        with pytest.raises(error):
            quick.date(date, path)
    assert len(quick.history()) == 1


def test_the_commands(quick, photos):
    where = ("--library", quick.folder)
    assert "1 photo" in run("date", "2011-02", photos / "c.jpg", *where).stdout
    result = run("find", "Anna", "--since", 2011, "--until", "2011-12", *where)
    assert result.stdout.splitlines() == [str(photos / "c.jpg")]
    assert "Could not judge 1 photo" in result.stderr
