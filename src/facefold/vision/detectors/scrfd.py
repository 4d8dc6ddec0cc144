"""SCRFD (Guo, Deng, Lattas and Zafeiriou 2021), InsightFace's detector."""

from pathlib import Path

import cv2
import numpy as np

from facefold.errors import ModelError
from facefold.records import Device
from facefold.vision.geometry import join, select, suppress
from facefold.vision.networks import Detections, Floats, Image
from facefold.vision.onnx_edits import prepared
from facefold.vision.runtime import is_fixed, open_session, run

_STRIDES = (8, 16, 32)
_ANCHORS_PER_CELL = 2
_SAME_FACE = 0.4
_MEAN, _STD = 127.5, 128.0


class Scrfd:
    """Finds the boxes and landmarks that InsightFace's `SCRFD` class finds with the same file."""

    confident = 0.5
    doubtful = 0.2

    def __init__(self, model: Path, *, device: Device = "cpu", threads: int = 1) -> None:
        self._session = open_session(prepared(model, device), device=device, threads=threads)
        if len(self._session.get_outputs()) != 3 * len(_STRIDES):
            raise ModelError(f"{model} is not an SCRFD detector with landmarks")
        sides = self._session.get_inputs()[0].shape[2:]
        self._frame: list[int] | None = sides if all(map(is_fixed, sides)) else None

    def detect(self, image: Image) -> Detections:
        height, width = image.shape[:2]
        if self._frame is None:
            return self._detect(image, -height % _STRIDES[-1], -width % _STRIDES[-1])
        # A file exported for one size has that size built into its layers.
        rows, columns = self._frame
        zoom = min(rows / height, columns / width, 1.0)
        size = max(int(width * zoom), 1), max(int(height * zoom), 1)
        fitted = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
        found = self._detect(fitted, rows - size[1], columns - size[0])
        return Detections(found.boxes / zoom, found.landmarks / zoom, found.scores)

    def _detect(self, image: Image, below: int, beside: int) -> Detections:
        padded = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_CONSTANT)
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
