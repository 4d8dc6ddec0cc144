"""Felzenszwalb and Huttenlocher's merging rule, on a disjoint-set forest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facefold.graph._arguments import Array, frozen
from facefold.graph._compiling import helper, kernel
from facefold.graph._intrinsics import prefetch

_DONE, _JOINED, _POSTPONED = 0, 1, 2


class Forest:
    """Components that grow as edges arrive, in rising order and in any number of batches."""

    def __init__(self, nodes: int, scale: float, min_size: float) -> None:
        self._scale, self._min_size = scale, min_size
        self._parents = np.full(nodes, -1, np.int32)  # A root holds its size, negated.
        self._limits = np.full(nodes, scale)  # Int(C) + k / |C|
        self._postponed = [(np.empty(0, np.uint32),) * 2]

    def join(self, low: Array, high: Array, weights: Array) -> Array:
        """The first pass over a batch. Returns each edge's verdict."""
        verdicts = self._merge(low, high, frozen(weights, np.float64))
        # Components only grow, so the second pass needs no edge that is large on both sides now.
        later = np.flatnonzero(verdicts == _POSTPONED)
        self._postponed.append((low[later], high[later]))
        return verdicts

    def join_small(self) -> Array:
        """The second pass. Returns the verdict of each edge that the first postponed."""
        low, high = map(np.concatenate, zip(*self._postponed, strict=True))
        return self._merge(low, high, frozen(np.empty(0)))

    def join_all(self, low: Array, high: Array, weights: Array) -> NDArray[np.bool_]:
        """Both passes over a whole graph. Returns which edges joined two components."""
        verdicts = self.join(low, high, weights)
        verdicts[verdicts == _POSTPONED] = self.join_small()
        return np.equal(verdicts, _JOINED)

    def labels(self) -> NDArray[np.int64]:
        """Each node's component, counted from 0 in order of first appearance."""
        labels = np.full(len(self._parents), -1, np.int64)
        _label(self._parents, labels)
        return labels

    def _merge(self, low: Array, high: Array, weights: Array) -> Array:
        verdicts = np.full(len(low), _DONE, np.uint8)
        edges = (frozen(low, np.uint32), frozen(high, np.uint32), weights)
        _merge(*edges, self._scale, self._min_size, self._parents, self._limits, verdicts)
        return verdicts


@helper
def _root(parents: Array, node: Any) -> Any:
    root = node
    while parents[root] >= 0:
        root = np.uint32(parents[root])
    if root != node:
        parents[node] = root
    return root


@kernel
def _merge(
    low: Array,
    high: Array,
    weights: Array,
    scale: float,
    min_size: float,
    parents: Array,
    limits: Array,
    verdicts: Array,
) -> None:
    """The first pass, or without `weights` the second."""
    for edge in range(len(low)):
        if edge + 24 < len(low):
            prefetch(parents, low[edge + 24])
            prefetch(parents, high[edge + 24])
            for node in (low[edge + 10], high[edge + 10]):
                above = node if parents[node] < 0 else np.uint32(parents[node])
                prefetch(parents, above)
                prefetch(limits, above)
        large, small = _root(parents, low[edge]), _root(parents, high[edge])
        if large == small:
            continue
        if parents[large] > parents[small]:
            large, small = small, large
        too_small = -parents[small] < min_size
        if weights[edge] <= min(limits[large], limits[small]) if len(weights) else too_small:
            parents[large] += parents[small]
            parents[small] = large
            verdicts[edge] = _JOINED
            if len(weights):
                limits[large] = weights[edge] + scale / -parents[large]
        elif too_small:
            verdicts[edge] = _POSTPONED


@kernel
def _label(parents: Array, labels: Array) -> None:
    count = 0
    for node in range(len(parents)):
        root = _root(parents, np.uint32(node))
        if labels[root] < 0:
            labels[root] = count
            count += 1
        labels[node] = labels[root]
