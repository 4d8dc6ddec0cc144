"""The search among very many points: rounds of random cells, until a sample shows the recall.

In a round, each point joins the nearest of some randomly drawn leaders, and the points of each
such cell are compared exactly. Leaders are data, so a dense region gets many and cells stay small.
Close points share a cell in some round whether or not others lie near them, so an isolated pair
is found too, which a search that walks along a graph tends to miss.
"""

import math

import numpy as np

from facefold.graph._arguments import Array
from facefold.graph._threads import Threads, spans
from facefold.graph.neighbors.all_pairs import all_pairs, answer_queries
from facefold.graph.neighbors.codes import Points, unpack
from facefold.graph.neighbors.compare import EACH_QUARTER, closest_leaders, compare

_LEAST_ROUNDS = 3
_SAMPLE = 1024
_LARGEST_CELL = 8
"""In multiples of the mean cell."""
_ROUND_OVERHEAD = 140_000
"""What a round spends on each point's memory traffic, in multiplications of codes."""


def search_cells(points: Points, recall: float, threads: Threads) -> None:
    """Fills the heaps to `recall`; exactly, if rounds turn out to be the slower way there.

    Choices rest on counts and never on a clock, so the result is repeatable.
    """
    count, size = points.vectors.shape
    random = np.random.default_rng(0)
    sample = _Sample(points, random, threads)
    history = np.empty((count, 0), np.uint64)
    misses, spent = [1.0], 0.0
    while len(misses) <= _LEAST_ROUNDS or misses[-1] > 1 - recall:
        rounds = len(misses) - 1
        if rounds >= _LEAST_ROUNDS:
            ahead = _rounds_to_go(misses, 1 - recall) * spent / rounds
            if max(ahead, spent) > count / 2:
                all_pairs(points, threads, history)
                return
        cells, pairs = _round(points, history, random, threads)
        if rounds % 4 == 0:  # Until later rounds fill the new word, this one stands in for them.
            history = np.column_stack([history, cells * EACH_QUARTER])
        history.view(np.uint16)[:, rounds] = cells
        spent += pairs + _ROUND_OVERHEAD / size
        misses.append(sample.missed(points))


def _round(
    points: Points, history: Array, random: np.random.Generator, threads: Threads
) -> tuple[Array, float]:
    """Each point's cell, and the number of comparisons per point."""
    count = len(history)
    ids = np.arange(count, dtype=np.uint32)
    leaders = random.choice(ids, math.isqrt(count) // 2, replace=False)
    parts = threads.over(
        spans(count, 4 * threads.count), lambda a, b: closest_leaders(points, ids[a:b], leaders)
    )
    owners = np.concatenate(parts).astype(np.uint16)
    members = owners.argsort(kind="stable").astype(np.uint32)
    largest = _LARGEST_CELL * count // len(leaders)
    cells: list[Array] = []
    for cell in np.split(members, np.bincount(owners).cumsum()[:-1]):
        if len(cell) <= largest:
            cells.append(cell)
        else:  # Near-identical points all follow one leader.
            cells += np.array_split(random.permutation(cell), len(cell) // largest + 1)
    cells.sort(key=len, reverse=True)
    threads.map(lambda cell: compare(points, cell, points, cell, history), cells)
    sizes = np.array([len(cell) for cell in cells])
    owners[np.concatenate(cells)] = np.repeat(np.arange(len(cells), dtype=np.uint16), sizes)
    return owners, len(leaders) + float(np.square(sizes).sum()) / (2 * count)


def _rounds_to_go(misses: list[float], goal: float) -> float:
    """If the misses go on falling as they did in the later half of the rounds so far."""
    span = len(misses) // 2
    rate = math.log(misses[-1 - span] / misses[-1]) / span
    return math.log(misses[-1] / goal) / rate if rate > 0 else math.inf


class _Sample:
    """Random points whose true neighbours are known."""

    def __init__(self, points: Points, random: np.random.Generator, threads: Threads) -> None:
        base, order = points.as_base(), random.permutation(len(points.heaps))
        ids, squares = [], []
        # Points with nobody within the cutoff say nothing about recall, so draw until enough do.
        for start in range(0, max(_SAMPLE, len(order) // 50), _SAMPLE):
            drawn = order[start : start + _SAMPLE]
            queries = points.take(drawn)
            # Each query finds itself as well, and needs a place for that.
            queries = queries._replace(heaps=np.pad(queries.heaps, ((0, 0), (0, 1)), "edge"))
            answer_queries(queries, base, threads)
            found = unpack(queries.heaps)[1][:, 1:]
            telling = np.isfinite(found[:, 0])
            ids.append(drawn[telling])
            squares.append(found[telling])
            if sum(map(len, ids)) >= max(_SAMPLE, len(order) // 250):
                break
        self._ids, truth = np.concatenate(ids), np.concatenate(squares)
        self._wanted = np.isfinite(truth).sum(axis=1)
        self._farthest = truth[np.arange(len(truth)), self._wanted - 1, None]

    def missed(self, points: Points) -> float:
        """The mean share of a point's neighbours not found yet, plus two standard errors."""
        if not len(self._ids):
            return 0.0
        found = (unpack(points.heaps[self._ids])[1] <= self._farthest).sum(axis=1)
        shares = 1 - found / self._wanted
        return float(shares.mean() + 2 * shares.std() / math.sqrt(len(shares)))
