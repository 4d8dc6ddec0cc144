"""Where the faces in a photo are, with any detector and as few pixels as will do.

A sweep of a small overview proposes faces, and a close look settles each doubtful one. A photo
pays for more only on evidence: finer sweeps when its faces are small or many, turned sweeps when
its best face is not upright, and a second decode when a face has too few pixels.
"""

import math
from collections.abc import Sequence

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
ENOUGH_FACE = 56
"""A face with fewer decoded pixels than this, along its longer side, asks for more."""

_OVERVIEW_PIXELS = 512 * 384
_OVERVIEW_SHORT_SIDE = 256
_FINER_SWEEPS = 2
_SMALL_IN_SWEEP = 24
_CROWD = 4
_MINOR_IN_OVERVIEW, _MINOR_IN_PHOTO = 15, 30
_WHOLE_SIDE, _WHOLE_BORDER = 96, 16


def locate(picture: Picture, detector: Detector) -> tuple[list[Face], Canvas]:
    """The faces of a photo, best first, and a canvas with enough pixels for each."""
    search = _Search(picture, detector)
    return search.run(), search.canvas


def _overview_zoom(width: int, height: int) -> float:
    """A panorama gets more pixels than other photos, or its faces would vanish."""
    by_area = math.sqrt(_OVERVIEW_PIXELS / (width * height))
    return min(max(by_area, _OVERVIEW_SHORT_SIDE / min(width, height)), 1.0)


def _best(faces: Sequence[Face]) -> float:
    return max((face.score for face in faces), default=0.0)


class _Search:
    def __init__(self, picture: Picture, detector: Detector) -> None:
        self._detector = detector
        self._overview = _overview_zoom(picture.width, picture.height)
        # Most of a JPEG's decoding time is the same at any scale, so take enough for one finer
        # sweep and for most faces at once.
        self.canvas = Canvas(picture, 1.5 * self._overview)
        self._looker = Looker(self.canvas, detector)
        self._likely = (detector.doubtful + detector.confident) / 2
        self._confident = detector.confident
        # A face the wrong way up can score `confident`, but hardly this.
        self._sure = detector.confident + 0.6 * (1 - detector.confident)
        self._minor = max(_MINOR_IN_OVERVIEW / self._overview, _MINOR_IN_PHOTO)

    def run(self) -> list[Face]:
        turn, faces = 0, self._coarse(0)
        if _best(faces) < self._confident:
            faces = distinct(faces + self._glance_sideways())
        if faces and faces[0].turn:
            turn = faces[0].turn
            faces = distinct(faces + self._coarse(turn))
        faces = self._finer(faces, turn)
        sizes = [face.size for face in faces if face.score >= self._confident]
        self.canvas.require(ENOUGH_FACE / min(sizes, default=math.inf))
        return distinct([self._refine(face) for face in faces])

    def _coarse(self, turn: int) -> list[Face]:
        """The overview, and a far smaller view for tight crops and faces that fill the frame."""
        proposals = sweep(self.canvas, self._detector, self._overview, turn)
        longest = max(self.canvas.width, self.canvas.height)
        if longest * self._overview > 3 * _WHOLE_SIDE or _best(proposals) < self._sure:
            zoom = _WHOLE_SIDE / longest
            proposals += sweep(self.canvas, self._detector, zoom, turn, _WHOLE_BORDER)
        return self._settle_all(proposals, turn)

    def _glance_sideways(self) -> list[Face]:
        """Faces in the other three turns, at a quarter of the overview's pixels each."""
        faces = []
        for turn in (1, 2, 3):
            proposals = sweep(self.canvas, self._detector, self._overview / 2, turn)
            faces += self._settle_all(distinct(proposals)[:2], turn)
        return [face for face in faces if face.score >= self._confident]

    def _finer(self, faces: list[Face], turn: int) -> list[Face]:
        zoom = self._overview
        for count in range(_FINER_SWEEPS):
            small = sum(face.size * zoom < _SMALL_IN_SWEEP for face in faces)
            wanted = small > 0 or len(faces) >= _CROWD if count == 0 else small >= _CROWD
            if not wanted or zoom * 1.25 > self.canvas.finest:
                break
            zoom = min(2 * zoom, self.canvas.finest)
            self.canvas.require(0.75 * zoom)
            proposals = sweep(self.canvas, self._detector, zoom, turn)
            if faces:
                known = np.array([face.box for face in faces])
                proposals = [
                    p for p in proposals if overlaps(p.box, known, of_smaller=True).max() <= 0.5
                ]
            faces = distinct(faces + self._settle_all(proposals, turn))
        return faces

    def _settle_all(self, proposals: Sequence[Face], turn: int) -> list[Face]:
        proposals = distinct([face for face in proposals if face.size >= MIN_FACE])
        if sum(face.score >= self._confident for face in proposals) > MAX_FACES:
            raise PhotoError(f"over the limit of {MAX_FACES:,} faces")
        settled = (self._settle(face, turn) for face in proposals[:MAX_FACES])
        return distinct([face for face in settled if face is not None])

    def _settle(self, proposal: Face, turn: int) -> Face | None:
        """The face with a score that weighs the sweep and two looks, or None if it is none."""
        if proposal.score >= self._sure:
            return proposal
        minor = proposal.size < self._minor
        if minor and proposal.score < self._likely:
            return None
        seen = self._looker.with_mirror(proposal, WIDE, turn * QUARTER)
        unseen = (2 - len(seen)) * self._detector.doubtful / 2
        score = proposal.score / 2 + (sum(face.score for face in seen) + unseen) / 4
        if not minor and _best(seen) < self._sure:
            others = self._looker.turned(proposal, [n for n in range(4) if n != turn])
            if _best(others) > max(_best(seen) + 0.03, (self._confident + self._sure) / 2):
                return max(others, key=lambda face: face.score)
        if score < (self._confident if minor else self._likely):
            return None
        return blend([proposal, *seen])._replace(score=score)

    def _refine(self, face: Face) -> Face:
        """Steadier landmarks, which do more for a descriptor than anything else at this price."""
        seen = self._looker.with_mirror(face, CLOSE, face.lean)
        seen = [sighting for sighting in seen if sighting.score >= self._likely]
        return face._replace(landmarks=blend([face, *seen, *seen]).landmarks)
