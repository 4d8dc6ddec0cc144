import itertools

import numpy as np
import pytest
from hypothesis import given
from PIL import Image
from scipy import sparse
from skimage.segmentation import felzenszwalb as reference
from sklearn.metrics import adjusted_rand_score

from facefold.errors import InputError
from facefold.graph import segment_image
from tests.graph import slow


def blobs(height, width):
    rng = np.random.default_rng(0)
    coarse = Image.fromarray(rng.integers(256, size=(9, 12, 3), dtype=np.uint8))
    smooth = np.asarray(coarse.resize((width, height), Image.Resampling.NEAREST))
    return (smooth + rng.normal(0, 6, smooth.shape)).clip(0, 255).astype(np.uint8)


def agreement(pixels, **options):
    expected = reference(pixels, **options)
    return adjusted_rand_score(expected.ravel(), segment_image(pixels, **options).ravel())


@given(slow.seeds)
def test_an_image_is_a_grid_of_eight_neighbours(seed):
    rng = np.random.default_rng(seed)
    grey = rng.integers(4, size=rng.integers(1, 7, 2)) / 4
    pixels = list(enumerate(np.ndindex(grey.shape)))
    edges = sparse.dok_array((grey.size, grey.size))
    for (i, a), (j, b) in itertools.combinations(pixels, 2):
        if np.abs(np.subtract(a, b)).max() == 1:
            edges[i, j] = 1 + abs(grey[a] - grey[b])
    graph = edges.tocsr()
    graph.data -= 1
    labels = segment_image(grey, scale=0.5 * 255, sigma=0, min_size=3)
    assert labels.ravel().tolist() == slow.felzenszwalb(graph, 0.5, 3)[0]


@pytest.mark.parametrize("scale, sigma, min_size", [(1, 0.8, 20), (100, 0.5, 50), (500, 3, 200)])
def test_a_photo_comes_out_as_in_scikit_image(data, scale, sigma, min_size):
    pixels = np.asarray(Image.open(data / "graphs/beach.ppm"))
    assert agreement(pixels, scale=scale, sigma=sigma, min_size=min_size) >= 0.95


def test_stripes_and_threads_leave_no_trace(on_threads):
    pixels = blobs(500, 400)
    first, *others = on_threads(lambda: segment_image(pixels, scale=50))
    assert all((labels == first).all() for labels in others)
    assert agreement(pixels, scale=50) > 0.999
    assert agreement(pixels[..., 0], scale=50, sigma=2) > 0.999


def test_every_type_has_its_own_white():
    pixels = blobs(40, 50)
    expected = segment_image(pixels, scale=300).ravel()
    for same in (
        pixels / 255,
        pixels.astype(np.uint16) * 257,
        pixels.tolist(),
        Image.fromarray(pixels),
    ):
        assert adjusted_rand_score(expected, segment_image(same, scale=300).ravel()) > 0.999


@pytest.mark.parametrize("shape", [(0, 0), (0, 4), (1, 1), (1, 30), (30, 1), (3, 3, 4)])
def test_a_flat_image_of_any_shape_is_one_segment(shape):
    labels = segment_image(np.ones(shape, bool))
    assert labels.shape == shape[:2] and not labels.any()


@pytest.mark.parametrize(
    "image, options, cause",
    [
        (np.ones(5), {}, "height, width"),
        (np.ones((2, 2, 0)), {}, "height, width"),
        ([[0, np.nan]], {}, "NaN"),
        ([[0, 4000]], {}, "white is unknown"),
        ("photo.jpg", {}, "real numbers"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), {}, "limit"),
        ([[0]], {"sigma": -1}, "sigma"),
        ([[0]], {"scale": np.nan}, "scale"),
    ],
)
def test_bad_input_is_named(image, options, cause):
    with pytest.raises(InputError, match=cause):
        segment_image(image, **options)
