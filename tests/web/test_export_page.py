"""The Export page: what it offers, what it asks, and when it shows no tick."""

import shutil

from tests.web.test_actions import settled


def test_it_offers_the_last_export_and_keeps_its_options(owner, library, tmp_path):
    library.name(1, "Anna")
    library.export(tmp_path / "out", only="named", zip=True)
    page = owner.read("/export")
    assert f'value="{tmp_path / "out"}"' in page and "a zip per person; only named" in page
    owner.done("export", folder=str(tmp_path / "out"))
    assert "in 1 zip" in settled(owner, "/export")


def test_a_first_export_is_not_proposed_among_the_photos(library, album, monkeypatch):
    monkeypatch.setattr("facefold.export.places.user_pictures_path", lambda: album.folder)
    assert str(album.folder) not in library.proposed_export().path


def test_it_asks_first_and_owns_up_to_a_failure(owner, library, album, tmp_path):
    photos = shutil.copytree(album.folder, tmp_path / "photos")
    library.scan(photos)
    library.forget_path(album.folder)
    library.export(tmp_path / "usb")
    shutil.rmtree(tmp_path / "usb")
    before = sorted(tmp_path.rglob("*"))
    for folder, words in (
        (photos, "your original photos"),
        (library.folder, "s library"),
        (tmp_path / "usb", "may be unplugged"),
    ):
        owner.done("export", folder=str(folder))
        assert words in settled(owner, "/export")
    assert sorted(tmp_path.rglob("*")) == before
    shutil.rmtree(photos)
    owner.done("export", folder=str(tmp_path / "usb"), sure=True)
    page = settled(owner, "/export")
    assert "22 of 22 photos could not be exported" in page and "0 photos in" not in page
