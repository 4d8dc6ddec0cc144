"""MTCNN (Zhang, Zhang, Li and Qiao 2016): three networks, each sifting the boxes of the last."""

from pathlib import Path

import cv2
import numpy as np

from facefold.records import Device
from facefold.vision.boxes import NO_FACES, select, suppress
from facefold.vision.parts import Detections, Floats, Image
from facefold.vision.runtime import open_session, run

_WINDOW = 12
_SMALLEST_FACE = 20
_STEP = 0.709
_PROPOSED = 0.6
_REFINED = 0.6


class Mtcnn:
    confident = 0.95
    doubtful = 0.7

    def __init__(self, *models: Path, device: Device = "cpu", threads: int = 1) -> None:
        self._pnet, self._rnet, self._onet = (
            open_session(model, device=device, threads=threads) for model in models
        )

    def detect(self, image: Image) -> Detections:
        boxes = self._propose(image)
        if not len(boxes):
            return NO_FACES
        squares = _squared(boxes)
        offsets, classes = run(self._rnet, _patches(image, squares, 24))
        good = np.flatnonzero(classes[:, 1] >= _REFINED)
        if not len(good):
            return NO_FACES
        boxes = _moved(squares, offsets)[good]
        boxes = boxes[suppress(boxes, classes[good, 1], 0.7)]
        found = self._finish(image, boxes)
        found = select(found, found.scores >= self.doubtful)
        return select(found, suppress(found.boxes, found.scores, 0.7, of_smaller=True))

    def _propose(self, image: Image) -> Floats:
        height, width = image.shape[:2]
        scale = _WINDOW / _SMALLEST_FACE
        boxes, scores = [NO_FACES.boxes], [NO_FACES.scores]
        while min(height, width) * scale >= _WINDOW:
            size = round(width * scale), round(height * scale)
            level = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            offsets, classes = run(self._pnet, _tensor(level[None]))
            rows, columns = np.nonzero(classes[0, 1] >= _PROPOSED)
            windows = np.full((len(rows), 4), _WINDOW, np.float32)
            windows[:, 0], windows[:, 1] = 2 * columns, 2 * rows
            kept = suppress(windows, classes[0, 1, rows, columns], 0.5)
            zoom = np.array([width / size[0], height / size[1]] * 2, np.float32)
            boxes.append((_moved(windows, offsets[0, :, rows, columns]) * zoom)[kept])
            scores.append(classes[0, 1, rows, columns][kept])
            scale *= _STEP
        joined = np.concatenate(boxes)
        return joined[suppress(joined, np.concatenate(scores), 0.7)]

    def _finish(self, image: Image, boxes: Floats) -> Detections:
        squares = _squared(boxes)
        offsets, points, classes = run(self._onet, _patches(image, squares, 48))
        fractions = points.reshape(-1, 2, 5).transpose(0, 2, 1)
        landmarks = squares[:, None, :2] + fractions * squares[:, None, 2:]
        return Detections(_moved(squares, offsets), landmarks, classes[:, 1])


def _squared(boxes: Floats) -> Floats:
    sides = np.maximum(boxes[:, 2:].max(axis=1, keepdims=True), 2)
    return np.hstack([boxes[:, :2] + (boxes[:, 2:] - sides) / 2, sides, sides])


def _moved(boxes: Floats, offsets: Floats) -> Floats:
    near, far = offsets[:, :2] * boxes[:, 2:], offsets[:, 2:] * boxes[:, 2:]
    return np.hstack([boxes[:, :2] + near, boxes[:, 2:] + far - near])


def _patches(image: Image, squares: Floats, side: int) -> Floats:
    patches = np.empty((len(squares), side, side, 3), np.uint8)
    for patch, (left, top, length, _) in zip(patches, squares.tolist(), strict=True):
        zoom = length / (2 * side)
        m = np.array([[zoom, 0, left + zoom / 2 - 0.5], [0, zoom, top + zoom / 2 - 0.5]])
        big = cv2.warpAffine(
            image, m, (2 * side, 2 * side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        cv2.resize(big, (side, side), patch, interpolation=cv2.INTER_AREA)
    return _tensor(patches)


def _tensor(images: Image) -> Floats:
    tensor = images.transpose(0, 3, 1, 2).astype(np.float32, order="C")
    tensor -= 127.5
    tensor /= 128
    return tensor
