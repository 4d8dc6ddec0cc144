"""Graphs of edit distances between strings."""

import math
from collections.abc import Iterable

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy import sparse

from facefold.errors import InputError
from facefold.graph._checks import check_edge_count, number
from facefold.graph._graphs import compressed
from facefold.graph._runtime import thread_count

_BLOCK_PAIRS = 2**24


def string_graph(words: Iterable[str], *, radius: float | None = None) -> sparse.csr_array:
    """Levenshtein distances between all pairs of words, or those at most `radius` edits apart.

    The graph is symmetric, and equal words are joined by a stored zero. Time is quadratic in the
    number of words, and so is memory unless `radius` is given.
    """
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise InputError(f"words must be a list of strings, not one {type(words).__name__}")
    words = list(words)
    for place, word in enumerate(words):
        if not isinstance(word, str):
            raise InputError(f"words must be strings, and word {place} is {word!r}")
    longest = max(map(len, words), default=0)
    edits = math.floor(min(longest, longest if radius is None else number(radius, "radius")))
    remedy = "give a smaller radius"
    if edits == longest:
        check_edge_count(len(words) * (len(words) - 1) // 2, remedy)
    weights, targets, degrees = [np.empty(0)], [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
    step = max(1, _BLOCK_PAIRS // max(1, len(words)))
    for start in range(0, len(words), step):
        block = cdist(
            words[start : start + step],
            words,
            scorer=Levenshtein.distance,
            score_cutoff=edits,
            workers=thread_count(),
        )
        near = block <= edits
        np.fill_diagonal(near[:, start:], False)
        weights.append(block[near])
        targets.append(near.nonzero()[1].astype(np.int32))
        degrees.append(near.sum(axis=1))
        check_edge_count(sum(map(len, targets)) // 2, remedy)
    starts = np.concatenate(degrees).cumsum()
    return compressed(np.concatenate(weights), np.concatenate(targets), starts)
