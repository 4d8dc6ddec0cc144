"""dlib's face ResNet-29, from dlib's own file format to ONNX."""

import math
import re
from collections import deque

import numpy as np

from facefold.errors import ModelError
from facefold.vision.network_builder import NetworkBuilder
from facefold.vision.parts import Floats

_SIDE = 150
_DIMENSIONS = 128
_STEM_FILTERS = 32
_GROUPS = ((3, 32), (4, 64), (3, 128), (3, 256), (1, 256))  # residual blocks, filters
_LAYER_NAME = re.compile(rb"\x05con_4|\x07affine_|\x04fc_2")  # each after its length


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
