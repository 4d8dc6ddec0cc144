"""The `dlib` pack's networks as ONNX: the ResNet-29 from dlib's format, MTCNN from Keras arrays.

MTCNN's three take (n, 3, height, width) RGB scaled to about -1..1, and return box offsets first and
class probabilities last; O-Net returns landmarks in between. facenet-pytorch's modules do the same.
"""

import math
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from facefold.errors import ModelError
from facefold.vision.networks import Floats

Shape = Sequence[int | str]

_OPSET = helper.make_opsetid("", 17)

# Of dlib's ResNet.
_SIDE = 150
_DIMENSIONS = 128
_STEM_FILTERS = 32
_GROUPS = ((3, 32), (4, 64), (3, 128), (3, 256), (1, 256))  # residual blocks, filters
_LAYER_NAME = re.compile(rb"\x05con_4|\x07affine_|\x04fc_2")  # each after its length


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


def resnet_to_onnx(data: bytes) -> bytes:
    """The network in `dlib_face_recognition_resnet_model_v1.dat`, for any batch size."""
    tensors = deque(read_tensors(data))
    net = NetworkBuilder(["faces", 3, _SIDE, _SIDE])

    def take(size: int) -> Floats:
        if not tensors or tensors[0].size != size:
            raise ModelError("the weights are not those of dlib's face ResNet-29")
        return tensors.popleft()

    def convolve(value: str, inputs: int, filters: int, kernel: int, stride: int) -> str:
        """A convolution with the affine layer after it folded in."""
        packed = take(filters * (inputs * kernel * kernel + 1))
        scales, shifts = take(2 * filters).reshape(2, filters)
        weights = packed[:-filters].reshape(filters, inputs, kernel, kernel)
        return net.add(
            "Conv",
            value,
            weights * scales[:, None, None, None],
            packed[-filters:] * scales + shifts,
            strides=[stride] * 2,
            pads=[kernel // 2 if stride == 1 else 0] * 4,
        )

    def pad(value: str, channels: int, pixels: int) -> str:
        after = np.array([0, 0, 0, 0, 0, channels, pixels, pixels], np.int64)
        return net.add("Pad", value, after) if after.any() else value

    value = net.add("Relu", convolve(net.INPUT, 3, _STEM_FILTERS, 7, 2))
    value = net.add("MaxPool", value, kernel_shape=[3, 3], strides=[2, 2])
    side, channels = _halved(_halved(_SIDE, 7), 3), _STEM_FILTERS
    for group, (blocks, filters) in enumerate(_GROUPS):
        for block in range(blocks):
            halves = group > 0 and block == 0
            branch = net.add("Relu", convolve(value, channels, filters, 3, 2 if halves else 1))
            branch = convolve(branch, filters, filters, 3, 1)
            if halves:
                # dlib adds tensors of unequal shapes as if the smaller were padded with zeros.
                value = net.add("AveragePool", value, kernel_shape=[2, 2], strides=[2, 2])
                value = pad(value, filters - channels, 0)
                branch = pad(branch, 0, _halved(side, 2) - _halved(side, 3))
                side, channels = _halved(side, 2), filters
            value = net.add("Relu", net.add("Add", branch, value))
    value = net.add("Flatten", net.add("GlobalAveragePool", value))
    value = net.add("MatMul", value, take(channels * _DIMENSIONS).reshape(channels, _DIMENSIONS))
    return net.serialize({value: ["faces", _DIMENSIONS]})


def read_tensors(data: bytes) -> list[Floats]:
    """The parameters of each convolution, affine and dense layer, flat, from input to output."""
    tensors = []
    position = 0
    while name := _LAYER_NAME.search(data, position):
        # A tensor starts with a version and four dimensions; a dense layer puts two sizes first.
        header, position = _read_integers(data, name.end(), 7 if b"fc" in name[0] else 5)
        size = math.prod(header[-4:])
        if position + 4 * size > len(data):
            raise ModelError("dlib's weights end in the middle of a layer")
        tensors.append(np.frombuffer(data, "<f4", size, position))
        position += 4 * size
    return tensors


def _read_integers(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """Unsigned integers as dlib packs them: a byte for the length, then little-endian bytes."""
    integers = []
    for _ in range(count):
        length = data[position] if position < len(data) else 0
        end = position + 1 + length
        if not 1 <= length <= 8 or end > len(data):
            raise ModelError("dlib's weights have a damaged layer header")
        integers.append(int.from_bytes(data[position + 1 : end], "little"))
        position = end
    return integers, position


def _halved(side: int, kernel: int) -> int:
    """The side after an unpadded window moves by two."""
    return (side - kernel) // 2 + 1


def pnet_to_onnx(arrays: Sequence[Floats]) -> bytes:
    net, weights = NetworkBuilder(["images", 3, "height", "width"]), iter(arrays)
    value = _trunk(net, weights, pools=(2, None, None))
    offsets = _convolve(net, value, weights)
    classes = net.add("Softmax", _convolve(net, value, weights), axis=1)
    return net.serialize(
        {offsets: ["images", 4, "rows", "columns"], classes: ["images", 2, "rows", "columns"]}
    )


def rnet_to_onnx(arrays: Sequence[Floats]) -> bytes:
    return _refiner(iter(arrays), side=24, pools=(3, 3, None), heads=(4,))


def onet_to_onnx(arrays: Sequence[Floats]) -> bytes:
    return _refiner(iter(arrays), side=48, pools=(3, 3, 2, None), heads=(4, 10))


def _refiner(
    weights: Iterator[Floats], side: int, pools: Sequence[int | None], heads: Sequence[int]
) -> bytes:
    net = NetworkBuilder(["boxes", 3, side, side])
    value = _trunk(net, weights, pools)
    # The dense layer was trained on columns first, then rows, then channels.
    value = net.add("Flatten", net.add("Transpose", value, perm=[0, 3, 2, 1]))
    value = net.add("Gemm", value, next(weights), next(weights))
    value = net.add("PRelu", value, next(weights))
    outputs = {net.add("Gemm", value, next(weights), next(weights)): width for width in heads}
    outputs[net.add("Softmax", net.add("Gemm", value, next(weights), next(weights)), axis=1)] = 2
    return net.serialize({name: ["boxes", width] for name, width in outputs.items()})


def _trunk(net: NetworkBuilder, weights: Iterator[Floats], pools: Sequence[int | None]) -> str:
    """Convolutions with their PReLUs, each followed by a max-pool of the given size or by none."""
    value = net.INPUT
    for pool in pools:
        value = _convolve(net, value, weights)
        value = net.add("PRelu", value, next(weights).reshape(-1, 1, 1))
        if pool:
            value = net.add("MaxPool", value, kernel_shape=[pool] * 2, strides=[2, 2], ceil_mode=1)
    return value


def _convolve(net: NetworkBuilder, value: str, weights: Iterator[Floats]) -> str:
    return net.add("Conv", value, next(weights).transpose(3, 2, 0, 1), next(weights))
