"""NetworkX graphs: which attribute holds the weights, and results by node."""

import sys
from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from facefold.errors import InputError

Weight: TypeAlias = Hashable
"""The edge attribute that holds the weights, or None for 1 everywhere. An edge that lacks it
weighs 1. "auto" is `weight`, and an error where the edges leave doubt."""


def is_networkx(graph: Any) -> bool:
    # Whoever holds such a graph has imported NetworkX; nobody else should pay for it.
    networkx = sys.modules.get("networkx")
    return networkx is not None and isinstance(graph, networkx.Graph)


def names_a_length(attribute: Weight) -> bool:
    """Whether an edge attribute's name says that less means closer."""
    return str(attribute).lower().startswith(("distance", "length", "cost")) or attribute == "dist"


def nodes_of(graph: Any) -> Sequence[Any] | None:
    """A NetworkX graph's nodes, in the order of results. None for a matrix."""
    return tuple(graph) if is_networkx(graph) else None


def by_node(nodes: Any, values: ArrayLike) -> dict[Any, Any]:
    """Labels or scores by node. `nodes` is a NetworkX graph, any list of names, or None for 0, 1...

    >>> by_node("abc", [0, 0, 1])
    {'a': 0, 'b': 0, 'c': 1}
    """
    listed = np.asarray(values).tolist()
    if nodes is None or sparse.issparse(nodes) or getattr(nodes, "ndim", 1) == 2:
        nodes = range(len(listed))
    if len(nodes) != len(listed):
        raise InputError(f"there are {len(listed):,} values for {len(nodes):,} nodes")
    return dict(zip(nodes, listed, strict=True))


def to_matrix(graph: Any, weight: Weight, name: str) -> sparse.csr_array:
    """`name` is the caller's word for the graph."""
    if len(graph) == 0:
        return sparse.csr_array((0, 0))
    if weight is not None:
        weight = _attribute(graph, weight, name)
    try:
        return sys.modules["networkx"].to_scipy_sparse_array(graph, weight=weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} has a weight that is not a number: {error}") from error


def _attribute(graph: Any, weight: Weight, name: str) -> Weight:
    examples: dict[Any, Any] = {}
    for *_, attributes in graph.edges(data=True):
        examples.update(attributes)
    numeric = [
        key for key, x in examples.items() if isinstance(x, Real) and not isinstance(x, bool)
    ]
    if weight != "auto":
        # As in NetworkX, a graph without any weights may be asked for `weight`.
        if weight in examples or (weight == "weight" and not numeric) or graph.size() == 0:
            return weight
        cause = f"no edge of {name} has the attribute {weight!r}"
    elif "weight" in examples:
        if name != "distances" or not any(map(names_a_length, numeric)):
            return "weight"
        cause = "the edges have more than one attribute that may be their distance"
    elif numeric:
        cause = "the edges have numbers, but none called 'weight'"
    else:
        return None
    choices = "".join(f'`weight="{key}"`, ' for key in numeric[:5])
    remedy = f"say {choices}{'or ' * bool(choices)}`weight=None` to count each edge as 1"
    if name != "distances" and any(map(names_a_length, numeric)):
        remedy += ". Here a larger weight is a stronger tie: `affinities` makes those of distances"
    raise InputError(f"{cause}; {remedy}")
