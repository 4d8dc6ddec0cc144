import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facefold.errors import ModelError
from facefold.vision.packs.pack import Preprocessing
from facefold.vision.packs.pack_toml import Description, parse

CLEAN = """\
[detector]
kind = "yunet"
file = "détecteur.onnx"

[embedder]
file = "embedder.onnx"
align = "arcface"
size = 112
channels = "rgb"
mean = [127.5, 127.5, 127.5]
std = [128, 128, 128]
match_distance = 0.7
"""
MEANT = Description(
    "yunet",
    ("détecteur.onnx",),
    "embedder.onnx",
    Preprocessing("arcface", 112, "rgb", (127.5,) * 3, (128.0,) * 3),
    0.7,
)


def changed(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new).encode()


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        changed("\n", "\r\n"),
        changed("\n", "  # a remark\n"),
        changed('"rgb"', "'RGB'"),
        changed('"yunet"', '"YuNet"'),
        changed("112", "112.0"),
        changed("[127.5, 127.5, 127.5]", "127.5"),
    ],
)
def test_ways_to_write_the_same_pack(data):
    assert parse(data) == MEANT


def test_optional_forms():
    mtcnn = changed('"yunet"\nfile = "détecteur.onnx"', '"mtcnn"\nfiles = ["p", "r", "o"]')
    assert parse(mtcnn).detector_files == ("p", "r", "o")
    box = parse(changed('"arcface"', '"box"\nmargin = 32\nmirror = true')).preprocessing
    assert (box.align, box.margin, box.mirror) == ("box", 32, True)
    points = [[30, 40], [70, 40], [50, 60], [35, 80], [65, 80]]
    assert parse(changed('"arcface"', str(points))).preprocessing.align[4] == (65, 80)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "lacks 'detector'"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (changed("0.7", "0,7"), "line 12"),
        (changed("channels", "chanels"), r"\[embedder\] has an unknown key 'chanels'"),
        (changed("size = 112\n", ""), r"\[embedder\] lacks 'size'"),
        (changed("[detector]", "[[detector]]"), "must be a table"),
        (changed('"yunet"', '"hog"'), '"yunet" or "scrfd" or "mtcnn", not \'hog\''),
        (changed('"yunet"', '"mtcnn"'), "takes kind, files"),
        (changed('"embedder.onnx"', '""'), "a file name"),
        (changed('"embedder.onnx"', r'"a\u0000"'), "a file name"),
        (changed('file = "détecteur.onnx"', ""), "takes kind, file "),
        (changed("[detector]", "colour = 1\n[detector]"), "the file has an unknown key 'colour'"),
        (changed("[127.5, 127.5, 127.5]", "nan"), "mean in .* one number, or three"),
        (changed('"arcface"', '"box"\nmargin = -1'), "from 0 up to the size, not -1"),
        (changed("112", "112.5"), "whole number"),
        (changed("112", "true"), "whole number"),
        (changed("112", "0x" + "f" * 5000), "whole number"),
        # Newer releases of tomllib refuse so deep a key themselves.
        (changed("align", "align" + ".a" * 1200), '"arcface" or "box"|not valid TOML'),
        (changed("0.7", '"0.7"'), "cosine distance"),
        (changed("0.7", "nan"), "cosine distance"),
        (changed("0.7", "70"), "cosine distance"),
        (changed("[128, 128, 128]", "[0.229, 0.224, 0.225]"), "0 to 255"),
        (changed("[128, 128, 128]", "[128, 128]"), "one number, or three"),
        (changed('"arcface"', '"arcface"\nmargin = 9'), 'only with align = "box"'),
        (changed('"arcface"', '"box"\nmargin = 112'), "up to the size"),
        (changed('"arcface"', '"box"\nmirror = "yes"'), "true or false"),
        (changed('"arcface"', str([[0.3, 0.4], [0.7, 0.4]] + [[0.5, 0.8]] * 3)), "in pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_slip_is_named(data, message):
    with pytest.raises(ModelError, match=message):
        parse(data)


def parses_sanely_or_refuses(data):
    try:
        described = parse(data)
    except ModelError:
        return
    steps = described.preprocessing
    assert 0 < described.match_distance < 2
    assert 0 <= steps.margin < steps.size <= 1024
    assert len(steps.mean) == len(steps.std) == 3
    assert min(steps.std) >= 1


toml_values = st.recursive(
    st.sampled_from(["true", "inf", "-nan", '"box"', '"bgr"', "''", "{}", "1979-05-27", "0xff"])
    | st.integers().map(str)
    | st.floats().map(str),
    lambda inner: st.lists(inner, max_size=5).map(lambda items: f"[{', '.join(items)}]"),
)


@settings(max_examples=200)
@given(st.sampled_from([line for line in CLEAN.splitlines() if "=" in line]), toml_values)
def test_any_value_under_any_key(line, value):
    parses_sanely_or_refuses(changed(line, f"{line.split()[0]} = {value}"))


@given(st.integers(0, len(CLEAN)), st.integers(0, 8), st.binary(max_size=8))
def test_any_damage(at, lost, noise):
    parses_sanely_or_refuses(CLEAN.encode()[:at] + noise + CLEAN.encode()[at + lost :])
