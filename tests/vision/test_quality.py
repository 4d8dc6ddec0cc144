import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from examples.make_sample import orl_faces
from facefold.people.grouping import WEAK, FaceSet, group_faces
from facefold.photos import jpeg_bytes, open_photo
from facefold.vision.faces import find_faces
from facefold.vision.packs import find_pack
from facefold.vision.quality import Signals, face_quality

GOOD = Signals(size=100, sharpness=2.3, pose=0.1, score=0.9)


@pytest.fixture(scope="module")
def pack():
    return find_pack("dlib")


@pytest.fixture(scope="module")
def faces_in(pack):
    networks = pack.load()
    return lambda image: find_faces(open_photo(jpeg_bytes(np.asarray(image))), networks)


@pytest.fixture(scope="module")
def people():
    subjects = list(orl_faces().values())[:5]
    return [[Image.open(path).convert("RGB") for path in paths[:4]] for paths in subjects]


def blurred(image):
    return image.filter(ImageFilter.GaussianBlur(3))


def tiny(image):
    """A face about 20 pixels wide, in a photo of the same size."""
    photo = Image.new("RGB", image.size, "grey")
    photo.paste(image.resize((26, 32)), (30, 40))
    return photo


@pytest.mark.parametrize("bad", [{"size": 20}, {"sharpness": 1.4}, {"pose": 0.6}, {"score": 0.4}])
def test_one_bad_signal_makes_a_face_weak(bad):
    assert face_quality(GOOD._replace(**bad)) < WEAK < face_quality(GOOD) == 1


def test_a_dark_photo_is_not_taken_for_a_blurred_one_nor_noise_for_detail(faces_in, people):
    portrait = people[0][0]
    [dark] = faces_in(ImageEnhance.Brightness(portrait).enhance(0.35))
    grain = np.random.default_rng(0).normal(0, 2, (112, 92, 3))
    [grainy] = faces_in((np.asarray(blurred(portrait)) + grain).clip(0, 255).astype(np.uint8))
    assert grainy.quality < 0.4
    assert dark.quality > 0.7


def test_blurred_and_tiny_copies_leave_five_pure_groups(pack, faces_in, people):
    found = [
        (number, spoil is not None, face)
        for number, portraits in enumerate(people)
        for portrait in portraits
        for spoil in (None, blurred, tiny)
        for face in faces_in(spoil(portrait) if spoil else portrait)
    ]
    truth, spoilt, faces = (np.array(column) for column in zip(*found, strict=True))
    quality = np.array([face.quality for face in faces])
    assert spoilt.sum() >= 20
    assert np.median(quality[spoilt]) < WEAK < quality[~spoilt].min()

    descriptors = [face.descriptor for face in faces]
    person = group_faces(FaceSet.of(descriptors, quality), pack.match_distance).person
    grouped = person > 0
    assert grouped[~spoilt].all() and grouped[spoilt].any()
    assert len(set(zip(truth[grouped], person[grouped], strict=True))) == person.max() == 5
