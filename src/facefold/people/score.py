"""How likely two faces, or two groups of faces, are to be one person.

Grouping, naming and questions are thresholds on this one score. It is a small network over
`features`, whose `coefficients` come from `python -m benchmarks.fit_score`.
"""

import math
from typing import NamedTuple

import numpy as np

from facefold.people import coefficients
from facefold.people.faces import WEAK, Floats
from facefold.people.features import Features, describe
from facefold.people.groups import Groups, Pairs


def _log_odds_of(chance: float) -> float:
    return math.log(chance / (1 - chance))


SURE = _log_odds_of(0.98)
"""An edge of the graph that Chinese Whispers runs on."""
JOIN = _log_odds_of(5 / 8)
"""Two groups join. A wrong join costs more than a split."""
NAME = _log_odds_of(0.64)
"""Faces join someone whom the user has confirmed, and so go to a folder that is trusted. They
must also lie within the match distance."""
POSSIBLE = _log_odds_of(0.05)
"""Worth scoring again once the groups around them have changed."""
ASK = _log_odds_of(0.002)
"""Worth a question, when better ones have run out."""

_FARTHEST, _STEEPNESS = 1.1, 20
"""Nothing joins from farther than this share of the match distance, whatever the network makes of
a library unlike any that it was fitted on."""
_IN_A_CROWD = 2.25
"""More log odds are asked of a face from a crowd, where most people are strangers to the owner."""
_AMONG_THE_POOR, _CLEAR = 5, 0.85
"""And of a group with no clear faces. Half-hidden bystanders resemble each other, and have no
labels for the fit to learn that from."""


class Network(NamedTuple):
    """Log odds as a weighted sum of the features, plus that of a few tanh units over them."""

    weights: Floats
    """A row per feature and a last one for the constant; a column for the sum and one per unit."""
    units: Floats

    def __call__(self, inputs: Floats) -> Floats:
        sums = self.weights.T @ inputs
        most = JOIN + _STEEPNESS * (_FARTHEST - inputs[0])  # The first feature is the distance.
        odds: Floats = np.minimum(sums[0] + self.units @ np.tanh(sums[1:]), most)
        return odds


def inputs_of(features: Features) -> Floats:
    """A row per feature, in the order of the coefficients, and a column per pair."""
    inputs = np.ones((len(features) + 1, np.size(features["distance"])), np.float32)
    for row, values in zip(inputs, features.values(), strict=False):
        row[:] = values
    return inputs


NETWORK = Network(
    np.array(list(coefficients.WEIGHTS.values()), np.float32),
    np.array(coefficients.UNITS, np.float32),
)


def log_odds(groups: Groups, pairs: Pairs) -> Floats:
    """Of each pair being one person."""
    if not len(pairs.a):
        return np.empty(0, np.float32)
    return np.concatenate([NETWORK(inputs_of(block)) for block in describe(groups, pairs)])


def margin(groups: Groups, pairs: Pairs, cutoff: float | None) -> Floats:
    """How far each pair is above what joining takes, in log odds.

    With a `cutoff`, a cosine distance of the user's own, that alone decides.
    """
    if cutoff is not None:
        return _STEEPNESS * (cutoff / groups.match_distance - groups.mean_distance(pairs))
    odds = log_odds(groups, pairs) - _IN_A_CROWD * groups.in_crowds(pairs.a)
    poor = ((_CLEAR - groups.quality(pairs.b)) / (_CLEAR - WEAK)).clip(0, 1)
    margins: Floats = odds - JOIN - _AMONG_THE_POOR * poor
    named = groups.pinned[pairs.b]
    within = _STEEPNESS * (1 - groups.mean_distance(pairs.take(named)))
    margins[named] = np.minimum(odds[named] - NAME, within)
    return margins
