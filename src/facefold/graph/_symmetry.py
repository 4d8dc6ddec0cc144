"""A hash for kernels, and the test for symmetry that rests on it."""

from typing import Any

import numpy as np

from facefold.graph._arguments import Array
from facefold.graph._compiling import helper, kernel
from facefold.graph._graph_input import Rows
from facefold.graph._threads import Threads, spans

_HALF = np.uint64(32)


def is_symmetric(rows: Rows) -> bool:
    """Whether every edge has a reverse of equal weight, going by a 64-bit checksum."""
    weights = rows.unequal_weights
    bits = weights.view(f"u{weights.itemsize}")
    with Threads(worthwhile=len(rows.targets) > 500_000) as threads:
        parts = spans(rows.nodes, threads.count)
        sums = threads.over(parts, _asymmetry, rows.starts, rows.targets, bits)
    return bool(sum(sums) % 2**64 == 0)


@helper
def scramble(word: Any) -> Any:
    """SplitMix64's finaliser."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def _asymmetry(start: int, stop: int, starts: Array, targets: Array, bits: Array) -> Any:
    """A checksum in which an edge cancels its reverse: one pass, where a transpose takes ten.

    `bits` are those of the weights, or empty if all weights are equal.
    """
    total = np.uint64(0)
    for node in range(start, stop):
        source = np.uint64(node)
        for edge in range(starts[node], starts[node + 1]):
            target = np.uint64(targets[edge])
            weight = scramble(np.uint64(bits[edge])) if len(bits) else np.uint64(0)
            code = scramble(weight ^ (min(source, target) << _HALF | max(source, target)))
            total += code * (np.uint64(source < target) - np.uint64(source > target))
    return total
