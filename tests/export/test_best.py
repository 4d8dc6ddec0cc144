import io
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image, ImageFilter

from examples.make_sample import orl_faces
from facefold.catalog.recipients import Shot
from facefold.export.best import best_of
from facefold.records import Photo

START = datetime(2015, 6, 1, 10)


@pytest.fixture(scope="module")
def best():
    portrait = Image.open(orl_faces()[1][0]).resize((128, 128))

    def best(number, *shots):
        """Each shot is its seconds since the start, or None, and what sets it apart."""
        photos, faces = [], []
        for index, (seconds, how) in enumerate(shots):
            taken = None if seconds is None else START + timedelta(seconds=seconds)
            photos.append(Photo(index, str(index), None, True, 2000, 1500, taken))
            portrait.filter(ImageFilter.GaussianBlur(how.get("blur", 0))).save(
                file := io.BytesIO(), "JPEG"
            )
            vector = np.eye(64, dtype="<f4")[how.get("pose", index)].tobytes()
            source = how.get("source", "camera")
            faces.append(Shot(index, 1, 1.0, how.get("side", 400), source, file.getvalue(), vector))
        return [photo.id for photo in best_of(photos, [faces], {1}, number, 0.6)]

    return best


def test_sharp_and_large_faces_win(best):
    assert best(1, (None, {"blur": 1.5}), (None, {}), (None, {"side": 100})) == [1]


def test_a_burst_gives_its_best_shot_and_no_other(best):
    burst = [(2 * index, {"blur": min(abs(index - 7), 3)}) for index in range(20)]
    assert best(3, *burst, (600, {"blur": 3})) == [7, 20]


def test_undated_shots_of_one_moment_are_a_burst_and_prints_of_one_scan_are_none(best):
    assert best(3, (None, {"blur": 1}), (None, {"pose": 0}), (None, {})) == [1, 2]
    assert len(best(3, *[(second, {"source": "scanner"}) for second in range(3)])) == 3


def test_one_good_holiday_does_not_fill_the_album(best):
    holiday = [(3600 * hour, {}) for hour in range(30)]
    years = [(year * 365 * 86400, {"side": 250}) for year in range(1, 5)]
    assert best(5, *holiday, *years)[1:] == [30, 31, 32, 33]
