"""Which boxes, drawn by different tools on one photo, are the same face."""

from collections import defaultdict
from collections.abc import Sequence

from facefold.records import Box

SAME_FACE = 0.3
# Some tools box the whole head, others only the eyes and mouth.
SAME_FACE_WHEN_NESTED = 0.12


def pair_boxes(these: Sequence[Box], those: Sequence[Box]) -> dict[int, int]:
    """Positions in `these` mapped to positions in `those`, one to one, best overlaps first."""
    candidates = sorted(
        (-overlap, i, j)
        for i, this in enumerate(these)
        for j, that in enumerate(those)
        if (overlap := this.overlap(that)) >= SAME_FACE
        or (overlap >= SAME_FACE_WHEN_NESTED and _centred(this, that) and _centred(that, this))
    )
    pairs: dict[int, int] = {}
    taken = set()
    for _, i, j in candidates:
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return pairs


def pair_in_frames(
    these: Sequence[tuple[float, Box]], those: Sequence[tuple[float, Box]]
) -> dict[int, int]:
    """The same for boxes that each come with their frame of a video, or their page."""
    by_frame: dict[float, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, boxes in enumerate((these, those)):
        for position, (frame, _) in enumerate(boxes):
            by_frame[frame][side].append(position)
    return {
        mine[i]: theirs[j]
        for mine, theirs in by_frame.values()
        for i, j in pair_boxes([these[i][1] for i in mine], [those[j][1] for j in theirs]).items()
    }


def _centred(inner: Box, outer: Box) -> bool:
    return (
        0 <= inner.left + inner.width / 2 - outer.left <= outer.width
        and 0 <= inner.top + inner.height / 2 - outer.top <= outer.height
    )
