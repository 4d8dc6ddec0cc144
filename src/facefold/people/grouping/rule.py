"""The one rule for what counts as one person, for every pack and every size of library.

Distances are shares of the pack's match distance, so no constant here belongs to one pack.
docs/grouping.md explains each term and says how the constants were chosen.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from facefold.people.grouping.faces import NOBODY, WEAK, Calibration, FaceSet, Floats, Ints
from facefold.people.grouping.groups import Groups
from facefold.people.lobes import STRANGERS
from facefold.people.recognition import LEAST_STRANGERS, naming_cutoff

NEIGHBORS = 12
_LEVEL_RANKS = slice(1, 8)
"""The nearest group is left out of the level, since it may be the same person."""
_FAR = 1.3
"""Stands in for the strangers that a small library lacks."""

_BASE = 0.738
"""The limit for two good faces whose nearest strangers lie at the match distance."""
_LEVEL_POWER = 0.4
_WIDTH_POWER = 0.26
_SPREAD_GAIN = 0.3
_EVIDENCE_GAIN = 0.095
_QUALITY_GAIN = 0.65
_NEAR, _STRETCH, _MOST_STRETCH = 0.5, 0.3, 1.2
_WEAK_LOSS = 0.2
_SAME_MEAN = 0.15
_MEAN_ERROR = 1.5
_OTHER_DAY = 0.72
"""Photos of one occasion agree closely, and yet lie this far from those of another."""
_FARTHEST = 1.1
_LINK = 0.72
_LONGEST_LINK = 0.52
_SAMPLE = 400


@dataclass(frozen=True)
class Rule:
    """The limits for one library."""

    match_distance: float
    strangers: float
    """The usual distance between different people."""
    link: float
    """Two good faces nearer than this are joined in the graph."""
    naming: float
    """What recognition would ask of a face before it gave it a name."""
    fixed: bool
    """The user chose `link`, and it is the only limit."""

    @classmethod
    def of(
        cls,
        faces: FaceSet,
        match_distance: float,
        cutoff: float | None,
        earlier: Calibration | None,
    ) -> "Rule":
        usual = earlier.strangers if earlier else _usual_distance(faces, match_distance)
        strangers = usual / match_distance
        link = _link(len(faces), strangers) if cutoff is None else cutoff / match_distance
        people = max(len(np.unique(faces.person[faces.pinned])), 1)
        naming = naming_cutoff(people, 1, Calibration(link, strangers))
        return cls(match_distance, strangers, link, naming, fixed=cutoff is not None)

    def link_limits(self, quality: Floats, others: Floats) -> Floats:
        """The longest link, as a cosine distance, between faces of these qualities."""
        trust = 1 if self.fixed else _trust(np.maximum(quality, others))
        longest = self.link * self.match_distance * trust
        limits: Floats = np.where(np.minimum(quality, others) < WEAK, 0, longest)
        return limits

    def limits(self, groups: Groups, a: Ints, b: Ints) -> Floats:
        """The mean distance under which group `a[i]` joins `b[i]`; 0 where it never may."""
        worse, better = _sorted(groups.quality, a, b)
        free = (groups.owner[a] == NOBODY) | (groups.owner[a] == groups.owner[b])
        allowed = free & (better >= WEAK)
        if self.fixed:
            return np.where(allowed, self.link, 0).astype(np.float32)
        narrower, wider = _sorted(groups.spread, a, b)
        # Even a burst is a little surer than one shot.
        counted = np.maximum(groups.evidence, groups.size.clip(max=2), dtype=np.float32)
        fewer, more = _sorted(counted, a, b)
        # A mean over many photos is steadier than one photo, so chance brings strangers less near.
        limits = self._for_two_faces(groups.level[a], groups.level[b])
        limits *= np.exp(_SPREAD_GAIN * wider + _EVIDENCE_GAIN * (1 - 1 / more))
        # Pieces of one person have nearly the same mean, and the better the two means are known,
        # the less they may differ: that keeps siblings apart.
        same_mean = _SAME_MEAN + (narrower + wider) / 2
        mean_error = np.maximum(1 / fewer, _MEAN_ERROR * narrower / np.sqrt(fewer))
        limits = limits.clip(same_mean, np.maximum(same_mean + mean_error, _OTHER_DAY))
        # Two lone faces start a person, so there the poorer one counts. Very near needs no trust.
        stretch = ((limits - _NEAR) / _STRETCH).clip(0, _MOST_STRETCH)
        limits *= _trust(np.where(more < 2, worse, better)) ** stretch
        limits *= 1 - _WEAK_LOSS * (1 - worse / WEAK).clip(min=0)
        limits = np.minimum(limits, _FARTHEST)
        cautious = np.minimum(limits, self._for_a_name(narrower, wider))
        return np.where(allowed, np.where(groups.pinned[b], cautious, limits), 0)

    def calibration(self, groups: Groups) -> Calibration:
        levels = groups.level[groups.alive & (groups.quality >= WEAK)]
        typical = np.median(levels if len(levels) else [_FAR], keepdims=True)
        cutoff = self.link if self.fixed else float(self._for_two_faces(typical, typical)[0])
        return Calibration(cutoff * self.match_distance, self.strangers * self.match_distance)

    def _for_two_faces(self, level_a: Floats, level_b: Floats) -> Floats:
        # Where strangers lie far off on average they also scatter widely, and some come very near.
        base = _BASE * (self.strangers / LEAST_STRANGERS) ** -_WIDTH_POWER
        limits: Floats = np.maximum(base * (level_a * level_b) ** _LEVEL_POWER, self.link)
        return limits

    def _for_a_name(self, spread_a: Floats, spread_b: Floats) -> Floats:
        """`naming`, carried over from recognition's scale to mean distances."""
        shrinking = np.sqrt(((1 - spread_a / STRANGERS) * (1 - spread_b / STRANGERS)).clip(min=0))
        limits: Floats = 1 - (1 - self.naming) * shrinking
        return limits


def stranger_level(distances: Floats) -> Floats:
    """How near strangers come to each group, given a row of distances to its nearest groups."""
    nearest = np.full((len(distances), NEIGHBORS), _FAR, np.float32)
    nearest[:, : distances.shape[1]] = distances.clip(0, _FAR)
    level: Floats = np.sort(nearest, axis=1)[:, _LEVEL_RANKS].mean(axis=1)
    return level


def _usual_distance(faces: FaceSet, match_distance: float) -> float:
    """The median over pairs beyond the match distance, which are nearly all strangers.

    Few people give a poor estimate and one person gives none, so it stays within what packs have.
    """
    good = np.flatnonzero(faces.quality >= WEAK)
    sample = faces.descriptors[good[:: 1 + len(good) // _SAMPLE]]
    distances = 1 - sample @ sample.T
    apart = np.append(distances[distances > match_distance], LEAST_STRANGERS * match_distance)
    return float(np.clip(np.median(apart), LEAST_STRANGERS * match_distance, 2 * match_distance))


def _link(count: int, strangers: float) -> float:
    """A distance at which few of `count` faces have a stranger.

    The logarithm of strangers' distances is near normal, and we know two of its quantiles: the
    median, and the match distance, under which about one pair in a hundred falls.
    """
    quantile = NormalDist().inv_cdf
    beyond = quantile(0.03 / max(count, 3)) / quantile(0.01) - 1
    return min(_LONGEST_LINK, _LINK * float(strangers**-beyond))


def _trust(quality: Floats) -> Floats:
    """What is left of a limit at this quality: poor faces resemble each other whoever they are."""
    trust: Floats = np.exp(_QUALITY_GAIN * (quality - 1))
    return trust


def _sorted(values: Floats, a: Ints, b: Ints) -> tuple[Floats, Floats]:
    first, second = values[a], values[b]
    return np.minimum(first, second), np.maximum(first, second)
