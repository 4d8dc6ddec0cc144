"""The eight EXIF orientations, each as a swap of the axes followed by flips."""

from typing import NamedTuple


class Turn(NamedTuple):
    """What takes stored pixels to upright ones, in this order."""

    swap: bool
    flip_across: bool
    flip_down: bool


TURNS = {
    1: Turn(False, False, False),
    2: Turn(False, True, False),
    3: Turn(False, True, True),
    4: Turn(False, False, True),
    5: Turn(True, False, False),
    6: Turn(True, True, False),
    7: Turn(True, True, True),
    8: Turn(True, False, True),
}


class Area(NamedTuple):
    """A rectangle by its centre and size, as fractions of the photo."""

    x: float
    y: float
    w: float
    h: float

    def upright(self, orientation: int) -> "Area":
        """Where this area of the stored pixels shows."""
        turn = TURNS[orientation]
        return self._swapped(turn)._flipped(turn)

    def stored(self, orientation: int) -> "Area":
        """Where this area of the upright photo is stored."""
        turn = TURNS[orientation]
        return self._flipped(turn)._swapped(turn)

    def _swapped(self, turn: Turn) -> "Area":
        return Area(self.y, self.x, self.h, self.w) if turn.swap else self

    def _flipped(self, turn: Turn) -> "Area":
        x = 1 - self.x if turn.flip_across else self.x
        y = 1 - self.y if turn.flip_down else self.y
        return Area(x, y, self.w, self.h)
