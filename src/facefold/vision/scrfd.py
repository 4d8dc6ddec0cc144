"""SCRFD (Guo, Deng, Lattas and Zafeiriou 2021), InsightFace's detector."""

from pathlib import Path

import cv2
import numpy as np

from facefold.errors import ModelError
from facefold.records import Device
from facefold.vision.boxes import join, select, suppress
from facefold.vision.parts import Detections, Floats, Image
from facefold.vision.runtime import open_session, run

_STRIDES = (8, 16, 32)
_ANCHORS_PER_CELL = 2
_SAME_FACE = 0.4
_MEAN, _STD = 127.5, 128.0


class Scrfd:
    """Finds the boxes and landmarks that InsightFace's `SCRFD` class finds with the same file."""

    confident = 0.6
    doubtful = 0.3

    def __init__(self, model: Path, *, device: Device = "cpu", threads: int = 1) -> None:
        self._session = open_session(model, device=device, threads=threads)
        if len(self._session.get_outputs()) != 3 * len(_STRIDES):
            raise ModelError(f"{model} is not an SCRFD detector with landmarks")

    def detect(self, image: Image) -> Detections:
        height, width = image.shape[:2]
        padded = cv2.copyMakeBorder(
            image, 0, -height % _STRIDES[-1], 0, -width % _STRIDES[-1], cv2.BORDER_CONSTANT
        )
        outputs = run(self._session, cv2.dnn.blobFromImage(padded, 1 / _STD, mean=(_MEAN,) * 3))
        levels = []
        for level, stride in enumerate(_STRIDES):
            scores, sides, landmarks = outputs[level :: len(_STRIDES)]
            levels.append(self._decode(scores, sides, landmarks, padded.shape[1] // stride, stride))
        found = join(levels)
        return select(found, suppress(found.boxes, found.scores, _SAME_FACE))

    def _decode(
        self, scores: Floats, sides: Floats, landmarks: Floats, columns: int, stride: int
    ) -> Detections:
        """Each anchor gives, in strides, its distance to the box's sides and to five points."""
        anchors = np.flatnonzero(scores >= self.doubtful)
        row, column = np.divmod(anchors // _ANCHORS_PER_CELL, columns)
        centres = np.stack([column, row], axis=1).astype(np.float32)
        before, after = np.hsplit(sides.reshape(-1, 4)[anchors], 2)
        return Detections(
            np.hstack([centres - before, before + after]) * stride,
            (centres[:, None] + landmarks.reshape(-1, 5, 2)[anchors]) * stride,
            scores.ravel()[anchors],
        )
