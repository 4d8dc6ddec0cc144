"""Array chores that several steps share."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold.people.faces import Floats, Ints

_BLOCK = 2048


def pair_products(vectors: Floats, a: Ints, b: Ints, others: Floats | None = None) -> Floats:
    """The product of `vectors[a[i]]` and `others[b[i]]`, without copying all those rows at once."""
    others = vectors if others is None else others
    products = np.empty(len(a), np.float32)
    for start in range(0, len(a), _BLOCK):
        block = slice(start, start + _BLOCK)
        products[block] = np.einsum("ij,ij->i", vectors[a[block]], others[b[block]])
    return products


def mean_rows(vectors: Floats, rows: Ints, label: Ints, weights: Floats) -> Floats:
    """For each label from 0, the weighted mean of the `vectors[rows]` that have it."""
    totals = np.bincount(label, weights)
    shares = (weights / totals[label]).astype(np.float32)
    means: Floats = sparse.csr_array((shares, (label, rows)), (len(totals), len(vectors))) @ vectors
    return means


def largest(values: NDArray[np.generic], label: Ints, count: int, empty: float) -> np.ndarray:
    """For each label, the largest of its values and `empty`."""
    result = np.full(count, empty, values.dtype)
    np.maximum.at(result, label, values)
    return result


def numbered(label: Ints) -> Ints:
    """The same labels, counted from 0 without gaps and in the same order."""
    if not len(label) or label.min() < 0 or label.max() > 8 * len(label):
        return np.unique(label, return_inverse=True)[1]
    return (np.cumsum(np.bincount(label) > 0) - 1)[label]


def set_apart(label: Ints, rows: Ints) -> Ints:
    """The labels, renumbered, with each of `rows` in a group of its own."""
    label = label.copy()
    label[rows] = label.max(initial=0) + 1 + np.arange(len(rows))
    return numbered(label)
