import shutil
import zipfile

import pytest

from facefold.errors import ExportError, InputError
from facefold.export.audience import Audience
from facefold.export.rendering import Rendering
from tests.export.shelf import picture, unzipped

PRIVATE = {"zipped": True, "rendering": Rendering(private=True, names=("Anna Meier", "Bo"))}


@pytest.fixture
def party(shelf):
    shelf.names = {1: "Anna Meier", 2: "Bo"}
    return shelf.add("a/x.jpg", 1, 2), shelf.add("b/x.jpg", 2)


def zips(shelf):
    return {name: unzipped(shelf.out / name) for name in shelf.tree() if name.endswith(".zip")}


def test_a_zip_holds_its_persons_photos_and_nothing_else(shelf, party):
    party[0].with_name("x.jpg.xmp").write_text("Anna Meier and Bo")
    shelf.add("AnnaMeier_and_Bo.jpg", 1, 2, content=picture(1, comment="Anna Meier, Bo"))
    foretold, report = shelf.export(dry_run=True, **PRIVATE), shelf.export(**PRIVATE)
    assert foretold == report
    assert report.folders == {"Anna Meier.zip": 2, "Bo.zip": 3}
    assert sorted(zips(shelf)["Anna Meier.zip"]) == ["AnnaMeier_and.jpg", "x.jpg"]
    assert sorted(zips(shelf)["Bo.zip"]) == ["and_Bo.jpg", "x (2).jpg", "x.jpg"]
    assert zips(shelf)["Bo.zip"]["x.jpg"] == party[0].read_bytes()
    raw = shelf.tree()["Bo.zip"]
    assert b"Anna" not in raw and bytes(shelf.photos) not in raw


def test_only_the_zips_that_changed_are_written_again(shelf, party):
    shelf.export(**PRIVATE)
    assert not shelf.export(**PRIVATE).changes
    shelf.regroup(party[1], 3)
    report = shelf.export(**PRIVATE)
    assert sorted(change.path for change in report.changes) == [
        str(shelf.out / name) for name in ("Bo.zip", "Person 3.zip")
    ]
    assert (report.written, report.removed, report.unchanged) == (1, 1, 2)
    for name in ("bo", "Bob"):
        shelf.names[2] = name
        shelf.export(**PRIVATE)
        assert sorted(zips(shelf)) == sorted(["Anna Meier.zip", f"{name}.zip", "Person 3.zip"])


def test_folders_and_zips_give_way_to_each_other(shelf, party):
    shelf.export()
    folders = shelf.tree()
    shelf.export(**PRIVATE)
    assert sorted(shelf.tree()) == ["Anna Meier.zip", "Bo.zip"]
    shelf.export()
    assert shelf.tree() == folders


def test_other_zips_are_never_touched(shelf, party):
    shelf.out.mkdir()
    (shelf.out / "Bo.zip").write_text("mine")
    shelf.export(**PRIVATE)
    shutil.copy(shelf.out / "Bo (2).zip", shelf.out / "sent.zip")
    shelf.export(library="another", **PRIVATE)
    shelf.known.clear()
    shelf.export(library="another", **PRIVATE)
    shelf.known.clear()
    assert {"Bo.zip", "sent.zip"} <= shelf.tree().keys()
    assert shelf.tree()["Bo.zip"] == b"mine"


@pytest.mark.parametrize("what", ["edited", "last copy"])
def test_a_zip_that_may_not_go_is_set_aside(shelf, party, what):
    shelf.export(**PRIVATE)
    if what == "edited":
        with zipfile.ZipFile(shelf.out / "Bo.zip", "a") as archive:
            archive.writestr("invoice.txt", "100")
    else:
        party[1].unlink()
    before = shelf.tree()["Bo.zip"]
    report = shelf.export(audience=Audience(withheld=shelf.hashes(party[1])), **PRIVATE)
    assert [what in kept.reason for kept in report.kept] == [True]
    assert shelf.tree()["Earlier zips/Bo.zip"] == before
    assert list(zips(shelf)["Bo.zip"]) == ["x.jpg"]


def test_a_zip_is_whole_or_stays_as_it_was(shelf, party):
    shelf.export(**PRIVATE)
    before = shelf.tree()
    shelf.add("new.jpg", 2)
    party[1].unlink()
    report = shelf.export(**PRIVATE)
    assert "Plug in" in report.failure
    assert (report.folders, shelf.tree()) == ({"Anna Meier.zip": 1}, before)
    report = shelf.export(audience=Audience(withheld=shelf.hashes(party[0])), **PRIVATE)
    assert "must go to nobody" in report.failure and "Bo.zip" in report.failure


def test_an_album_zip_is_one_file_that_overwrites_only_itself(shelf, party):
    shelf.out.mkdir()
    path = shelf.out / "album.zip"
    shelf.album(party[0], out=path, **PRIVATE)
    shelf.album(out=path, **PRIVATE)
    assert [each.name for each in shelf.out.iterdir()] == ["album.zip"]
    assert len(unzipped(path)) == 2
    path.write_text("mine")
    with pytest.raises(ExportError, match="is there already"):
        shelf.album(out=path, **PRIVATE)
    with pytest.raises(InputError, match="cannot be zipped"):
        shelf.export(mode="hardlink", **PRIVATE)
