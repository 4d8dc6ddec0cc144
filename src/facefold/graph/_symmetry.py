"""A hash for kernels, the test for symmetry that rests on it, and making a graph undirected."""

from typing import Any

import numpy as np

from facefold.graph._arguments import Array, frozen
from facefold.graph._compiling import helper, kernel
from facefold.graph._graph_input import Rows, read_strengths
from facefold.graph._threads import Threads, spans

_HALF = np.uint64(32)


def is_symmetric(rows: Rows) -> bool:
    """Whether every edge has a reverse of equal weight, going by a 64-bit checksum."""
    return _inspect(rows)[0]


def undirected(rows: Rows) -> Rows:
    """Each edge in both directions, the heavier where they differ, and no self-loops."""
    symmetric, loops = _inspect(rows)
    if not symmetric:
        matrix = rows.to_sparse()
        rows = read_strengths(matrix.maximum(matrix.T), "affinities")
    if not loops:
        return rows
    starts, targets, weights = map(np.empty_like, rows[:3])
    edges = _drop_loops(*rows[:3], starts, targets, weights)
    return Rows(frozen(starts), frozen(targets[:edges]), frozen(weights[:edges]), *rows[3:])


def _inspect(rows: Rows) -> tuple[bool, bool]:
    """Whether the graph is symmetric, and whether it has self-loops."""
    weights = rows.unequal_weights
    bits = weights.view(f"u{weights.itemsize}")
    with Threads(worthwhile=len(rows.targets) > 500_000) as threads:
        parts = spans(rows.nodes, threads.count)
        found = threads.over(parts, _asymmetry, rows.starts, rows.targets, bits)
    sums, loops = zip(*found, strict=True)
    return bool(sum(sums) % 2**64 == 0), any(loops)


@helper
def scramble(word: Any) -> Any:
    """SplitMix64's finaliser."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def _asymmetry(start: int, stop: int, starts: Array, targets: Array, bits: Array) -> Any:
    """A checksum in which an edge cancels its reverse: one pass, where a transpose takes ten.

    `bits` are those of the weights, or empty if all weights are equal. Also counts self-loops.
    """
    total = loops = np.uint64(0)
    for node in range(start, stop):
        source = np.uint64(node)
        for edge in range(starts[node], starts[node + 1]):
            target = np.uint64(targets[edge])
            weight = scramble(np.uint64(bits[edge])) if len(bits) else np.uint64(0)
            code = scramble(weight ^ (min(source, target) << _HALF | max(source, target)))
            total += code * (np.uint64(source < target) - np.uint64(source > target))
            loops += np.uint64(source == target)
    return total, loops


@kernel
def _drop_loops(
    starts: Array,
    targets: Array,
    weights: Array,
    new_starts: Array,
    new_targets: Array,
    new_weights: Array,
) -> Any:
    new_starts[0] = kept = np.uint64(0)
    for node in range(len(starts) - 1):
        for edge in range(starts[node], starts[node + 1]):
            new_targets[kept], new_weights[kept] = targets[edge], weights[edge]
            kept += np.uint64(targets[edge] != node)
        new_starts[node + 1] = kept
    return kept
