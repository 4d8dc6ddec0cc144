import subprocess
import sys
from collections import Counter

import pytest
from PIL import Image

from examples import make_sample


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.jpg")}


def test_every_portrait_is_whole():
    for paths in make_sample.orl_faces().values():
        for path in paths:
            with Image.open(path) as portrait:
                assert len(portrait.tobytes()) == 92 * 112


def test_the_truth_lists_every_photo(tmp_path):
    truth = make_sample.make_album(tmp_path, people=4, photos_each=3, groups=2)
    assert set(truth) == set(tmp_path.rglob("*.jpg"))
    assert Counter(len(set(subjects)) for subjects in truth.values()) == {1: 12, 3: 2}
    assert len(set(contents(tmp_path).values())) == 14
    with Image.open(next(iter(truth))) as photo:
        assert photo.format == "JPEG"


def test_the_script_writes_the_same_album_and_overwrites_nothing(tmp_path):
    first = next(iter(make_sample.make_album(tmp_path / "a")))
    subprocess.run([sys.executable, make_sample.__file__, tmp_path / "b"], check=True)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    first.write_bytes(b"mine")
    make_sample.make_album(tmp_path / "a")
    assert first.read_bytes() == b"mine"


def test_more_people_than_there_are(tmp_path):
    with pytest.raises(ValueError, match="13 people"):
        make_sample.make_album(tmp_path, people=14)
