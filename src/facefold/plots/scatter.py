"""Scatter plots: maps, the normal ellipse, and the marks and names that graphs also have."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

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

_MOST_NAMES = 40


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
    labels = checked_labels(labels, len(points))
    rows = np.sort(np.random.default_rng(seed).permutation(len(points))[:most])
    points = points[rows]
    figure, axes = new_axes(7, 6)
    axes.set_title(groups_title(labels, len(rows), "points"))
    if points.shape[1] > 2 and np.ptp(points, axis=0).any():
        space = fit_eigenfaces(points, components=min(2, len(points) - 1))
        points = space.project(points)
        kept = space.variance_kept[points.shape[1] - 1]
        axes.set_xlabel(f"first component (the two keep {kept:.0%} of the variance)")
        axes.set_ylabel("second component")
    else:
        axes.set(**dict(zip(("xlabel", "ylabel"), map(short, axis_names), strict=False)))
    draw_groups(axes, np.pad(points[:, :2], ((0, 0), (0, 1)))[:, :2], labels[rows], names or {})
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


def checked_labels(labels: ArrayLike, items: int) -> NDArray[np.intp]:
    checked = np.asarray(labels, dtype=np.intp)
    if not items:
        raise InputError("there is nothing to draw")
    if checked.shape != (items,):
        raise InputError(f"there are {checked.size:,} labels for {items:,} items")
    return checked


def groups_title(labels: NDArray[np.intp], shown: int, items: str) -> str:
    groups = len(groups_by_size(labels))
    title = f"{len(labels):,} {items} in {count(groups, 'group')}"
    return title if shown == len(labels) else f"{title}, of which {shown:,} {items} are drawn"


def draw_groups(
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
    write_names(
        axes, [(names[label], np.median(places[labels == label], axis=0)) for label in named]
    )


def write_names(axes: Axes, names: Sequence[tuple[str, NDArray[Any]]], lift: int = 0) -> None:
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
