"""YuNet's published file, edited to take any image as it is and to answer in one array."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto, NodeProto

STRIDES = (8, 16, 32)
_HEADS = ("cls", "obj", "bbox", "kps")
CHANNELS = 16
"""For each cell: two logits, four numbers for the box, and ten for the landmarks."""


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

    graph.initializer.append(numpy_helper.from_array(np.array([-1, CHANNELS], np.int64), "rows"))
    levels = []
    for stride in STRIDES:
        depthwise = [_last_convolution(makers, f"{head}_{stride}") for head in _HEADS]
        pointwise = [makers[node.input[0]] for node in depthwise]
        (features,) = {node.input[0] for node in pointwise}
        name = f"heads_{stride}"
        value = stacked(pointwise, features, f"{name}/pointwise")
        value = stacked(depthwise, value, f"{name}/depthwise", group=CHANNELS, pads=[1] * 4)
        value = _add(graph, "Transpose", [value], f"{name}/cells", perm=[0, 2, 3, 1])
        levels.append(_add(graph, "Reshape", [value, "rows"], name))
    _add(graph, "Concat", levels, "cells", axis=0)

    image = graph.input[0].name
    del graph.input[:], graph.output[:], graph.value_info[:]
    graph.input.append(helper.make_tensor_value_info(image, TensorProto.FLOAT, [1, 3, "h", "w"]))
    graph.output.append(helper.make_tensor_value_info("cells", TensorProto.FLOAT, ["n", CHANNELS]))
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
