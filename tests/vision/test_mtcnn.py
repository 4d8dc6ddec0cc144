import cv2
import numpy as np
import pytest

from examples.make_sample import orl_faces, side_by_side
from facefold.errors import ModelError
from facefold.vision.detectors.mtcnn import Mtcnn
from facefold.vision.packs import find_pack


@pytest.fixture(scope="module")
def detector():
    return Mtcnn(*find_pack("dlib").detector_files)


@pytest.fixture(scope="module")
def trio():
    return np.asarray(side_by_side([orl_faces()[subject][0] for subject in (5, 10, 11)]))


def left_to_right(found):
    return found.landmarks[np.argsort(found.boxes[:, 0])]


def test_each_face_is_found_once_with_its_features_in_order(detector, trio):
    found = detector.detect(trio)
    assert len(found.scores) == 3
    assert found.scores.min() > detector.confident
    assert {field.dtype for field in found} == {np.dtype(np.float32)}
    for box, (x, y) in zip(found.boxes, found.landmarks.transpose(0, 2, 1), strict=True):
        assert box[0] < x[0] < x[2] < x[1] < box[0] + box[2]
        assert x[3] < x[4]
        assert box[1] < y[:2].mean() < y[2] < y[3:].mean() < box[1] + box[3]


@pytest.mark.parametrize(("degrees", "zoom"), [(0, 0.3), (0, 1.5), (15, 1), (-15, 1)])
def test_landmarks_follow_the_face(detector, trio, degrees, zoom):
    turn = cv2.getRotationMatrix2D((0, 0), degrees, zoom)
    turn[:, 2] = 100, 200
    seen = left_to_right(detector.detect(cv2.warpAffine(trio, turn, (1200, 720))))
    expected = left_to_right(detector.detect(trio)) @ turn[:, :2].T + turn[:, 2]
    assert seen.shape == expected.shape
    assert np.linalg.norm(seen - expected, axis=2).mean() < 5 * zoom  # of a face 190 px tall


def test_a_crowd_larger_than_a_batch(detector, trio):
    crowd = np.tile(cv2.resize(trio, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA), (9, 5, 1))
    assert len(detector.detect(crowd).scores) == 135


@pytest.mark.parametrize("shape", [(1, 1), (19, 500), (20, 20), (200, 300)])
def test_no_face(detector, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert detector.detect(noise).landmarks.shape == (0, 5, 2)


def test_files_in_the_wrong_order():
    with pytest.raises(ModelError, match="not P-Net, R-Net and O-Net"):
        Mtcnn(*reversed(find_pack("dlib").detector_files))
