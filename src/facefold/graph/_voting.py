"""The kernel of Chinese Whispers."""

from typing import Any

import numpy as np

from facefold.graph._arguments import Array
from facefold.graph._ballots import BLANK, WIDTH, elect, tally
from facefold.graph._compiling import aligned, helper, kernel
from facefold.graph._intrinsics import prefetch
from facefold.graph._symmetry import scramble

DUE = np.uint32(1 << 31)
"""Set in a node's label once a neighbour has turned against it: no other node can change."""
LABEL = np.uint32(DUE - 1)

_VACANT = np.uint32(2**32 - 1)
_FEW = 4 * WIDTH
_CROWD = 16
"""A label with more members than this gives way in a tie."""
_ONE, _HALF = np.uint64(1), np.uint64(32)


def working_space(most_neighbors: int) -> tuple[Array, Array, Array]:
    """The arrays `names`, `totals` and `slots` for `visit`."""
    room = (most_neighbors + WIDTH,)
    slots = np.full(4 << most_neighbors.bit_length(), _VACANT)
    return aligned(room, np.uint32), aligned(room, np.float64), slots


@helper
def _tally_many(names: Array, values: Array, totals: Array, slots: Array, count: int) -> int:
    """Like `tally`, but moves each name to the front once, and returns how many there are."""
    size = np.uint64(4 * _FEW)
    while size < 4 * count:
        size += size
    found = 0
    for ballot in range(count):
        name = names[ballot]
        slot = (name * np.uint64(0x9E3779B97F4A7C15) >> _HALF) & (size - _ONE)
        while slots[slot] != _VACANT and names[slots[slot]] != name:
            slot = (slot + _ONE) & (size - _ONE)
        if slots[slot] == _VACANT:
            slots[slot], names[found], totals[found] = found, name, 0.0
            found += 1
        totals[slots[slot]] += values[ballot]
    for slot in range(size):
        slots[slot] = _VACANT
    return found


@helper
def _give_way(winner: Any, names: Array, totals: Array, count: int, chance: Any) -> Any:
    """The next in the draw among the labels that tie with `winner`, or else `winner`.

    Without this, a hub's label wins a share of all first ties, and from there floods the graph.
    """
    most, rivals = 0.0, 0
    for ballot in range(count):
        if names[ballot] == winner:
            most, names[ballot] = totals[ballot], BLANK
    for ballot in range(count):
        rivals += (names[ballot] != BLANK) & (totals[ballot] == most)
    return elect(names, totals, count, BLANK, chance) if rivals else winner


@kernel
def visit(
    order: Array,
    starts: Array,
    targets: Array,
    weights: Array,
    uniform: bool,
    labels: Array,
    sizes: Array,
    names: Array,
    totals: Array,
    slots: Array,
    salt: Any,
    cluster_count: int,
    counts: Array,
) -> tuple[int, int]:
    """Updates the nodes in `order`; returns the number of changes and the new `cluster_count`.

    If `uniform`, `weights` is one row of ones that serves every node. `counts`, unless empty, gets
    the number of labels after each node.
    """
    changes, last = 0, len(order) - 1
    for step in range(len(order)):
        # In random order every load misses the cache, so each is asked for some nodes early.
        prefetch(starts, order[min(step + 16, last)])
        soon = order[min(step + 10, last)]
        prefetch(labels, soon)
        for edge in (starts[soon], starts[soon + _ONE]):
            prefetch(targets, edge)
            if not uniform:
                prefetch(weights, edge)
        soon = order[min(step + 2, last)]
        prefetch(sizes, labels[soon] & LABEL)
        for edge in range(starts[soon], starts[soon + _ONE]):
            prefetch(labels, targets[edge])

        node = order[step]
        begin, end = starts[node], starts[node + _ONE]
        old = labels[node] & LABEL
        labels[node] = BLANK  # So that a self-loop has no say.
        count, agreeing = int(np.int64(end - begin)), 0
        for edge in range(begin, end):
            name = np.uint32(labels[targets[edge]] & LABEL)
            names[edge - begin] = name
            agreeing += name == old
        best = old
        if agreeing * (2 if uniform else 1) < count:  # Otherwise its own label has won.
            values = weights[np.uint64(0) if uniform else begin :]
            if count <= _FEW:
                tally(names, values, totals, count)
            else:
                count = _tally_many(names, values, totals, slots, count)
            chance = scramble(salt + np.uint64(step))
            best = elect(names, totals, count, old, chance)
            if best != old and sizes[best] > _CROWD:
                best = _give_way(best, names, totals, count, chance)
        labels[node] = best
        if best != old:
            changes += 1
            sizes[best] += 1
            sizes[old] -= 1
            cluster_count -= sizes[old] == 0
            for edge in range(begin, end):
                label = labels[targets[edge]]
                labels[targets[edge]] = label | DUE * np.uint64(label != best)
        if len(counts):
            counts[step] = cluster_count
    return changes, cluster_count
