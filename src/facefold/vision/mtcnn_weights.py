"""MTCNN's three networks, from the Keras arrays in the package `mtcnn` to ONNX.

Each takes (n, 3, height, width) RGB scaled to about -1..1, and returns box offsets first and class
probabilities last; O-Net returns landmarks in between. facenet-pytorch's modules do the same.
"""

from collections.abc import Iterator, Sequence

from facefold.vision.network_builder import NetworkBuilder
from facefold.vision.parts import Floats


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
