"""Synthetic descriptors for libraries larger than any labelled set. No face is behind them.

They have a real library's skew: a few huge people, a long tail of acquaintances, strangers seen
once, bursts of near-identical shots, weak faces, and several faces in a photo. Distances resemble
those of a 128-number ArcFace-style network whose `match_distance` is `MATCH_DISTANCE`.
"""

from typing import NamedTuple

import numpy as np

MATCH_DISTANCE = 0.745
STRANGERS = 0.15
"""The share of faces whose person is seen once."""
BURSTS = 0.12
"""The share of faces that repeat the one before."""


class Synthetic(NamedTuple):
    descriptors: np.ndarray
    """(n, d) float32, unit length."""
    truth: np.ndarray
    """The person of each face; 0 is the most photographed."""
    quality: np.ndarray
    photo: np.ndarray
    """From 0. No person is twice in one photo."""


def synthetic_faces(count: int, *, dimensions: int = 128, seed: int = 0) -> Synthetic:
    """`count` faces in random order."""
    rng = np.random.default_rng(seed)
    truth = _people(count, rng)
    # Networks do not use all directions equally, which makes look-alikes likelier.
    spread = np.exp(-np.arange(dimensions, dtype=np.float32) / dimensions)

    def directions(rows: int) -> np.ndarray:
        return _unit(rng.standard_normal((rows, dimensions), dtype=np.float32) * spread)

    people = int(truth.max(initial=0)) + 1
    centers, drifts = directions(people), directions(people)
    quality = rng.beta(4, 1.6, count).astype(np.float32)
    descriptors = np.empty((count, dimensions), dtype=np.float32)
    for start in range(0, count, 50_000):
        rows = slice(start, start + 50_000)
        who = truth[rows]
        age = rng.uniform(-0.6, 0.6, (len(who), 1)).astype(np.float32)
        noise = (0.55 + 0.9 * (1 - quality[rows, None]) ** 1.5) * directions(len(who))
        descriptors[rows] = _unit(centers[who] + age * drifts[who] + noise)

    follows = np.diff(truth, prepend=-1) == 0
    repeats = follows & (rng.random(count) < BURSTS / (1 - STRANGERS))
    first = np.maximum.accumulate(np.where(repeats, 0, np.arange(count)))[repeats]
    descriptors[repeats] = _unit(descriptors[first] + 0.2 * directions(len(first)))
    quality[repeats] = quality[first]

    order = rng.permutation(count)
    truth = truth[order]
    return Synthetic(descriptors[order], truth, quality[order], _photos(truth, rng))


def _people(count: int, rng: np.random.Generator) -> np.ndarray:
    """Sorted labels whose sizes follow Zipf's law, then the strangers."""
    strangers = int(STRANGERS * count)
    shares = 1 / np.arange(1, max(count // 25, 3) + 1) ** 1.05
    sizes = rng.multinomial(count - strangers, shares / shares.sum())
    sizes = np.concatenate([sizes[sizes > 0], np.ones(strangers, dtype=np.int64)])
    return np.repeat(np.arange(len(sizes)), sizes)


def _photos(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Runs of up to four faces share a photo, unless that would show someone twice."""
    starts = rng.random(len(truth)) < 0.45
    starts[::4] = True
    for back in (1, 2, 3):
        starts[back:] |= truth[back:] == truth[:-back]
    return np.cumsum(starts) - 1


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
