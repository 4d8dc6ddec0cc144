import subprocess
import sys

import cv2
import numpy as np
import pytest

from facefold.errors import ModelError
from facefold.vision.detectors.yunet import YuNet


@pytest.mark.parametrize("size", [(640, 640), (512, 352), (1000, 701)])
def test_boxes_and_scores_are_opencvs(pack_folder, data, size):
    file = pack_folder / "detector.onnx"
    ours = YuNet(file)
    theirs = cv2.FaceDetectorYN.create(str(file), "", size, 0.7)
    faces = 0
    for path in sorted((data / "wider").glob("20_Family*.jpg"))[:4]:
        bgr = cv2.resize(cv2.imread(str(path)), size)
        expected = theirs.detect(bgr)[1]
        found = ours.detect(bgr[..., ::-1])
        boxes, landmarks, scores = (field[found.scores >= 0.7] for field in found)
        np.testing.assert_allclose(boxes, expected[:, :4], atol=0.02)
        np.testing.assert_allclose(scores, expected[:, 14], atol=1e-4)
        # Ours are a mean over the cells that see the face; OpenCV's are the best cell's.
        misses = np.abs(landmarks.reshape(-1, 10) - expected[:, 4:14]).mean(axis=1)
        assert (misses < 0.05 * boxes[:, 3]).all()
        faces += len(boxes)
    assert faces >= 10


def test_the_makers_larger_network_runs_too(models, data):
    photo = cv2.imread(str(next((data / "lfw").glob("Aaron_Sorkin/*1.jpg"))), cv2.IMREAD_COLOR_RGB)
    left, top, width, height = YuNet(models / "yunet-n/yunet_n_dynamic.onnx").detect(photo).boxes[0]
    assert left < 125 < left + width
    assert top < 125 < top + height


@pytest.mark.parametrize("shape", [(1, 1), (33, 200)])
def test_a_blank_image_has_no_faces(pack_folder, shape):
    found = YuNet(pack_folder / "detector.onnx").detect(np.zeros((*shape, 3), np.uint8))
    assert [field.shape for field in found] == [(0, 4), (0, 5, 2), (0,)]


def test_another_network_is_refused(pack_folder):
    with pytest.raises(ModelError, match=r"embedder\.onnx is not the kind"):
        YuNet(pack_folder / "embedder.onnx")


def test_a_second_load_does_without_onnx(pack_folder):
    YuNet(pack_folder / "detector.onnx")
    program = (
        "import pathlib, sys; from facefold.vision.detectors.yunet import YuNet;"
        "YuNet(pathlib.Path(sys.argv[1])); sys.exit('onnx' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, pack_folder / "detector.onnx"], check=True)
