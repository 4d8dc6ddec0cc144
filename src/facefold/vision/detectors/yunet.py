"""YuNet (Wu, Peng and Yu 2023), at any image size."""

from __future__ import annotations

import math
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from facefold.records import Device
from facefold.vision.geometry import NO_FACES, overlaps, suppress
from facefold.vision.networks import Detections, Floats, Image
from facefold.vision.onnx_edits import edited
from facefold.vision.runtime import open_session, run

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto, NodeProto

_STRIDES = (8, 16, 32)
_HEADS = ("cls", "obj", "bbox", "kps")
_CHANNELS = 16
"""For each cell: two logits, four numbers for the box, and ten for the landmarks."""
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
        rows, columns = height + -height % _STRIDES[-1], width + -width % _STRIDES[-1]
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
        for stride in _STRIDES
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


def merge_yunet_heads(model: ModelProto) -> None:
    """Give the network one output of shape (cells, 16), and free its input's height and width.

    The file fixes 640 x 640, though the network takes any multiple of 32. Each stride has four
    heads of 1, 1, 4 and 10 channels; stacked, they fill one SIMD block and run as one.
    """
    from onnx import TensorProto, helper, numpy_helper

    graph = model.graph
    makers = {name: node for node in graph.node for name in node.output}
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def stacked(convolutions: list[NodeProto], source: str, name: str, **options: object) -> str:
        for place, part in ((1, "filters"), (2, "biases")):
            stack = np.concatenate([weights[node.input[place]] for node in convolutions])
            graph.initializer.append(numpy_helper.from_array(stack, f"{name}/{part}"))
        return _add(graph, "Conv", [source, f"{name}/filters", f"{name}/biases"], name, **options)

    graph.initializer.append(numpy_helper.from_array(np.array([-1, _CHANNELS], np.int64), "rows"))
    levels = []
    for stride in _STRIDES:
        depthwise = [_last_convolution(makers, f"{head}_{stride}") for head in _HEADS]
        pointwise = [makers[node.input[0]] for node in depthwise]
        (features,) = {node.input[0] for node in pointwise}
        name = f"heads_{stride}"
        value = stacked(pointwise, features, f"{name}/pointwise")
        value = stacked(depthwise, value, f"{name}/depthwise", group=_CHANNELS, pads=[1] * 4)
        value = _add(graph, "Transpose", [value], f"{name}/cells", perm=[0, 2, 3, 1])
        levels.append(_add(graph, "Reshape", [value, "rows"], name))
    _add(graph, "Concat", levels, "cells", axis=0)

    image = graph.input[0].name
    del graph.input[:], graph.output[:], graph.value_info[:]
    graph.input.append(helper.make_tensor_value_info(image, TensorProto.FLOAT, [1, 3, "h", "w"]))
    graph.output.append(helper.make_tensor_value_info("cells", TensorProto.FLOAT, ["n", _CHANNELS]))
    _drop_unused(graph)


def _add(graph: GraphProto, kind: str, inputs: list[str], output: str, **options: object) -> str:
    from onnx import helper

    graph.node.append(helper.make_node(kind, inputs, [output], None, None, None, None, **options))
    return output


def _last_convolution(makers: dict[str, NodeProto], value: str) -> NodeProto:
    while makers[value].op_type != "Conv":
        value = makers[value].input[0]
    return makers[value]


def _drop_unused(graph: GraphProto) -> None:
    needed = {output.name for output in graph.output}
    for node in reversed(list(graph.node)):
        if needed.isdisjoint(node.output):
            graph.node.remove(node)
        else:
            needed.update(node.input)
