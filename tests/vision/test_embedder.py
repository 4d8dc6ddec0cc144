import numpy as np
import pytest
from onnx import TensorProto, helper

from facefold.errors import ModelError
from facefold.vision.align import arcface
from facefold.vision.embedder import OnnxEmbedder

CROPS = list(np.random.default_rng(0).integers(0, 256, (5, 4, 4, 3), dtype=np.uint8))


def echo(shape=(1, 3, 4, 4), **options):
    """An embedder whose descriptor is its own input, so that a test sees how it was fed."""
    graph = helper.make_graph(
        [helper.make_node("Flatten", ["crop"], ["descriptor"])],
        "echo",
        [helper.make_tensor_value_info("crop", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("descriptor", TensorProto.FLOAT, None)],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    return OnnxEmbedder(model.SerializeToString(), size=4, align=arcface(4), **options)


def planes(crops):
    return np.array([crop.transpose(2, 0, 1).ravel() for crop in crops])


@pytest.mark.parametrize("batch", [1, 3, "n"])
def test_any_batch_size_gives_one_descriptor_a_crop(batch):
    np.testing.assert_array_equal(echo((batch, 3, 4, 4)).embed(CROPS), planes(CROPS))


def test_mean_and_std_are_in_the_order_of_the_channels():
    mean, std = (1, 20, 100), (2, 4, 8)
    expected = planes([(crop[..., ::-1].astype(float) - mean) / std for crop in CROPS])
    np.testing.assert_allclose(echo(channels="bgr", mean=mean, std=std).embed(CROPS), expected)


def test_mirroring_averages_both_sides():
    expected = planes([crop / 2 + crop[:, ::-1] / 2 for crop in CROPS])
    np.testing.assert_allclose(echo(mirror=True).embed(CROPS), expected)


def test_no_crops_give_no_descriptors():
    assert len(echo(mirror=True).embed([])) == 0


@pytest.mark.parametrize("shape", [(1, 3, 8, 8), (1, 4, 4, 3), (1, 48)])
def test_a_network_of_another_shape_is_refused(shape):
    with pytest.raises(ModelError, match=r"not \(n, 3, 4, 4\)"):
        echo(shape)
