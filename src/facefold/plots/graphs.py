"""A graph as a figure: which nodes to draw, and where."""

import math
from collections.abc import Mapping
from typing import Any

import networkx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse import csgraph

from facefold.plots.scatter import checked_labels, draw_groups, groups_title, write_names
from facefold.plots.style import (
    FAINT,
    groups_by_size,
    new_axes,
    styled,
)

_MOST_EDGES = 6_000
_MOST_NODE_NAMES = 120


@styled()
def plot_graph(
    adjacency: Any,
    labels: ArrayLike,
    names: Mapping[int, str] | None = None,
    *,
    node_names: ArrayLike | None = None,
    most: int = 450,
    seed: int = 0,
) -> Figure:
    """A spring layout of a sparse, dense or NetworkX graph, with a colour and marker per label.

    Negative labels are grey. `names` are written on their labels' groups, and `node_names` by the
    nodes of a small graph. A graph of more than `most` nodes is sampled, with linked nodes from
    each of its largest groups.
    """
    if isinstance(adjacency, networkx.Graph):
        adjacency = networkx.to_scipy_sparse_array(adjacency, weight=None)
    links = sparse.csr_array(adjacency).astype(bool)
    labels = checked_labels(labels, links.shape[0])
    links.data[:] = True  # A stored zero is an edge too.
    links = (links + links.T).tocsr()
    nodes = _sample(links, labels, most)
    title = groups_title(labels, len(nodes), "nodes")
    links, labels = links[nodes][:, nodes], labels[nodes]
    places = _layout(links, labels, seed)

    figure, axes = new_axes(7, 7)
    edges = np.column_stack(sparse.triu(links, 1).coords)
    edges = np.random.default_rng(seed).permutation(edges)[:_MOST_EDGES]
    width = 1.0 if len(edges) < 300 else 0.35
    axes.add_collection(LineCollection(list(places[edges]), colors=FAINT, lw=width, zorder=0))
    axes.set(title=title, aspect="equal")
    axes.set_axis_off()
    draw_groups(axes, places, labels, names or {})
    if node_names is not None and len(nodes) <= _MOST_NODE_NAMES:
        write_names(axes, list(zip(np.asarray(node_names)[nodes], places, strict=True)), lift=8)
    return figure


def _sample(links: Any, labels: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """Nodes picked at random would share almost no edges, so grow each group from its hub."""
    if len(labels) <= most:
        return np.arange(len(labels))
    groups = [np.flatnonzero(labels == label) for label in groups_by_size(labels)[: most // 12]]
    if not groups:
        return np.arange(most)
    shares = np.sqrt([len(members) for members in groups])
    chosen = []
    for members, share in zip(groups, shares / shares.sum(), strict=True):
        inner = links[members][:, members]
        hub = np.diff(inner.indptr).argmax()
        order = csgraph.breadth_first_order(inner, hub, return_predecessors=False)
        chosen.append(members[order[: int(most * share)]])
    return np.concatenate(chosen)


def _layout(links: Any, labels: NDArray[np.intp], seed: int) -> NDArray[np.float64]:
    """Each connected piece by itself, packed in rows: springs alone fling pieces far apart."""
    pieces = csgraph.connected_components(links, directed=False)[1]
    sides = np.sqrt(np.bincount(pieces)) + 1
    width = max(sides.max(), 1.05 * math.hypot(*sides))
    places = np.zeros((len(pieces), 2))
    left = top = row_height = 0.0
    for piece in groups_by_size(pieces):
        members, side = np.flatnonzero(pieces == piece), sides[piece]
        if left + side > width:
            left, top, row_height = 0.0, top - row_height, 0.0
        row_height = max(row_height, side)
        springs = _springs(links[members][:, members], labels[members], seed)
        places[members] = springs * (side - 1.2) / 2 + (left + side / 2, top - row_height / 2)
        left += side
    return places


def _springs(links: Any, labels: NDArray[np.intp], seed: int) -> NDArray[np.float64]:
    """Places between -1 and 1. Edges within a group pull harder, so that groups show."""
    rows, columns = links.tocoo().coords
    degrees = np.diff(links.indptr)
    groups = np.unique(labels, return_inverse=True)[1]
    pairs = groups[rows] * len(labels) + groups[columns]
    # Two groups pull each other equally however many edges they share.
    between = 0.5 / np.bincount(pairs)[pairs]
    within = 2 / np.sqrt(degrees[rows] * degrees[columns])
    pull = np.where(labels[rows] == labels[columns], within, between)
    graph = networkx.from_scipy_sparse_array(sparse.coo_array((pull, (rows, columns)), links.shape))
    places = networkx.spring_layout(graph, seed=seed, iterations=80)
    return np.array([places[node] for node in range(len(labels))], dtype=np.float64)
