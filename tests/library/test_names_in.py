import json
import shutil

import pytest

from facefold.errors import InputError
from tests.support import QuickLibrary, hashes


@pytest.fixture
def picasa(data, tmp_path):
    return shutil.copytree(data / "cases" / "picasa-ini", tmp_path / "photos" / "2009")


@pytest.fixture
def blank(pack_folder, tmp_path):
    with QuickLibrary(tmp_path / "blank", model=pack_folder) as library:
        yield library


def named(library):
    return [face.name for face in sorted(library.faces(), key=lambda face: face.box.left)]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf[TWO.JPG]\r\nhalf a line\r\n"])
def test_picasas_faces_take_their_names(blank, picasa, start):
    ini = picasa / ".picasa.ini"
    ini.write_bytes(start + ini.read_bytes())
    report = blank.scan(picasa)
    assert (report.tagged, report.from_picasa, named(blank)) == (2, 2, ["Anna", "Ben"])


def test_names_that_are_only_in_picasas_contacts_are_asked_for(blank, picasa):
    ini = picasa / ".picasa.ini"
    ini.write_text("[two.jpg]" + ini.read_text().partition("[two.jpg]")[2])
    [missing] = blank.scan(picasa).unread_tags
    assert (missing.path, "contacts.xml" in missing.reason) == (ini, True)
    (picasa.parent / "contacts.xml").write_text(
        '<contacts><contact id="1111111111111111" name="Ann &amp; Co"/>'
        '<contact name="Ben" id="2222222222222222"></contact></contacts>'
    )
    assert not blank.scan(picasa, retry=True).unread_tags
    assert named(blank) == ["Ann & Co", "Ben"]


def test_an_apple_library_gives_its_originals_and_is_never_written_to(blank, data, tmp_path):
    folder = shutil.copytree(data / "cases" / "apple-library-previews", tmp_path / "Pictures")
    before = hashes(folder)
    assert blank.scan(folder).analysed == 4
    blank.assign("Anna", [face.id for face in blank.faces()])
    report = blank.write_tags()
    assert [each.path.suffix for each in report.problems()] == [".photoslibrary"]
    with pytest.raises(InputError, match="another program manages"):
        blank.export(folder / "Photos Library.photoslibrary" / "By person")
    assert hashes(folder) == before


def test_takeouts_names_are_offered_for_the_groups_that_they_go_with(album, tmp_path):
    folder = shutil.copytree(album.folder, tmp_path / "photos")
    for path, subjects in album.truth.items():
        people = [{"name": f"No. {subject} of ORL"} for subject in subjects]
        photo = folder / path.relative_to(album.folder)
        photo.with_name(photo.name + ".json").write_text(json.dumps({"people": people}))
    with QuickLibrary(tmp_path / "library", model="dlib") as library:
        assert library.scan(folder).mentioned == len(album.truth)
        library.group()
        assert library.people("named") == []
        first, second, *_ = offers = library.suggested_names()
        assert len(offers) == 4
        for offer in offers:
            for photo in library.find(offer.person.id):
                subjects = album.truth[album.folder / photo.path.relative_to(folder)]
                assert offer.name in [f"No. {subject} of ORL" for subject in subjects]
        library.name(first.person.id, first.name)
        library.decline_name(second.person.id, second.name)
        library.regroup(full=True)
        assert [each.name for each in library.suggested_names()] == [o.name for o in offers[2:]]
        library.forget_person(first.name)
    assert first.name.encode() not in (tmp_path / "library" / "catalog.sqlite3").read_bytes()
