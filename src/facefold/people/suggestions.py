"""The joins that were too doubtful to make, as questions: few answers should put many faces right.

A question is worth its chance of a yes, times the faces that a yes would put right.
"""

import numpy as np

from facefold.people import score
from facefold.people.arrays import largest
from facefold.people.conflicts import COLLAGES, conflicts_between
from facefold.people.faces import NO_SUGGESTIONS, NOBODY, Floats, Ints, Mask, Suggestions
from facefold.people.groups import Groups, Pairs

MOST_SUGGESTIONS = 2000


def suggest(groups: Groups, asking: Mask, person: Ints, centrality: Floats) -> Suggestions:
    """The questions about the groups `asking`, given what each face has become."""
    faces = groups.faces
    merit = centrality + faces.quality / np.float32(1000)
    shown = _best_faces(groups.label, merit, faces.key, len(groups))
    whose = person[shown]
    pairs = groups.candidates(asking & groups.alive, widely=True)
    pairs = pairs.take((whose[pairs.b] != NOBODY) & (whose[pairs.a] != whose[pairs.b]))
    odds = score.log_odds(groups, pairs)

    small, large = groups.size[pairs.a], groups.size[pairs.b]
    gain = (2 * small * large / (small + large) / (1 + np.exp(-odds))).astype(np.float32)
    best = np.flatnonzero(odds > score.ASK)
    best = best[np.argsort(-gain[best], kind="stable")[: 2 * MOST_SUGGESTIONS]]
    if not len(best):
        return NO_SUGGESTIONS
    best = best[_possible(groups, pairs.take(best), whose)][:MOST_SUGGESTIONS]
    pairs = pairs.take(best)
    distance = groups.mean_distance(pairs) * np.float32(groups.match_distance)
    return Suggestions(shown[pairs.b], shown[pairs.a], distance, gain[best])


def _best_faces(label: Ints, merit: Floats, key: Ints, count: int) -> Ints:
    """Each label's best face. Ties go by the keys, so that the order of rows does not matter."""
    tops = np.flatnonzero(merit == largest(merit, label, count, -np.inf)[label])
    tops = tops[np.argsort(key[tops], kind="stable")]
    labels, first = np.unique(label[tops], return_index=True)
    best = np.zeros(count, np.int64)
    best[labels] = tops[first]
    return best


def _possible(groups: Groups, pairs: Pairs, whose: Ints) -> Mask:
    """Whether the two hardly share a photo, and neither has a face rejected from the other."""
    rows, refused = groups.faces.rejections.T
    rejected = refused * len(groups) + groups.label[rows]
    possible = conflicts_between(groups, pairs.a, pairs.b) <= COLLAGES * groups.size[pairs.a]
    for one, other in (pairs.a, pairs.b), (pairs.b, pairs.a):
        possible &= ~np.isin(whose[one] * len(groups) + other, rejected)
    return possible
