"""MTCNN (Zhang, Zhang, Li and Qiao 2016): three networks, each sifting the boxes of the last."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from facefold.errors import ModelError
from facefold.records import Device
from facefold.vision.geometry import NO_FACES, select, suppress
from facefold.vision.networks import MIRRORED_ORDER, Detections, Floats, Image
from facefold.vision.onnx_edits import prepared
from facefold.vision.runtime import open_session, run

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Turns = NDArray[np.complex64]
"""Clockwise angles, as complex numbers of length 1."""

_WINDOW, _STRIDE = 12, 2  # of P-Net
_RNET_SIDE, _ONET_SIDE = 24, 48
_SMALLEST_FACE = 20
_PYRAMID_STEP = 0.709
_PROPOSED, _REFINED = 0.6, 0.6
_SAME_PROPOSAL, _SAME_FACE = 0.6, 0.7
_BATCH = 128
_TEMPERATURE = 2.5
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Mtcnn:
    """Scores are O-Net's probabilities, softened: as they come, nearly every face reads 0.99."""

    confident = 0.66
    doubtful = 0.5

    def __init__(self, *models: Path, device: Device = "cpu", threads: int = 1) -> None:
        sessions = [
            open_session(prepared(model, device), device=device, threads=threads)
            for model in models
        ]
        if [len(session.get_outputs()) for session in sessions] != [2, 2, 3]:
            raise ModelError(f"the files in {models[0].parent} are not P-Net, R-Net and O-Net")
        self._pnet, self._rnet, self._onet = sessions

    def detect(self, image: Image) -> Detections:
        pyramid = _Pyramid(image)
        boxes = self._propose(pyramid)
        if len(boxes):
            boxes = self._refine(pyramid, boxes)
        if not len(boxes):
            return NO_FACES
        found = self._examine(pyramid, boxes, np.ones(len(boxes), np.complex64))
        found = select(found, found.scores >= self.doubtful)
        found = select(found, suppress(found.boxes, found.scores, _SAME_FACE, of_smaller=True))
        return self._polish(pyramid, found) if len(found.scores) else NO_FACES

    def _propose(self, pyramid: _Pyramid) -> Floats:
        """Every 12 px window, at any level, that P-Net likes better than its neighbours."""
        boxes, scores = [NO_FACES.boxes], [NO_FACES.scores]
        for level, zoom in pyramid.levels[1:]:
            offsets, classes = run(self._pnet, _tensor(level[None]))
            heat = classes[0, 1]
            rows, columns = np.nonzero(
                (heat >= _PROPOSED) & (heat >= cv2.dilate(heat, _NEIGHBOURS))
            )
            if len(rows):
                windows = np.full((len(rows), 4), _WINDOW, np.float32)
                windows[:, 0], windows[:, 1] = _STRIDE * columns, _STRIDE * rows
                boxes.append(_moved(windows, offsets[0, :, rows, columns]) / zoom)
                scores.append(heat[rows, columns])
        joined = np.concatenate(boxes)
        return joined[suppress(joined, np.concatenate(scores), _SAME_PROPOSAL)]

    def _refine(self, pyramid: _Pyramid, boxes: Floats) -> Floats:
        squares = _squared(boxes)
        patches = pyramid.patches(squares, np.ones(len(boxes), np.complex64), _RNET_SIDE)
        offsets, classes = _run_batches(self._rnet, patches)
        liked = classes[:, 1] >= _REFINED
        boxes = _moved(squares, offsets)[liked]
        return boxes[suppress(boxes, classes[liked, 1], _SAME_PROPOSAL)]

    def _examine(
        self, pyramid: _Pyramid, boxes: Floats, leans: Turns, *, mirrored: bool = False
    ) -> Detections:
        """O-Net's opinion of each box, seen turned back by its lean."""
        squares = _squared(boxes)
        patches = pyramid.patches(squares, leans, _ONET_SIDE)
        offsets, points, classes = _run_batches(
            self._onet, patches[:, :, ::-1] if mirrored else patches
        )
        across, down = points[:, :5] - 0.5, points[:, 5:] - 0.5
        from_centre = (-across + 1j * down)[:, MIRRORED_ORDER] if mirrored else across + 1j * down
        from_centre *= leans[:, None] * squares[:, 2:3]
        landmarks = np.stack([from_centre.real, from_centre.imag], axis=2)
        against, for_it = np.power(classes, 1 / _TEMPERATURE).T
        return Detections(
            _moved(squares, offsets),
            landmarks + _centres(squares)[:, None],
            for_it / (for_it + against),
        )

    def _polish(self, pyramid: _Pyramid, found: Detections) -> Detections:
        """Place the landmarks again, on the final box set upright, and on its mirror image."""
        eyes, mouth = found.landmarks[:, :2].sum(axis=1), found.landmarks[:, 3:].sum(axis=1)
        across, down = (mouth - eyes).T
        leans = np.exp(1j * np.arctan2(-across, down))
        plain = self._examine(pyramid, found.boxes, leans)
        mirrored = self._examine(pyramid, found.boxes, leans, mirrored=True)
        scores = np.mean([found.scores, plain.scores, mirrored.scores], axis=0)
        found = Detections(found.boxes, (plain.landmarks + mirrored.landmarks) / 2, scores)
        return select(found, scores >= self.doubtful)


class _Pyramid:
    """An image, then ever smaller copies of it, each with its zoom."""

    def __init__(self, image: Image) -> None:
        self.levels: list[tuple[Image, float]] = [(image, 1.0)]
        step = _WINDOW / _SMALLEST_FACE
        while min(image.shape[:2]) * step >= _WINDOW:
            image = np.asarray(cv2.resize(image, None, fx=step, fy=step))
            self.levels.append((image, self.levels[-1][1] * step))
            step = _PYRAMID_STEP

    def patches(self, squares: Floats, leans: Turns, side: int) -> Image:
        """Each square at `side` pixels, cut from the smallest level that has as many."""
        zooms = np.array([zoom for _, zoom in self.levels])
        chosen = np.maximum((squares[:, 2:3] * zooms >= side).sum(axis=1) - 1, 0)
        pixel = leans * squares[:, 2] * zooms[chosen] / side
        centres = (_centres(squares) @ (1, 1j) + (0.5 + 0.5j)) * zooms[chosen] - (0.5 + 0.5j)
        corner = centres - pixel * (side - 1) / 2 * (1 + 1j)
        rows = [pixel.real, -pixel.imag, corner.real, pixel.imag, pixel.real, corner.imag]
        transforms = np.stack(rows, axis=1).reshape(-1, 2, 3)
        patches = np.empty((len(squares), side, side, 3), np.uint8)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for patch, level, transform in zip(patches, chosen, transforms, strict=True):
            cv2.warpAffine(self.levels[level][0], transform, (side, side), patch, flags)
        return patches


def _run_batches(session: InferenceSession, patches: Image) -> list[Floats]:
    """In slices, so that a crowd takes no more memory than a portrait."""
    starts = range(0, len(patches), _BATCH)
    parts = [run(session, _tensor(patches[start : start + _BATCH])) for start in starts]
    return [np.concatenate(output) for output in zip(*parts, strict=True)]


def _tensor(images: Image) -> Floats:
    tensor = images.transpose(0, 3, 1, 2).astype(np.float32, order="C")
    tensor -= 127.5
    tensor /= 128
    return tensor


def _centres(boxes: Floats) -> Floats:
    """In the frame of landmarks, where the first pixel's centre is 0."""
    return np.asarray(boxes[:, :2] + (boxes[:, 2:] - 1) / 2, np.float32)


def _squared(boxes: Floats) -> Floats:
    sides = np.maximum(boxes[:, 2:].max(axis=1, keepdims=True), 1)
    return np.hstack([boxes[:, :2] + (boxes[:, 2:] - sides) / 2, sides, sides])


def _moved(squares: Floats, offsets: Floats) -> Floats:
    """Offsets shift the left, top, right and bottom edges, as shares of the side."""
    near, far = offsets[:, :2] * squares[:, 2:], offsets[:, 2:] * squares[:, 2:]
    return np.hstack([squares[:, :2] + near, np.maximum(squares[:, 2:] + far - near, 1)])
