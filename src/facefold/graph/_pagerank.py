"""PageRank (Page, Brin, Motwani and Winograd 1999), in the notation of Gleich (2015)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facefold.errors import InputError
from facefold.graph._arguments import Array, number, one_of, one_per_node, real_array, whole
from facefold.graph._graph_input import Graph, is_networkx, read_strengths
from facefold.graph._threads import Threads
from facefold.graph._walk import Walk

Solver = Literal["power", "linear"]


@dataclass(frozen=True)
class PageRankResult:
    scores: NDArray[np.float64]
    """One for each node; they sum to 1."""
    converged: bool
    """Whether the last step changed the scores by at most `tol`."""
    iterations: int
    """The number of passes over the links."""


def pagerank(
    adjacency: Graph,
    *,
    alpha: float = 0.85,
    personalization: ArrayLike | Mapping[Any, float] | None = None,
    tol: float = 1e-9,
    max_iterations: int = 10_000,
    solver: Solver = "power",
) -> PageRankResult:
    """Solves `(I - alpha P) x = (1 - alpha) v`: where a random walker spends its time.

    `adjacency[i, j]` is the weight of the link from i to j; self-loops count. With probability
    `alpha` the walker follows a link, chosen by weight. Otherwise, and from a dead end, it jumps
    to a node drawn from `v`: uniform, or in proportion to `personalization`, which is a weight
    for each node or a mapping from some nodes to weights.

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
    rows = read_strengths(adjacency, "adjacency")
    if rows.nodes == 0:
        return PageRankResult(np.empty(0), converged=True, iterations=0)
    teleport = _teleport(personalization, adjacency, rows.nodes)
    with Threads(worthwhile=len(rows.targets) + rows.nodes > 400_000) as threads:
        walk = Walk(rows, alpha, teleport, threads)
        scores, iterations = teleport.copy(), 0
        if solver == "linear":
            scores, iterations = _bicgstab(walk, tol, max_iterations // 2)
        # After BiCGSTAB one step normally confirms its answer; more finish the job if it stalled.
        spare, converged = np.empty_like(scores), False
        while not converged and iterations < max_iterations:
            converged = walk.step(scores, spare, teleported=1 - alpha) <= tol
            scores, spare, iterations = spare, scores, iterations + 1
    return PageRankResult(scores / scores.sum(), converged, iterations)


def _teleport(personalization: Any, graph: Graph, nodes: int) -> Array:
    if personalization is None:
        return np.full(nodes, 1 / nodes)
    if isinstance(personalization, Mapping):
        names = graph if is_networkx(graph) else range(nodes)
        for name in personalization:
            if name not in names:
                raise InputError(f"personalization names {name!r}, which is not a node")
        personalization = [personalization.get(name, 0) for name in names]
    weights = real_array(personalization, "personalization").astype(np.float64)
    one_per_node(weights, "personalization", nodes)
    if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise InputError("personalization must be finite weights of 0 or more, not all 0")
    weights /= weights.max()
    weights /= weights.sum()
    return weights


def _bicgstab(walk: Walk, tol: float, most_passes: int) -> tuple[Array, int]:
    """The best scores that van der Vorst's (1992) method reaches, and the passes it took.

    SciPy's version sums with BLAS, whose result depends on the number of threads.
    """

    def system(vector: Array) -> Array:
        moved = np.empty_like(vector)
        walk.step(vector, moved, teleported=0)
        return np.subtract(vector, moved, out=moved)

    def dot(a: Array, b: Array) -> Any:
        return np.einsum("i,i", a, b)

    best = scores = walk.teleport.copy()
    if most_passes < 3:
        return best, 0
    direction = residual = (1 - walk.alpha) * scores - system(scores)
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
