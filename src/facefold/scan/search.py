"""Where the faces in a photo are, with any detector and as few pixels as will do.

A sweep of a small overview proposes faces, and a close look settles each doubtful one. A photo
pays for more only on evidence: finer sweeps when its faces are small or many, turned sweeps when
its best face is not upright, and a second decode when a face has too few pixels.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facefold.errors import PhotoError
from facefold.photos import Picture
from facefold.scan.looks import CLOSE, QUARTER, WIDE, Face, Looker, blend
from facefold.scan.sweeps import distinct, sweep
from facefold.scan.views import Canvas
from facefold.vision.boxes import overlaps
from facefold.vision.parts import Detector

MAX_FACES = 2000
"""A photo with more is refused."""
MIN_FACE = 16
"""Pixels of the full-size photo. Nobody can be recognised from fewer."""
ENOUGH_FACE = 64
"""A face with fewer decoded pixels than this, along its longer side, asks for more."""

_OVERVIEW_LONG_SIDE = 512
_OVERVIEW_SHORT_SIDE_LEAST, _OVERVIEW_SHORT_SIDE_MOST = 256, 384
# The far smaller view, in its own pixels.
_WHOLE_SIDE, _WHOLE_BORDER = 96, 16
# Faces under these sizes are near the least that a sweep can find, and far in the background.
_SMALL_IN_SWEEP = 24
_MINOR_IN_OVERVIEW, _MINOR_IN_PHOTO = 13, 28
_LARGE_IN_OVERVIEW = 32
# Numbers of faces.
_GROUP, _CROWD, _WITNESSES = 3, 6, 3
# By how much a turned look has to beat an upright one.
_CLEARLY = 0.03


def locate(picture: Picture, detector: Detector) -> tuple[list[Face], Canvas]:
    """The faces of a photo, best first, and a canvas with enough pixels for each."""
    search = _Search(picture, detector)
    return search.run(), search.canvas


def _overview_zoom(width: int, height: int) -> float:
    """A panorama gets more pixels than other photos, or its faces would vanish."""
    short, long = sorted((width, height))
    side = max(short * _OVERVIEW_LONG_SIDE / long, _OVERVIEW_SHORT_SIDE_LEAST)
    return min(side, _OVERVIEW_SHORT_SIDE_MOST, short) / short


def _best(faces: Sequence[Face]) -> float:
    return max((face.score for face in faces), default=0.0)


def _check_count(faces: int) -> None:
    if faces > MAX_FACES:
        raise PhotoError(f"over the limit of {MAX_FACES:,} faces")


def _count_small(faces: Sequence[Face], zoom: float) -> int:
    return sum(face.size * zoom < _SMALL_IN_SWEEP for face in faces)


class _Bars(NamedTuple):
    """Scores that a face has to reach, placed by the two that a detector states."""

    likely: float
    """Enough for an upright face of some size."""
    confident: float
    """Enough for a face far in the background, where a mistake is likelier and a miss cheaper."""
    turned: float
    """Enough for a face that is not the way up that the photo is."""
    sure: float
    """Needs no second look: a face the wrong way up can score `confident`, but hardly this."""

    @classmethod
    def of(cls, detector: Detector) -> "_Bars":
        low, high = detector.doubtful, detector.confident
        return cls((low + high) / 2, high, high + 0.4 * (1 - high), high + 0.6 * (1 - high))


class _Search:
    def __init__(self, picture: Picture, detector: Detector) -> None:
        self._detector = detector
        self._bars = _Bars.of(detector)
        self._overview = self._swept = _overview_zoom(picture.width, picture.height)
        # Most of a JPEG's decoding time is the same at any scale, so take enough for one finer
        # sweep and for most faces at once.
        self.canvas = Canvas(picture, 1.5 * self._overview)
        self._looker = Looker(self.canvas, detector)
        self._minor_size = max(_MINOR_IN_OVERVIEW / self._overview, _MINOR_IN_PHOTO)

    def run(self) -> list[Face]:
        faces = self._coarse(0)
        if _best(faces) < self._bars.turned:
            bar = self._bars.turned if faces else self._bars.confident
            bar = max(bar, _best(faces) + _CLEARLY)
            faces = distinct(faces + [f for f in self._glance_sideways() if f.score >= bar])
        turn = self._way_up(faces)
        if turn:
            trusted = [f for f in faces if f.turn == turn or f.score >= self._bars.sure]
            faces = distinct(trusted + self._coarse(turn))
        faces = self._finer(faces, turn)
        sizes = [face.size for face in faces if face.score >= self._bars.confident]
        self.canvas.require(ENOUGH_FACE / min(sizes, default=math.inf))
        return [refined for face in faces if (refined := self._refine(face))]

    def _way_up(self, faces: Sequence[Face]) -> int:
        """The best faces vote. The rest were not tried in every turn."""
        votes = [0.0] * 4
        for face in faces[:_WITNESSES]:
            votes[face.turn] += face.score - self._bars.likely
        return votes.index(max(votes))

    def _coarse(self, turn: int) -> list[Face]:
        """The overview, and a far smaller view for tight crops and faces that fill the frame."""
        proposals = sweep(self.canvas, self._detector, self._overview, turn)
        longest = max(self.canvas.width, self.canvas.height)
        # Beside a sure face of some size there is no room for one that fills the frame.
        if not any(f.score >= self._bars.sure and f.size > longest / 8 for f in proposals):
            zoom = _WHOLE_SIDE / longest
            proposals += sweep(self.canvas, self._detector, zoom, turn, _WHOLE_BORDER)
        return self._settle_all(proposals, turn)

    def _glance_sideways(self) -> list[Face]:
        """Faces in the other three turns, at half of the overview's pixels each."""
        faces = []
        for turn in (1, 2, 3):
            proposals = sweep(self.canvas, self._detector, 0.7 * self._overview, turn)
            faces += self._settle_all(distinct(proposals)[:_WITNESSES], turn)
        return faces

    def _finer(self, faces: list[Face], turn: int) -> list[Face]:
        """Small faces hint at smaller ones, and so does a group. A crowd earns a third sweep."""
        zoom = self._overview
        if not faces:  # Twice the pixels, before a photo is filed as having nobody in it.
            zoom *= 1.4
            faces = self._add(faces, zoom, turn, self._bars.likely)
        if len(faces) >= _GROUP or _count_small(faces, zoom):
            zoom = 2 * self._overview
            faces = self._add(faces, zoom, turn, self._bars.likely)
        if _count_small(faces, zoom) >= _CROWD:
            faces = self._add(faces, 2 * zoom, turn, self._bars.turned)
        return faces

    def _add(self, faces: list[Face], zoom: float, turn: int, bar: float) -> list[Face]:
        """These faces, and the others that a sweep at this zoom finds."""
        zoom = min(zoom, self.canvas.finest)
        if zoom < 1.2 * self._swept:
            return faces
        self._swept = zoom
        self.canvas.require(0.75 * zoom)
        known = np.array([face.box for face in faces]).reshape(-1, 4)
        proposals = sweep(self.canvas, self._detector, zoom, turn)
        new = [face for face in proposals if overlaps(face.box, known).max(initial=0) < 0.5]
        faces = distinct(faces + [f for f in self._settle_all(new, turn) if f.score >= bar])
        _check_count(len(faces))
        return faces

    def _settle_all(self, proposals: Sequence[Face], turn: int) -> list[Face]:
        proposals = distinct([face for face in proposals if face.size >= MIN_FACE])
        _check_count(sum(face.score >= self._bars.confident for face in proposals))
        witnesses = _WITNESSES if _best(proposals) < self._bars.sure else 0
        settled = (
            self._settle(face, turn, witness=rank < witnesses)
            for rank, face in enumerate(proposals[: 2 * MAX_FACES])
            # Foliage and crowds yield dozens of faint specks, and a few are enough as hints.
            if rank < _CROWD or face.score >= self._bars.likely or face.size >= self._minor_size
        )
        return distinct([face for face in settled if face is not None])

    def _settle(self, proposal: Face, turn: int, *, witness: bool) -> Face | None:
        """The face, scored by the sweep and a look together, or None if it is no face.

        A witness is tried in every turn however small it is, to learn which way is up.
        """
        bars, minor = self._bars, proposal.size < self._minor_size
        if proposal.score >= bars.sure:
            return proposal
        seen = self._looker.with_mirror(proposal, WIDE, turn * QUARTER)
        if (witness and _best(seen) < bars.sure) or (not minor and _best(seen) < bars.turned):
            others = self._looker.turned(proposal, [n for n in range(4) if n != turn])
            if _best(others) > max(_best(seen) + _CLEARLY, proposal.score, bars.turned):
                return max(others, key=lambda face: face.score)
        score = (proposal.score + max(_best(seen), self._detector.doubtful)) / 2
        if _best(seen) >= bars.sure:
            score = _best(seen)
        if score < (bars.confident if minor else bars.likely):
            return None
        return blend([proposal, *seen])._replace(score=score)

    def _refine(self, face: Face) -> Face | None:
        """Steadier landmarks, which do more for a descriptor than anything else at this price."""
        seen = self._looker.with_mirror(face, CLOSE, face.lean)
        seen = [sighting for sighting in seen if sighting.score >= self._bars.likely]
        large = face.size * self._overview >= _LARGE_IN_OVERVIEW
        if large and not seen and face.score < self._bars.confident:
            return None  # With this many pixels a face would show. It is a hand, or hair.
        return face._replace(landmarks=blend([face, *seen, *seen]).landmarks)
