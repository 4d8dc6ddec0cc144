"""Figures with a mark per item: graphs, maps and the normal ellipse."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import networkx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse import csgraph

from facefold.eigenfaces import fit_eigenfaces
from facefold.errors import InputError
from facefold.plots.style import (
    COLOURS,
    FAINT,
    INK,
    MARKERS,
    groups_by_size,
    new_axes,
    short,
    styled,
)
from facefold.wording import count

_MOST_EDGES = 6_000
_MOST_NAMES = 40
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
    labels = _checked_labels(labels, links.shape[0])
    links.data[:] = True  # A stored zero is an edge too.
    links = (links + links.T).tocsr()
    nodes = _sample(links, labels, most)
    title = _title(labels, len(nodes), "nodes")
    links, labels = links[nodes][:, nodes], labels[nodes]
    places = _layout(links, labels, seed)

    figure, axes = new_axes(7, 7)
    edges = np.column_stack(sparse.triu(links, 1).coords)
    edges = np.random.default_rng(seed).permutation(edges)[:_MOST_EDGES]
    width = 1.0 if len(edges) < 300 else 0.35
    axes.add_collection(LineCollection(list(places[edges]), colors=FAINT, lw=width, zorder=0))
    axes.set(title=title, aspect="equal")
    axes.set_axis_off()
    _draw_groups(axes, places, labels, names or {})
    if node_names is not None and len(nodes) <= _MOST_NODE_NAMES:
        _write_names(axes, list(zip(np.asarray(node_names)[nodes], places, strict=True)), lift=8)
    return figure


@styled()
def plot_map(
    vectors: ArrayLike,
    labels: ArrayLike,
    names: Mapping[int, str] | None = None,
    *,
    axis_names: Sequence[str] = (),
    most: int = 10_000,
    seed: int = 0,
) -> Figure:
    """Up to `most` vectors in the plane of their two principal components, marked by label.

    Vectors of one or two numbers are drawn as they are, on axes called `axis_names`.
    """
    points = np.asarray(vectors)
    labels = _checked_labels(labels, len(points))
    rows = np.sort(np.random.default_rng(seed).permutation(len(points))[:most])
    points = points[rows]
    figure, axes = new_axes(7, 6)
    axes.set_title(_title(labels, len(rows), "points"))
    if points.shape[1] > 2 and np.ptp(points, axis=0).any():
        space = fit_eigenfaces(points, components=min(2, len(points) - 1))
        points = space.project(points)
        kept = space.variance_kept[points.shape[1] - 1]
        axes.set_xlabel(f"first component (the two keep {kept:.0%} of the variance)")
        axes.set_ylabel("second component")
    else:
        axes.set(**dict(zip(("xlabel", "ylabel"), map(short, axis_names), strict=False)))
    _draw_groups(axes, np.pad(points[:, :2], ((0, 0), (0, 1)))[:, :2], labels[rows], names or {})
    return figure


@styled()
def plot_ellipse(
    measurements: ArrayLike, names: Sequence[str] = ("", ""), *, standardize: bool = False
) -> Figure:
    """Rows of measurements, their principal axes, and the ellipse that holds 95% of such rows.

    More than two measurements are drawn in the plane of their first two components.
    """
    points = np.asarray(measurements)
    space = fit_eigenfaces(points, standardize=standardize)
    if len(space.components) > 1 and points.shape[1] > 2:
        points, names = space.project(points)[:, :2], ("first component", "second component")
        space = fit_eigenfaces(points)
    outline = space.ellipse()
    figure, axes = new_axes(6, 5)
    axes.scatter(points[:, 0], points[:, 1], s=14, alpha=0.7, linewidths=0)
    axes.plot(*outline.T, color=COLOURS[1], label="95% ellipse")
    for number, end in enumerate(space.reconstruct(np.diag(space.deviations))):
        label = None if number else "principal axes, one standard deviation"
        axes.plot(*np.column_stack([space.mean, end]), color=INK, linewidth=2, label=label)
    axes.set(xlabel=short(names[0]), ylabel=short(names[1]))
    extent = np.ptp(outline, axis=0)
    if extent.max() < 4 * extent.min():  # The axes look square only on equal scales.
        axes.set_aspect("equal")
    figure.legend(loc="outside upper center", ncols=2, fontsize="small")
    return figure


def _checked_labels(labels: ArrayLike, items: int) -> NDArray[np.intp]:
    checked = np.asarray(labels, dtype=np.intp)
    if not items:
        raise InputError("there is nothing to draw")
    if checked.shape != (items,):
        raise InputError(f"there are {checked.size:,} labels for {items:,} items")
    return checked


def _title(labels: NDArray[np.intp], shown: int, items: str) -> str:
    groups = len(groups_by_size(labels))
    title = f"{len(labels):,} {items} in {count(groups, 'group')}"
    return title if shown == len(labels) else f"{title}, of which {shown:,} {items} are drawn"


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


def _draw_groups(
    axes: Axes, places: NDArray[Any], labels: NDArray[np.intp], names: Mapping[int, str]
) -> None:
    size = float(np.clip(14_000 / len(places), 9, 60))
    groups = groups_by_size(labels)
    x, y = places.T
    axes.scatter(x[labels < 0], y[labels < 0], s=size / 2, color=FAINT, linewidths=0)
    looks = len(COLOURS) * len(MARKERS)
    for look in range(min(looks, len(groups))):
        marker = MARKERS[look % len(MARKERS)]
        members = np.isin(labels, groups[look::looks])
        axes.scatter(
            x[members],
            y[members],
            s=size * {"*": 2, "D": 0.7, "s": 0.85}.get(marker, 1),
            color=COLOURS[look % len(COLOURS)],
            marker=marker,
            edgecolors="white",
            linewidths=0.3,
        )
    named = [label for label in groups.tolist() if label in names][:_MOST_NAMES]
    _write_names(
        axes, [(names[label], np.median(places[labels == label], axis=0)) for label in named]
    )


def _write_names(axes: Axes, names: Sequence[tuple[str, NDArray[Any]]], lift: int = 0) -> None:
    """Each name `lift` points above its place, unless an earlier one is in the way."""
    axes.autoscale_view()
    axes.apply_aspect()
    taken: list[Any] = []
    for name, (x, y) in names:
        text = axes.annotate(short(name), (x, y), (0, lift), textcoords="offset points", fontsize=8)
        text.set(ha="center", va="center", in_layout=False)
        text.set_bbox({"boxstyle": "round,pad=0.1", "fc": "white", "lw": 0, "alpha": 0.7})
        extent = text.get_window_extent()
        if extent.count_overlaps(taken):
            text.remove()
        else:
            taken.append(extent)
