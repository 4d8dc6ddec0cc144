"""The first step: Chinese Whispers on the pairs of faces that are almost surely one person."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from facefold.graph import affinities, felzenszwalb, whispers
from facefold.people import score
from facefold.people.arrays import set_apart
from facefold.people.conflicts import doubles, too_many
from facefold.people.faces import NOBODY, WEAK, Calibration, FaceSet, Floats, Ints
from facefold.people.groups import Groups, NearestFaces, Pairs
from facefold.records import GroupSettings

_FELZENSZWALB_SCALE = 0.5


class Cores(NamedTuple):
    label: Ints
    """A pinned or weak face is in a core of its own."""
    cluster_counts: tuple[int, ...]
    calibration: Calibration


def find_cores(
    faces: FaceSet, near: NearestFaces, links: Pairs, match_distance: float, how: GroupSettings
) -> Cores:
    count = len(faces)
    singles = Groups(faces, np.arange(count), np.full(count, NOBODY), links, match_distance)
    singles.saw(*near)
    free = (faces.quality >= WEAK) & ~faces.pinned
    pairs = singles.ordered(links.take(free[links.a] & free[links.b]))
    margin = score.margin(singles, pairs, how.cutoff)
    del singles

    sure = margin > (score.SURE - score.JOIN if how.cutoff is None else 0)
    edges, shape = (pairs.a[sure], pairs.b[sure]), (count, count)
    distances = sparse.csr_array((pairs.nearest[sure], edges), shape)
    if how.method == "felzenszwalb":
        label, counts = felzenszwalb(distances, scale=_FELZENSZWALB_SCALE), []
    else:
        scores = sparse.csr_array((margin[sure], edges), shape)
        graph = scores if how.weighting == "auto" else affinities(distances, how.weighting)
        run = whispers(graph, seed=how.seed)
        label, counts = run.labels, run.cluster_counts.tolist()
    cutoff = how.cutoff or _typical_cutoff(pairs.nearest, margin) * match_distance
    return Cores(_break_mixed(faces, label, match_distance), tuple(counts), Calibration(cutoff))


def _typical_cutoff(distances: Floats, margin: Floats) -> float:
    """The one distance that would let as many pairs pass as the score does."""
    passing = int((margin > 0).sum())
    return float(np.partition(np.append(distances, 1), passing)[passing].clip(min=1e-3))


def _break_mixed(faces: FaceSet, core: Ints, match_distance: float) -> Ints:
    """Takes apart each core that is twice in too many photos, for merging to rebuild with care."""
    size = np.bincount(core)
    twice = core[doubles(faces, core, faces.pinned, match_distance)]
    mixed = too_many(np.bincount(twice, minlength=len(size)), size)
    return set_apart(core, np.flatnonzero(mixed[core]))
