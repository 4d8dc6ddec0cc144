"""Compares one list of points with another, and keeps each point's nearest.

LANES points are laid side by side in a panel, and the others pass by it in batches. A batch goes
through each stage at once, which keeps branches predictable and lets loads from memory overlap.
"""

from typing import Any, NamedTuple

import numpy as np

from facefold.graph._arguments import Array
from facefold.graph._compiling import aligned, helper, kernel, summing_helper
from facefold.graph.neighbors.codes import ERROR, NORM, REACH, REACH_SLACK, STEP, Points
from facefold.graph.neighbors.dot_products import LANES, RAISE, ROWS, dot_products

NO_HISTORY = np.empty((0, 0), np.uint64)
"""A history has a row for each point: the cells that it has been in, four to a word."""
EACH_QUARTER = np.uint64(0x0001_0001_0001_0001)

_BATCH = 32  # the bits in a mark
_FLIP = np.uint32(RAISE * 0x01010101)


class _Panel(NamedTuple):
    """Up to LANES points, each in a column."""

    codes: Array
    facts: Array
    dots: Array
    """The products of their codes with those of ROWS other points."""
    marks: Array
    """For each, a bit for each near row of the batch, or the place of the closest leader."""


def compare(
    seekers: Points,
    seeker_ids: Array,
    others: Points,
    other_ids: Array,
    history: Array = NO_HISTORY,
) -> None:
    """Offers each pair to the heaps of both its points.

    If both lists are one object, each pair in it is taken once. Points that have the same cell
    at one place in `history` have met before. No other thread may use these points' heaps.
    """
    pairs = np.empty((_BATCH * LANES + 1, 2), np.uint32)
    squares = np.empty(len(pairs), np.float32)
    within, panel = seeker_ids is other_ids, _empty_panel(seekers)
    _compare(seekers, seeker_ids, others, other_ids, within, history, panel, pairs, squares)


def closest_leaders(points: Points, ids: Array, leaders: Array) -> Array:
    """For each of `ids`, the place in `leaders` of the nearest, going by the codes alone."""
    places = np.empty(len(ids), np.uint32)
    _closest(points, ids, leaders, _empty_panel(points), places)
    return places


def _empty_panel(points: Points) -> _Panel:
    return _Panel(
        aligned((points.codes.shape[1], LANES), np.uint32),
        aligned((REACH + 1, LANES), np.float32),
        aligned((ROWS, LANES), np.int32),
        aligned((LANES,), np.uint32),
    )


@helper
def _pack(points: Points, ids: Array, start: int, panel: _Panel) -> int:
    """Lays the next LANES points side by side, and returns how many there were."""
    count = min(LANES, len(ids) - start)
    for fact in range(len(panel.facts)):
        for lane in range(count):
            panel.facts[fact, lane] = points.facts[ids[start + lane], fact]
    for word in range(len(panel.codes)):
        for lane in range(count):
            panel.codes[word, lane] = points.codes[ids[start + lane], word] ^ _FLIP
    return count


@helper
def _multiply(points: Points, ids: Array, first: int, panel: _Panel) -> Any:
    """Fills `panel.dots` for the next ROWS points, and returns their facts. The last may repeat.

    Tuples stay in registers, where arrays would be read again for each lane.
    """
    last, starts, facts = len(ids) - 1, points.starts, points.facts
    a, b = np.uint64(ids[first]), np.uint64(ids[min(first + 1, last)])
    c, d = np.uint64(ids[min(first + 2, last)]), np.uint64(ids[min(first + 3, last)])
    initial = starts[a], starts[b], starts[c], starts[d]
    dot_products(points.codes, (a, b, c, d), initial, panel.codes, panel.dots)
    return _facts(facts, a), _facts(facts, b), _facts(facts, c), _facts(facts, d)


@helper
def _facts(facts: Array, point: Any) -> Any:
    return facts[point, STEP], facts[point, NORM], facts[point, ERROR], facts[point, REACH]


@helper
def _code_square(panel: _Panel, row: int, lane: int, facts: Any) -> Any:
    """The squared distance between two codes; `facts` are the row's."""
    product = np.float32(panel.dots[row, lane]) * panel.facts[STEP, lane]
    return product * (np.float32(-2) * facts[STEP]) + (facts[NORM] + panel.facts[NORM, lane])


@helper
def _mark_near(rows: Any, bit: int, panel: _Panel) -> None:
    """Sets a row's bit in a lane's mark where either point may be in the other's reach."""
    for lane in range(len(panel.marks)):
        mark = panel.marks[lane]
        for row in range(ROWS):
            one = panel.facts[REACH, lane] + rows[row][ERROR]
            other = panel.facts[ERROR, lane] + rows[row][REACH]
            reach = one if one > other else other
            if _code_square(panel, row, lane, rows[row]) <= reach * reach:
                mark = np.uint32(mark | np.uint32(1 << bit + row))
        panel.marks[lane] = mark


@helper
def _list_marked(panel: _Panel, lanes: int, rows: int, diagonal: int, pairs: Array) -> int:
    """Lists (lane, row) for each bit set with `row < lane + diagonal`, and returns their number."""
    marked = 0
    for lane in range(lanes):
        panel.marks[lane] &= (1 << max(0, min(rows, lane + diagonal))) - 1
    for lane in range(lanes):
        pairs[marked, 0], pairs[marked, 1] = lane, panel.marks[lane]
        marked += panel.marks[lane] != 0
    # Each entry gives up its lowest bit, and goes to the end of the queue if it has more.
    count = 0
    while count < marked:
        lane, mark = pairs[count, 0], np.int64(pairs[count, 1])
        lowest = mark & -mark
        pairs[count, 1] = (np.float32(lowest).view(np.int32) >> 23) - 127  # its logarithm
        pairs[marked, 0], pairs[marked, 1] = lane, mark - lowest
        marked += mark != lowest
        count += 1
    return count


@helper
def _have_met(history: Array, one: Any, other: Any) -> bool:
    met = np.uint64(0)
    for word in range(history.shape[1]):
        gaps = history[one, word] ^ history[other, word]
        met |= (gaps - EACH_QUARTER) & ~gaps  # A quarter of zeros borrows, which sets its top bit.
    return bool(met & EACH_QUARTER << np.uint64(15))


@summing_helper
def _square(seekers: Points, seeker: Any, others: Points, other: Any) -> Any:
    """The same bits either way round, and 0 for equals."""
    one, two = seekers.scales[seeker], others.scales[other]
    total = one - one
    for at in range(others.vectors.shape[1]):
        gap = seekers.vectors[seeker, at] * one - others.vectors[other, at] * two
        total += gap * gap
    return total


@helper
def _offer(heaps: Array, facts: Array, point: Any, other: Any, square: Any) -> None:
    key = np.uint64(np.float32(square).view(np.uint32)) << np.uint64(32) | np.uint64(other)
    size = heaps.shape[1]
    if size and key < heaps[point, 0]:
        place = 0
        while 2 * place + 1 < size:
            left = 2 * place + 1
            child = left + (heaps[point, min(left + 1, size - 1)] > heaps[point, left])
            if heaps[point, child] <= key:
                break
            heaps[point, place] = heaps[point, child]
            place = child
        heaps[point, place] = key
        farthest = np.uint32(heaps[point, 0] >> np.uint64(32)).view(np.float32)
        facts[point, REACH] = np.sqrt(farthest) * REACH_SLACK + facts[point, ERROR]


@kernel
def _compare(
    seekers: Points,
    seeker_ids: Array,
    others: Points,
    other_ids: Array,
    within: bool,
    history: Array,
    panel: _Panel,
    pairs: Array,
    squares: Array,
) -> None:
    for start in range(0, len(seeker_ids), LANES):
        lanes = _pack(seekers, seeker_ids, start, panel)
        stop = start + lanes if within else len(other_ids)
        for first in range(0, stop, _BATCH):
            rows = min(_BATCH, stop - first)
            for lane in range(LANES):
                panel.marks[lane] = 0
            for row in range(0, rows, ROWS):
                _mark_near(_multiply(others, other_ids, first + row, panel), row, panel)
            marked = _list_marked(panel, lanes, rows, start - first if within else rows, pairs)
            count = 0
            for pair in range(marked):
                lane, other = pairs[pair, 0], other_ids[first + pairs[pair, 1]]
                pairs[count, 0], pairs[count, 1] = lane, other
                count += not _have_met(history, seeker_ids[start + lane], other)
            for pair in range(count):
                seeker, other = seeker_ids[start + pairs[pair, 0]], pairs[pair, 1]
                squares[pair] = _square(seekers, seeker, others, other)
            for pair in range(count):
                lane, other = pairs[pair, 0], pairs[pair, 1]
                seeker = seeker_ids[start + lane]
                _offer(seekers.heaps, seekers.facts, seeker, other, squares[pair])
                _offer(others.heaps, others.facts, other, seeker, squares[pair])
                panel.facts[REACH, lane] = seekers.facts[seeker, REACH]


@kernel
def _closest(points: Points, ids: Array, leaders: Array, panel: _Panel, places: Array) -> None:
    for start in range(0, len(ids), LANES):
        lanes = _pack(points, ids, start, panel)
        for lane in range(LANES):
            panel.facts[REACH, lane] = np.inf  # Here, the least square so far.
        for first in range(0, len(leaders), ROWS):
            rows = _multiply(points, leaders, first, panel)
            for lane in range(len(panel.marks)):
                least, place = panel.facts[REACH, lane], panel.marks[lane]
                for row in range(ROWS):
                    square = _code_square(panel, row, lane, rows[row])
                    if square < least:
                        least, place = square, np.uint32(first + row)
                panel.facts[REACH, lane], panel.marks[lane] = least, place
        for lane in range(lanes):
            places[start + lane] = panel.marks[lane]
