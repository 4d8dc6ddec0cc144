"""From distances to the affinities that Chinese Whispers sums."""

from typing import Literal

import numpy as np
from scipy import sparse

from facefold.graph._checks import one_of
from facefold.graph._graphs import Graph, read_distances

Weighting = Literal["uniform", "inverse-square"]

_CLOSEST = 1e-6


def affinities(distances: Graph, weighting: Weighting = "uniform") -> sparse.csr_array:
    """The edges of `distances`, each of weight 1 or of weight 1 / distance**2.

    Identical points would weigh infinitely much, so a distance counts as at least a millionth of
    the graph's longest. Self-loops and infinite distances are no edges.
    """
    one_of(weighting, "weighting", Weighting)
    graph = read_distances(distances)
    longest = float(graph.data.max(initial=0))
    if weighting == "uniform":
        graph.data[:] = 1
    else:
        shortest = max(_CLOSEST * (longest or 1), 1e-150)
        graph.data = np.maximum(graph.data, shortest, dtype=np.float64) ** -2
    return graph
