"""Scenes made of ORL portraits, searched with each real detector."""

import cv2
import numpy as np
import pytest

from benchmarks import detection
from examples.make_sample import orl_faces
from facefold.errors import PhotoError
from facefold.photos import jpeg_bytes, open_photo
from facefold.records import Box
from facefold.vision import search
from facefold.vision.detectors.scrfd import Scrfd
from facefold.vision.faces import THUMBNAIL_SIZE, face_at, find_faces
from facefold.vision.networks import Networks
from facefold.vision.packs import find_pack


@pytest.fixture(scope="module", params=["mtcnn", "yunet", "scrfd"])
def networks(request):
    if request.param == "mtcnn":
        return find_pack("dlib").load("cpu")
    yunet = request.getfixturevalue("yunet")
    if request.param == "yunet":
        return yunet
    detector = Scrfd(request.getfixturevalue("models") / "scrfd" / "det_2.5g.onnx")
    return Networks(detector, yunet.embedder, yunet.match_distance)


@pytest.fixture(scope="module")
def yunet(pack_folder):
    return find_pack(pack_folder).load("cpu")


def scene(width, height, places):
    """A grey picture with a portrait at each (left, top, height)."""
    pixels = np.full((height, width, 3), 70, np.uint8)
    subjects = list(orl_faces().values())
    for number, (left, top, tall) in enumerate(places):
        portrait = cv2.imread(str(subjects[number % len(subjects)][0]))
        wide = tall * 92 // 112
        pixels[top : top + tall, left : left + wide] = cv2.resize(portrait, (wide, tall))
    return pixels


def photo(pixels):
    return open_photo(jpeg_bytes(pixels, quality=95))


def assert_found(faces, places):
    assert len(faces) == len(places)
    for left, top, tall in places:
        portrait = Box(left, top, tall * 92 // 112, tall)
        assert max(face.box.overlap(portrait) for face in faces) > 0.4


def difference(thumbnail, other):
    return np.abs(open_photo(thumbnail).pixels().astype(int) - open_photo(other).pixels()).mean()


@pytest.mark.parametrize("height", [56, 112, 2000])
def test_a_face_that_fills_the_frame(networks, height):
    width = height * 92 // 112
    (face,) = find_faces(photo(scene(width, height, [(0, 0, height)])), networks)
    assert_found([face], [(0, 0, height)])
    left, top, wide, tall = face.box
    assert 0 <= left < left + wide <= width
    assert 0 <= top < top + tall <= height
    assert np.linalg.norm(face.descriptor) == pytest.approx(1)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_print_gives_the_same_upright_faces(networks, quarters):
    pixels = scene(640, 400, [(40, 30, 200), (400, 200, 130)])
    upright = find_faces(photo(pixels), networks)
    turned = find_faces(photo(np.rot90(pixels, quarters)), networks)
    assert len(upright) == len(turned) == 2
    for face in upright:
        box, (rows, columns) = face.box, pixels.shape[:2]
        for _ in range(quarters):
            box = Box(box.top, columns - box.left - box.width, box.height, box.width)
            rows, columns = columns, rows
        same = max(turned, key=lambda other: other.box.overlap(box))
        assert same.box.overlap(box) > 0.7
        assert same.descriptor @ face.descriptor > 0.9
        assert difference(same.thumbnail, face.thumbnail) < 20


def test_someone_upside_down_beside_someone_upright(yunet):
    pixels = scene(800, 400, [(40, 30, 200)])
    pixels[100:300, 400:564] = np.rot90(pixels[30:230, 40:204], 2)
    first, second = find_faces(photo(pixels), yunet)
    assert first.descriptor @ second.descriptor > 0.9


def test_small_faces_in_a_large_photo_get_their_pixels(yunet):
    places = [(300 + 300 * x, 1000 + 300 * y, 112) for x in range(10) for y in range(2)]
    faces = find_faces(photo(scene(4000, 3000, places)), yunet)
    assert_found(faces, places)
    (alone,) = find_faces(photo(scene(300, 300, [(100, 100, 112)])), yunet)
    assert max(face.descriptor @ alone.descriptor for face in faces) > 0.93


def test_a_large_face_costs_one_reduced_decode(networks):
    picture = photo(scene(4000, 3000, [(1000, 1000, 900)]))
    assert_found(find_faces(picture, networks), [(1000, 1000, 900)])
    assert picture.pixels(1 / 8).shape == (750, 1000, 3)
    assert list(picture._decoded) == [4]


def test_a_panorama_is_searched_in_tiles_and_no_face_counts_twice(yunet):
    places = [(left, 60, 300) for left in range(50, 8700, 430)]
    assert_found(find_faces(photo(scene(9000, 500, places)), yunet), places)


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (700, 1), (9, 9), (40, 40), (300, 400)])
def test_noise_of_any_shape_has_no_faces(networks, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), dtype=np.uint8)
    assert find_faces(photo(noise), networks) == []


def test_too_many_faces_are_refused(networks, monkeypatch):
    monkeypatch.setattr(search, "MAX_FACES", 2)
    with pytest.raises(PhotoError, match="over the limit of 2 faces"):
        find_faces(photo(scene(500, 200, [(x, 30, 112) for x in (30, 180, 330)])), networks)


def test_a_drawn_box_gets_a_thumbnail_and_no_descriptor(networks):
    picture = photo(scene(400, 300, [(200, 50, 200)]))
    (found,) = find_faces(picture, networks)
    drawn = face_at(picture, found.box)
    assert (drawn.box, drawn.descriptor) == (found.box, None)
    assert open_photo(drawn.thumbnail).width == THUMBNAIL_SIZE
    assert difference(drawn.thumbnail, found.thumbnail) < 8


def test_group_photos_yield_more_faces_than_opencv_at_full_size(pack_folder, data):
    ours = detection.measure(detection.ours(str(pack_folder)), "as-is", every=3)
    theirs = detection.measure(detection.opencv(1024), "as-is", every=3)
    assert ours["recall"] > theirs["recall"]
    assert ours["precision"] > 0.94


@pytest.mark.parametrize("gap", [0, 30])
def test_each_print_on_an_album_page_lies_its_own_way(yunet, data, gap):
    prints = sorted((data / "lfw").glob("B*/*_0001.jpg"))[:6]
    side = 250 + 2 * gap
    tiles = [
        np.pad(np.rot90(open_photo(path).pixels(), turn), [(gap, gap)] * 2 + [(0, 0)])
        for path, turn in zip(prints, (0, 1, 0, 3, 2, 1), strict=True)
    ]
    page = np.vstack([np.hstack(tiles[:3]), np.hstack(tiles[3:])])
    found = find_faces(photo(page), yunet)
    for place, path in enumerate(prints):
        middle = Box(place % 3 * side + gap + 75, place // 3 * side + gap + 75, 100, 100)
        face = max(found, key=lambda each: each.box.overlap(middle))
        alone = find_faces(open_photo(path), yunet)
        assert max(face.descriptor @ each.descriptor for each in alone) > 0.85
