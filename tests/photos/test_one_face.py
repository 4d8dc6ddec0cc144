"""The same face in every form, through the real networks and a real library."""

import pytest
from PIL import Image

from facefold import Library
from tests.photos.forms import FORMS, saved


@pytest.fixture(scope="module")
def faces(album, tmp_path_factory):
    name = next(name for name, subjects in album.truth.items() if len(subjects) == 1)
    portrait = Image.open(album.folder / name).convert("L").resize((92, 112))
    # Tinted, so that the colour forms have something to get wrong; off centre, so that turns show.
    tints = [portrait.point(lambda value, share=share: value * share) for share in (1, 0.8, 0.65)]
    image = Image.new("RGB", (256, 192), (90, 110, 130))
    image.paste(Image.merge("RGB", tints), (24, 16))
    root = tmp_path_factory.mktemp("forms")
    (root / "photos").mkdir()
    for form, make in FORMS.items():
        (root / "photos" / form).write_bytes(make(image))
    (root / "photos/sideways.png").write_bytes(saved(image.rotate(90, expand=True), "PNG"))
    with Library(root / "library", model="dlib") as library:
        library.scan([root / "photos", album.folder])
        library.group()
        return [
            face for face in library.faces(every_path=True) if face.path.parent == root / "photos"
        ]


def test_it_is_found_once_and_in_the_same_place(faces):
    assert sorted(face.path.name for face in faces) == sorted([*FORMS, "sideways.png"])
    boxes = {face.path.name: face.box for face in faces if face.path.name in FORMS}
    plain = boxes["plain.bmp"]
    assert plain.left + plain.width < 128
    assert [name for name, box in boxes.items() if box.overlap(plain) < 0.8] == []


def test_it_is_one_person(faces):
    [person] = {face.person for face in faces}
    assert person is not None
