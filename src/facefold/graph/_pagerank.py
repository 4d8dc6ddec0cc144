"""PageRank."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from facefold.graph._graphs import Graph, read_strengths

Solver = Literal["power", "linear"]


@dataclass(frozen=True)
class PageRankResult:
    scores: NDArray[np.float64]
    converged: bool
    iterations: int


def pagerank(
    adjacency: Graph,
    *,
    alpha: float = 0.85,
    personalization: Any = None,
    tol: float = 1e-9,
    max_iterations: int = 1000,
    solver: Solver = "power",
) -> PageRankResult:
    links = read_strengths(adjacency, "adjacency").to_sparse().astype(np.float64)
    out = links.sum(axis=1)
    teleport = np.ones(len(out)) if personalization is None else np.asarray(personalization, float)
    scores = teleport = teleport / teleport.sum()
    for iteration in range(1, max_iterations + 1):
        new = alpha * (links.T @ (scores / np.where(out > 0, out, 1)))
        new += (1 - new.sum()) * teleport
        change, scores = np.abs(new - scores).sum(), new
        if change <= tol:
            return PageRankResult(scores, True, iteration)
    return PageRankResult(scores, False, max_iterations)
