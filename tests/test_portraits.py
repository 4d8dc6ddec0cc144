import numpy as np
import pytest
from PIL import Image

from facefold.errors import InputError
from facefold.portraits import half_and_half, read_portraits


def save(path, shade, size=(20, 30)):
    path.parent.mkdir(exist_ok=True)
    Image.new("RGB", size, shade).save(path)


def test_an_untidy_folder(tmp_path):
    for number in (10, 2, 1):
        save(tmp_path / "ann" / f"{number}.png", (number, 0, 2 * number))
    save(tmp_path / "loose.png", "white", (600, 400))
    (tmp_path / "ann" / "broken.jpg").write_text("no")
    notes = []
    portraits = read_portraits(tmp_path, notify=notes.append)
    assert portraits.people == ["ann", "ann", "ann", ""]
    assert portraits.images.shape == (4, 30, 20)
    assert portraits.images.mean(axis=(1, 2)) == pytest.approx([1, 2, 10, 255])
    assert "broken.jpg" in notes[0]
    assert half_and_half(portraits) is None


def test_half_and_half_tests_on_unseen_photos(tmp_path):
    # Bo's last photo looks like Ann.
    for name, shades in {"ann": (10, 12, 11, 13), "bo": (200, 202, 201, 14)}.items():
        for number, shade in enumerate(shades):
            save(tmp_path / name / f"{number}.png", (shade,) * 3)
    assert half_and_half(read_portraits(tmp_path), components=1) == (3, 4, 1)


def test_a_backdrop_is_masked(tmp_path):
    save(tmp_path / "1.png", (0, 0, 250))
    with pytest.raises(InputError, match="2 photos or more"):
        read_portraits(tmp_path)
    save(tmp_path / "2.png", (90, 90, 90))
    images = read_portraits(tmp_path, backdrop=(0, 0, 255)).images
    assert np.unique(images).tolist() == [0, 90]
