"""Published ONNX files, edited into the form that ONNX Runtime runs fastest.

An edit is made once and kept in the cache, because importing `onnx` takes longer than loading
and running a small network.
"""

from __future__ import annotations

import platform
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from facefold.errors import ModelError
from facefold.records import Device
from facefold.vision.cache import checksum, remembered
from facefold.vision.runtime import resolve_device

if TYPE_CHECKING:
    from onnx import ModelProto

Edit = Callable[["ModelProto"], None]

_FIRST_IR_WITH_CONSTANT_WEIGHTS = 4


def prepared(path: Path, device: Device) -> bytes:
    """A network that computes what the file does, sooner."""
    if resolve_device(device) == "cpu" and platform.machine().lower() in ("x86_64", "amd64"):
        return edited(path, freeze_weights, expand_prelus)
    return edited(path, freeze_weights)


def edited(path: Path, *edits: Edit) -> bytes:
    """The file after each of `edits` has changed it in place.

    The cache knows an edit by its name, so one that comes to do something else needs a new name.
    """

    def apply() -> bytes:
        model = read_network(path)
        try:
            for edit in edits:
                edit(model)
        except (LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{path} is not the kind of network expected ({error})") from error
        result = bytes(model.SerializeToString())
        # An empty entry records that the file needs no change, and spares a copy of it.
        return b"" if result == path.read_bytes() else result

    try:
        key = " ".join([checksum(path), *(edit.__name__ for edit in edits)])
        return remembered(key.encode(), apply) or path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error


def freeze_weights(model: ModelProto) -> None:
    """Weights that a file also lists as inputs count as variables, which blocks every fusion."""
    weights = {tensor.name for tensor in model.graph.initializer}
    for value in [value for value in model.graph.input if value.name in weights]:
        model.graph.input.remove(value)
    model.ir_version = max(model.ir_version, _FIRST_IR_WITH_CONSTANT_WEIGHTS)


def expand_prelus(model: ModelProto) -> None:
    """Write PReLU(x) as a x + (1 - a) ReLU(x), the products being 1 x 1 depthwise convolutions.

    On x86, ONNX Runtime keeps convolutions and ReLUs in a blocked memory layout. It has no PReLU
    in that layout, and would copy every activation out of it and back.
    """
    from onnx import TensorProto, helper, numpy_helper

    graph = model.graph
    slopes = {
        tensor.name: tensor
        for tensor in graph.initializer
        if tensor.data_type == TensorProto.FLOAT and _is_per_channel(list(tensor.dims))
    }
    nodes = []
    for node in graph.node:
        if node.op_type != "PRelu" or node.input[1] not in slopes:
            nodes.append(node)
            continue
        slope = numpy_helper.to_array(slopes[node.input[1]]).reshape(-1, 1, 1, 1)
        value, result = node.input[0], node.output[0]
        positive, terms = f"{result}/relu", [f"{result}/linear", f"{result}/rest"]
        nodes.append(helper.make_node("Relu", [value], [positive]))
        for source, factor, term in zip((value, positive), (slope, 1 - slope), terms, strict=True):
            graph.initializer.append(numpy_helper.from_array(factor, f"{term}/factor"))
            inputs = [source, f"{term}/factor"]
            nodes.append(helper.make_node("Conv", inputs, [term], group=len(slope)))
        nodes.append(helper.make_node("Add", terms, [result]))
    del graph.node[:]
    graph.node.extend(nodes)


def _is_per_channel(shape: list[int]) -> bool:
    return shape[:-3] in ([], [1]) and shape[-2:] == [1, 1] and len(shape) > 2 and shape[-3] > 1


def read_network(path: Path) -> ModelProto:
    import onnx

    data = path.read_bytes()
    damaged = ModelError(f"{path} is not a whole ONNX network: download or export it again")
    try:
        model = onnx.load_model_from_string(data)
    except Exception as error:  # The kind depends on which protobuf is installed.
        raise damaged from error
    if not model.graph.node:
        raise damaged
    return model
