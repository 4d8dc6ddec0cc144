"""The second step: groups and single faces join the group that the rule allows them best."""

from typing import NamedTuple

import numpy as np

from facefold.people.grouping.arrays import largest, pair_products
from facefold.people.grouping.conflicts import conflicts_on_joining, too_many
from facefold.people.grouping.faces import NOBODY, FaceSet, Floats, Ints, Mask
from facefold.people.grouping.groups import Groups
from facefold.people.grouping.rule import NEIGHBORS, Rule, stranger_level

_SEARCHES = 12
_NEAR_MISS = 1.2
"""A pair this far over its limit may come under it once one of the two has grown."""
_CONFLICT_COST = 0.5


class _Pairs(NamedTuple):
    """Group `a` might join group `b`."""

    a: Ints
    b: Ints
    distance: Floats

    def take(self, which: Ints | Mask) -> "_Pairs":
        return _Pairs(self.a[which], self.b[which], self.distance[which])


def merge(faces: FaceSet, groups: Groups, rule: Rule, asking: Ints, *, settled: bool) -> None:
    """Merges what lies near the groups in `asking`, and again around those that grew.

    With `settled`, groups that have an owner take faces in but do not go looking for more.
    """
    for _ in range(_SEARCHES):
        if not len(asking):
            return
        before = groups.size.copy()
        missed = _join_best(faces, groups, rule, _candidates(groups, rule, asking))
        grown = groups.alive & (groups.size > before)
        if settled:
            grown &= groups.owner == NOBODY
        missed = missed.take(grown[missed.a] | grown[missed.b])
        grown[missed.a] = True
        asking = np.flatnonzero(grown)


def _candidates(groups: Groups, rule: Rule, asking: Ints) -> _Pairs:
    """The promising pairs of `asking` and their neighbours, with the level of each side known."""
    found, distances = groups.neighbors(asking, NEIGHBORS)
    groups.level[asking] = stranger_level(distances)
    # Levels of neighbours are much alike, so a guess saves searching around hopeless ones.
    unseen = np.isnan(groups.level)
    groups.level[found[unseen[found]]] = groups.level[asking[unseen[found].nonzero()[0]]]
    pairs = _Pairs(np.repeat(asking, found.shape[1]), found.ravel(), distances.ravel())
    pairs = _ordered(groups, pairs)
    pairs = pairs.take(pairs.distance < _NEAR_MISS * rule.limits(groups, pairs.a, pairs.b))
    groups.level[unseen] = np.nan
    partners = np.union1d(pairs.a[unseen[pairs.a]], pairs.b[unseen[pairs.b]])
    groups.level[partners] = stranger_level(groups.neighbors(partners, NEIGHBORS)[1])
    return pairs


def _join_best(faces: FaceSet, groups: Groups, rule: Rule, pairs: _Pairs) -> _Pairs:
    """Joins in rounds until no pair is under its limit, and returns the near misses."""
    while True:
        limits = rule.limits(groups, pairs.a, pairs.b)
        hopeful = pairs.distance < _NEAR_MISS * limits
        pairs, score = pairs.take(hopeful), pairs.distance[hopeful] / limits[hopeful]
        chosen = _choose(len(groups), pairs, score)
        if not len(chosen):
            return pairs
        a, b, _ = pairs.take(chosen)
        conflicts, size = conflicts_on_joining(faces, groups, a, b), groups.size[a]
        agreed = ~too_many(conflicts, size)
        agreed &= score[chosen] < 1 - _CONFLICT_COST * conflicts / size
        pairs = pairs.take(np.delete(np.arange(len(score)), chosen))
        if agreed.any():
            pairs = _after_joining(groups, pairs, a[agreed], b[agreed])


def _choose(count: int, pairs: _Pairs, score: Floats) -> Ints:
    """Each group's best pair, unless a better one wants to join it, or its target moves too."""
    passing = np.flatnonzero(score < 1)
    passing = passing[np.argsort(score[passing], kind="stable")]
    best = passing[np.unique(pairs.a[passing], return_index=True)[1]]
    best_offer = -largest(-score[best], pairs.b[best], count, -1)
    best = best[score[best] <= best_offer[pairs.a[best]]]
    moving = np.zeros(count, bool)
    moving[pairs.a[best]] = True
    return best[~moving[pairs.b[best]]]


def _after_joining(groups: Groups, pairs: _Pairs, movers: Ints, targets: Ints) -> _Pairs:
    destination = groups.join(movers, targets)
    pairs = _ordered(groups, pairs._replace(a=destination[pairs.a], b=destination[pairs.b]))
    grown = np.zeros(len(groups), bool)
    grown[targets] = True
    stale = grown[pairs.a] | grown[pairs.b]
    products = pair_products(groups.means, pairs.a[stale], pairs.b[stale])
    pairs.distance[stale] = (1 - products) / groups.match_distance
    return pairs


def _ordered(groups: Groups, pairs: _Pairs) -> _Pairs:
    """Each pair once, with the side that has an owner, or else more evidence, as `b`."""
    low, high = np.minimum(pairs.a, pairs.b), np.maximum(pairs.a, pairs.b)
    once = np.unique(low * len(groups) + high, return_index=True)[1]
    once = once[low[once] != high[once]]
    low, high = low[once], high[once]
    standing = np.log(groups.evidence) + 100 * (groups.owner != NOBODY)
    swap = standing[low] > standing[high]
    return _Pairs(np.where(swap, high, low), np.where(swap, low, high), pairs.distance[once])
