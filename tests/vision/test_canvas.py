import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facefold.photos import jpeg_bytes, open_photo
from facefold.vision.align import arcface
from facefold.vision.canvas import Canvas
from facefold.vision.geometry import apply, centred, invert, mirrored, moved
from facefold.vision.networks import Detections
from facefold.vision.search import Sighting


def png(pixels):
    return open_photo(cv2.imencode(".png", pixels)[1].tobytes())


@pytest.mark.parametrize("scale", [1, 0.25])
@pytest.mark.parametrize("zoom", [0.05, 0.3, 1.2])
def test_a_spot_lands_where_the_transform_says(scale, zoom):
    pixels = np.zeros((803, 1001, 3), np.uint8)
    cv2.circle(pixels, (600, 300), 30, (255, 255, 255), -1)
    canvas = Canvas(open_photo(jpeg_bytes(pixels)), scale)
    transform = centred(590, 310, zoom, 0.7, 160, 128)
    moments = cv2.moments(canvas.view(transform, 160, 128)[..., 0])
    centre = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    assert centre == pytest.approx(apply(transform, np.array([600, 300])), abs=0.4)


def test_fine_stripes_shrink_to_grey_and_not_to_bands():
    pixels = np.zeros((800, 800, 3), np.uint8)
    pixels[:, ::2] = 200
    view = Canvas(png(pixels), 1).view(centred(400, 400, 0.11, 0.1, 64, 64), 64, 64)
    assert np.abs(view.astype(int) - 100).max() <= 2


def test_the_far_end_of_a_long_panorama_is_reached():
    pixels = np.zeros((16, 60_000, 3), np.uint8)
    pixels[:, 59_000:] = 255
    view = Canvas(png(pixels), 1).view(centred(58_999.5, 7.5, 1, 0, 4, 4), 4, 4)
    assert view[0, :, 0].tolist() == [0, 0, 255, 255]


def test_a_huge_jpeg_is_never_decoded_whole(monkeypatch):
    monkeypatch.setattr("facefold.vision.canvas.MAX_DECODED_PIXELS", 300_000)
    picture = open_photo(jpeg_bytes(np.zeros((800, 1000, 3), np.uint8)))
    Canvas(picture, 0.1).require(1)
    assert picture.pixels(0.25).shape == (400, 500, 3)


@given(st.floats(-3, 3), st.floats(0.1, 10), st.booleans())
def test_a_face_keeps_its_left_and_right_in_any_view(lean, zoom, mirror):
    points = np.array(arcface().points, np.float32)
    upright = Detections(np.array([[20, 20, 70, 90]], np.float32), points[None], np.ones(1))
    transform = centred(500, 300, zoom, lean, 112, 112)
    boxes, landmarks, _ = moved(upright, invert(mirrored(transform, 112) if mirror else transform))
    assert Sighting(boxes[0], landmarks[0], 1).lean == pytest.approx(lean, abs=0.02)
    across, down = landmarks[0, 1] - landmarks[0, 0]
    assert math.atan2(down, across) == pytest.approx(lean, abs=0.02)
