"""Compares one list of points with another, and keeps each point's nearest."""

from typing import Any

import numpy as np

from facefold.graph._arguments import Array
from facefold.graph._compiling import aligned, helper, kernel
from facefold.graph._intrinsics import lowest_bit, prefetch
from facefold.graph.neighbors.points import REACH_SLACK, Points
from facefold.graph.neighbors.tiles import (
    ERROR,
    FACTS,
    HISTORY_STEP,
    LANE_FLIP,
    LANES,
    REACH,
    ROWS,
    keep_closest,
    mark_near,
    shared_cells,
    squared_distance,
)

NO_HISTORY = np.empty((0, 0), np.uint16)

_BATCH = 64
_ALL = np.uint64(2**64 - 1)


def compare(
    seekers: Points,
    seeker_ids: Array,
    others: Points,
    other_ids: Array,
    history: Array = NO_HISTORY,
) -> None:
    """Offers each pair to the heaps of both its points.

    If both lists are one object, each pair in it is taken once. Points that share an entry other
    than 0 in a column of `history` have met before. No other thread may use these points' heaps.
    """
    pairs = np.empty((_BATCH * LANES, 2), np.uint32)
    masks = np.zeros((2, _BATCH + 1), np.uint64)
    within = seeker_ids is other_ids
    panel, facts = _empty_panel(seekers)
    _compare(seekers, seeker_ids, others, other_ids, within, history, panel, facts, masks, pairs)


def closest_leaders(points: Points, ids: Array, leaders: Array) -> Array:
    """For each of `ids`, the place in `leaders` of the nearest, going by the codes alone."""
    places = np.zeros(len(ids) + LANES, np.uint32)
    _closest(points, ids, leaders, *_empty_panel(points), places)
    return places[: len(ids)]


def _empty_panel(points: Points) -> tuple[Array, Array]:
    panel = aligned((points.codes.shape[1], LANES), np.uint32)
    return panel, aligned((REACH + 1, LANES), np.float32)


@helper
def _prefetch_point(codes: Array, facts: Array, point: Any) -> None:
    prefetch(facts, point * FACTS)
    prefetch(codes, point * codes.shape[1])
    prefetch(codes, point * codes.shape[1] + 16)


@helper
def _pack(
    codes: Array, facts: Array, ids: Array, start: int, panel: Array, lane_facts: Array
) -> int:
    """Lays the next LANES points side by side, and returns how many there were."""
    count = min(LANES, len(ids) - start)
    for lane in range(count):
        _prefetch_point(codes, facts, ids[min(start + lane + 8, len(ids) - 1)])
        point = ids[start + lane]
        for word in range(len(panel)):
            panel[word, lane] = codes[point, word] ^ LANE_FLIP
        for fact in range(len(lane_facts)):
            lane_facts[fact, lane] = facts[point, fact]
    return count


@helper
def _offer(heaps: Array, facts: Array, point: Any, other: Any, square: Any) -> None:
    key = np.uint64(np.float32(square).view(np.uint32)) << np.uint64(32) | np.uint64(other)
    size = heaps.shape[1]
    if size == 0 or key >= heaps[point, 0]:
        return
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


@helper
def _list_new_pairs(masks: Array, marked: int, ids: Array, history: Array, pairs: Array) -> int:
    """Turns the marked rows' (mask, point) into (lane, point) pairs, and returns their number."""
    count, row, rounds = 0, 0, history.shape[1]
    while row < marked:
        mask, other = masks[0, row], np.int64(masks[1, row])
        lane, met = lowest_bit(mask), 0
        for at in range(0, rounds, HISTORY_STEP):
            met |= shared_cells(history, ids[lane] * rounds + at, other * rounds + at)
        pairs[count, 0], pairs[count, 1] = lane, other
        count += met == 0
        mask &= mask - np.uint64(1)
        masks[0, row] = mask
        row += mask == 0
    return count


@helper
def _measure(
    seekers: Points, ids: Array, others: Points, pairs: Array, count: int, lane_facts: Array
) -> None:
    size, k = others.vectors.shape[1], others.heaps.shape[1]
    for pair in range(count):
        ahead = pairs[min(pair + 3, count - 1), 1]
        for at in range(0, min(size, 128), 16):
            prefetch(others.vectors, ahead * size + at)
        for at in range(0, min(k, 32), 8):
            prefetch(others.heaps, ahead * k + at)
        lane, other = pairs[pair, 0], pairs[pair, 1]
        seeker = ids[lane]
        one, two = seekers.scales[seeker], others.scales[other]
        square = squared_distance(seekers.vectors, seeker, one, others.vectors, other, two)
        _offer(seekers.heaps, seekers.facts, seeker, other, square)
        _offer(others.heaps, others.facts, other, seeker, square)
        lane_facts[REACH, lane] = seekers.facts[seeker, REACH]


@kernel
def _compare(
    seekers: Points,
    seeker_ids: Array,
    others: Points,
    other_ids: Array,
    within: bool,
    history: Array,
    panel: Array,
    lane_facts: Array,
    masks: Array,
    pairs: Array,
) -> None:
    for start in range(0, len(seeker_ids), LANES):
        lanes = _pack(seekers.codes, seekers.facts, seeker_ids, start, panel, lane_facts)
        ids, stop = seeker_ids[start:], start + lanes if within else len(other_ids)
        # A batch goes through each stage at once, which keeps the branches predictable.
        for first in range(0, stop, _BATCH):
            rows = min(_BATCH, stop - first)
            for row in range(0, rows, ROWS):
                for soon in range(first + row + 2 * ROWS, min(first + row + 3 * ROWS, stop)):
                    _prefetch_point(others.codes, others.facts, other_ids[soon])
                out = masks[0, row:]
                mark_near(
                    first + row, other_ids, others.codes, others.facts, panel, lane_facts, out
                )
            marked = 0
            for row in range(rows):
                mask = masks[0, row] & _ALL >> np.uint64(64 - lanes)
                if within and first + row >= start:
                    mask &= _ALL << np.uint64(first + row - start) << np.uint64(1)
                masks[0, marked], masks[1, marked] = mask, other_ids[first + row]
                marked += mask != 0
            count = _list_new_pairs(masks, marked, ids, history, pairs)
            _measure(seekers, ids, others, pairs, count, lane_facts)


@kernel
def _closest(
    points: Points, ids: Array, leaders: Array, panel: Array, lane_facts: Array, places: Array
) -> None:
    for start in range(0, len(ids), LANES):
        _pack(points.codes, points.facts, ids, start, panel, lane_facts)
        for lane in range(LANES):
            lane_facts[REACH, lane] = np.inf
        out = places[start:]
        for first in range(0, len(leaders), ROWS):
            keep_closest(first, leaders, points.codes, points.facts, panel, lane_facts, out)
