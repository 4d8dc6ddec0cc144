import shutil
import subprocess
import sys

import pytest

from facefold.errors import ModelError
from facefold.vision.packs import find_pack
from facefold.vision.packs.folder import MAX_PACK_TOML_BYTES

PACK_TOML = """\
detector = { kind = "yunet", file = "detector.onnx" }
[embedder]
file = "embedder.onnx"
align = "arcface"
size = 112
channels = "rgb"
mean = 127.5
std = 128
match_distance = 0.7
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path.resolve() / "dlib"
    folder.mkdir()
    (folder / "pack.toml").write_text(PACK_TOML)
    (folder / "detector.onnx").write_text("one")
    (folder / "embedder.onnx").write_text("two")
    return folder


def test_any_spelling_of_the_path_gives_a_name_that_finds_it_again(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(folder.parent))
    pack = find_pack(folder)
    assert (pack.name, pack.match_distance) == (str(folder), 0.7)
    for typed in pack.name, "./dlib", "dlib/", "~/dlib", "dlib/pack.toml":
        assert find_pack(typed) == pack


def test_the_fingerprint_follows_weights_and_preprocessing_and_nothing_else(folder, tmp_path):
    original = find_pack(folder).fingerprint
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "pack.toml").write_text("# Mine\n" + PACK_TOML.replace("0.7", "0.6"))
    assert find_pack(copy).fingerprint == original
    (copy / "pack.toml").write_text(PACK_TOML.replace("rgb", "bgr"))
    (folder / "embedder.onnx").write_text("three")
    assert len({original, find_pack(copy).fingerprint, find_pack(folder).fingerprint}) == 3


@pytest.mark.parametrize("typed", ["", "buffalo", "a\0b", "x" * 5000], ids=len)
def test_an_unknown_name(typed):
    with pytest.raises(ModelError, match="give sface, dlib or the folder"):
        find_pack(typed)


def test_what_is_wrong_with_a_folder_is_named(folder):
    with pytest.raises(ModelError, match=r"detector\.onnx"):
        find_pack(folder).load("cpu")
    (folder / "embedder.onnx").unlink()
    with pytest.raises(ModelError, match=r"embedder\.onnx, and there is no such file"):
        find_pack(folder)
    (folder / "pack.toml").write_text("[detector")
    with pytest.raises(ModelError, match=r"pack\.toml: it is not valid TOML"):
        find_pack(folder)
    (folder / "pack.toml").write_text("#" * (MAX_PACK_TOML_BYTES + 1))
    with pytest.raises(ModelError, match="larger than"):
        find_pack(folder)
    (folder / "pack.toml").unlink()
    with pytest.raises(ModelError, match=r"has no pack\.toml"):
        find_pack(folder)


@pytest.mark.parametrize(
    ("align", "released"),
    [
        ('"arcface"', "9b0b614448906d7ce52e362e768901e1"),
        ('"box"\nmargin = 32\nmirror = true', "abb5261e653887ac1102a14474d8db83"),
        ("[[30,40], [70,40], [50,60.5], [35,80], [65,80]]", "8f41fa27a209e59b8ae3f8a5892fa2b4"),
    ],
)
def test_fingerprints_are_those_that_libraries_have_stored(folder, align, released):
    (folder / "pack.toml").write_text(PACK_TOML.replace('"arcface"', align))
    checked, cached = find_pack(folder), find_pack(folder)
    assert checked == cached
    assert cached.fingerprint == released


def test_a_pack_toml_that_was_checked_before_loads_no_pydantic(folder):
    find_pack(folder)
    script = (
        "import sys; from facefold.vision.packs import find_pack;"
        "find_pack(sys.argv[1]); print('pydantic' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder]).strip() == b"False"
