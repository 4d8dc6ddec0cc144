"""Chinese Whispers on points or a graph.

No one number of neighbours suits plain Whispers: few leave a large cluster in pieces, and many tie
small clusters together. So it runs on few, and the pieces are joined where no valley in the
density of points parts them, or many links tie them.
`benchmarks/clustering.py` scores the constants.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold import graph
from facefold.clustering.neighbors import (
    Measure,
    Neighbors,
    distance_graph,
    nearest_neighbors,
    usual_neighbors,
)
from facefold.graph import Weighting

_LINKED_SHARE, _LEAST_LINKED = 0.3, 8
_SURE_NEIGHBORS = 4
_JUMP = 1.6
"""A neighbour this many times as far as the one before lies across a gap."""
_VALLEY = 2.0
"""How many times denser than their border two clusters must both get, to stay apart."""
_TANGLE = 0.15
"""The links between two clusters that make them one, as a share of those inside the smaller."""
_LEAST_INSIDE = 16 * _LEAST_LINKED
"""A tiny cluster cannot hold its own links, so it is judged as one of 16 points."""


class Whispered(NamedTuple):
    labels: NDArray[np.int64]
    affinities: Any
    run: "graph.WhispersResult"
    """As it was before pieces were joined."""
    neighbors: int | None
    """As given or chosen; None if the edges are the input's own, or all within a radius."""


def by_whispers(
    source: Any,
    measure: Measure,
    neighbors: int | None = None,
    radius: float | None = None,
    *,
    weighting: Weighting = "uniform",
    plain: bool = False,
    seed: int = 0,
    max_sweeps: int = 100,
    weight: graph.Weight = "auto",
) -> Whispered:
    """`plain` links all of `neighbors` and joins no pieces. So does a `radius`."""
    if measure == "affinity":
        run = graph.whispers(source, seed=seed, max_sweeps=max_sweeps, weight=weight)
        return Whispered(run.labels, source, run, None)
    choosing = neighbors is None and radius is None
    if measure == "precomputed":
        source = graph.read_distances(source, weight=weight)
        # A graph that lacks pairs has had its edges chosen. Equal weights on all say nothing.
        choosing &= weighting == "uniform" and source.nnz == math.perm(source.shape[0], 2)
    if choosing:
        neighbors = usual_neighbors(source.shape[0])
    if plain or neighbors is None or radius is not None:
        affinities = graph.affinities(distance_graph(source, measure, neighbors, radius), weighting)
        run = graph.whispers(affinities, seed=seed, max_sweeps=max_sweeps)
        return Whispered(run.labels, affinities, run, neighbors)
    near = nearest_neighbors(source, measure, neighbors)
    return whisper_and_join(near, weighting, seed, max_sweeps)._replace(neighbors=neighbors)


def whisper_and_join(
    near: Neighbors, weighting: Weighting = "uniform", seed: int = 0, max_sweeps: int = 100
) -> Whispered:
    linked = near.first(max(_LEAST_LINKED, int(_LINKED_SHARE * near.targets.shape[1])))
    before, after = linked.distances[:, :-1], linked.distances[:, 1:]
    jumps = np.zeros(linked.targets.shape, bool)
    jumps[:, _SURE_NEIGHBORS:] = ((after > _JUMP * before) & (before > 0))[:, _SURE_NEIGHBORS - 1 :]
    linked = linked.without(jumps.cumsum(axis=1) > 0)
    affinities = graph.affinities(linked.as_graph(), weighting)
    run = graph.whispers(affinities, seed=seed, max_sweeps=max_sweeps)
    labels = run.labels
    if labels.any():
        labels = _join_tangled(_join_without_valley(labels, near, linked), linked)
        _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
        labels = firsts.argsort().argsort()[labels]
    return Whispered(labels, affinities, run, near.targets.shape[1])


def _join_without_valley(
    labels: NDArray[np.int64], near: Neighbors, linked: Neighbors
) -> NDArray[np.int64]:
    """Takes the borders from the densest on, and joins across each that is no valley."""
    spacing, valley = _spacing(near)
    tightest = np.full(labels.max() + 1, np.inf)
    np.minimum.at(tightest, labels, spacing)
    rows, places = np.nonzero((labels[linked.targets] != labels[:, None]) & (linked.targets >= 0))
    ends = np.stack([rows, linked.targets[rows, places]])
    # A border is as sparse as its two ends, or as the jump from one to the other.
    border = np.maximum(spacing[ends].max(axis=0), _JUMP * linked.distances[rows, places])
    order = border.argsort(kind="stable")
    pairs = np.sort(labels[ends[:, order]], axis=0)
    firsts = np.sort(np.unique(pairs[0] * len(tightest) + pairs[1], return_index=True)[1])
    joined, peaks = list(range(len(tightest))), tightest.tolist()

    def cluster_of(piece: int) -> int:
        while joined[piece] != piece:
            joined[piece] = joined[joined[piece]]
            piece = joined[piece]
        return piece

    for pair, sparseness in zip(pairs.T[firsts].tolist(), border[order[firsts]], strict=True):
        denser, sparser = sorted(map(cluster_of, pair), key=peaks.__getitem__)
        if sparseness <= valley * peaks[sparser]:
            joined[sparser] = denser
    return np.array(list(map(cluster_of, range(len(joined)))))[labels]


def _join_tangled(labels: NDArray[np.int64], linked: Neighbors) -> NDArray[np.int64]:
    """In many dimensions density says little, but the halves of one cluster share many links."""
    rows, places = np.nonzero(linked.targets >= 0)
    joined = np.arange(labels.max() + 1)
    ends = labels[rows], labels[linked.targets[rows, places]]
    links = sparse.coo_array((np.ones(len(rows)), ends), shape=(len(joined),) * 2)
    while True:
        links.sum_duplicates()
        inside, between = links.diagonal(), sparse.triu(links + links.T, 1)
        smaller = np.minimum(inside[between.row], inside[between.col])
        shares = between.data / 2 / np.maximum(smaller, _LEAST_INSIDE)
        tangled = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= _TANGLE)]
        if not len(tangled):
            return joined[labels]
        # A cluster joins one other at a time, and then its links are counted again.
        into, taken = np.arange(len(joined)), set[int]()
        for one, other in np.column_stack(between.coords)[tangled].tolist():
            if taken.isdisjoint((one, other)):
                into[other] = one
                taken |= {one, other}
        joined = into[joined]
        links = sparse.coo_array((links.data, (into[links.row], into[links.col])), links.shape)


def _spacing(near: Neighbors) -> tuple[NDArray[np.float64], float]:
    """Each item's root-mean-square distance to its neighbours, and that one's ratio in a valley.

    Density falls as the spacing to the power of the dimension in which the items really lie, which
    is estimated as by Levina and Bickel (2004).
    """
    counts = (near.targets >= 0).sum(axis=1).clip(min=1)
    distances = np.where(near.targets >= 0, near.distances, 0).astype(np.float64, copy=False)
    apart = (distances > 0).sum(axis=1)
    logs = np.log(distances, out=np.zeros_like(distances), where=distances > 0).sum(axis=1)
    telling = apart > 1
    growth = (apart[telling] * np.log(distances[telling].max(axis=1)) - logs[telling]) / (
        apart[telling] - 1
    )
    power = min(float(np.median(growth)), 4.0) if telling.any() else 1.0  # 1 over the dimension
    # Fewer neighbours than usual reach less far, and make the density noisier.
    shortfall = np.maximum(usual_neighbors(len(counts)) / counts, 1)
    unit = distances.max() or 1
    spacing = unit * np.sqrt(np.square(distances / unit).sum(axis=1) / counts) * shortfall**power
    return spacing, _VALLEY ** (power * math.sqrt(np.median(shortfall)))
