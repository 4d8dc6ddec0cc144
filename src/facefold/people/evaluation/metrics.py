"""Scores of a grouping against labels, in memory that grows with the number of faces."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facefold.errors import InputError
from facefold.people.faces import Ints


@dataclass(frozen=True, slots=True)
class Agreement:
    """Precision falls when two people share a group, and recall when one person is split."""

    precision: float
    recall: float
    f: float

    @classmethod
    def of(cls, precision: float, recall: float) -> "Agreement":
        total = precision + recall
        return cls(precision, recall, 2 * precision * recall / total if total else 0.0)


@dataclass(frozen=True, slots=True)
class Scores:
    pairwise: Agreement
    """Over pairs of faces, so that the most photographed people dominate."""
    bcubed: Agreement
    """Averaged over faces."""
    nmi: float
    """Mutual information over the arithmetic mean of the two entropies."""
    people: int
    groups: int
    """Among the faces found; one in no group counts as a group of its own."""


class Overlaps(NamedTuple):
    """The cells of the people-by-groups table that hold a face."""

    person: Ints
    group: Ints
    faces: Ints


def score_groups(truth: ArrayLike, groups: ArrayLike, *, found: ArrayLike | None = None) -> Scores:
    """Compare each face's group with its true person.

    `truth` holds numbers or names. A negative group is no group: that face stands alone. Where
    `found` is false the detector missed the face: it stands alone too, and its own BCubed recall
    is 0, so that missing someone who appears once is no success.

    >>> score_groups(["Ann", "Ann", "Bo", "Bo"], [7, 7, -1, -1]).bcubed.recall
    0.75
    """
    names, labels = np.asarray(truth), np.asarray(groups)
    seen = np.ones(names.shape, bool) if found is None else np.asarray(found, bool)
    if names.ndim != 1 or not names.size or not names.shape == labels.shape == seen.shape:
        raise InputError("scoring needs one label and one group for each of at least one face")
    person = np.unique(names, return_inverse=True)[1]
    group = number_groups(np.where(seen, labels, -1))
    person_sizes, group_sizes = np.bincount(person), np.bincount(group)
    cells = overlaps(person[seen], group[seen])
    agreeing = cells.faces.astype(np.float64) ** 2
    return Scores(
        pairwise=Agreement.of(
            _share(_pairs(cells.faces), _pairs(group_sizes)),
            _share(_pairs(cells.faces), _pairs(person_sizes)),
        ),
        bcubed=Agreement.of(
            _share((agreeing / group_sizes[cells.group]).sum(), seen.sum()),
            _share((agreeing / person_sizes[cells.person]).sum(), len(person)),
        ),
        nmi=_nmi(person_sizes, group_sizes, overlaps(person, group).faces),
        people=len(person_sizes),
        groups=len(np.unique(cells.group)),
    )


def number_groups(groups: Ints) -> Ints:
    """Groups numbered from 0, with a number of its own for each face in no group."""
    apart = np.where(groups < 0, -1 - np.arange(len(groups)), groups)
    return np.unique(apart, return_inverse=True)[1]


def overlaps(person: Ints, group: Ints) -> Overlaps:
    """Count the faces of each person in each group; both are numbered from 0."""
    width = group.max(initial=0) + 1
    cells, faces = np.unique(person * width + group, return_counts=True)
    return Overlaps(cells // width, cells % width, faces)


def _pairs(sizes: Ints) -> int:
    return int((sizes * (sizes - 1) // 2).sum())


def _share(part: float, whole: float) -> float:
    """With nothing to get right, nothing is wrong."""
    return float(part / whole) if whole else 1.0


def _nmi(person_sizes: Ints, group_sizes: Ints, cell_sizes: Ints) -> float:
    both = _entropy(person_sizes) + _entropy(group_sizes)
    return min(max(_share(2 * (both - _entropy(cell_sizes)), both), 0.0), 1.0)


def _entropy(sizes: Ints) -> float:
    shares = sizes / sizes.sum()
    return float(-(shares * np.log(shares)).sum())
