"""Where the points of one version of a picture lie in another."""

from __future__ import annotations

import math
from typing import NamedTuple

from facefold.photos.orientation import TURNS
from facefold.records import Box

Size = tuple[int, int]

_ENOUGH_OF_A_FACE = 0.5
_CORNERS = ((0, 0), (1, 0), (0, 1), (1, 1))


class Warp(NamedTuple):
    """An affine map in fractions of each photo's sides, so that resizing changes nothing."""

    xx: float = 1.0
    xy: float = 0.0
    x: float = 0.0
    yx: float = 0.0
    yy: float = 1.0
    y: float = 0.0

    @classmethod
    def turning(cls, orientation: int) -> Warp:
        swap, across, down = TURNS[orientation]
        flip = cls(1 - 2 * across, 0, int(across), 0, 1 - 2 * down, int(down))
        return (cls(0, 1, 0, 1, 0, 0) if swap else cls()).then(flip)

    def point(self, x: float, y: float) -> tuple[float, float]:
        return self.xx * x + self.xy * y + self.x, self.yx * x + self.yy * y + self.y

    def then(self, after: Warp) -> Warp:
        x, y = after.point(self.x, self.y)
        return Warp(
            *(after.xx * self.xx + after.xy * self.yx, after.xx * self.xy + after.xy * self.yy, x),
            *(after.yx * self.xx + after.yy * self.yx, after.yx * self.xy + after.yy * self.yy, y),
        )

    def back(self) -> Warp:
        area = self.determinant
        xx, xy, yx, yy = self.yy / area, -self.xy / area, -self.yx / area, self.xx / area
        return Warp(xx, xy, -xx * self.x - xy * self.y, yx, yy, -yx * self.x - yy * self.y)

    @property
    def determinant(self) -> float:
        """The first photo's area as a share of the second's. It is negative for a mirror."""
        return self.xx * self.yy - self.xy * self.yx

    @property
    def swaps(self) -> bool:
        return abs(self.xy * self.yx) > abs(self.xx * self.yy)

    def overhang(self) -> float:
        """How far the first photo reaches beyond the second's frame."""
        return max(abs(side - 0.5) - 0.5 for corner in _CORNERS for side in self.point(*corner))

    def distance(self, other: Warp) -> float:
        return max(math.dist(self.point(*corner), other.point(*corner)) for corner in _CORNERS)

    def box(self, box: Box, source: Size, target: Size) -> Box:
        """It may lie outside the target."""
        width, height = box.width / source[0], box.height / source[1]
        x, y = self.point(box.left / source[0] + width / 2, box.top / source[1] + height / 2)
        across = math.hypot(self.xx * width, self.xy * height) * target[0]
        down = math.hypot(self.yx * width, self.yy * height) * target[1]
        left, top = round(x * target[0] - across / 2), round(y * target[1] - down / 2)
        return Box(left, top, max(round(across), 1), max(round(down), 1))


def shown_part(box: Box, size: Size) -> Box | None:
    """The part of a face that is in the frame, or None if that is too little to know it by."""
    left, top = max(box.left, 0), max(box.top, 0)
    width = min(box.left + box.width, size[0]) - left
    height = min(box.top + box.height, size[1]) - top
    enough = width > 0 and width * height >= _ENOUGH_OF_A_FACE * box.width * box.height
    return Box(left, top, width, height) if enough else None
