"""The exact search: every pair, in blocks that stay in the cache."""

import numpy as np

from facefold.graph._arguments import Array
from facefold.graph._threads import Threads
from facefold.graph.neighbors.codes import Points
from facefold.graph.neighbors.compare import NO_HISTORY, compare
from facefold.graph.neighbors.dot_products import LANES

_BLOCK_BYTES = 2**18


def all_pairs(points: Points, threads: Threads, history: Array = NO_HISTORY) -> None:
    """Each pair is looked at once, for both its points."""
    blocks = _blocks(points, 4 * threads.count)

    def meet(i: int, j: int) -> None:
        compare(points, blocks[i], points, blocks[j], history)

    # Data that is in some order has its neighbours close by, and finding those first pays.
    threads.over(((i, i) for i in range(len(blocks))), meet)
    for turn in range(len(blocks)):
        # Pairs with the same sum share no block, so no two threads touch one heap.
        partners = ((i, (turn - i) % len(blocks)) for i in range(len(blocks)))
        threads.over(((i, j) for i, j in partners if i < j), meet)


def answer_queries(queries: Points, base: Points, threads: Threads) -> None:
    blocks = _blocks(base, 1)
    # In sorted data each block could beat the one before, and all its pairs would be measured.
    order = np.random.default_rng(0).permutation(len(blocks))

    def answer(ids: Array) -> None:
        for block in order:
            compare(queries, ids, base, blocks[block])

    threads.map(answer, _blocks(queries, threads.count))


def _blocks(points: Points, at_least: int) -> list[Array]:
    count, words = points.codes.shape
    size = min(max(_BLOCK_BYTES // (4 * words), 1024), 4096, count // at_least + 1)
    size += -size % LANES
    ids = np.arange(count, dtype=np.uint32)
    return [ids[start : start + size] for start in range(0, count, size)]
