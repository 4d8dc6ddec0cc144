"""The pieces of the CogWorks face-clustering project, by their names, over `facefold.graph`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from facefold import graph
from facefold.errors import InputError, photo_as_input
from facefold.graph import Weighting
from facefold.people.grouping import NOBODY, FaceSet, group_faces
from facefold.records import Notify, quiet

if TYPE_CHECKING:
    from facefold.plots import Axes, Figure

Adjacency = NDArray[np.float64]
"""Dense and symmetric: at [i, j] the weight between the nodes with those ids, or 0."""

_ESTIMATE_NEIGHBORS = 200


class Node:
    """A face in the graph. Its `label` starts as its `id`, and `neighbors` are ids."""

    def __init__(
        self,
        ID: int,
        neighbors: Iterable[int],
        descriptor: ArrayLike,
        truth: str | None = None,
        file_path: str | os.PathLike[str] | None = None,
    ) -> None:
        self.id = ID
        self.label = ID
        self.neighbors = tuple(neighbors)
        self.descriptor = descriptor
        self.truth = truth
        self.file_path = file_path

    def __repr__(self) -> str:
        return f"Node(id={self.id}, label={self.label}, truth={self.truth!r})"


def estimate_cutoff(descriptors: ArrayLike, match_distance: float) -> float:
    """One cutoff for plain Whispers, read off how a library would group these faces.

    It stops short of the nearest two faces of different people, unless that would leave someone's
    face without an edge.
    """
    faces = FaceSet.of(descriptors)
    grouping = group_faces(faces, match_distance)
    person, cutoff = grouping.person[:, None], grouping.calibration.cutoff
    found, distances = graph.nearest(faces.descriptors, _ESTIMATE_NEIGHBORS)
    same = (grouping.person[found] == person) & (person != NOBODY)
    to_own = np.where(same, distances, np.inf).min(axis=1, initial=np.inf)
    needed = 1.001 * to_own[np.isfinite(to_own)].max(initial=0)
    return float(max(needed, distances[~same].min(initial=cutoff)))


def graph_from_photos(
    paths: Iterable[str | os.PathLike[str]],
    *,
    cutoff: float | None = None,
    weighting: Weighting = "uniform",
    model: str | os.PathLike[str] | None = None,
    notify: Notify = quiet,
) -> tuple[list[Node], Adjacency]:
    """A node for each face in the photos, whose `truth` is the name of its photo's folder.

    `model` is a pack's name or folder. Without a `cutoff`, one is estimated from the faces.
    """
    from facefold.photos import open_photo
    from facefold.vision.faces import find_faces
    from facefold.vision.packs import find_pack

    if isinstance(paths, str | os.PathLike):
        raise InputError("paths must be a list of photos, such as sorted(folder.rglob('*.jpg'))")
    pack = find_pack(model, notify)
    networks = pack.load()
    sources: list[Path] = []
    descriptors: list[Any] = []
    for path in map(Path, paths):
        with photo_as_input(path):
            faces = find_faces(open_photo(path), networks)
        if not faces:
            notify(f"no face in {path}")
        sources += [path] * len(faces)
        descriptors += [face.descriptor for face in faces]
    if not descriptors:
        raise InputError("there is no face in these photos")
    if cutoff is None:
        cutoff = estimate_cutoff(descriptors, pack.match_distance)
    nodes, adjacency = graph_from_descriptors(descriptors, cutoff, weighting=weighting)
    for node, path in zip(nodes, sources, strict=True):
        node.file_path, node.truth = path, path.absolute().parent.name
    return nodes, adjacency


def graph_from_descriptors(
    descriptors: ArrayLike, cutoff: float, *, weighting: Weighting = "uniform"
) -> tuple[list[Node], Adjacency]:
    """A node for each row, and an edge wherever the cosine distance is under `cutoff`."""
    vectors = np.asarray(descriptors)
    distances = graph.neighbor_graph(vectors, k=len(vectors), cutoff=cutoff)
    adjacency = graph.affinities(distances, weighting).toarray().astype(np.float64)
    nodes = [Node(i, np.flatnonzero(row).tolist(), vectors[i]) for i, row in enumerate(adjacency)]
    return nodes, adjacency


def propagate_label(
    node: Node, neighbors: Sequence[Node], adjacency: Adjacency, *, seed: int | None = None
) -> None:
    """Give `node` the label with the largest summed weight among the nodes `neighbors`."""
    if not all(isinstance(neighbor, Node) for neighbor in neighbors):
        raise InputError("neighbors must be nodes, such as [nodes[i] for i in node.neighbors]")
    weights = [adjacency[node.id, neighbor.id] for neighbor in neighbors]
    spokes = np.zeros(len(neighbors), int), np.arange(len(neighbors)) + 1
    star = sparse.coo_array((weights, spokes), shape=(len(neighbors) + 1,) * 2)
    labels = [member.label for member in (node, *neighbors)]
    draw = int(np.random.default_rng(seed).integers(2**63))
    node.label = int(graph.whispers_steps(star, [0], seed=draw, initial=labels).labels[0])


def whispers(
    nodes: Sequence[Node], adjacency: Adjacency, steps: int, *, seed: int = 0
) -> list[int]:
    """Propagate a label to a random node, `steps` times. The nodes' labels change in place.

    Returns the number of labels at the start and after each step.
    """
    labels = [node.label for node in nodes]
    run = graph.whispers_steps(_among(nodes, adjacency), steps, seed=seed, initial=labels)
    for node, label in zip(nodes, run.labels.tolist(), strict=True):
        node.label = label
    return [int(count) for count in run.cluster_counts]


def connected_components(nodes: Iterable[Node]) -> list[list[Node]]:
    """The nodes that share each label, the longest list first."""
    components: dict[int, list[Node]] = {}
    for node in nodes:
        components.setdefault(node.label, []).append(node)
    return sorted(components.values(), key=len, reverse=True)


def plot_graph(nodes: Sequence[Node], adjacency: Adjacency) -> tuple["Figure", "Axes"]:
    """A spring layout, with a colour for each label."""
    from facefold import plots

    figure = plots.plot_graph(_among(nodes, adjacency), [node.label for node in nodes])
    return figure, figure.axes[0]


def _among(nodes: Sequence[Node], adjacency: Adjacency) -> Any:
    """The weights in the order of `nodes`, which may be shuffled or only some."""
    ids = np.array([node.id for node in nodes], int)
    matrix = sparse.csr_array(adjacency)
    if ((ids < 0) | (ids >= min(matrix.shape))).any():
        raise InputError(f"a node's id has no row and column in an adjacency of {matrix.shape}")
    return matrix[ids][:, ids]
