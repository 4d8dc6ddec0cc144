"""What goes into a grouping and what comes out. Nothing here loads more than NumPy."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

NOBODY = -1
"""The person of a face that is in no group."""

WEAK = 0.25
"""A face of lower quality may join a group, but never starts one or links two."""


@dataclass(frozen=True, slots=True)
class FaceSet:
    """A library's faces as arrays, one row per face."""

    descriptors: Floats
    """(n, d), unit length."""
    quality: Floats
    score: Floats
    """How sure the detector was that it is a face at all."""
    photo: Ints
    """Equal for faces of one photo."""
    key: Ints
    """Orders the faces by what they are, so that the order of the rows does not matter."""
    person: Ints
    """The current id, or -1."""
    pinned: Mask
    """The user decided: the face never changes person."""
    fresh: Mask
    """No grouping has seen the face yet."""
    centrality: Floats
    rejections: Ints
    """(m, 2): a row, and a person that it must stay out of."""
    next_id: int
    """The first id that no person has ever had."""
    taken: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    """The photo's year with its fraction (2019.5), to the day. NaN where no date is trusted."""
    births: Mapping[int, float] = field(default_factory=dict)
    """The earliest moment of a person's birth date. A face taken before it is not theirs."""

    def __post_init__(self) -> None:
        if not len(self.taken):
            object.__setattr__(self, "taken", np.full(len(self), np.nan, np.float32))

    def __len__(self) -> int:
        return len(self.descriptors)

    @classmethod
    def of(
        cls,
        descriptors: ArrayLike,
        quality: ArrayLike | None = None,
        photo: ArrayLike | None = None,
        taken: ArrayLike | None = None,
    ) -> FaceSet:
        """Faces that nobody has grouped yet: by default good, undated, and one a photo."""
        vectors = _numbers("descriptors", descriptors, "f4")
        if vectors.ndim != 2:
            raise InputError(f"descriptors must have shape (faces, numbers), not {vectors.shape}")
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        if not (usable := np.isfinite(lengths) & (lengths > 0)).all():
            raise InputError(f"descriptor {np.argmin(usable)} is all zeros or is not finite")
        count = len(vectors)
        trust = _column("quality", np.ones(count) if quality is None else quality, count, "f4")
        if not ((trust >= 0) & (trust <= 1)).all():
            raise InputError("quality must lie between 0 and 1 for every face")
        return cls(
            descriptors=vectors / lengths[:, None],
            quality=trust,
            score=np.ones(count, np.float32),
            photo=_column("photo", np.arange(count) if photo is None else photo, count, "i8"),
            key=_content_keys(vectors),
            person=np.full(count, NOBODY),
            pinned=np.zeros(count, dtype=bool),
            fresh=np.ones(count, dtype=bool),
            centrality=np.zeros(count, dtype=np.float32),
            rejections=np.empty((0, 2), dtype=np.int64),
            next_id=1,
            taken=_column("taken", np.full(count, np.nan) if taken is None else taken, count, "f4"),
        )

    def take(self, rows: Ints) -> FaceSet:
        """The faces in these distinct rows, in that order, with their rejections."""
        place = np.full(len(self), -1)
        place[rows] = np.arange(len(rows))
        rejections = np.column_stack([place[self.rejections[:, 0]], self.rejections[:, 1]])
        columns: dict[str, Any] = {name: values[rows] for name, values in self._columns()}
        return replace(self, **columns, rejections=rejections[rejections[:, 0] >= 0])

    def followed_by(self, others: FaceSet) -> FaceSet:
        """These faces, and then some from other photos, about which nothing is decided."""
        others = replace(others, photo=others.photo + self.photo.max(initial=0) + 1)
        columns: dict[str, Any] = {
            name: np.concatenate([values, getattr(others, name)])
            for name, values in self._columns()
        }
        return replace(self, **columns)

    def _columns(self) -> list[tuple[str, NDArray[Any]]]:
        names = (column.name for column in fields(self))
        others = ("rejections", "next_id", "births")
        return [(name, getattr(self, name)) for name in names if name not in others]


@dataclass(frozen=True, slots=True)
class Calibration:
    """What a full grouping learnt about a library's distances."""

    cutoff: float
    """The cosine distance under which two typical faces of it are taken for one person."""


class Suggestions(NamedTuple):
    """Pairs of faces that may be one person, the most useful question first."""

    row_a: Ints
    """The cover face of a person."""
    row_b: Ints
    """The cover face of another, or a face in no group."""
    distance: Floats
    gain: Floats
    """The faces that the answer is expected to put right, as BCubed recall counts them."""


NO_SUGGESTIONS = Suggestions(*np.empty((2, 0), np.int64), *np.empty((2, 0), np.float32))


@dataclass(frozen=True, slots=True)
class Grouping:
    """Who each face is, in the rows of the `FaceSet` that was grouped."""

    person: Ints
    """-1 for a face in no group. A group needs a pinned face, or two photos."""
    centrality: Floats
    """PageRank within the person, scaled so that their best face has 1."""
    calibration: Calibration
    cluster_counts: tuple[int, ...] = ()
    """The number of labels after each sweep of Chinese Whispers."""
    suggestions: Suggestions = NO_SUGGESTIONS


def _numbers(name: str, values: ArrayLike, dtype: str) -> NDArray[Any]:
    try:
        return np.asarray(values, dtype=dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error


def _column(name: str, values: ArrayLike, count: int, dtype: str) -> NDArray[Any]:
    column = _numbers(name, values, dtype)
    if column.shape != (count,):
        raise InputError(f"{name} needs one value for each of {count} faces, not {column.shape}")
    return column


def _content_keys(vectors: Floats) -> Ints:
    """A hash of each row's bits. The arithmetic wraps around, and is exact on any machine."""
    factors = np.random.default_rng(0).integers(1 << 62, size=vectors.shape[1]) * 2 + 1
    keys: Ints = np.einsum("ij,j->i", np.ascontiguousarray(vectors).view(np.int32), factors)
    return keys
