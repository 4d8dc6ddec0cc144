"""What a data file can hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold.wording import count

Names = NDArray[Any]
"""Integers, or strings in an array of objects."""


@dataclass(frozen=True, eq=False)
class Network:
    names: Names
    """One for each node, in rising order, so that the order of a file's lines changes nothing."""
    edges: sparse.coo_array
    """As listed: a repeated edge is there twice."""
    lengths: bool = False
    """Whether the file calls its weights distances, so that less means closer."""
    matrix: bool = False
    """Whether the file is a matrix, which does not say if its rows or columns are the sources."""

    @property
    def weighted(self) -> bool:
        """Whether the edges differ in weight."""
        return bool(self.edges.nnz and self.edges.data.min() < self.edges.data.max())

    def adjacency(self, *, undirected: bool = False) -> sparse.csr_array:
        """Repeated edges add up. Undirected, a pair has the larger of its two directions."""
        adjacency = self.edges.tocsr()
        return adjacency.maximum(adjacency.T) if undirected else adjacency

    def distances(self) -> sparse.csr_array:
        """A symmetric graph with the least weight that each pair is listed with."""
        nodes = len(self.names)
        sources, targets = (ends.astype(np.int64) for ends in self.edges.coords)
        pairs = np.concatenate([sources * nodes + targets, targets * nodes + sources])
        pairs, pair_of_edge = np.unique(pairs, return_inverse=True)
        least = np.full(len(pairs), np.inf)
        np.minimum.at(least, pair_of_edge, np.tile(self.edges.data, 2))
        return sparse.csr_array((least, divmod(pairs, nodes)), shape=self.edges.shape)

    def __str__(self) -> str:
        return f"a graph of {count(len(self.names), 'node')} and {count(self.edges.nnz, 'edge')}"


@dataclass(frozen=True, eq=False)
class Points:
    names: Names
    """From the table's column of names, else the rows' numbers from 1."""
    values: NDArray[np.floating[Any]]
    columns: tuple[str, ...]

    def __str__(self) -> str:
        return f"{count(len(self.names), 'point')} of dimension {len(self.columns):,}"


@dataclass(frozen=True, eq=False)
class Words:
    names: Names

    def __str__(self) -> str:
        return f"a list of {count(len(self.names), 'word')}"


Data = Network | Points | Words
