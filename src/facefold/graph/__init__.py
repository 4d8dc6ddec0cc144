"""Graph methods on any data: arrays in, arrays out.

A graph is a SciPy sparse array, a dense array or a NetworkX graph (`weight=` names the edge
attribute, and results come in the order of its nodes: see `by_node`). Inputs are never altered, and
the same input and seed give the same result on any number of threads (`NUMBA_NUM_THREADS`).
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facefold.graph._announcing import announce_compiling as announce_compiling
    from facefold.graph._distance_graphs import Weighting as Weighting
    from facefold.graph._distance_graphs import affinities as affinities
    from facefold.graph._distance_graphs import neighbor_graph as neighbor_graph
    from facefold.graph._distance_graphs import radius_graph as radius_graph
    from facefold.graph._felzenszwalb import felzenszwalb as felzenszwalb
    from facefold.graph._felzenszwalb import felzenszwalb_grid as felzenszwalb_grid
    from facefold.graph._felzenszwalb import spanning_forest as spanning_forest
    from facefold.graph._graph_input import read_distances as read_distances
    from facefold.graph._networkx import Weight as Weight
    from facefold.graph._networkx import by_node as by_node
    from facefold.graph._networkx import is_networkx as is_networkx
    from facefold.graph._networkx import names_a_length as names_a_length
    from facefold.graph._pagerank import PageRankResult as PageRankResult
    from facefold.graph._pagerank import Solver as Solver
    from facefold.graph._pagerank import Sources as Sources
    from facefold.graph._pagerank import pagerank as pagerank
    from facefold.graph._segment_image import segment_image as segment_image
    from facefold.graph._string_graph import string_graph as string_graph
    from facefold.graph._whispers import WhispersResult as WhispersResult
    from facefold.graph._whispers import whispers as whispers
    from facefold.graph._whispers import whispers_steps as whispers_steps
    from facefold.graph.neighbors.nearest import nearest as nearest
    from facefold.graph.neighbors.vectors import Metric as Metric

_HOMES = {
    "Metric": "neighbors.vectors",
    "PageRankResult": "_pagerank",
    "Solver": "_pagerank",
    "Sources": "_pagerank",
    "Weight": "_networkx",
    "Weighting": "_distance_graphs",
    "WhispersResult": "_whispers",
    "affinities": "_distance_graphs",
    "announce_compiling": "_announcing",
    "by_node": "_networkx",
    "felzenszwalb": "_felzenszwalb",
    "felzenszwalb_grid": "_felzenszwalb",
    "is_networkx": "_networkx",
    "names_a_length": "_networkx",
    "nearest": "neighbors.nearest",
    "neighbor_graph": "_distance_graphs",
    "pagerank": "_pagerank",
    "radius_graph": "_distance_graphs",
    "read_distances": "_graph_input",
    "segment_image": "_segment_image",
    "spanning_forest": "_felzenszwalb",
    "string_graph": "_string_graph",
    "whispers": "_whispers",
    "whispers_steps": "_whispers",
}

if not TYPE_CHECKING:  # Type checkers go by the imports above, and so catch a misspelt name.
    __all__ = list(_HOMES)

    def __getattr__(name):
        # Lazy, so that one method does not pay for the libraries of the others.
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
