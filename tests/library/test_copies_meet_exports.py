"""Searches, opt-outs and enrolment, where a picture has several versions."""

import shutil

import pytest
from PIL import Image

from facefold.errors import InputError
from tests.support import QuickLibrary


@pytest.fixture
def two(data, pack_folder, tmp_path):
    """A and B, alone and together. Of that picture, the best version is a crop without B."""
    (photos := tmp_path / "photos").mkdir()
    both = Image.new("RGB", (1000, 500))
    for left, name, folder in (0, "A", "Gloria_Macapagal_Arroyo"), (500, "B", "Junichiro_Koizumi"):
        files = sorted((data / "lfw" / folder).iterdir())
        for number in range(3):
            shutil.copy(files[number], photos / f"{name}{number}.jpg")
        both.paste(Image.open(files[6]).resize((500, 500)), (left, 0))
    both.resize((600, 300)).save(photos / "both.jpg")
    both.crop((0, 0, 580, 500)).save(photos / "both-crop.jpg", quality=95)
    both.save(tmp_path / "large.jpg")
    with QuickLibrary(tmp_path / "library", model=pack_folder) as library:
        assert library.scan(photos).versions == 1
        library.group()
        for name in "AB":
            library.name(library.faces(photo=photos / f"{name}0.jpg")[0].person, name)
        yield library


def found(library, *people, **options):
    return sorted(photo.path.stem for photo in library.find(people, **options))


def test_a_search_sees_the_faces_that_a_better_crop_has(two):
    assert found(two, "B", without="A") == ["B0", "B1", "B2"]
    assert found(two, "A", "B") == found(two, "B", "A") == ["both"]


def test_a_reference_with_copies_has_each_face_once(two, tmp_path):
    two.enroll("B", tmp_path / "large.jpg", face=2)
    assert found(two, "B")[:3] == ["B0", "B1", "B2"]
    assert found(two, "A")[:3] == ["A0", "A1", "A2"]


def test_an_album_still_leaves_out_someone_forgotten(two, tmp_path):
    two.album(tmp_path / "album", "B", without="A")
    two.forget_person("A")
    assert two.update().failures == ()
    assert sorted(path.stem for path in (tmp_path / "album").glob("*.jpg")) == ["B0", "B1", "B2"]


def test_a_library_that_does_not_know_who_opted_out_asks(two, tmp_path):
    two.export(out := tmp_path / "out", without="B")
    two.drop(out)
    with pytest.raises(InputError, match="opted out"):
        two.export(out)
    assert not (out / "B").exists()
    two.export(out, everyone=True)
    two.drop(out)
    two.export(out)
    assert (out / "B").exists()


def test_no_dump_is_written_into_an_apple_library(two, tmp_path):
    (bundle := tmp_path / "Photos Library.photoslibrary").mkdir()
    with pytest.raises(InputError, match="another program manages"):
        two.dump_decisions(bundle / "decisions.json")
