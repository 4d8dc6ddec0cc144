"""Writing a small ONNX network, layer by layer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Shape = Sequence[int | str]

_OPSET = helper.make_opsetid("", 17)


class NetworkBuilder:
    """Collects nodes. A value is known by its name, and the one input is called `INPUT`."""

    INPUT = "image"

    def __init__(self, input_shape: Shape) -> None:
        self._input_shape = input_shape
        self._nodes: list[NodeProto] = []
        self._weights: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Append a node whose inputs are earlier values or arrays, and name its result."""
        names = [value if isinstance(value, str) else self._store(value) for value in inputs]
        result = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def serialize(self, outputs: Mapping[str, Shape]) -> bytes:
        """The model file, given the values that it returns and their shapes."""
        graph = helper.make_graph(
            self._nodes,
            "network",
            [helper.make_tensor_value_info(self.INPUT, TensorProto.FLOAT, self._input_shape)],
            [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
                for name, shape in outputs.items()
            ],
            self._weights,
        )
        model = helper.make_model_gen_version(graph, opset_imports=[_OPSET])
        return bytes(model.SerializeToString())

    def _store(self, array: NDArray[Any]) -> str:
        name = f"weight{len(self._weights)}"
        self._weights.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name
