"""Turk and Pentland's (1991) verdict on a photo: a known face, an unknown one, or not a face.

It rests on two distances, each with a limit: from the face space, and within it from the nearest
known portrait. Each distance has the eigenfaces that serve it best. Both limits come from the
portraits themselves, by fitting again without some and measuring those.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.eigenfaces.face_space import FaceSpace, Floats, as_rows, fit_eigenfaces
from facefold.eigenfaces.preprocessing import (
    local_contrast,
    normalize,
    shrink,
    variants,
    with_edges,
)
from facefold.errors import InputError
from facefold.graph import nearest

_FACE_COMPONENTS, _PERSON_COMPONENTS = 30, 250
_SHRINKAGE = 0.1
_FOLDS, _MOST_TRIALS = 5, 100
_FEW_PEOPLE = 3


class Verdict(NamedTuple):
    verdict: Literal["known", "unknown", "not a face"]
    person: Any
    """None unless known."""
    nearest: int
    """The place of the most similar portrait."""
    distance: float
    """From that portrait. Over `person_limit`, the face is unknown."""
    outside: float
    residual: float
    """With `outside`, as in `Unlikeness`. If their total is over `face_limit`, it is no face."""


class _Spaces:
    """The two face spaces of some small portraits, whose `people` are numbered."""

    def __init__(self, images: Floats, people: NDArray[np.intp]) -> None:
        mirrored = np.concatenate([images, images[:, :, ::-1]])
        self.faces = _fit(local_contrast(mirrored), _FACE_COMPONENTS)
        self._space = _fit(with_edges(mirrored), _PERSON_COMPONENTS)
        # Directions in which one person's photos differ (light, pose, framing) count for less.
        known = np.array([self._space.project(with_edges(x)) for x in variants(mirrored)])
        people = np.unique(np.tile(people, 2), return_inverse=True)[1]
        sums = np.zeros((people.max() + 1, known.shape[2]))
        np.add.at(sums, people, known.mean(axis=0))
        within = (known - (sums / np.bincount(people)[:, None])[people]).reshape(-1, known.shape[2])
        variances, axes = np.linalg.eigh(within.T @ within / len(within))
        self._whitening = axes / np.sqrt(variances + (_SHRINKAGE * variances.mean() or 1.0))
        self._known, self._count = self._place(known.reshape(within.shape)), len(images)

    def closest(self, images: Floats) -> tuple[NDArray[np.intp], Floats]:
        """The nearest portrait to each image, at the best of several shifts, and its distance."""
        asked = self._place(self._space.project(with_edges(np.vstack(list(variants(images))))))
        found = nearest(self._known, 1, queries=asked, metric="euclidean")
        rows, distances = (column.reshape(-1, len(images)) for column in found)
        best = distances.argmin(axis=0), np.arange(len(images))
        return rows[best] % self._count, distances[best]

    def _place(self, coordinates: Floats) -> Floats:
        """Unit vectors."""
        placed = coordinates @ self._whitening
        return np.asarray(placed / np.linalg.norm(placed, axis=1, keepdims=True).clip(min=1e-12))


@dataclass(frozen=True, eq=False)
class Recognizer:
    """What `fit_recognizer` returns."""

    people: Sequence[Any]
    face_limit: float
    person_limit: float
    _shape: tuple[int, ...]
    _spaces: _Spaces

    def judge(self, images: ArrayLike) -> list[Verdict]:
        """A verdict for each grey image, which must have the portraits' size."""
        given = _checked(images)
        if given.shape[1:] != self._shape:
            raise InputError(f"expected images of shape {self._shape}, not {given.shape[1:]}")
        small = shrink(given)
        unlike = self._spaces.faces.unlikeness(local_contrast(small))
        is_face = (unlike.total <= self.face_limit) & normalize(small).any(axis=(1, 2))
        verdicts = []
        columns = (x.tolist() for x in (is_face, *self._spaces.closest(small), *unlike))
        for face, row, distance, *rest in zip(*columns, strict=True):
            if face and distance <= self.person_limit:
                verdicts.append(Verdict("known", self.people[row], row, distance, *rest))
            else:
                verdicts.append(
                    Verdict("unknown" if face else "not a face", None, row, distance, *rest)
                )
        return verdicts


def fit_recognizer(portraits: ArrayLike, people: Sequence[Any] | None = None) -> Recognizer:
    """Learns grey `portraits` of one size, framed alike, and the name of the person in each.

    A portrait whose name is None or "" counts as the only one of its person. Brightness and
    contrast play no part.
    """
    given = _checked(portraits)
    names = [None] * len(given) if people is None else [x if x != "" else None for x in people]
    if len(names) != len(given):
        raise InputError(f"there are {len(names):,} names for {len(given):,} portraits")
    if len(given) < 2:
        raise InputError("a verdict takes 2 portraits or more")
    firsts: dict[Any, int] = {}
    numbers = np.array([i if x is None else firsts.setdefault(x, i) for i, x in enumerate(names)])
    images = shrink(given)
    spaces = _Spaces(images, numbers)
    unlike, own, others = map(np.concatenate, zip(*_trials(images, numbers), strict=True))
    limits = _face_limit(unlike, spaces.faces, len(set(numbers))), _person_limit(own, others)
    return Recognizer(names, *limits, given.shape[1:], spaces)


def _trials(images: Floats, people: NDArray[np.intp]) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Each fold leaves out some people, and some photos of the others.

    It gives the unlikeness of all those, then the distances of the photos, then of the people.
    """
    random = np.random.default_rng(0)
    _, people, counts = np.unique(people, return_inverse=True, return_counts=True)
    person_folds = random.permutation(len(counts))[people] % _FOLDS
    photo_folds = people.argsort(kind="stable").argsort() % _FOLDS
    for fold in range(_FOLDS):
        strangers = (person_folds == fold) & (len(counts) > 1)
        known = (photo_folds == fold) & ~strangers & (counts[people] > 1)
        kept = ~(strangers | known)
        tried = random.permutation(np.flatnonzero(~kept))[: 2 * _MOST_TRIALS]
        if len(tried) and kept.any():
            spaces = _Spaces(images[kept], people[kept])
            unlike = spaces.faces.unlikeness(local_contrast(images[tried])).total
            distances = spaces.closest(images[tried])[1]
            yield unlike, distances[known[tried]], distances[strangers[tried]]


def _face_limit(unlike: Floats, faces: FaceSpace, people: int) -> float:
    """In squares, a quarter of the way from a usual face to a picture with nothing of a face."""
    usual, unrelated = np.median(unlike) ** 2, len(faces.mean) + faces.mean @ faces.mean
    if people < _FEW_PEOPLE:  # Too few to show how a stranger's face would fit.
        return float(np.sqrt(2 / 3 * unrelated))
    return max(float(np.sqrt(usual + (unrelated - usual) / 4)), float(np.quantile(unlike, 0.95)))


def _person_limit(own: Floats, others: Floats) -> float:
    """Halfway between the far photos of known people and the near photos of strangers."""
    tails = [np.quantile(x, share) for x, share in ((own, 0.98), (others, 0.12)) if len(x)]
    return float(np.mean(tails))


def _fit(images: Floats, components: int) -> FaceSpace:
    return fit_eigenfaces(images, components=min(components, len(images) - 1, images[0].size))


def _checked(images: ArrayLike) -> NDArray[Any]:
    as_rows(images)
    if np.ndim(images) != 3:
        raise InputError(f"expected grey images, (n, height, width), not {np.shape(images)}")
    return np.asarray(images)
