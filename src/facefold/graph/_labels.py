"""One numbering for every method's clusters."""

import numpy as np
from numpy.typing import NDArray

from facefold.graph._runtime import Array


def renumber(labels: Array) -> NDArray[np.int64]:
    """Labels below `len(labels)`, renamed 0, 1, 2... in order of first appearance."""
    nodes = np.arange(len(labels), dtype=np.int32)
    first = np.full(len(labels), len(labels), np.int32)
    np.minimum.at(first, labels, nodes)
    used = np.flatnonzero(first < len(labels))
    names = np.empty(len(labels), np.int64)
    names[used[first[used].argsort()]] = np.arange(len(used))
    return names.take(labels)
