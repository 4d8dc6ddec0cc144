import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facefold.eigenfaces import fit_eigenfaces, grey, mask_backdrop
from facefold.errors import InputError

SAMPLES = np.random.default_rng(0).normal(size=(60, 6)) * [9, 5, 3, 1, 0.5, 0.1] + 100


@given(st.integers(2, 12), st.integers(1, 12), st.booleans(), st.integers(0, 1000))
def test_agrees_with_the_definition(count, width, standardize, seed):
    samples = np.random.default_rng(seed).normal(5, 3, (count, width))
    before = samples.copy()
    columns = (samples - samples.mean(0)).T / (samples.std(0)[:, None] if standardize else 1)
    u, deviations, _ = np.linalg.svd(columns / np.sqrt(count), full_matrices=False)
    kept = min(count - 1, width)

    space = fit_eigenfaces(samples, standardize=standardize)
    assert space.deviations == pytest.approx(deviations[:kept])
    assert space.components.T @ space.components == pytest.approx(
        u[:, :kept] @ u[:, :kept].T, abs=1e-7
    )
    assert space.project(samples).std(axis=0) == pytest.approx(space.deviations)
    assert space.reconstruct(space.project(samples)) == pytest.approx(samples)
    assert np.array_equal(samples, before)


def test_small_components_keep_their_digits():
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0]
    samples = (SAMPLES[:, :3] - 100) * [1e6, 1, 1e-4] @ turn
    exact = np.linalg.svd(samples - samples.mean(0), compute_uv=False) / np.sqrt(60)
    assert fit_eigenfaces(samples).deviations == pytest.approx(exact, rel=1e-4)


def test_choosing_the_dimension():
    whole = fit_eigenfaces(SAMPLES)
    for kept in range(1, 6):
        fewer = whole.truncated(kept)
        lost = np.mean((fewer.reconstruct(fewer.project(SAMPLES)) - SAMPLES) ** 2)
        error, variance = np.sqrt(lost), 1 - lost / SAMPLES.var(axis=0).mean()
        assert len(fit_eigenfaces(SAMPLES, error=error + 1e-9).components) == kept
        assert len(fit_eigenfaces(SAMPLES, error=error - 1e-9).components) == kept + 1
        assert len(fit_eigenfaces(SAMPLES, variance=variance - 1e-9).components) == kept
        assert len(fit_eigenfaces(SAMPLES, variance=variance + 1e-9).components) == kept + 1


def test_the_ellipse_holds_its_share():
    points = np.random.default_rng(2).multivariate_normal([140, 190], [[30, 25], [25, 90]], 20_000)
    for standardize in (False, True):
        space = fit_eigenfaces(points, standardize=standardize)
        inside = space.unlikeness(points, coverage=0.9).outside == 0
        assert inside.mean() == pytest.approx(0.9, abs=0.01)


def test_outside_is_the_distance_to_the_ellipse():
    space = fit_eigenfaces(SAMPLES[:, ::2][:, :2])
    far = np.array([[150, 100], [130, 120], [95, 60]])
    gaps = np.linalg.norm(far[:, None] - space.ellipse(), axis=2).min(axis=1)
    assert space.unlikeness(far).outside == pytest.approx(gaps, rel=1e-3)


def test_the_residual_is_what_the_components_miss():
    whole = fit_eigenfaces(SAMPLES)
    unlike = whole.truncated(2).unlikeness([whole.mean + 7 * whole.components[4]])
    assert np.ravel([*unlike, unlike.total]) == pytest.approx([0, 7, 7])


def test_identical_samples_have_a_defined_result():
    space = fit_eigenfaces(np.full((3, 2, 2), 0.1), standardize=True)
    assert space.components @ space.components.T == pytest.approx(np.eye(2))
    assert space.unlikeness([[0.1, 0.1, 3.1, 4.1]]).total == pytest.approx([5])


def test_recognition():
    rows, _ = fit_eigenfaces(SAMPLES).recognize(SAMPLES[[7, 3]] + 0.01, SAMPLES)
    assert rows.tolist() == [7, 3]


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ([[1, 2]], {}, "2 samples or more"),
        ([1, 2, 3], {}, "one sample in each row"),
        ([[1, 2], [3]], {}, "differ in size"),
        ([["a"], ["b"]], {}, "real numbers"),
        ([[1, 2], [np.nan, 1]], {}, "sample 1 holds NaN"),
        ([[1e200], [0]], {}, "too large"),
        (SAMPLES, {"components": 7}, "from 1 to 6"),
        (SAMPLES, {"variance": 95}, "a share"),
        (SAMPLES, {"error": np.nan}, "0 or more"),
        (SAMPLES, {"components": 1, "error": 1}, "only one"),
    ],
)
def test_bad_input(samples, options, message):
    with pytest.raises(InputError, match=message):
        fit_eigenfaces(samples, **options)


def test_grey_and_backdrop():
    image = np.array([[[250, 250, 100], [10, 20, 240]]], np.uint8)
    assert grey(image).tolist() == [[200, 90]]
    assert grey(mask_backdrop(image, (0, 0, 255))).tolist() == [[200, 0]]


@pytest.mark.parametrize(("count", "width", "rank"), [(6, 20, 6), (20, 6, 6), (8, 8, 2)])
def test_the_three_factors_multiply_to_the_centred_samples(count, width, rank):
    random = np.random.default_rng(0)
    samples = random.normal(size=(count, rank)) @ random.normal(size=(rank, width))
    space = fit_eigenfaces(samples)
    right = space.right_vectors
    assert right.T @ right == pytest.approx(np.eye(len(space.components)))
    product = right * space.deviations @ space.components
    assert product == pytest.approx((samples - space.mean) / np.sqrt(count))
    assert space.truncated(2).right_vectors.shape == (count, 2)
    assert np.abs(space.project(samples, whiten=True)).max() < np.sqrt(count)
