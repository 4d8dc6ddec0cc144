import shutil

import cv2
import numpy as np
import onnx
import pytest

from facefold.errors import ModelError
from facefold.vision.detectors.scrfd import Scrfd
from facefold.vision.geometry import warp
from facefold.vision.packs import find_pack
from facefold.vision.packs.dlib_to_onnx import NetworkBuilder

EXTRAS = ["1k3d68.onnx", "2d106det.onnx", "genderage.onnx"]


def small_embedder(side=112):
    net = NetworkBuilder(["n", 3, side, side])
    value = net.add("Flatten", net.add("GlobalAveragePool", net.INPUT))
    return net.serialize({value: ["n", 3]})


def lay_out(folder, names, embedder=None):
    """Every file but the embedder is junk, so reading any other would fail."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(small_embedder() if name == embedder else b"junk")
    return folder


@pytest.mark.parametrize(
    ("detector", "embedder", "others"),
    [
        ("det_10g.onnx", "w600k_r50.onnx", [*EXTRAS, "inswapper_128.onnx", "._det_10g.onnx"]),
        ("det_500m.onnx", "w600k_mbf.onnx", [*EXTRAS, "notes.txt", "unrelated.onnx"]),
        ("scrfd_10g_bnkps.onnx", "glintr100.onnx", EXTRAS),
        ("antelopev2/scrfd_10g_bnkps.onnx", "antelopev2/glintr100.onnx", []),
        ("det_2.5g.onnx", "my_own.onnx", EXTRAS),
        ("detection/model.onnx", "recognition/model.onnx", ["README.md", "detection/model.armnn"]),
    ],
)
def test_layouts(tmp_path, detector, embedder, others):
    folder = lay_out(tmp_path.resolve() / "antelopev2", [detector, embedder, *others], embedder)
    pack = find_pack(folder)
    assert (pack.detector_kind, pack.detector_files) == ("scrfd", (folder / detector,))
    assert pack.embedder_file == folder / embedder


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["det_10g.onnx", *EXTRAS], "no embedder"),
        (["det_10g.onnx", "det_500m.onnx", "w600k_r50.onnx"], "more than one detector"),
        (["det_10g.onnx", "w600k_mbf.onnx", "w600k_r50.onnx"], "more than one embedder"),
        (["det_10g.onnx", "w600k_r50.onnx"], "not a whole ONNX network"),
        (["detection/model.onnx"], "lacks recognition/model.onnx"),
    ],
)
def test_incomplete_or_ambiguous_folders(tmp_path, names, message):
    with pytest.raises(ModelError, match=message):
        find_pack(lay_out(tmp_path, names))


def test_a_package_with_a_manifest_is_not_guessed_at(tmp_path):
    lay_out(tmp_path, ["det_10g.onnx", "w600k_r50.onnx"], "w600k_r50.onnx")
    (tmp_path / "manifest.json").write_text('{"manifest_version": 2}')
    with pytest.raises(ModelError, match="with a manifest"):
        find_pack(tmp_path)


def test_another_network_in_the_detectors_place(tmp_path):
    (tmp_path / "det_10g.onnx").write_bytes(small_embedder())
    with pytest.raises(ModelError, match="not an SCRFD detector"):
        Scrfd(tmp_path / "det_10g.onnx")


@pytest.fixture(scope="module")
def zoo(peer):
    return peer("insightface.model_zoo")


@pytest.fixture(scope="module")
def group_photo(data):
    path = sorted((data / "wider").glob("*Family*.jpg"))[0]
    photo = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    return cv2.resize(photo, (640, 427), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("fixed_size", [False, True])
def test_detections_agree_with_insightface(zoo, models, group_photo, tmp_path, fixed_size):
    model = onnx.load(models / "scrfd" / "det_2.5g.onnx")
    if fixed_size:
        _, _, rows, columns = model.graph.input[0].type.tensor_type.shape.dim
        rows.dim_value, columns.dim_value = 448, 640
    onnx.save(model, tmp_path / "det.onnx")
    ours = Scrfd(tmp_path / "det.onnx").detect(group_photo)
    theirs = zoo.SCRFD(str(tmp_path / "det.onnx"))
    theirs.prepare(-1, det_thresh=Scrfd.doubtful, input_size=(640, 448))
    rows, landmarks = theirs.detect(np.ascontiguousarray(group_photo[..., ::-1]))
    assert len(rows) >= 3
    corners = np.hstack([ours.boxes[:, :2], ours.boxes[:, :2] + ours.boxes[:, 2:]])
    np.testing.assert_allclose(corners, rows[:, :4], atol=0.01)
    np.testing.assert_allclose(ours.landmarks, landmarks, atol=0.01)
    np.testing.assert_allclose(ours.scores, rows[:, 4], atol=1e-4)
    if fixed_size:
        doubled = Scrfd(tmp_path / "det.onnx").detect(group_photo.repeat(2, 0).repeat(2, 1))
        np.testing.assert_allclose(doubled.boxes, 2 * ours.boxes, atol=0.01)


@pytest.mark.parametrize("scales_itself", [False, True])
def test_descriptors_agree_with_insightface(
    zoo, peer, models, pack_folder, group_photo, tmp_path, scales_itself, capfd
):
    """MobileFaceNet stands in for ArcFace: both sides feed it as ArcFace is fed."""
    model = onnx.load(pack_folder / "embedder.onnx")
    if scales_itself:
        name = model.graph.input[0].name
        for node in model.graph.node:
            node.input[:] = ["scaled" if value == name else value for value in node.input]
        steps = ("Mul", "centred", "scaled", 1 / 128), ("Sub", name, "centred", 127.5)
        for operator, value, result, number in steps:
            model.graph.initializer.append(
                onnx.numpy_helper.from_array(np.float32(number), operator)
            )
            node = onnx.helper.make_node(operator, [value, operator], [result], name=operator)
            model.graph.node.insert(0, node)
    onnx.save(model, lay_out(tmp_path, EXTRAS) / "w600k_mbf.onnx")
    shutil.copy(models / "scrfd" / "det_2.5g.onnx", tmp_path)
    networks = find_pack(tmp_path).load("cpu")
    box, landmarks, _ = (field[0] for field in networks.detector.detect(group_photo))
    crop = warp(group_photo, networks.embedder.transform(box, landmarks), networks.embedder.size)
    (ours,) = networks.embedder.embed([crop])
    assert capfd.readouterr() == ("", "")
    face = peer("insightface.app.common").Face(kps=landmarks)
    theirs = zoo.ArcFaceONNX(str(tmp_path / "w600k_mbf.onnx"))
    expected = theirs.get(np.ascontiguousarray(group_photo[..., ::-1]), face)
    assert np.linalg.norm(ours - expected) < 0.005 * np.linalg.norm(expected)
