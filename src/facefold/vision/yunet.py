"""YuNet (Wu, Peng and Yu 2023), at any image size."""

import math
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from facefold.records import Device
from facefold.vision.boxes import NO_FACES, overlaps, suppress
from facefold.vision.network_file import edited
from facefold.vision.parts import Detections, Floats, Image
from facefold.vision.runtime import open_session, run
from facefold.vision.yunet_file import STRIDES, merge_yunet_heads

_SAME_FACE = 0.3
_VOTER = 0.5


class YuNet:
    """Finds the boxes and scores that OpenCV's `FaceDetectorYN` finds with the same file."""

    confident = 0.75
    doubtful = 0.3

    def __init__(self, model: Path, *, device: Device = "cpu", threads: int = 1) -> None:
        network = edited(model, merge_yunet_heads)
        self._session = open_session(network, device=device, threads=threads)

    def detect(self, image: Image) -> Detections:
        height, width = image.shape[:2]
        rows, columns = height + -height % STRIDES[-1], width + -width % STRIDES[-1]
        tensor = np.zeros((1, 3, rows, columns), np.float32)
        for plane, channel in zip(tensor[0, ::-1], cv2.split(image), strict=True):
            plane[:height, :width] = channel
        cells = self._decode(run(self._session, tensor)[0], _grid(rows, columns))
        return _vote(cells) if len(cells.scores) else NO_FACES

    def _decode(self, cells: Floats, grid: Floats) -> Detections:
        # A score is the geometric mean of two sigmoids, so neither can be under its square.
        least = -math.log(self.doubtful**-2 - 1)
        rows = np.flatnonzero(np.minimum(cells[:, 0], cells[:, 1]) >= least)
        scores = (1 + np.exp(-cells[rows, :2])).prod(axis=1) ** -0.5
        good = scores >= self.doubtful
        cells, grid = cells[rows[good]], grid[rows[good]]
        corners, strides = grid[:, :2], grid[:, 2:]
        sizes = np.exp(cells[:, 4:6]) * strides
        boxes = np.concatenate([corners + cells[:, 2:4] * strides - sizes / 2, sizes], axis=1)
        landmarks = corners[:, None] + (cells[:, 6:] * strides).reshape(-1, 5, 2)
        return Detections(boxes, landmarks, scores[good])


@lru_cache(maxsize=32)
def _grid(height: int, width: int) -> Floats:
    """The left, top and stride of the cell behind each row of the output."""
    grids = (
        np.stack(np.meshgrid(range(0, width, stride), range(0, height, stride), stride), axis=-1)
        for stride in STRIDES
    )
    return np.concatenate([grid.reshape(-1, 3) for grid in grids], dtype=np.float32)


def _vote(cells: Detections) -> Detections:
    """Several cells see each face, and their mean landmarks are steadier than the best one's."""
    winners = suppress(cells.boxes, cells.scores, _SAME_FACE)
    boxes = cells.boxes[winners]
    points, votes = cells.landmarks.reshape(-1, 10), cells.scores**4
    landmarks = np.empty((len(boxes), 10), np.float32)
    for row, box in enumerate(boxes):
        weights = votes * (overlaps(box, cells.boxes) > _VOTER)
        landmarks[row] = weights @ points / weights.sum()
    return Detections(boxes, landmarks.reshape(-1, 5, 2), cells.scores[winners])
