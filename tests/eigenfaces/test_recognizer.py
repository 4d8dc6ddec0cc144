import numpy as np
import pytest

from benchmarks.verdicts import non_faces, rates
from facefold.eigenfaces import fit_recognizer, normalize
from facefold.errors import InputError
from facefold.portraits import read_portraits


@pytest.fixture(scope="module")
def faces(data):
    return read_portraits(data / "orl").images.reshape(40, 10, 112, 92)


def test_nine_in_ten_known_faces_strangers_and_non_faces_get_their_verdict(faces):
    assert min(rates(faces, 30, non_faces(112, 92))) >= 0.9


def test_brightness_and_contrast_play_no_part_and_a_blank_is_no_face(faces):
    judge = fit_recognizer(np.concatenate(faces[:4, :5]), np.repeat(list("abcd"), 5)).judge
    usual, dim, blank = judge([faces[1, 2], 0.2 * faces[1, 2] + 9, np.full((112, 92), 80)])
    assert usual[:3] == dim[:3] == ("known", "b", 7)
    assert usual[3:] == pytest.approx(dim[3:], abs=1e-3)
    assert blank[:2] == ("not a face", None)


@pytest.mark.parametrize("people", [None, ["a", "a"], ["a", "b"], ["", "b"]])
@pytest.mark.parametrize("shape", [(1, 2), (9, 7), (40, 200)])
def test_two_portraits_of_any_shape_know_themselves(people, shape):
    portraits = np.random.default_rng(1).random((2, *shape))
    portraits[:, 0, :2] = np.eye(2)
    recognizer = fit_recognizer(portraits, people)
    assert np.isfinite([recognizer.face_limit, recognizer.person_limit]).all()
    assert [found.distance for found in recognizer.judge(portraits)] == pytest.approx(
        [0, 0], abs=1e-6
    )


def test_bad_input_is_named():
    portraits = np.random.default_rng(0).random((3, 8, 8))
    with pytest.raises(InputError, match="2 names for 3"):
        fit_recognizer(portraits, "ab")
    with pytest.raises(InputError, match="grey images"):
        fit_recognizer(portraits.reshape(3, -1))
    with pytest.raises(InputError, match=r"shape \(8, 8\)"):
        fit_recognizer(portraits).judge(portraits[:, :4])


def test_normalized_images_have_mean_0_and_deviation_1():
    assert normalize([[[1, 5]], [[7, 7]]]).tolist() == [[[-1, 1]], [[0, 0]]]
