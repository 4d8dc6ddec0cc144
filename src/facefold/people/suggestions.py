"""Which two groups are probably one person, ordered so that few answers put many faces right.

A party is a group, or a face in no group. Each party is offered to the larger groups that it may
belong to. A question is worth its chance of a yes, times the faces that a yes would put right.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from facefold.people.grouping.arrays import largest
from facefold.people.grouping.faces import NOBODY, FaceSet, Floats, Ints, Mask
from facefold.people.lobes import FALLOFF, Lobes, find_lobes, owner_distances

TARGETS = 1000
"""Parties are offered to this many groups, the largest, which keeps the cost linear."""
CANDIDATES = 10
"""The most groups that one party is offered to."""
MOST_SUGGESTIONS = 2000
ODDS = 20.0
"""Times a group's share of all faces: the odds that a face at the match distance belongs to it."""
GROUP_DOUBT = 3.0
"""Taken off the log odds of a large party, since grouping saw it clearly and left it apart."""
LEAST_ODDS = 0.002
"""Before that doubt. Below them nothing is asked."""
FARTHEST = 1.2
"""Of the match distance. Or every bystander would be offered to all of a small family."""
SAMPLE = 500
"""About this many faces stand for a larger group."""
HALF_TRUSTED = 30
"""What a cohort of this many says about a group counts by half."""
FEW_ROWS = 500
"""Up to this many new faces are compared with a sample of the nearest groups alone."""
NEAR_COVERS = 5
NEAR_SAMPLE = 16
BLOCK = 512


class Suggestions(NamedTuple):
    """Pairs of faces, the most useful question first."""

    row_a: Ints
    """The cover face of a group."""
    row_b: Ints
    """The cover face of a group that is no larger, or a face in no group."""
    distance: Floats
    gain: Floats
    """The faces that the answer is expected to put right, as BCubed recall counts them."""


class _Parties(NamedTuple):
    """Numbered with the groups first, from the largest down."""

    of_face: Ints
    person: Ints
    size: Ints
    cover: Ints
    groups: int


class _Offers(NamedTuple):
    party: Ints
    group: Ints
    distance: Floats
    odds: Floats


def suggest(faces: FaceSet, match_distance: float, *, rows: Ints | None = None) -> Suggestions:
    """Rank the questions about `faces`, whose `person` and `centrality` are those after grouping.

    With `rows`, the faces just placed, only the questions that those raise: about the ones in no
    group, and about groups that are half theirs or more.
    """
    sizes = np.bincount(faces.person + 1, minlength=1)
    sizes[0] = 0
    asked = np.ones(len(faces), bool) if rows is None else _new_parties(faces, rows, sizes)
    few = rows is not None and asked.sum() <= FEW_ROWS
    near = _neighborhood(faces, asked, sizes) if few else np.arange(len(faces))
    if (faces.person[near] == NOBODY).all():
        return Suggestions(*np.empty((2, 0), np.int64), *np.empty((2, 0), np.float32))

    parties = _parties(faces, near, sizes)
    lobes = _sampled_lobes(faces, near, parties, match_distance)
    offers = _offers(parties, lobes, int(sizes.sum()), match_distance)
    wanted = np.bincount(parties.of_face, asked[near]) > 0
    keep = (wanted[offers.party] | wanted[offers.group]) & _possible(faces, near, parties, offers)
    return _ranked(parties, _Offers._make(column[keep] for column in offers))


def _new_parties(faces: FaceSet, rows: Ints, sizes: Ints) -> Mask:
    """`sizes` counts the faces of person i at i + 1, here and below."""
    new = 2 * np.bincount(faces.person[rows] + 1, minlength=len(sizes)) >= sizes
    asked: Mask = new[faces.person + 1] & (faces.person != NOBODY)
    asked[rows[faces.person[rows] == NOBODY]] = True
    return asked


def _neighborhood(faces: FaceSet, asked: Mask, sizes: Ints) -> Ints:
    """The asked faces, and a sample of each group whose cover is near one of them.

    The sample has every face that could rule a question out.
    """
    covers = np.flatnonzero((faces.centrality == 1) & (faces.person != NOBODY))
    nearness = faces.descriptors[asked] @ faces.descriptors[covers].T
    count = min(NEAR_COVERS, len(covers))
    nearest = covers[np.argpartition(-nearness, count - 1, axis=1)[:, :count]]
    rows = np.flatnonzero(np.isin(faces.person, faces.person[nearest]))
    keep = faces.key[rows] % (1 + sizes[faces.person[rows] + 1] // NEAR_SAMPLE) == 0
    keep |= np.isin(faces.photo[rows], faces.photo[asked]) | np.isin(rows, faces.rejections[:, 0])
    return np.unique(np.concatenate([rows[keep], nearest.ravel(), np.flatnonzero(asked)]))


def _parties(faces: FaceSet, rows: Ints, sizes: Ints) -> _Parties:
    """Ties go by the faces' keys, so that the order of the rows does not matter."""
    person, centrality = faces.person[rows], faces.centrality[rows]
    loose = person == NOBODY
    label = np.where(loose, person.max() + np.cumsum(loose), person)
    size = np.where(loose, 1, sizes[person + 1])
    best = largest(centrality, label, int(label.max()) + 1, -np.inf)
    tops = np.flatnonzero(centrality == best[label])
    tops = tops[np.lexsort((faces.key[rows[tops]], -size[tops], loose[tops]))]
    covers = tops[np.sort(np.unique(label[tops], return_index=True)[1])]
    number = np.empty(len(best), np.int64)
    number[label[covers]] = np.arange(len(covers))
    groups = len(covers) - int(loose.sum())
    return _Parties(number[label], person[covers], size[covers], rows[covers], groups)


def _sampled_lobes(faces: FaceSet, rows: Ints, parties: _Parties, match_distance: float) -> Lobes:
    party, key = parties.of_face, faces.key[rows]
    stride = 1 + np.bincount(party) // SAMPLE
    sample = np.flatnonzero((key % stride[party] == 0) | (rows == parties.cover[party]))
    sample = sample[np.lexsort((key[sample], -faces.centrality[rows[sample]]))]
    return find_lobes(faces.descriptors, rows[sample], party[sample], match_distance)


def _offers(parties: _Parties, lobes: Lobes, grouped: int, match_distance: float) -> _Offers:
    """Each party's likeliest groups."""
    targets = np.arange(min(parties.groups, TARGETS))
    known = lobes.of_owners(targets)
    step = np.float32(FALLOFF * match_distance)
    prior = np.log(ODDS * parties.size[targets] / grouped, dtype=np.float32)
    doubt = GROUP_DOUBT * (1 - 1 / parties.size)
    reach = match_distance * (1 + FALLOFF * (prior - math.log(LEAST_ODDS))).clip(max=FARTHEST)
    found = []
    for kind in filter(len, np.split(np.arange(len(parties.size)), [parties.groups])):
        cohort = lobes.of_owners(kind[:: 1 + len(kind) // BLOCK])
        pull = _pull(owner_distances(cohort, known, match_distance))
        for block in np.split(kind, range(BLOCK, len(kind), BLOCK)):
            asking = lobes.take(np.arange(*np.searchsorted(lobes.owner, [block[0], block[-1] + 1])))
            distances = owner_distances(asking, known, match_distance)
            line, group = np.nonzero(distances < reach - pull)
            party, distance = block[line], distances[line, group]
            evidence = (match_distance - distance - pull[group]) / step
            odds = np.exp(evidence + prior[group] - doubt[party])
            found.append(_likeliest(_Offers(party, group, distance, odds)))
    return _Offers._make(map(np.concatenate, zip(*found, strict=True)))


def _pull(distances: Floats) -> Floats:
    """How much nearer strangers come to each group, a column, than to the average group.

    A group with profiles or blurred faces is near everyone's profiles and blurred faces. The
    measure is the nearest tenth of the cohort, past the few that may be the same person.
    """
    cohort = len(distances)
    rank = min(3 + cohort // 10, cohort - 1)
    level = np.partition(distances, rank, axis=0)[rank]
    pull: Floats = (level.mean() - level) * (cohort / (cohort + HALF_TRUSTED))
    return pull


def _likeliest(offers: _Offers) -> _Offers:
    """Sorted by party, then by falling odds. A pair of groups is offered by the smaller."""
    order = np.lexsort((-offers.odds, offers.party))
    order = order[offers.group[order] < offers.party[order]]
    order = order[_places(offers.party[order]) < CANDIDATES]
    return _Offers._make(column[order] for column in offers)


def _places(party: Ints) -> Ints:
    """0 for each party's first offer, 1 for its second, and so on."""
    return np.arange(len(party)) - np.searchsorted(party, party)


def _possible(faces: FaceSet, rows: Ints, parties: _Parties, offers: _Offers) -> Mask:
    """Whether the two sides share no photo, and neither has a face rejected from the other."""
    count = len(parties.size)
    photo = np.unique(faces.photo[rows], return_inverse=True)[1]
    shown = sparse.csr_array((np.ones(len(rows), bool), (parties.of_face, photo)))
    shared = (shown @ shown[:TARGETS].T).tocoo()
    barred = [shared.row.astype(np.int64) * count + shared.col]

    party_of = dict(zip(parties.person[: parties.groups].tolist(), range(count), strict=False))
    rejections = faces.rejections[np.isin(faces.rejections[:, 0], rows)]
    sides = parties.of_face[np.searchsorted(rows, rejections[:, 0])]
    others = np.array([party_of.get(person, -1) for person in rejections[:, 1].tolist()], np.int64)
    barred.append((np.maximum(sides, others) * count + np.minimum(sides, others))[others >= 0])
    return ~np.isin(offers.party * count + offers.group, np.concatenate(barred))


def _ranked(parties: _Parties, offers: _Offers) -> Suggestions:
    # A party's second offer is put only after a no to its first, which raises its chance.
    place = _places(offers.party)
    line = np.cumsum(place == 0) - 1
    odds = np.zeros((int((place == 0).sum()), CANDIDATES))
    odds[line, place] = offers.odds
    chances = odds / (1 + np.cumsum(odds[:, ::-1], axis=1)[:, ::-1])
    chance = np.minimum.accumulate(chances, axis=1)[line, place]

    small, large = parties.size[offers.party], parties.size[offers.group]
    gain = (chance * 2 * small * large / (small + large)).astype(np.float32)
    best = np.argsort(-gain, kind="stable")[:MOST_SUGGESTIONS]
    covers = parties.cover[offers.group[best]], parties.cover[offers.party[best]]
    return Suggestions(*covers, offers.distance[best], gain[best])
