"""The steps of a grouping, in order."""

import numpy as np

from facefold.people.grouping.faces import NOBODY, WEAK, Calibration, FaceSet, Grouping
from facefold.people.grouping.identity import identify
from facefold.records import GroupSettings


def group_faces(
    faces: FaceSet,
    match_distance: float,
    settings: GroupSettings = GroupSettings(),  # noqa: B008 (frozen)
    *,
    calibration: Calibration | None = None,
) -> Grouping:
    """Group all faces, or with an earlier grouping's `calibration`, place only the fresh ones."""
    from facefold.graph import affinities, felzenszwalb, neighbor_graph, pagerank, whispers

    count = len(faces)
    share = float(np.clip(0.98 - 0.045 * np.log(max(count, 1)), 0.5, 0.85))
    used = calibration or Calibration(settings.cutoff or share * match_distance)
    if count < 2:
        person = np.where(faces.pinned, faces.person, NOBODY)
        return Grouping(person, (person != NOBODY).astype(np.float32), used, ())
    order = np.argsort(faces.key, kind="stable")
    faces = faces.take(order)
    distances = neighbor_graph(faces.descriptors, k=min(30, count - 1), cutoff=used.cutoff)
    edges = distances.tocoo()
    keep = faces.photo[edges.row] != faces.photo[edges.col]
    distances = type(distances)((edges.data[keep], (edges.row[keep], edges.col[keep])), edges.shape)
    weights = affinities(
        distances, "uniform" if settings.weighting == "auto" else settings.weighting
    )
    counts: tuple[int, ...] = ()
    if settings.method == "whispers":
        run = whispers(weights, seed=settings.seed)
        group, counts = run.labels, tuple(int(c) for c in run.cluster_counts)
    else:
        group = felzenszwalb(distances, scale=4 * used.cutoff)
    fixed = faces.pinned | ((calibration is not None) & ~faces.fresh & (faces.person != NOBODY))
    owner = np.where(fixed, faces.person, NOBODY)
    for label in np.unique(group[fixed]):
        held, free = (np.flatnonzero((group == label) & side) for side in (fixed, ~fixed))
        owner[free] = owner[held[(faces.descriptors[free] @ faces.descriptors[held].T).argmax(1)]]
    person = np.where(owner != NOBODY, owner, NOBODY)
    from dataclasses import replace

    group = np.unique(np.where(owner != NOBODY, count + owner, group), return_inverse=True)[1]
    person = identify(replace(faces, pinned=fixed), group)
    rows, refused = faces.rejections.T
    person[rows[(person[rows] == refused) & ~faces.pinned[rows]]] = NOBODY
    scores = pagerank(weights).scores * np.where(faces.quality < WEAK, 0.01, 1)
    best = np.zeros(person.max() + 2)
    np.maximum.at(best, person, scores)
    centrality = np.where(person == NOBODY, 0, scores / best[person]).astype(np.float32)
    back = np.argsort(order)
    return Grouping(person[back], centrality[back], used, counts)
