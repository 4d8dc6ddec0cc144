"""YuNet (Wu, Peng and Yu 2023), at any image size."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from facefold.errors import ModelError
from facefold.records import Device
from facefold.vision.boxes import overlaps, select, suppress
from facefold.vision.network_file import edited
from facefold.vision.parts import Detections, Floats, Image
from facefold.vision.runtime import open_session, run

if TYPE_CHECKING:
    from onnx import ModelProto

STRIDES = (8, 16, 32)
_OUTPUTS = [f"{head}_{stride}" for head in ("cls", "obj", "bbox", "kps") for stride in STRIDES]
_SAME_FACE = 0.3


class YuNet:
    """Finds the boxes and scores that OpenCV's `FaceDetectorYN` finds with the same file."""

    confident = 0.75
    doubtful = 0.3

    def __init__(self, model: Path, *, device: Device = "cpu", threads: int = 1) -> None:
        network = edited(model, _free_yunet_shapes)
        self._session = open_session(network, device=device, threads=threads)
        if [output.name for output in self._session.get_outputs()] != _OUTPUTS:
            raise ModelError(f"{model} is not a YuNet detector")

    def detect(self, image: Image) -> Detections:
        height, width = image.shape[:2]
        padded = cv2.copyMakeBorder(
            image, 0, -height % STRIDES[-1], 0, -width % STRIDES[-1], cv2.BORDER_CONSTANT
        )
        tensor = padded.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")
        found = self._decode(run(self._session, tensor), _cells(*padded.shape[:2]))
        return _vote(found, suppress(found.boxes, found.scores, _SAME_FACE))

    def _decode(self, outputs: list[Floats], cells: Floats) -> Detections:
        is_face, is_object, offsets, points = (
            np.concatenate(outputs[at : at + len(STRIDES)], axis=1)[0]
            for at in range(0, len(outputs), len(STRIDES))
        )
        scores = np.sqrt(is_face * is_object).ravel()
        rows = np.flatnonzero(scores >= self.doubtful)
        corners, strides, offsets = cells[rows, :2], cells[rows, 2:], offsets[rows]
        sizes = np.exp(offsets[:, 2:]) * strides
        boxes = np.hstack([corners + offsets[:, :2] * strides - sizes / 2, sizes])
        landmarks = corners[:, None] + points[rows].reshape(-1, 5, 2) * strides[:, None]
        return Detections(boxes, landmarks, scores[rows])


@lru_cache(maxsize=32)
def _cells(height: int, width: int) -> Floats:
    """The left, top and stride of the cell behind each row of the outputs."""
    grids = (
        np.stack(np.meshgrid(range(0, width, stride), range(0, height, stride), stride), axis=-1)
        for stride in STRIDES
    )
    return np.concatenate([grid.reshape(-1, 3) for grid in grids], dtype=np.float32)


def _vote(found: Detections, winners: NDArray[np.intp]) -> Detections:
    """Several cells see each face, and their mean landmarks are steadier than the best one's."""
    faces = select(found, winners)
    for box, landmarks in zip(faces.boxes, faces.landmarks, strict=True):
        weights = (overlaps(box, found.boxes) > 0.5) * found.scores**4
        landmarks[:] = (weights @ found.landmarks.reshape(-1, 10)).reshape(5, 2) / weights.sum()
    return faces


def _free_yunet_shapes(model: "ModelProto") -> None:
    """The published file fixes 640 x 640, though the network takes any multiple of 32."""
    for axis, name in ((2, "height"), (3, "width")):
        model.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = name
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    del model.graph.value_info[:]
