"""The graph of edit distances between strings.

If two strings are at most r edits apart and the longer has L letters, deleting letters from each
leaves one string of L - r. So for each length, what can be left of each string is hashed, and only
strings that share a hash are measured. Where that is more work than all pairs, as with a large r,
all pairs of fitting lengths are measured.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist, cpdist
from scipy import sparse

from facefold.errors import InputError
from facefold.graph._arguments import Array, check_edge_count, number
from facefold.graph._threads import thread_count

_BLOCK = 2**22
_HASH_COST, _CANDIDATE_COST = 4, 10
"""In pairs of a block, which RapidFuzz measures many at a time."""
_MOST_HASHES = 2**27
_MOST_VARIANTS = 2**16
_REMEDY = "give a smaller radius"


def string_graph(
    words: Iterable[str], *, radius: float | None = None, closest: bool = False
) -> sparse.csr_array:
    """Levenshtein distances between all pairs of words, or those at most `radius` edits apart.

    The graph is symmetric, and equal words are joined by a stored zero. With a small `radius`, an
    index makes the time follow the number of words and of edges; otherwise it is quadratic.
    `closest` keeps only the edges from each word to the other words that are nearest to it.

    >>> string_graph(["cat", "hat", "horse"], radius=2).toarray()[0]
    array([0., 1., 0.])
    """
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise InputError(f"words must be a list of strings, not one {type(words).__name__}")
    words = list(words)
    for place, word in enumerate(words):
        if not isinstance(word, str):
            raise InputError(f"words must be strings, and word {place} is {word!r}")
    longest = max(map(len, words), default=0)
    edits = math.floor(min(longest, longest if radius is None else number(radius, "radius")))
    if edits == longest and not closest:
        check_edge_count(math.comb(len(words), 2), _REMEDY)
    distinct = sorted(dict.fromkeys(words), key=len)
    places = {word: place for place, word in enumerate(distinct)}
    place_of = np.fromiter(map(places.__getitem__, words), np.int32, len(words))
    copies = np.bincount(place_of, minlength=len(distinct))

    # SciPy drops zeros, so until the end a distance is stored as one more.
    own = np.arange(len(distinct), dtype=np.int32)
    found, edges = [(own, own, np.ones(len(own), np.int32))], int(copies @ (copies - 1)) // 2
    check_edge_count(edges, "list each word once")
    search = _closest_pairs if closest else _near_pairs
    for low, high, distances in search(np.array(distinct, object), edits, np.ones(len(own), bool)):
        check_edge_count(edges := edges + int(copies[low] @ copies[high]), _REMEDY)
        found += [(low, high, distances + 1), (high, low, distances + 1)]
    sources, targets, values = (np.concatenate(x, dtype=np.int32) for x in zip(*found, strict=True))
    graph = sparse.csr_array((values, (sources, targets)), shape=(len(own),) * 2)
    graph = graph[place_of][:, place_of] - sparse.eye_array(len(words), format="csr")
    graph.sort_indices()
    graph.data -= 1
    return graph


_Pairs = Iterator[tuple[Array, Array, Array]]
"""Batches of lower places, higher places and distances, with each pair once."""


def _closest_pairs(words: Array, edits: int, wanted: Array) -> _Pairs:
    """Looks further only for the words that are still alone, which are those with few pairs."""
    for reach in sorted({min(edits, 1), min(edits, 2), edits}):
        batches = [np.stack(batch) for batch in _near_pairs(words, reach, wanted)]
        low, high, distances = np.hstack([np.empty((3, 0), np.int64), *batches])
        least = np.where(wanted, reach + 1, 0)
        np.minimum.at(least, np.append(low, high), np.tile(distances, 2))
        kept = (distances == least[low]) | (distances == least[high])
        yield low[kept], high[kept], distances[kept]
        wanted = least > reach


def _near_pairs(words: Array, edits: int, wanted: Array) -> _Pairs:
    """Those with a `wanted` word. `words` rise in length."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    for length in np.unique(lengths).tolist() if edits else []:
        # The words from `first` to `stop` have this length, and those from `start` are near it.
        start, first, stop = lengths.searchsorted([length - edits, length, length + 1]).tolist()
        budget = (stop - first) * (stop - start)
        pairs = _candidates(
            words[start:stop], wanted[start:stop], first - start, length - edits, budget
        )
        if pairs is None:
            yield from _all_pairs(words, wanted, start, first, stop, edits)
            continue
        for at in range(0, len(pairs), _BLOCK):
            low, high = start + pairs[at : at + _BLOCK].T
            distances = cpdist(words[low], words[high], **_measuring(edits, len(low)))
            near = distances <= edits
            yield low[near], high[near], distances[near]


def _all_pairs(
    words: Array, wanted: Array, start: int, first: int, stop: int, edits: int
) -> _Pairs:
    step = max(1, _BLOCK // (stop - start))
    for top in range(first, stop, step):
        end = min(top + step, stop)
        measuring = _measuring(edits, (end - top) * (end - start))
        block = cdist(words[top:end], words[start:end], **measuring)
        high, low = np.divmod(np.flatnonzero(block <= edits), end - start)
        once = (start + low < top + high) & (wanted[start + low] | wanted[top + high])
        yield start + low[once], top + high[once], block[high[once], low[once]]


def _measuring(edits: int, pairs: int) -> dict[str, Any]:
    workers = thread_count() if pairs > 100_000 else 1
    return {"scorer": Levenshtein.distance, "score_cutoff": edits, "workers": workers}


def _candidates(words: Array, wanted: Array, first: int, left: int, budget: int) -> Array | None:
    """The pairs that can be cut to the same `left` letters, the higher place at `first` or later.

    None if finding them would cost more than `budget`.
    """
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    if left < 1 or math.comb(int(lengths[-1]), left) > _MOST_VARIANTS:
        return None
    sizes, starts, numbers = (x.tolist() for x in np.unique(lengths, True, return_counts=True))
    hashes = sum(count * math.comb(size, left) for size, count in zip(sizes, numbers, strict=True))
    if hashes > min(budget / _HASH_COST, _MOST_HASHES):
        return None
    bits = len(words).bit_length()
    keys = np.concatenate(
        [
            (_hashes(words[at : at + count], left) << bits | np.c_[at : at + count]).ravel()
            for at, count in zip(starts, numbers, strict=True)
        ]
    )
    keys = _distinct(keys)
    places, keys = keys & ((1 << bits) - 1), keys >> bits
    runs = np.append(0, (keys[1:] != keys[:-1]).cumsum())  # of equal hashes
    shared = np.flatnonzero(np.bincount(runs)[runs] > 1)
    places, runs = places[shared], runs[shared]
    # Each wanted entry pairs with all in its run.
    asking = np.flatnonzero(wanted[places])
    stops = runs.searchsorted(runs[asking], "right")
    counts = stops - runs.searchsorted(runs[asking])
    if (total := int(counts.sum())) > min(budget / _CANDIDATE_COST, _MOST_HASHES):
        return None
    one = places[asking].repeat(counts)
    other = places[np.repeat(stops - counts.cumsum(), counts) + np.arange(total)]
    kept = ((one < other) | ~wanted[other]) & (np.maximum(one, other) >= first)
    one, other = one[kept], other[kept]
    pairs = _distinct(np.minimum(one, other) << bits | np.maximum(one, other))
    return np.column_stack([pairs >> bits, pairs & ((1 << bits) - 1)])


def _hashes(words: Array, left: int) -> Array:
    """For each of these equally long words, a hash of each choice of `left` of its letters."""
    size = len(words[0])
    letters = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.uint32)
    kept = np.array(list(combinations(range(size), left)))
    # Sums of whole numbers below 2**53 are exact, so a matrix product can do the hashing.
    factors = np.zeros((size, len(kept)))
    factors[kept.T, np.arange(len(kept))] = np.random.default_rng(0).integers(
        2**42 // left, size=(left, 1)
    )
    hashes: Array = ((letters % 2039).reshape(-1, size) @ factors).astype(np.int64)
    return hashes


def _distinct(keys: Array) -> Array:
    keys.sort()
    distinct: Array = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
    return distinct
