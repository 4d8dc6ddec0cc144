"""One step of PageRank's random walk, over links sorted into blocks that fit the cache."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from facefold.graph._arguments import Array, frozen
from facefold.graph._compiling import kernel, summing_helper
from facefold.graph._graph_input import Rows
from facefold.graph._threads import Threads


class Walk:
    """The links, grouped by blocks of targets and within each by source.

    A step then writes to one block at a time and reads the sources in rising order. Threads take
    whole blocks, so every sum runs in the same order on any number of them.
    """

    def __init__(self, rows: Rows, alpha: float, teleport: Array, threads: Threads) -> None:
        self.alpha, self.teleport, self._threads = alpha, frozen(teleport), threads
        # A block has at most 2**16 nodes, and fewer in a dense graph, to share out the work.
        self._shift = min((rows.nodes // max(1, len(rows.targets) >> 18)).bit_length(), 16)
        blocks = ((rows.nodes - 1) >> self._shift) + 1
        parts = _even_parts(rows.starts, threads.count)
        counts = np.zeros((len(parts), blocks + 16), np.uint64)  # Spaced: no shared cache lines.
        jobs = [(*part, row) for part, row in zip(parts, counts, strict=True)]
        threads.over(jobs, _count, rows.starts, rows.targets, self._shift)
        ends = counts.T.cumsum().reshape(-1, len(parts)).T
        counts[:] = ends - counts
        self._starts = np.append(counts[0, :blocks], ends[-1, -1])
        self._parts = _even_parts(self._starts, threads.count)

        edges, weights = len(rows.targets), rows.unequal_weights
        self._sources, self._offsets = np.empty(edges, np.uint32), np.empty(edges, np.uint16)
        self._chances = np.empty(len(weights))
        self._splits = np.zeros(rows.nodes)
        links = (self._sources, self._offsets, self._chances, self._splits)
        threads.over(jobs, _sort, rows.starts, rows.targets, weights, self._shift, *links)
        self._dead_ends = np.flatnonzero(self._splits == 0)
        self._shares, self._changes = np.empty(rows.nodes), np.empty(blocks)

    def step(self, scores: Array, out: Array, *, teleported: float) -> float:
        """Sets `out` to `alpha P scores + teleported v`, and returns its 1-norm from `scores`."""
        np.multiply(scores, self._splits, out=self._shares)
        returned = teleported + self.alpha * float(scores[self._dead_ends].sum())
        links = (self._shift, self._starts, self._sources, self._offsets, self._chances)
        vectors = (self._shares, self.teleport, scores, out, self._changes)
        self._threads.over(self._parts, _step, *links, self.alpha, returned, *vectors)
        return math.fsum(self._changes)


def _even_parts(starts: Array, parts: int) -> list[tuple[int, int]]:
    """Spans of rows with about equally many edges."""
    goals = np.arange(1, parts, dtype=np.uint64) * starts[-1] // np.uint64(parts)
    cuts = np.maximum(np.searchsorted(starts, goals), 1)
    cuts -= goals - starts[cuts - 1] < starts[cuts] - goals  # to the nearer end of a row
    return list(pairwise([0, *cuts.tolist(), len(starts) - 1]))


@kernel
def _count(start: int, stop: int, counts: Array, starts: Array, targets: Array, shift: int) -> None:
    for edge in range(starts[start], starts[stop]):
        counts[np.uint64(targets[edge] >> shift)] += np.uint64(1)


@kernel
def _sort(
    start: int,
    stop: int,
    cursors: Array,
    starts: Array,
    targets: Array,
    weights: Array,
    shift: int,
    sources: Array,
    offsets: Array,
    chances: Array,
    splits: Array,
) -> None:
    """A link is followed with probability `splits[source]`, times `chances` if there are any."""
    for node in range(start, stop):
        total = 0.0
        if len(chances):
            for edge in range(starts[node], starts[node + 1]):
                total += weights[edge]
            splits[node] = total > 0
        elif starts[node + 1] > starts[node]:
            splits[node] = 1 / (starts[node + 1] - starts[node])
        for edge in range(starts[node], starts[node + 1]):
            block = np.uint64(targets[edge] >> shift)
            place = cursors[block]
            cursors[block] = place + np.uint64(1)
            sources[place] = node
            offsets[place] = targets[edge] & ((1 << shift) - 1)
            if len(chances):
                chances[place] = weights[edge] / total if total > 0 else 0.0


@summing_helper
def _change(before: Array, after: Array, first: Any, last: Any) -> float:
    total = 0.0
    for node in range(first, last):
        total += abs(after[node] - before[node])
    return total


@kernel
def _step(
    start: int,
    stop: int,
    shift: int,
    starts: Array,
    sources: Array,
    offsets: Array,
    chances: Array,
    alpha: float,
    returned: float,
    shares: Array,
    teleport: Array,
    scores: Array,
    out: Array,
    changes: Array,
) -> None:
    for block in range(start, stop):
        first = np.uint64(block << shift)
        last = np.uint64(min((block + 1) << shift, len(out)))
        for node in range(first, last):
            out[node] = 0
        if len(chances):
            for edge in range(starts[block], starts[block + 1]):
                out[first + offsets[edge]] += shares[sources[edge]] * chances[edge]
        else:
            for edge in range(starts[block], starts[block + 1]):
                out[first + offsets[edge]] += shares[sources[edge]]
        for node in range(first, last):
            out[node] = alpha * out[node] + returned * teleport[node]
        changes[block] = _change(scores, out, first, last)
