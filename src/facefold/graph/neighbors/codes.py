"""Vectors with their 8-bit codes, and the nearest neighbours found for each so far."""

import math
from typing import NamedTuple

import numpy as np

from facefold.graph._arguments import Array, frozen
from facefold.graph._compiling import aligned
from facefold.graph._threads import Threads
from facefold.graph.neighbors.dot_products import RAISE
from facefold.graph.neighbors.vectors import Vectors

# The columns of a point's facts, which are also the rows of a panel's facts.
STEP, NORM, ERROR, REACH = range(4)

NOBODY = 0xFFFFFFFF
REACH_SLACK = 1.0001
"""Covers the rounding in a measured distance."""


class Points(NamedTuple):
    """Point i is `vectors[i] * scales[i]`; less the centre, that is about `codes[i] * STEP`."""

    vectors: Array
    scales: Array
    codes: Array  # four signed bytes to a uint32
    starts: Array
    """For each code, what undoes RAISE in its dot products."""
    facts: Array
    """For each point: STEP; the squared NORM of its code; the ERROR between code and point; and
    the REACH beyond which no code can belong to a neighbour."""
    heaps: Array
    """A max-heap for each point, of uint64 keys: a float32 squared distance above an index."""

    def take(self, rows: Array) -> "Points":
        vectors, scales, *rest = (array[rows] for array in self)
        return Points(frozen(vectors), frozen(scales), *rest)

    def seeking(self, k: int, radius: float) -> "Points":
        """These points with k empty places each, for neighbours within `radius`."""
        square = np.float32(min(radius * REACH_SLACK, 1e19) ** 2)
        facts = self.facts.copy()
        facts[:, REACH] = facts[:, ERROR] + np.sqrt(square) * REACH_SLACK
        empty = int(square.view(np.uint32)) << 32 | NOBODY
        return self._replace(facts=facts, heaps=np.full((len(facts), k), empty, np.uint64))

    def as_base(self) -> "Points":
        """These points as ones that are only looked for, and keep no neighbours themselves."""
        facts = self.facts.copy()
        facts[:, REACH] = -np.inf
        return self._replace(facts=facts, heaps=np.empty((len(facts), 0), np.uint64))


def unpack(heaps: Array) -> tuple[Array, Array]:
    """Indices and squared distances, nearest first; -1 and infinity in the empty places."""
    heaps.sort(axis=1)
    indices = heaps.astype(np.uint32).view(np.int32)
    heaps >>= np.uint64(32)
    squares = heaps.astype(np.uint32).view(np.float32)
    squares[indices < 0] = np.inf
    return indices, squares


def encode(vectors: Vectors, centre: Array, threads: Threads) -> Points:
    """Points that can be found, and do not seek."""
    count, size = vectors.values.shape
    codes = aligned((count, size + -size % 4), np.int8)
    starts = np.empty(count, np.int32)
    facts = aligned((count, REACH + 1), np.float32)
    levels = min(127, math.isqrt((2**31 - 1) // size))  # A dot product must fit 32 bits.

    def fill(rows: slice) -> None:
        offsets = vectors.scaled(rows)
        offsets -= centre
        steps = np.maximum(np.abs(offsets).max(axis=1) / levels, 1e-30).astype(np.float32)
        offsets /= steps[:, None]
        rounded = np.rint(offsets)
        offsets -= rounded
        codes[rows, :size] = rounded
        lengths = np.sqrt(np.einsum("ij,ij->i", rounded, rounded)) * steps
        errors = np.sqrt(np.einsum("ij,ij->i", offsets, offsets)) * steps
        out = facts[rows]
        out[:, STEP] = steps
        # The small terms keep the bound true in spite of rounding and underflow in float32.
        out[:, NORM] = lengths**2 * (1 - 1e-5)
        out[:, ERROR] = errors + 1e-5 * lengths + 1e-18
        out[:, REACH] = -np.inf
        starts[rows] = -RAISE * codes[rows].sum(axis=1, dtype=np.int32)

    threads.map(fill, vectors.chunks(count))
    values, scales = map(frozen, vectors)
    return Points(
        values, scales, codes.view(np.uint32), starts, facts, np.empty((count, 0), np.uint64)
    )
