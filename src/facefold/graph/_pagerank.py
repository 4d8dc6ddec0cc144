"""PageRank (Page, Brin, Motwani and Winograd 1999), in the notation of Gleich (2015)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError
from facefold.graph._arguments import Array, frozen, number, one_of, one_per_node, real_array, whole
from facefold.graph._compiling import kernel, summing_helper
from facefold.graph._graph_input import Graph, Rows, compressed, read_strengths
from facefold.graph._networkx import Weight, by_node, is_networkx, nodes_of
from facefold.graph._threads import Threads

Solver = Literal["power", "linear"]
Sources = Literal["rows", "columns"]

_MOST_TRACED = 250_000_000
_ROUNDED = 0.025
"""How far from 1 a column of a textbook's matrix may sum: it writes a third as 0.33."""


@dataclass(frozen=True)
class PageRankResult:
    scores: NDArray[np.float64]
    """One for each node; they sum to 1."""
    converged: bool
    """Whether the last step changed the scores by at most `tol`."""
    iterations: int
    """The number of passes over the links."""
    trace: NDArray[np.float64] | None = field(default=None, repr=False)
    """If asked for: a row of scores for the start, and one for each iteration."""
    nodes: Sequence[Any] | None = field(default=None, repr=False)
    """Those of a NetworkX graph."""

    def by_node(self) -> dict[Any, float]:
        return by_node(self.nodes, self.scores)


def pagerank(
    adjacency: Graph,
    *,
    alpha: float = 0.85,
    personalization: ArrayLike | Mapping[Any, float] | None = None,
    tol: float = 1e-9,
    max_iterations: int = 10_000,
    solver: Solver = "power",
    initial: ArrayLike | Mapping[Any, float] | None = None,
    trace: bool = False,
    sources: Sources | None = None,
    weight: Weight = "auto",
) -> PageRankResult:
    """Solves `(I - alpha P) x = (1 - alpha) v`: where a random walker spends its time.

    `adjacency[i, j]` is the weight of the link from i to j; self-loops count. With probability
    `alpha` the walker follows a link, chosen by weight. Otherwise, and from a dead end, it jumps
    to a node drawn from `v`: uniform, or in proportion to `personalization`, which is a weight
    for each node or a mapping from some nodes to weights.

    With `sources="columns"` the link runs from j to i, as in `P`. Unless `sources` is given, a
    matrix whose columns sum to 1 and whose rows do not is refused. `weight` names the weights of a
    NetworkX graph. The iteration starts from `initial`, which is given like `personalization`, or
    else from `v`. `trace` keeps the scores after each step of the power solver.

    Both solvers stop when a step of the walk changes the scores by at most `tol` in the 1-norm,
    so the error is at most `tol * alpha / (1 - alpha)`. "power" repeats that step. "linear" runs
    BiCGSTAB on the system, which needs far fewer passes when `alpha` is near 1. `alpha=1` is the
    simplified ranking, which may oscillate for ever: check `converged`.
    Memory: 6 bytes a link (14 if weighted), and 50 a node (100 for "linear").

    >>> pagerank([[0, 1], [0, 0]], alpha=0.5).scores.round(3)
    array([0.4, 0.6])
    """
    alpha, tol = number(alpha, "alpha", most=1), number(tol, "tol")
    max_iterations = whole(max_iterations, "max_iterations", least=1)
    one_of(solver, "solver", Solver)
    if solver == "linear" and alpha == 1:
        raise InputError("with alpha 1 the linear system is singular; use the power solver")
    if trace and solver != "power":
        raise InputError('`trace=True` takes `solver="power"`')
    rows, nodes = _links(adjacency, sources, weight), nodes_of(adjacency)
    if rows.nodes == 0:
        return PageRankResult(np.empty(0), True, 0, np.empty((1, 0)) if trace else None, nodes)
    teleport = _shares(personalization, "personalization", adjacency, rows.nodes)
    start = teleport if initial is None else _shares(initial, "initial", adjacency, rows.nodes)
    with Threads(worthwhile=len(rows.targets) + rows.nodes > 400_000) as threads:
        walk = _Walk(rows, alpha, teleport, threads)
        scores, iterations, steps = start.copy(), 0, [start]
        if solver == "linear":
            scores, iterations = _bicgstab(walk, scores, tol, max_iterations // 2)
        # After BiCGSTAB one step normally confirms its answer; more finish the job if it stalled.
        spare, converged = np.empty_like(scores), False
        while not converged and iterations < max_iterations:
            converged = walk.step(scores, spare, teleported=1 - alpha) <= tol
            scores, spare, iterations = spare, scores, iterations + 1
            if trace:
                steps.append(scores / scores.sum())
                if len(steps) * rows.nodes > _MOST_TRACED:
                    raise InputError(
                        f"a trace holds up to {_MOST_TRACED:,} scores; lower `max_iterations=...`"
                    )
    traced = np.array(steps) if trace else None
    return PageRankResult(scores / scores.sum(), converged, iterations, traced, nodes)


def _links(adjacency: Graph, sources: Sources | None, weight: Weight) -> Rows:
    """With a row for each source."""
    if sources is not None:
        one_of(sources, "sources", Sources)
    if sources == "columns" and is_networkx(adjacency):
        raise InputError('`sources="columns"` takes a matrix; a NetworkX graph has its directions')
    rows = read_strengths(adjacency, "adjacency", weight)
    if sources == "columns":
        return read_strengths(rows.to_sparse().T, "adjacency")
    if sources is None and not is_networkx(adjacency) and _is_column_stochastic_only(rows):
        raise InputError(
            "the matrix's columns sum to 1 and its rows do not. If a column holds a node's "
            'out-links, as in textbooks, say `sources="columns"`; if a row does, `sources="rows"`'
        )
    return rows


def _is_column_stochastic_only(rows: Rows) -> bool:
    most = 1 + _ROUNDED
    if not 0 < rows.heaviest <= most or rows.lightest * len(rows.targets) > most * rows.nodes:
        return False
    if rows.weights.sum() > most * rows.nodes:
        return False
    matrix = compressed(rows.weights, rows.targets.view(np.int32), rows.starts)
    down, across = np.ones(rows.nodes) @ matrix, matrix @ np.ones(rows.nodes)
    # A dead end is a column of zeros, but so is the root of any tree of plain links.
    if not down.all() and np.isin(matrix.data, (0, 1)).all():
        return False
    column_error, row_error = (np.abs(sums[sums > 0] - 1).max(initial=0) for sums in (down, across))
    return bool(column_error <= _ROUNDED and row_error > 2 * column_error + 1e-4)


def _shares(given: Any, name: str, graph: Graph, nodes: int) -> Array:
    """A weight for each node, or a mapping from some nodes to weights, scaled to sum to 1."""
    if given is None:
        return np.full(nodes, 1 / nodes)
    if isinstance(given, Mapping):
        known = graph if is_networkx(graph) else range(nodes)
        for node in given:
            if node not in known:
                raise InputError(f"{name} names {node!r}, which is not a node")
        given = [given.get(node, 0) for node in known]
    weights = one_per_node(real_array(given, name).astype(np.float64), name, nodes)
    if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise InputError(f"{name} must be finite weights of 0 or more, not all 0")
    weights /= weights.max()
    weights /= weights.sum()
    return weights


def _bicgstab(walk: "_Walk", scores: Array, tol: float, most_passes: int) -> tuple[Array, int]:
    """The best scores that van der Vorst's (1992) method reaches, and the passes it took.

    SciPy's version sums with BLAS, whose result depends on the number of threads.
    """

    def system(vector: Array) -> Array:
        moved = np.empty_like(vector)
        walk.step(vector, moved, teleported=0)
        return np.subtract(vector, moved, out=moved)

    def dot(a: Array, b: Array) -> Any:
        return np.einsum("i,i", a, b)

    best = scores
    if most_passes < 3:
        return best, 0
    direction = residual = (1 - walk.alpha) * walk.teleport - system(scores)
    # The usual choice, the first residual, breaks down at once on a chain or a cycle.
    shadow = np.random.default_rng(0).random(len(scores)) - 0.5
    least, rho, passes, stalled = np.abs(residual).sum(), dot(shadow, residual), 1, 0
    with np.errstate(all="ignore"):
        while least > tol and passes + 2 <= most_passes and stalled < 50:
            pushed = system(direction)
            stride = rho / dot(shadow, pushed)
            half = residual - stride * pushed
            bent = system(half)
            omega = dot(bent, half) / (dot(bent, bent) or 1)
            scores = scores + stride * direction + omega * half
            residual = half - omega * bent
            size, passes, stalled = np.abs(residual).sum(), passes + 2, stalled + 1
            if size < least:
                best, least, stalled = scores, size, 0
            elif not math.isfinite(size):
                break
            rho, previous = dot(shadow, residual), rho
            direction = residual + rho / previous * stride / omega * (direction - omega * pushed)
    best = np.maximum(best, 0)
    return best / best.sum(), passes


class _Walk:
    """The random walk, over links grouped by blocks of targets and within each by source.

    A step then writes to one block at a time and reads the sources in rising order. Threads take
    whole blocks, so every sum runs in the same order on any number of them.
    """

    def __init__(self, rows: Rows, alpha: float, teleport: Array, threads: Threads) -> None:
        self.alpha, self.teleport, self._threads = alpha, frozen(teleport), threads
        # A block has at most 2**16 nodes, and fewer in a dense graph, to share out the work.
        self._shift = min((rows.nodes // max(1, len(rows.targets) >> 18)).bit_length(), 16)
        blocks = ((rows.nodes - 1) >> self._shift) + 1
        parts = _even_parts(rows.starts, threads.count)
        counts = np.zeros((len(parts), blocks + 16), np.uint64)  # Spaced: no shared cache lines.
        jobs = [(*part, row) for part, row in zip(parts, counts, strict=True)]
        threads.over(jobs, _count, rows.starts, rows.targets, self._shift)
        ends = counts.T.cumsum().reshape(-1, len(parts)).T
        counts[:] = ends - counts
        self._starts = np.append(counts[0, :blocks], ends[-1, -1])
        self._parts = _even_parts(self._starts, threads.count)

        edges, weights = len(rows.targets), rows.unequal_weights
        self._sources, self._offsets = np.empty(edges, np.uint32), np.empty(edges, np.uint16)
        self._chances = np.empty(len(weights))
        self._splits = np.zeros(rows.nodes)
        links = (self._sources, self._offsets, self._chances, self._splits)
        threads.over(jobs, _sort, rows.starts, rows.targets, weights, self._shift, *links)
        self._dead_ends = np.flatnonzero(self._splits == 0)
        self._shares, self._changes = np.empty(rows.nodes), np.empty(blocks)

    def step(self, scores: Array, out: Array, *, teleported: float) -> float:
        """Sets `out` to `alpha P scores + teleported v`, and returns its 1-norm from `scores`."""
        np.multiply(scores, self._splits, out=self._shares)
        returned = teleported + self.alpha * float(scores[self._dead_ends].sum())
        links = (self._shift, self._starts, self._sources, self._offsets, self._chances)
        vectors = (self._shares, self.teleport, scores, out, self._changes)
        self._threads.over(self._parts, _step, *links, self.alpha, returned, *vectors)
        return math.fsum(self._changes)


def _even_parts(starts: Array, parts: int) -> list[tuple[int, int]]:
    """Spans of rows with about equally many edges."""
    goals = np.arange(1, parts, dtype=np.uint64) * starts[-1] // np.uint64(parts)
    cuts = np.maximum(np.searchsorted(starts, goals), 1)
    cuts -= goals - starts[cuts - 1] < starts[cuts] - goals  # to the nearer end of a row
    return list(pairwise([0, *cuts.tolist(), len(starts) - 1]))


@kernel
def _count(start: int, stop: int, counts: Array, starts: Array, targets: Array, shift: int) -> None:
    for edge in range(starts[start], starts[stop]):
        counts[np.uint64(targets[edge] >> shift)] += np.uint64(1)


@kernel
def _sort(
    start: int,
    stop: int,
    cursors: Array,
    starts: Array,
    targets: Array,
    weights: Array,
    shift: int,
    sources: Array,
    offsets: Array,
    chances: Array,
    splits: Array,
) -> None:
    """A link is followed with probability `splits[source]`, times `chances` if there are any."""
    for node in range(start, stop):
        total = 0.0
        if len(chances):
            for edge in range(starts[node], starts[node + 1]):
                total += weights[edge]
            splits[node] = total > 0
        elif starts[node + 1] > starts[node]:
            splits[node] = 1 / (starts[node + 1] - starts[node])
        for edge in range(starts[node], starts[node + 1]):
            block = np.uint64(targets[edge] >> shift)
            place = cursors[block]
            cursors[block] = place + np.uint64(1)
            sources[place] = node
            offsets[place] = targets[edge] & ((1 << shift) - 1)
            if len(chances):
                chances[place] = weights[edge] / total if total > 0 else 0.0


@summing_helper
def _change(before: Array, after: Array, first: Any, last: Any) -> float:
    total = 0.0
    for node in range(first, last):
        total += abs(after[node] - before[node])
    return total


@kernel
def _step(
    start: int,
    stop: int,
    shift: int,
    starts: Array,
    sources: Array,
    offsets: Array,
    chances: Array,
    alpha: float,
    returned: float,
    shares: Array,
    teleport: Array,
    scores: Array,
    out: Array,
    changes: Array,
) -> None:
    for block in range(start, stop):
        first = np.uint64(block << shift)
        last = np.uint64(min((block + 1) << shift, len(out)))
        for node in range(first, last):
            out[node] = 0
        if len(chances):
            for edge in range(starts[block], starts[block + 1]):
                out[first + offsets[edge]] += shares[sources[edge]] * chances[edge]
        else:
            for edge in range(starts[block], starts[block + 1]):
                out[first + offsets[edge]] += shares[sources[edge]]
        for node in range(first, last):
            out[node] = alpha * out[node] + returned * teleport[node]
        changes[block] = _change(scores, out, first, last)
