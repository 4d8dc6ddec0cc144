"""What the library remembers, and `update`."""

import shutil

import pytest

from facefold.errors import InputError, NotFoundError, UnpluggedError
from tests.export.shelf import unzipped
from tests.support import QuickLibrary, hashes


@pytest.fixture
def photos(album, tmp_path):
    return shutil.copytree(album.folder, tmp_path / "photos")


@pytest.fixture
def home(library, album, photos):
    """The album's library, moved to photos that a test may change, with everyone named."""
    library.scan(photos)
    library.forget_path(album.folder)
    for person in library.people():
        library.name(person.id, ["Anna", "Bo", "Cy", "Dee"][person.id - 1])
    with QuickLibrary(library.folder) as quick:
        yield quick


def held_back(home, photos, name="Anna"):
    """Takes a photo of one person away, and returns what brings it back."""
    path = home.find(name, without={"Anna", "Bo", "Cy", "Dee"} - {name})[0].path
    content = path.read_bytes()
    path.unlink()
    home.scan(photos)
    return path, lambda: path.write_bytes(content)


def names_in(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


def test_update_refreshes_every_kind_of_export_with_its_options(home, photos, tmp_path):
    path, bring_back = held_back(home, photos)
    home.scan(photos, exclude=["private"])
    home.export(tmp_path / "links", mode="hardlink")
    home.export(tmp_path / "zips", zip=True, without="Bo")
    home.album(tmp_path / "album", "Anna", max_size=50)
    home.album(tmp_path / "sent", any_of=["Anna", "Cy"], zip=True)
    idle = home.update()
    assert (idle.gained, idle.failures, len(idle.exports)) == ((), (), 4)
    assert not any(export.changes for export in idle.exports.values())

    bring_back()
    (photos / "private").mkdir()
    (photos / "private" / "x.jpg").write_bytes(path.read_bytes() + b"\0")
    report = home.update()
    assert [(person.name, gain) for person, gain in report.gained] == [("Anna", 1)]
    assert (tmp_path / "links" / "Anna" / path.name).samefile(path)
    assert path.name in unzipped(tmp_path / "zips" / "Anna.zip")
    assert path.name in unzipped(tmp_path / "sent.zip")
    assert (tmp_path / "album" / path.name).stat().st_size < path.stat().st_size
    assert "Bo.zip" not in names_in(tmp_path / "zips")

    home.reject([face.id for face in home.faces(photo=path)])
    (tmp_path / "sent.zip").unlink()
    assert home.update().failures == ()
    assert not (tmp_path / "album" / path.name).exists()
    assert not (tmp_path / "sent.zip").exists()


def test_what_is_unplugged_is_a_failure_and_the_rest_is_updated(home, photos, tmp_path):
    home.export(tmp_path / "usb")
    home.export(tmp_path / "here")
    shutil.rmtree(tmp_path / "usb")
    photos.rename(tmp_path / "away")
    photos.mkdir()
    home.name("Anna", "Ann")
    report = home.update()
    assert [str(photos) in report.failures[0], "usb is not there" in report.failures[1]] == [1, 1]
    assert "Ann" in names_in(tmp_path / "here")
    assert not (tmp_path / "usb").exists()
    assert not any(photo.online for photo in home.find("Ann"))

    photos.rmdir()
    (tmp_path / "away").rename(photos)
    with pytest.raises(UnpluggedError, match="anew"):
        home.export(tmp_path / "usb")
    assert home.export(tmp_path / "usb", anew=True).exported == 22
    shutil.rmtree(tmp_path / "usb")
    home.drop(tmp_path / "usb")
    assert home.update().failures == ()
    with pytest.raises(NotFoundError):
        home.drop(tmp_path / "usb")


def test_forgetting_a_path_forgets_what_was_remembered_of_it(home, photos, tmp_path):
    home.export(tmp_path / "out", within=photos)
    home.forget_path(photos)
    assert bytes(photos) not in (home.folder / "catalog.sqlite3").read_bytes()


def test_a_watch_waits_for_a_file_to_be_whole_and_follows_decisions(
    home, photos, tmp_path, monkeypatch
):
    path, bring_back = held_back(home, photos)
    home.export(tmp_path / "out")
    growing = [lambda size=size: path.write_bytes(b"\xff\xd8\xff" * size) for size in (1, 2, 3)]
    events = iter([list, list, *growing, bring_back, list, lambda: home.name("Bo", "Bob")])
    monkeypatch.setattr("facefold.library.updating.time.sleep", lambda _: next(events)())
    watch = home.watch()
    first, second, _ = next(watch), next(watch), next(watch)
    assert (first.gained, second.gained[0][0].name, second.scans[0].skipped) == ((), "Anna", ())
    assert "Bob" in names_in(tmp_path / "out")


def test_an_opt_out_lasts_through_later_exports_merges_and_forgetting(home, photos, tmp_path):
    out, theirs = tmp_path / "out", {photo.path.name for photo in home.find("Bo")}

    def leaked():
        return theirs & {path.name for path in out.rglob("*.jpg")}

    home.export(out)
    assert leaked() == theirs
    home.unname("Bo")
    assert home.export(out, without=2).withheld == len(theirs)
    part = home.split([face.id for face in home.faces(2)][1:], "Kid")
    assert home.merge(2, part.id).id != 2
    assert (home.export(out).opted_out, leaked()) == (("Kid",), set())
    home.export(out, everyone=True)
    assert leaked() == theirs
    home.export(out, without="Kid")
    home.forget_person("Kid")
    home.update()
    assert leaked() == set()


def test_hidden_people_are_people_and_only_needs_names(library, tmp_path):
    library.ignore_person(1)
    report = library.export(tmp_path / "out")
    assert (report.hidden, report.without_people) == (5, 0)
    with pytest.raises(InputError, match="nobody has a name"):
        library.export(tmp_path / "out", only="named")


def test_an_album_of_the_best_is_just_that(home, photos, tmp_path):
    originals, out = hashes(photos), tmp_path / "best"
    either = home.find(any_of=["Anna", "Bo"])
    assert set(either) == {*home.find("Anna"), *home.find("Bo")}
    assert set(home.find("Cy", any_of=["Anna", "Bo"])) == set(home.find("Cy")) & set(either)
    for number in (3, 2):
        home.album(out, any_of=["Anna", "Bo"], best=number, date_first=True)
        best = home.find(any_of=["Anna", "Bo"], best=number)
        assert len(best) == len(names_in(out)) == number
        assert all(any(name.endswith(f" {p.path.name}") for p in best) for name in names_in(out))
    assert hashes(photos) == originals
