import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facefold.errors import ModelError
from facefold.vision.packs.dlib_to_onnx import read_tensors, resnet_to_onnx


def packed(*integers):
    encoded = [n.to_bytes(max((n.bit_length() + 7) // 8, 1), "little") for n in integers]
    return b"".join(bytes([len(digits)]) + digits for digits in encoded)


def layer(name, values):
    sizes = packed(128, 0) if name == b"fc_2" else b""
    header = packed(len(name)) + name + sizes + packed(2, len(values), 1, 1, 1)
    return header + np.array(values, "<f4").tobytes()


layers = st.lists(
    st.tuples(
        st.sampled_from([b"con_4", b"affine_", b"fc_2"]),
        st.lists(st.floats(width=32, allow_nan=False), max_size=300),
    ),
    max_size=4,
)


@given(layers)
def test_tensors_come_back_in_order(written):
    data = b"\x01\x05relu_".join(layer(name, values) for name, values in written)
    assert [tensor.tolist() for tensor in read_tensors(data)] == [values for _, values in written]


def test_weights_that_spell_a_layers_name_are_still_weights():
    values = np.frombuffer(b"\x07affine_", "<f4")
    assert [tensor.tobytes() for tensor in read_tensors(layer(b"con_4", values))] == [
        b"\x07affine_"
    ]


@given(layers, st.integers(0, 60), st.integers(0, 40), st.binary(max_size=12))
def test_other_or_damaged_weights_are_refused(written, at, lost, noise):
    data = b"".join(layer(name, values) for name, values in written)
    with pytest.raises(ModelError):
        resnet_to_onnx(data[:at] + noise + data[at + lost :])


def test_a_size_beyond_the_file_allocates_nothing():
    with pytest.raises(ModelError, match="middle of a layer"):
        read_tensors(b"\x05con_4" + packed(2, *[2**63] * 4))
