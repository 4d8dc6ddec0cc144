"""The pieces of the CogWorks face-clustering project, by their names, over `facefold.graph`."""

import math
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
from facefold.records import Box, Notify, quiet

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

    It is the library's own, or else the largest under it at which Whispers keeps apart everyone
    whom the library does. No face of theirs is left without an edge.
    """
    faces = FaceSet.of(descriptors)
    grouping = group_faces(faces, match_distance)
    person, placed = grouping.person, grouping.person != NOBODY
    found, distances = graph.nearest(faces.descriptors, _ESTIMATE_NEIGHBORS)
    same = (person[found] == person[:, None]) & placed[:, None]
    to_own = np.where(same, distances, np.inf).min(axis=1, initial=np.inf)
    needed = 1.001 * float(to_own[np.isfinite(to_own)].max(initial=0))
    rows, cutoff = np.indices(found.shape)[0], grouping.calibration.cutoff
    while cutoff > max(needed, match_distance / 10):
        near = distances < cutoff
        edges = sparse.coo_array((near[near], (rows[near], found[near])), (len(found),) * 2)
        runs = (graph.whispers(edges, seed=seed).labels[placed] for seed in range(3))
        if all(len(set(zip(x, person[placed], strict=True))) == len(set(x)) for x in runs):
            break
        cutoff *= 0.97
    return float(max(needed, cutoff))


def graph_from_photos(
    paths: Iterable[str | os.PathLike[str]],
    *,
    cutoff: float | None = None,
    weighting: Weighting = "uniform",
    model: str | os.PathLike[str] | None = None,
    bystanders: bool = False,
    notify: Notify = quiet,
) -> tuple[list[Node], Adjacency]:
    """A node for each photo's main face, whose `truth` is the name of the photo's folder.

    The main face is large and near the middle. `bystanders` adds the others, with no `truth`.
    `model` is a pack's name or folder. Without a `cutoff`, one is estimated from the faces.
    """
    from facefold.photos import open_photo
    from facefold.vision.faces import find_faces
    from facefold.vision.packs import find_pack

    if isinstance(paths, str | os.PathLike):
        raise InputError("paths must be a list of photos, such as sorted(folder.rglob('*.jpg'))")
    pack = find_pack(model, notify)
    networks = pack.load()
    sources: list[tuple[Path, str | None]] = []
    descriptors: list[Any] = []
    for path in map(Path, paths):
        with photo_as_input(path):
            picture = open_photo(path)
            faces = find_faces(picture, networks)
        if not faces:
            notify(f"no face in {path}")
        faces = sorted(
            faces, key=lambda face: -_prominence(face.box, picture.width, picture.height)
        )
        for place, face in enumerate(faces[: None if bystanders else 1]):
            sources.append((path, None if place else path.absolute().parent.name))
            descriptors.append(face.descriptor)
    if not descriptors:
        raise InputError("there is no face in these photos")
    if cutoff is None:
        cutoff = estimate_cutoff(descriptors, pack.match_distance)
    nodes, adjacency = graph_from_descriptors(descriptors, cutoff, weighting=weighting)
    for node, source in zip(nodes, sources, strict=True):
        node.file_path, node.truth = source
    return nodes, adjacency


def _prominence(box: Box, width: int, height: int) -> float:
    """A face's size, which counts for half a fifth of the photo away from its middle."""
    left, top, across, down = box
    off_centre = math.hypot((left + across / 2) / width - 0.5, (top + down / 2) / height - 0.5)
    return math.sqrt(across * down) / (1 + (off_centre / 0.2) ** 2)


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
    """A spring layout, with a colour for each label. `plt.show()` and notebooks show it."""
    from facefold import plots

    figure = plots.plot_graph(_among(nodes, adjacency), [node.label for node in nodes])
    return plots.with_pyplot(figure), figure.axes[0]


def _among(nodes: Sequence[Node], adjacency: Adjacency) -> Any:
    """The weights in the order of `nodes`, which may be shuffled or only some."""
    ids = np.array([node.id for node in nodes], int)
    matrix = sparse.csr_array(adjacency)
    if ((ids < 0) | (ids >= min(matrix.shape))).any():
        raise InputError(f"a node's id has no row and column in an adjacency of {matrix.shape}")
    return matrix[ids][:, ids]
