"""Where the faces in a photo are, with any detector and as few pixels as will do.

A sweep of a small overview proposes faces, and a close look settles each doubtful one. A photo
pays for more only on evidence: finer sweeps when its faces are small or many, turned sweeps when
its best face is not upright or it looks like a page of prints, and a second decode when a face has
too few pixels.
"""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from facefold.errors import PhotoError
from facefold.photos import Picture
from facefold.vision.album_pages import may_be_prints
from facefold.vision.canvas import Canvas
from facefold.vision.geometry import centred, invert, mirrored, moved, overlaps, suppress
from facefold.vision.networks import Detector, Floats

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
# Tiles bound a network's memory. A face wider than their overlap is left to a coarser sweep.
_TILE, _OVERLAP = 1280, 256
_SAME_FACE = 0.5
# A face of this share of the longer side leaves no room for a second print.
_NO_ROOM = 1 / 3

QUARTER = math.pi / 2


class Sighting(NamedTuple):
    """A face as one view showed it, in the photo's frame. Its landmarks tell which way up it is."""

    box: Floats
    landmarks: Floats
    score: float

    @property
    def size(self) -> float:
        return float(max(self.box[2], self.box[3]))

    @property
    def lean(self) -> float:
        """Clockwise, in radians. From the eyes to the mouth, since a profile has no eye line."""
        across, down = self._eyes_to_mouth
        return math.atan2(-across, down)

    @property
    def turn(self) -> int:
        """The lean in whole quarter turns, from 0 to 3."""
        return round(self.lean / QUARTER) % 4

    @property
    def in_profile(self) -> bool:
        """Seen from the front, the eyes are about as far apart as they are from the mouth."""
        return math.dist(*self.landmarks[:2].tolist()) < 0.7 * math.hypot(*self._eyes_to_mouth)

    @property
    def _eyes_to_mouth(self) -> tuple[float, float]:
        xs, ys = self.landmarks.T.tolist()
        return (xs[3] + xs[4] - xs[0] - xs[1]) / 2, (ys[3] + ys[4] - ys[0] - ys[1]) / 2


class _Framing(NamedTuple):
    """The side of a view, and the size of the face in it."""

    side: int
    face: int


_WIDE = _Framing(96, 48)
"""With its surroundings, a face is best told from a thing, and up from down."""
_CLOSE = _Framing(96, 76)
"""Landmarks are best placed on a face that nearly fills the view."""


def search_faces(picture: Picture, detector: Detector) -> tuple[list[Sighting], Canvas]:
    """The faces of a photo, best first, and a canvas with enough pixels for each."""
    search = _Search(picture, detector)
    return search.run(), search.canvas


def search_frame(
    picture: Picture, detector: Detector, *, thorough: bool
) -> tuple[list[Sighting], Canvas]:
    """The same for a frame of a video, which has one way up. Unless `thorough`, only the overview
    is swept: the frames around it get the closer search."""
    search = _Search(picture, detector)
    return search.run(one_way_up=True) if thorough else search.glance(), search.canvas


def _overview_zoom(width: int, height: int) -> float:
    """A panorama gets more pixels than other photos, or its faces would vanish."""
    short, long = sorted((width, height))
    side = max(short * _OVERVIEW_LONG_SIDE / long, _OVERVIEW_SHORT_SIDE_LEAST)
    return min(side, _OVERVIEW_SHORT_SIDE_MOST, short) / short


def _best(faces: Sequence[Sighting]) -> float:
    return max((face.score for face in faces), default=0.0)


def _check_count(faces: int) -> None:
    if faces > MAX_FACES:
        raise PhotoError(f"over the limit of {MAX_FACES:,} faces")


def _count_small(faces: Sequence[Sighting], zoom: float) -> int:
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
        self._overview_pixels = picture.pixels(min(self._overview, self.canvas.finest))
        self._looker = _Looker(self.canvas, detector)
        self._minor_size = max(_MINOR_IN_OVERVIEW / self._overview, _MINOR_IN_PHOTO)

    def run(self, *, one_way_up: bool = False) -> list[Sighting]:
        faces = self._coarse(0)
        if _best(faces) < self._bars.turned:
            bar = self._bars.turned if faces else self._bars.confident
            bar = max(bar, _best(faces) + _CLEARLY)
            faces = _distinct(faces + [f for f in self._glance_sideways() if f.score >= bar])
        turn = self._way_up(faces)
        if turn:
            trusted = [f for f in faces if f.turn == turn or f.score >= self._bars.sure]
            faces = _distinct(trusted + self._coarse(turn))
        faces = self._finer(faces, turn)
        if not one_way_up and self._may_lie_any_way(faces, turn):
            faces = self._every_way(faces, turn)
        return self._refine_all(faces)

    def glance(self) -> list[Sighting]:
        return self._refine_all(self._coarse(0))

    def _refine_all(self, faces: Sequence[Sighting]) -> list[Sighting]:
        sizes = [face.size for face in faces if face.score >= self._bars.confident]
        self.canvas.require(ENOUGH_FACE / min(sizes, default=math.inf))
        return [refined for face in faces if (refined := self._refine(face))]

    def _may_lie_any_way(self, faces: Sequence[Sighting], turn: int) -> bool:
        longest = max(self.canvas.width, self.canvas.height)
        if not faces or max(face.size for face in faces) > _NO_ROOM * longest:
            return False
        mixed = any(face.turn != turn and face.score >= self._bars.turned for face in faces)
        return mixed or may_be_prints(self._overview_pixels)

    def _every_way(self, faces: list[Sighting], turn: int) -> list[Sighting]:
        """With the faces of the other turns. The best sighting of each tells its way up."""
        for other in {0, 1, 2, 3} - {turn}:
            proposals = _sweep(self.canvas, self._detector, self._overview, other)
            known = np.array([face.box for face in faces])
            for proposal in _distinct([p for p in proposals if p.score >= self._bars.confident]):
                shared = overlaps(proposal.box, known, of_smaller=True)
                if shared.max() > _SAME_FACE and faces[shared.argmax()].score >= proposal.score:
                    continue
                face = self._settle(proposal, other, witness=True)
                if face and face.score >= self._bars.turned and face.size >= MIN_FACE:
                    faces.append(face)
            faces = _distinct(faces)
        return faces

    def _way_up(self, faces: Sequence[Sighting]) -> int:
        """The best faces vote. The rest were not tried in every turn."""
        votes = [0.0] * 4
        for face in faces[:_WITNESSES]:
            votes[face.turn] += face.score - self._bars.likely
        return votes.index(max(votes))

    def _coarse(self, turn: int) -> list[Sighting]:
        """The overview, and a far smaller view for tight crops and faces that fill the frame."""
        proposals = _sweep(self.canvas, self._detector, self._overview, turn)
        longest = max(self.canvas.width, self.canvas.height)
        # Beside a sure face of some size there is no room for one that fills the frame.
        if not any(f.score >= self._bars.sure and f.size > longest / 8 for f in proposals):
            zoom = _WHOLE_SIDE / longest
            proposals += _sweep(self.canvas, self._detector, zoom, turn, _WHOLE_BORDER)
        return self._settle_all(proposals, turn)

    def _glance_sideways(self) -> list[Sighting]:
        """Faces in the other three turns, at half of the overview's pixels each."""
        faces = []
        for turn in (1, 2, 3):
            proposals = _sweep(self.canvas, self._detector, 0.7 * self._overview, turn)
            faces += self._settle_all(_distinct(proposals)[:_WITNESSES], turn)
        return faces

    def _finer(self, faces: list[Sighting], turn: int) -> list[Sighting]:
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

    def _add(self, faces: list[Sighting], zoom: float, turn: int, bar: float) -> list[Sighting]:
        """These faces, and the others that a sweep at this zoom finds."""
        zoom = min(zoom, self.canvas.finest)
        if zoom < 1.2 * self._swept:
            return faces
        self._swept = zoom
        self.canvas.require(0.75 * zoom)
        known = np.array([face.box for face in faces]).reshape(-1, 4)
        proposals = _sweep(self.canvas, self._detector, zoom, turn)
        new = [face for face in proposals if overlaps(face.box, known).max(initial=0) < 0.5]
        faces = _distinct(faces + [f for f in self._settle_all(new, turn) if f.score >= bar])
        _check_count(len(faces))
        return faces

    def _settle_all(self, proposals: Sequence[Sighting], turn: int) -> list[Sighting]:
        proposals = _distinct([face for face in proposals if face.size >= MIN_FACE])
        _check_count(sum(face.score >= self._bars.confident for face in proposals))
        witnesses = _WITNESSES if _best(proposals) < self._bars.sure else 0
        settled = (
            self._settle(face, turn, witness=rank < witnesses)
            for rank, face in enumerate(proposals[: 2 * MAX_FACES])
            # Foliage and crowds yield dozens of faint specks, and a few are enough as hints.
            if rank < _CROWD or face.score >= self._bars.likely or face.size >= self._minor_size
        )
        return _distinct([face for face in settled if face is not None])

    def _settle(self, proposal: Sighting, turn: int, *, witness: bool) -> Sighting | None:
        """The face, scored by the sweep and a look together, or None if it is no face.

        A witness is tried in every turn however small it is, to learn which way is up.
        """
        bars, minor = self._bars, proposal.size < self._minor_size
        if proposal.score >= bars.sure:
            return proposal
        seen = self._looker.with_mirror(proposal, _WIDE, turn * QUARTER)
        if (witness and _best(seen) < bars.sure) or (not minor and _best(seen) < bars.turned):
            others = self._looker.turned(proposal, [n for n in range(4) if n != turn])
            if _best(others) > max(_best(seen) + _CLEARLY, proposal.score, bars.turned):
                return max(others, key=lambda face: face.score)
        score = (proposal.score + max(_best(seen), self._detector.doubtful)) / 2
        if _best(seen) >= bars.sure:
            score = _best(seen)
        if score < (bars.confident if minor else bars.likely):
            return None
        return _blend([proposal, *seen])._replace(score=score)

    def _refine(self, face: Sighting) -> Sighting | None:
        """Steadier landmarks, which do more for a descriptor than anything else at this price."""
        seen = self._looker.with_mirror(face, _CLOSE, face.lean)
        seen = [sighting for sighting in seen if sighting.score >= self._bars.likely]
        large = face.size * self._overview >= _LARGE_IN_OVERVIEW
        if large and not seen and face.score < self._bars.confident:
            return None  # With this many pixels a face would show. It is a hand, or hair.
        return face._replace(landmarks=_blend([face, *seen, *seen]).landmarks)


def _sweep(
    canvas: Canvas, detector: Detector, zoom: float, turn: int, border: int = 0
) -> list[Sighting]:
    """The detector over the whole photo, once that is turned back by `turn` quarters."""
    sides = (canvas.height, canvas.width) if turn % 2 else (canvas.width, canvas.height)
    columns, rows = (max(round(side * zoom), 1) + 2 * border for side in sides)
    x, y = (canvas.width - 1) / 2, (canvas.height - 1) / 2
    whole = centred(x, y, zoom, turn * QUARTER, columns, rows)
    faces: list[Sighting] = []
    for top, height in _tiles(rows):
        for left, width in _tiles(columns):
            transform = whole - np.array([[0, 0, left], [0, 0, top]], np.float32)
            found = detector.detect(canvas.view(transform, width, height))
            boxes, landmarks, scores = moved(found, invert(transform))
            faces += map(Sighting, boxes, landmarks, scores.tolist())
    return faces


def _distinct(faces: Sequence[Sighting]) -> list[Sighting]:
    """The best sighting of each face, best first."""
    if len(faces) < 2:
        return list(faces)
    boxes = np.array([face.box for face in faces])
    scores = np.array([face.score for face in faces], np.float32)
    return [faces[row] for row in suppress(boxes, scores, _SAME_FACE, of_smaller=True)]


def _tiles(length: int) -> Iterator[tuple[int, int]]:
    """The start and length of each tile along one side."""
    count = max(math.ceil((length - _OVERLAP) / (_TILE - _OVERLAP)), 1)
    step = math.ceil((length - _OVERLAP) / count)
    for index in range(count):
        yield index * step, min(step + _OVERLAP, length - index * step)


class _Looker:
    """Close looks: tiny views of one face, upright and of the size that detectors know best."""

    def __init__(self, canvas: Canvas, detector: Detector) -> None:
        self._canvas, self._detector = canvas, detector

    def with_mirror(self, face: Sighting, framing: _Framing, lean: float) -> list[Sighting]:
        """What is seen of the face as it is and in a mirror, whose errors partly cancel."""
        plain = _framed(face, framing, lean)
        return self._look(face, framing.side, [plain, mirrored(plain, framing.side)])

    def turned(self, face: Sighting, turns: Sequence[int]) -> list[Sighting]:
        """What is seen of the face, supposing it to be turned each of these ways."""
        return self._look(face, _WIDE.side, [_framed(face, _WIDE, n * QUARTER) for n in turns])

    def _look(self, face: Sighting, side: int, transforms: Sequence[Floats]) -> list[Sighting]:
        # On views this small, a call costs as much as the pixels, so they go side by side.
        strip = np.hstack([self._canvas.view(transform, side, side) for transform in transforms])
        found = self._detector.detect(strip)
        seen = []
        for place, transform in enumerate(transforms):
            transform[0, 2] += place * side
            boxes, landmarks, scores = moved(found, invert(transform))
            shared = overlaps(face.box, boxes)
            if shared.max(initial=0) > 0.3:
                row = shared.argmax()
                seen.append(Sighting(boxes[row], landmarks[row], float(scores[row])))
        return seen


def _blend(faces: Sequence[Sighting]) -> Sighting:
    """The mean of several sightings of one face."""
    box, landmarks, score = (reduce(add, field) / len(faces) for field in zip(*faces, strict=True))
    return Sighting(box, landmarks, score)


def _framed(face: Sighting, framing: _Framing, lean: float) -> Floats:
    left, top, width, height = face.box.tolist()
    zoom = framing.face / face.size
    return centred(left + width / 2, top + height / 2, zoom, lean, framing.side, framing.side)
