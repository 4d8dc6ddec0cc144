"""Charts with a value axis: distances, convergence, rankings and their iterations."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from facefold.errors import InputError
from facefold.plots.style import INK, new_axes, new_figure, short, styled

_PAIRS = 30_000


@styled()
def plot_distances(
    distances: Mapping[str, ArrayLike], cutoff: float | None = None, *, title: str = ""
) -> Figure:
    """A histogram for each named set of distances, with a line at `cutoff`.

    Each is drawn as shares of its own set, because pairs of strangers far outnumber the rest.
    """
    sets = {name: np.ravel(values) for name, values in distances.items() if np.size(values)}
    if not sets:
        raise InputError("there are no distances to draw")
    largest = max(cutoff or 0.0, *(float(values.max()) for values in sets.values()))
    bins = np.linspace(0, 1.02 * largest or 1.0, 81)
    figure, axes = new_axes()
    for name, values in sets.items():
        shares = 100 * np.histogram(values.clip(min=0), bins)[0] / len(values)
        axes.stairs(shares, bins, fill=True, alpha=0.65, label=f"{name} ({len(values):,})")
    if cutoff is not None:
        axes.axvline(cutoff, color=INK, linestyle="--", linewidth=1.2, label=f"cutoff {cutoff:.3g}")
    axes.set(title=title, xlabel="cosine distance", ylabel="% of pairs", xlim=(0, bins[-1]))
    figure.legend(loc="outside lower center", ncols=3, fontsize="small")
    return figure


def plot_group_distances(
    descriptors: ArrayLike, labels: ArrayLike, cutoff: float | None = None, *, seed: int = 0
) -> Figure:
    """`plot_distances` for random pairs of unit-length descriptors, within groups and between.

    A descriptor with a negative label is in no group.
    """
    vectors, labels = np.asarray(descriptors), np.asarray(labels)
    if len(vectors) < 2:
        raise InputError("there are no distances between fewer than two faces")
    random = np.random.default_rng(seed)
    order = np.argsort(labels, kind="stable")
    first, anyone = random.integers(len(labels), size=(2, _PAIRS))
    low, high = (labels[order].searchsorted(labels[first], side) for side in ("left", "right"))
    fellow = order[random.integers(low, high)]
    grouped = labels[first] >= 0
    pairs = {
        "within a group": (fellow, grouped),
        "between groups": (anyone, ~grouped | (labels[anyone] != labels[first])),
    }
    distances = {}
    for name, (second, wanted) in pairs.items():
        both = np.column_stack([first, second])[wanted & (first != second)]
        one, other = np.unique(np.sort(both), axis=0).T
        distances[name] = 1 - np.einsum("ij,ij->i", vectors[one], vectors[other])
    return plot_distances(distances, cutoff, title=f"Random pairs of {len(vectors):,} faces")


@styled()
def plot_convergence(counts: ArrayLike, *, unit: str = "sweep") -> Figure:
    """The number of labels in a run of Whispers; `counts[0]` is drawn at 0 on the `unit` axis."""
    counts = np.asarray(counts)
    if not counts.size:
        raise InputError("there are no label counts to draw")
    figure, axes = new_axes()
    axes.plot(counts, marker="o" if len(counts) <= 50 else None)
    axes.set(title=f"From {counts[0]:,} labels to {counts[-1]:,}", xlabel=unit, ylabel="labels")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if counts.max() > 30 * counts.min() > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.grid(axis="y", alpha=0.3)
    return figure


@styled()
def plot_ranking(scores: ArrayLike, names: Iterable[Any] | None = None, *, top: int = 20) -> Figure:
    """A bar for each of the `top` highest scores."""
    scores = np.asarray(scores)
    best = np.argsort(-scores, kind="stable")[:top]
    figure, axes = new_axes(height=1.2 + 0.24 * len(best))
    bars = axes.barh(range(len(best)), scores[best])
    axes.bar_label(bars, fmt="{:.3g}", padding=3, fontsize="small")
    titles = _node_names(names, len(scores))
    axes.set_yticks(range(len(best)), [short(titles[node]) for node in best])
    axes.set(title=_which(len(best), len(scores)), xlabel="PageRank")
    axes.margins(x=0.12, y=0.02)
    axes.invert_yaxis()
    return figure


@styled()
def plot_trace(trace: ArrayLike, names: Iterable[Any] | None = None, *, top: int = 10) -> Figure:
    """The `trace` of a PageRank run: the `top` nodes' scores, and how much each step changed."""
    trace = np.asarray(trace)
    if trace.ndim != 2 or not trace.size:
        raise InputError("there is no trace to draw; `pagerank` keeps one with `trace=True`")
    titles = _node_names(names, trace.shape[1])
    figure = new_figure(7, 5.5)
    scores, changes = figure.subplots(2, sharex=True, height_ratios=(5, 2))
    best = np.argsort(-trace[-1], kind="stable")[:top]
    marker = "." if len(trace) <= 50 else None
    lines = scores.plot(trace[:, best], marker=marker)
    # Given apart from the lines, a name that starts with an underscore is not left out.
    figure.legend(lines, [short(titles[node]) for node in best], loc="outside right upper")
    scores.set(title=_which(len(best), trace.shape[1]), ylabel="PageRank", ylim=(0, None))
    steps = np.abs(np.diff(trace, axis=0)).sum(axis=1)
    changes.plot(np.arange(1, len(trace)), steps, color=INK, marker=marker)
    changes.set(xlabel="iteration", ylabel="change (1-norm)")
    if steps.any():
        changes.set_yscale("log", nonpositive="mask")
    changes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _node_names(names: Any, nodes: int) -> list[Any]:
    """`names` may be a NetworkX graph, and its nodes tuples."""
    listed = list(range(nodes) if names is None else names)
    if len(listed) != nodes:
        raise InputError(f"there are {len(listed):,} names for {nodes:,} nodes")
    return listed


def _which(shown: int, nodes: int) -> str:
    return f"{'All' if shown == nodes else f'The top {shown} of'} {nodes:,} nodes"
