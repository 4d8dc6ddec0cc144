"""YuNet (Wu, Peng and Yu 2023), at any image size."""

from pathlib import Path

import cv2
import numpy as np

from facefold.errors import ModelError
from facefold.records import Device
from facefold.vision.boxes import join, select, suppress
from facefold.vision.parts import Detections, Floats, Image
from facefold.vision.runtime import open_session, run

STRIDES = (8, 16, 32)
_SAME_FACE = 0.3


class YuNet:
    """Finds the boxes and landmarks that OpenCV's `FaceDetectorYN` finds with the same file."""

    confident = 0.75
    doubtful = 0.4

    def __init__(self, model: Path, *, device: Device = "cpu", threads: int = 1) -> None:
        self._session = open_session(_free_shapes(model), device=device, threads=threads)

    def detect(self, image: Image) -> Detections:
        height, width = image.shape[:2]
        padded = cv2.copyMakeBorder(
            image, 0, -height % STRIDES[-1], 0, -width % STRIDES[-1], cv2.BORDER_CONSTANT
        )
        outputs = run(self._session, cv2.dnn.blobFromImage(padded, swapRB=True))
        levels = []
        for level, stride in enumerate(STRIDES):
            cells = np.concatenate(outputs[level::3], axis=2)[0]
            levels.append(self._decode(cells, padded.shape[1] // stride, stride))
        found = join(levels)
        return select(found, suppress(found.boxes, found.scores, _SAME_FACE))

    def _decode(self, cells: Floats, columns: int, stride: int) -> Detections:
        scores = np.sqrt(cells[:, 0] * cells[:, 1])
        rows = np.flatnonzero(scores >= self.doubtful)
        cells = cells[rows]
        corners = np.stack([rows % columns, rows // columns], axis=1).astype(np.float32)
        sizes = np.exp(cells[:, 4:6]) * stride
        boxes = np.hstack([(corners + cells[:, 2:4]) * stride - sizes / 2, sizes])
        landmarks = (cells[:, 6:].reshape(-1, 5, 2) + corners[:, None]) * stride
        return Detections(boxes, landmarks, scores[rows])


def _free_shapes(model: Path) -> bytes:
    import onnx

    try:
        network = onnx.load(model)
    except Exception as error:
        raise ModelError(f"cannot load {model}: {error}") from error
    for axis, name in ((2, "height"), (3, "width")):
        network.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = name
    for output in network.graph.output:
        output.type.tensor_type.ClearField("shape")
    del network.graph.value_info[:]
    return bytes(network.SerializeToString())
