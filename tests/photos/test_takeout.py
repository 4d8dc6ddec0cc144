import json
from datetime import UTC, datetime

import pytest

from facefold.photos.takeout import Takeout, read_takeout

WHEN = datetime(2019, 7, 4, 10, 11, 12, tzinfo=UTC)
LONG = "Screenshot_2019-07-04-10-11-12-345_com.example.gallery"


def write(path, title, **more):
    fields = {"title": title, "photoTakenTime": {"timestamp": "1562235072"}, **more}
    path.write_text(json.dumps(fields))


@pytest.mark.parametrize(
    ("photo", "title", "spelling"),
    [
        ("a.jpg", "a.jpg", "a.jpg.json"),
        ("a.jpg", "a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a.jpg", "a.jpg", "a.supplemental-metadata.json"),
        ("a.jpg", "a", "a.json"),
        ("a(1).jpg", "a.jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a.jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a(1).jpg", "a(1).jpg", "a(1).jpg.json"),
        ("a-edited.jpg", "a.jpg", "a.jpg.json"),
        ("a-modifie\u0301(2).jpg", "a.jpg", "a.jpg(2).json"),
        ("Ann_s.jpg", "Ann's", "Ann_s.json"),
        (f"{LONG[:31]}.jpg", f"{LONG[:31]}.jpg", f"{LONG[:31]}.jpg.supplement.json"),
        (f"{LONG[:47]}.jpg", f"{LONG}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG[:47]}(1).jpg", f"{LONG}.jpg", f"{LONG[:46]}(1).json"),
    ],
)
def test_every_spelling_is_found(tmp_path, photo, title, spelling):
    write(tmp_path / spelling, title, people=[{"name": " Anna "}, {"name": "Ben"}, {}, 3])
    assert read_takeout(tmp_path / photo) == Takeout(WHEN, ("Anna", "Ben"))


@pytest.mark.parametrize(
    ("photo", "title", "spelling"),
    [
        ("a(1).jpg", "a.jpg", "a.jpg.json"),
        ("a.png", "a.jpg", "a.supplemental-metadata.json"),
        (f"{LONG[:46]}X.jpg", f"{LONG}.jpg", f"{LONG[:46]}.json"),
    ],
)
def test_another_photos_json_is_not_taken(tmp_path, photo, title, spelling):
    write(tmp_path / spelling, title)
    assert read_takeout(tmp_path / photo) is None


@pytest.mark.parametrize("text", ["", "[1]", "{", '{"photoTakenTime": {"timestamp": "1e99"}}'])
def test_other_json_says_nothing(tmp_path, text):
    (tmp_path / "a.jpg.json").write_text(text)
    assert read_takeout(tmp_path / "a.jpg") is None
