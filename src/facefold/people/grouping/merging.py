"""The second step: groups and single faces join the group that they most likely belong to."""

import numpy as np

from facefold.people import score
from facefold.people.arrays import largest
from facefold.people.conflicts import conflicts_between, too_many
from facefold.people.faces import NOBODY, Floats, Ints, Mask
from facefold.people.groups import Groups, Pairs

_CLEAR_FIRST = (1.5, 0.0)
"""Margins to ask in turn: a doubtful pair is judged once the clear ones around it have joined."""
_MOST_ROUNDS = 60
_CONFLICT_COST = 12
"""In log odds, for a group all of whose faces are in conflict."""


def merge(
    groups: Groups,
    asking: Mask,
    cutoff: float | None,
    *,
    margins: tuple[float, ...] = _CLEAR_FIRST,
    into: Mask | None = None,
) -> None:
    """Merges what lies near the groups `asking`, and again wherever that changes something.

    Two owners never merge. With `into`, only those groups take others in.
    """
    hopeful = asking.copy()
    for least in margins:
        asking = hopeful & groups.alive
        for _ in range(_MOST_ROUNDS):
            pairs = groups.candidates(asking, widely=cutoff is not None)
            mover, target = groups.owner[pairs.a], groups.owner[pairs.b]
            allowed = (mover == NOBODY) | (mover == target)
            pairs = pairs.take(allowed if into is None else allowed & into[pairs.b])
            margin = score.margin(groups, pairs, cutoff)
            hopeful[asking] = False
            hopeful[pairs.a[margin > score.POSSIBLE - score.JOIN]] = True

            pairs, margin = _without_conflicts(groups, pairs, margin - least)
            if not len(margin):
                break
            chosen = pairs.take(_choose(len(groups), pairs, margin))
            groups.join(chosen.a, chosen.b)
            hopeful[chosen.b] = True
            asking = hopeful & groups.outdated
            asking[pairs.a] = True
            asking &= groups.alive


def _without_conflicts(groups: Groups, pairs: Pairs, margin: Floats) -> tuple[Pairs, Floats]:
    """The pairs whose margin is above 0, even after what speaks against them."""
    pairs, margin = pairs.take(margin > 0), margin[margin > 0]
    if not len(margin):
        return pairs, margin
    conflicts, size = conflicts_between(groups, pairs.a, pairs.b), groups.size[pairs.a]
    margin = margin - (_CONFLICT_COST * conflicts / size).astype(np.float32)
    agreed = ~too_many(conflicts, size) & (margin > 0)
    return pairs.take(agreed), margin[agreed]


def _choose(count: int, pairs: Pairs, margin: Floats) -> Ints:
    """Each group's best pair, unless a better one wants to join it, or its target moves too."""
    order = np.argsort(-margin, kind="stable")
    best = order[np.unique(pairs.a[order], return_index=True)[1]]
    best = best[margin[best] >= largest(margin[best], pairs.b[best], count, 0)[pairs.a[best]]]
    moving = np.zeros(count, bool)
    moving[pairs.a[best]] = True
    return best[~moving[pairs.b[best]]]
