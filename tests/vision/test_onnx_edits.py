import numpy as np
import onnx
import pytest
from onnx import helper

from facefold.errors import ModelError
from facefold.vision.onnx_edits import edited, expand_prelus, freeze_weights, prepared
from facefold.vision.packs.dlib_to_onnx import NetworkBuilder
from facefold.vision.runtime import open_session, run


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEFOLD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def published(tmp_path):
    """A network in the style of MXNet's exports: old, its weights listed as inputs, one batch."""
    rng = np.random.default_rng(0)

    def weights(*shape):
        return rng.normal(size=shape).astype(np.float32)

    net = NetworkBuilder([1, 3, 16, 16])
    value = net.add("Conv", net.INPUT, weights(16, 3, 3, 3))
    value = net.add("BatchNormalization", value, *(abs(weights(16)) for _ in range(4)))
    for shape in (16, 1, 1), (1, 16, 1, 1), (1,), (14,):
        value = net.add("PRelu", value, weights(*shape))
    model = onnx.load_model_from_string(net.serialize({value: [1, 16, 14, 14]}))
    model.ir_version = 6
    for tensor in model.graph.initializer:
        listed = helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        model.graph.input.insert(0, listed)
    onnx.save(model, tmp_path / "published.onnx")
    return tmp_path / "published.onnx"


def test_a_published_file_gives_the_same_numbers_quietly_with_constant_weights(published, capfd):
    image = np.random.default_rng(1).normal(size=(1, 3, 16, 16)).astype(np.float32)
    before = open_session(published, device="cpu", threads=1)
    after = open_session(prepared(published, "cpu"), device="cpu", threads=1)
    np.testing.assert_allclose(run(after, image)[0], run(before, image)[0], atol=1e-4)
    assert before.get_overridable_initializers()
    assert not after.get_overridable_initializers()
    assert capfd.readouterr() == ("", "")


def test_only_prelus_with_a_slope_for_each_channel_are_expanded(published):
    model = onnx.load_model_from_string(edited(published, freeze_weights, expand_prelus))
    onnx.checker.check_model(model, full_check=True)
    assert [node.op_type for node in model.graph.node].count("PRelu") == 2


def test_an_edit_is_made_again_only_when_the_file_or_the_cache_changed(published, cache):
    calls = []

    def sign(model):
        calls.append(1)
        model.producer_name = "signed"

    first = edited(published, sign)
    assert (edited(published, sign), len(calls)) == (first, 1)
    (entry,) = (path for path in cache.rglob("*") if path.is_file())
    entry.write_bytes(entry.read_bytes()[:-1])
    assert (edited(published, sign), len(calls)) == (first, 2)
    published.write_bytes(edited(published, freeze_weights))
    assert edited(published, sign) != first


def test_no_cache_is_needed(published, cache):
    cache.write_text("a file in the folder's place")
    assert len(onnx.load_model_from_string(prepared(published, "cpu")).graph.input) == 1


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1\n", None])
def test_a_file_that_is_no_network(published, content):
    published.write_bytes(published.read_bytes()[:900] if content is None else content)
    with pytest.raises(ModelError, match=r"published\.onnx is not a whole ONNX network"):
        prepared(published, "cpu")
