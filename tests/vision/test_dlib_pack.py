import dataclasses
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from examples.make_sample import orl_faces
from facefold.errors import ModelError
from facefold.files import PARTIAL_PREFIX
from facefold.vision.packs import dlib as dlib_pack
from facefold.vision.packs import find_pack


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEFOLD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_the_network_agrees_with_dlib(peer):
    theirs = peer("dlib").face_recognition_model_v1(str(dlib_pack.SOURCES["resnet.onnx"].locate()))
    pack = find_pack("dlib")
    plain = dataclasses.replace(pack.preprocessing, mirror=False)
    ours = dataclasses.replace(pack, preprocessing=plain).load("cpu").embedder
    with Image.open(orl_faces()[5][0]) as portrait:
        face = np.asarray(portrait.convert("RGB").resize((150, 150)))
    noise = np.random.default_rng(0).integers(0, 256, face.shape, np.uint8)
    crops = [face, (face * (1, 0.8, 0.6)).astype(np.uint8), noise]
    expected = [theirs.compute_face_descriptor(crop) for crop in crops]
    np.testing.assert_allclose(ours.embed(crops), expected, atol=1e-4, rtol=0)


def test_conversion_is_announced_once_and_damage_is_repaired(cache):
    said = []
    pack = find_pack("dlib", said.append)
    assert find_pack("DLIB", said.append) == pack == pickle.loads(pickle.dumps(pack))
    assert len(said) == 1
    assert "about a second" in said[0]

    whole = pack.embedder_file.read_bytes()
    pack.embedder_file.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    left_by_a_kill = pack.embedder_file.with_name(PARTIAL_PREFIX + "0")
    left_by_a_kill.touch()
    assert find_pack("dlib", said.append) == pack
    assert "damaged" in said[-1]
    assert pack.embedder_file.read_bytes() == whole
    assert not left_by_a_kill.exists()


def test_two_processes_convert_once_and_a_third_imports_nothing_heavy(cache):
    script = (
        "import sys; from facefold.vision.packs import find_pack; find_pack('dlib', print);"
        "print({'onnx', 'onnxruntime', 'huggingface_hub', 'cv2'} & set(sys.modules))"
    )

    def start():
        command = [sys.executable, "-c", script]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ)

    both = [start(), start()]
    assert "".join(process.communicate()[0] for process in both).count("Converting") == 1
    assert [process.returncode for process in both] == [0, 0]
    assert start().communicate()[0].strip() == "set()"


@pytest.mark.parametrize(
    ("change", "message"),
    [({"sha256": "0" * 64}, "wrong SHA-256"), ({"package": "absent"}, "pip install mtcnn")],
)
def test_weights_are_checked_before_they_are_read(cache, monkeypatch, change, message):
    source = dataclasses.replace(dlib_pack.SOURCES["pnet.onnx"], **change)
    monkeypatch.setitem(dlib_pack.SOURCES, "pnet.onnx", source)
    with pytest.raises(ModelError, match=message):
        find_pack("dlib")
    assert not cache.exists()


def test_a_cache_that_cannot_be_written_names_the_remedy(cache):
    cache.write_text("a file in the folder's place")
    with pytest.raises(ModelError, match="FACEFOLD_CACHE"):
        find_pack("dlib")
