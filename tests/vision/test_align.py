import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import SimilarityTransform

from facefold.vision.align import BoxCrop, arcface, similarity
from facefold.vision.geometry import warp

IMAGE = cv2.GaussianBlur(
    np.random.default_rng(0).integers(0, 256, (300, 300, 3), dtype=np.uint8), (0, 0), 2
)


@given(st.integers(0, 1000))
def test_the_fit_is_umeyamas(seed):
    source, target = np.random.default_rng(seed).uniform(0, 100, (2, 5, 2))
    expected = SimilarityTransform.from_estimate(source, target).params[:2]
    np.testing.assert_allclose(similarity(source, target), expected, atol=1e-3)


def test_landmarks_in_one_spot_give_a_usable_map():
    transform = arcface()(np.ones(4, np.float32), np.ones((5, 2), np.float32))
    assert np.linalg.det(transform[:, :2]) == 1


def test_the_arcface_crop_is_opencvs(pack_folder):
    box = np.array([20, 20, 150, 200], np.float32)
    landmarks = np.array([(50, 95), (128, 80), (98, 130), (70, 172), (135, 160)], np.float32)
    theirs = cv2.FaceRecognizerSF.create(str(pack_folder / "embedder.onnx"), "")
    expected = theirs.alignCrop(IMAGE, np.hstack([box, landmarks.ravel()]))
    crop = warp(IMAGE, arcface()(box, landmarks), 112)
    assert np.abs(crop.astype(int) - expected).max() <= 1


def test_a_box_crop_is_a_cut_and_a_resize():
    box = np.array([50, 80, 60, 90], np.float32)
    crop = warp(IMAGE, BoxCrop(160, margin=40)(box, None), 160)
    expected = cv2.resize(IMAGE[65:185, 40:120], (160, 160))
    assert np.abs(crop.astype(int) - expected)[2:-2, 2:-2].max() <= 1
