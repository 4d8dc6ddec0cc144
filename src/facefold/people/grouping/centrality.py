"""How typical each face is of its person: the cover face scores 1, and doubtful ones little."""

import numpy as np
from scipy import sparse

from facefold.people.arrays import largest, mean_rows, numbered, pair_products
from facefold.people.faces import NOBODY, WEAK, FaceSet, Floats, Ints
from facefold.people.groups import Pairs

_TYPICAL = 0.4
"""The distance to the rest of a person, as a share of the match distance, that halves a merit."""
_WEAK_SHARE = 1e-3
_TOLERANCE = 1e-3


def rank_faces(faces: FaceSet, person: Ints, links: Pairs, match_distance: float) -> Floats:
    """PageRank over the links within each person, teleporting to good and typical faces."""
    from facefold.graph import pagerank

    centrality = np.zeros(len(faces), np.float32)
    rows = np.flatnonzero(person != NOBODY)
    if not len(rows):
        return centrality
    teleport = np.zeros(len(faces))
    teleport[rows] = _merit(faces, person, rows, match_distance)
    good = faces.quality >= WEAK
    a, b, _ = links.take((person[links.a] == person[links.b]) & good[links.a] & good[links.b])
    starts = np.searchsorted(a, np.arange(len(faces) + 1))
    adjacency = sparse.csr_array((np.ones(len(a), "f4"), b, starts), (len(faces), len(faces)))
    ranking = pagerank(adjacency, personalization=teleport, tol=_TOLERANCE, sources="rows")
    scores = ranking.scores[rows]
    centrality[rows] = _share_of_best(scores * _worth(faces.quality[rows]), numbered(person[rows]))
    return centrality


def rank_newcomers(faces: FaceSet, person: Ints, placed: Ints, match_distance: float) -> Floats:
    """Estimates for the `placed` faces, which leave the others, and so the covers, as they are."""
    centrality = faces.centrality.copy()
    centrality[placed] = 0
    rows = placed[person[placed] != NOBODY]
    if not len(rows):
        return centrality
    persons, label = np.unique(person[rows], return_inverse=True)
    older = np.flatnonzero(np.isin(person, persons) & (centrality > 0))
    theirs = np.searchsorted(persons, person[older])
    counts = np.bincount(theirs, minlength=len(persons))
    usual = np.bincount(theirs, centrality[older], len(persons)) / counts.clip(min=1)
    merit = _merit(faces, person, rows, match_distance)
    centrality[rows] = np.where(counts[label], merit * usual[label], _share_of_best(merit, label))
    return centrality


def _merit(faces: FaceSet, person: Ints, rows: Ints, match_distance: float) -> Floats:
    """Under 1, from a face's quality and its mean distance to the faces of its person."""
    members = np.flatnonzero(np.isin(person, person[rows]))
    label = np.zeros(len(faces), np.int64)
    label[members] = numbered(person[members])
    means = mean_rows(faces.descriptors, members, label[members], _worth(faces.quality[members]))
    distance = 1 - pair_products(faces.descriptors, rows, label[rows], means)
    merit: Floats = _worth(faces.quality[rows]) / (
        1.01 + (distance / _TYPICAL / match_distance) ** 2
    )
    return merit


def _worth(quality: Floats) -> Floats:
    return np.where(quality < WEAK, _WEAK_SHARE * (quality + WEAK), quality)


def _share_of_best(scores: np.ndarray, label: Ints) -> np.ndarray:
    shares: np.ndarray = scores / largest(scores, label, int(label.max()) + 1, 0)[label]
    return shares
