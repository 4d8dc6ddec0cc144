"""Is this the same picture as that, and where did each face go?

A guess says how one version lies on the other: whole and turned, or cropped so that two faces meet.
The sketches sharpen the guess and have to agree under it. Then the faces have to, pixel by pixel,
since two shots of a burst may differ in nothing but a smile. No file is read.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facefold.photos import sketches
from facefold.photos.orientation import TURNS
from facefold.photos.overlap import pair_boxes
from facefold.photos.sketches import SIDE, Grey
from facefold.photos.warps import Size, Warp
from facefold.records import Box
from facefold.scan import overlays
from facefold.scan.overlays import Likeness


class Kinship(IntEnum):
    """What speaks for one picture besides the pixels. The more does, the further an edit may go."""

    NONE = 0
    RELATED = 1
    """They share a name or a moment."""
    FOLLOWED = 2
    """One came as the other went."""
    EDITED = 3
    """One took the other's place, or is named as its edit."""


class _Bar(NamedTuple):
    frame: Likeness
    face: Likeness
    distance: float
    """Faces whose descriptors are this near, as a share of `match_distance`, need no looking at."""


_SAVED_AGAIN = _Bar(Likeness(0.996, 0.96), Likeness(0.9, 0.45), 0.02)
"""For two of one size, as the shots of a burst are."""
_RESIZED = _Bar(Likeness(0.985, 0.62), Likeness(0.85, 0.3), 0.15)
_RETOUCHED = _Bar(Likeness(0.7, -1), Likeness(0.75, -1), 0.6)
_TURNED = Likeness(0.985, 0.8)
_SAME_SCENE = Likeness(0.96, 0.55), Likeness(0.98, -1)
"""Enough for a retouched photo that has no face to vouch for it."""

_BURST = timedelta(minutes=10)
_SAME_SHAPE = 0.02
_UNSHIFTED = 0.003
"""As a share of the frame. A hand-held camera moves more between two shots."""
_OVERHANG = 0.02
_LEAST_CROP, _LEAST_RELATED_CROP = 0.55, 0.02
"""Of the area. Less may be one tile of a collage."""
_PLAUSIBLE, _EVIDENT = 0.5, 0.97
_CROWD = 2
"""Small faces vouch for a photo by their places, if their overlaps add up to this."""
_FACES_COMPARED = 6
_LEGIBLE_FACE = 40
_TURNS = [Warp.turning(orientation) for orientation in TURNS]


class SeenFace(NamedTuple):
    box: Box
    thumbnail: bytes | None = None
    """Only a detected face's."""
    descriptor: NDArray[np.float32] | None = None
    forgotten: bool = False


@dataclass(frozen=True)
class Version:
    size: Size
    sketch: bytes | None
    """None for a photo that an older release scanned, and whose file has changed since."""
    faces: Sequence[SeenFace]
    moment: datetime | None = None
    """What the camera's clock showed."""
    match_distance: float = 0.0
    """Of the pack that described the faces."""

    @cached_property
    def grey(self) -> Grey:
        return sketches.decoded(self.sketch or b"")

    @property
    def has_blanks(self) -> bool:
        return any(face.forgotten for face in self.faces)

    @cached_property
    def legible(self) -> Grey:
        """One wherever no face was forgotten."""
        mask = np.ones((SIDE, SIDE), "f4")
        for face in self.faces:
            if face.forgotten:
                mask[sketches.cells(face.box, self.size)] = 0
        return mask


class Sameness(NamedTuple):
    warp: Warp
    """From the first version to the second."""
    changed: Sequence[tuple[int, int]] = ()
    """Faces of each that are in one place and are not one face, as after retouching."""


def compare(one: Version, other: Version, kinship: Kinship = Kinship.NONE) -> Sameness | None:
    """None for two pictures."""
    if _is_burst(one.moment, other.moment):
        # Only if one came as the other went can this be a clock that was put right.
        is_unchanged = kinship >= Kinship.FOLLOWED and _frames(one, other, Warp()).worst > 0.99
        return Sameness(Warp()) if is_unchanged else None
    if one.sketch is None or other.sketch is None:
        return _by_faces_alone(one, other) if kinship else None
    for guesses in (_whole, _by_faces, _by_search):
        scored = []
        for guess in guesses(one, other, kinship):
            frames = _frames(one, other, guess)
            if guesses is _whole and frames.reaches(_SAVED_AGAIN.frame):  # Most copies end here.
                return _verified(one, other, guess, kinship, frames)
            scored.append((frames.overall, guess))
            if frames.overall >= _EVIDENT:
                break
        score, guess = max(scored, default=(-1, Warp()))
        least = 0 if one.has_blanks or other.has_blanks else _PLAUSIBLE
        if score >= least and (warp := _sharpened(one, other, guess, kinship)):
            same = verify(one, other, warp, kinship)
            # Where the frames coincide, no crop could fit better.
            if same or warp in _TURNS:
                return same
        if kinship is not Kinship.EDITED and _is_as_large(one, other):
            break
    return None


def verify(one: Version, other: Version, warp: Warp, kinship: Kinship) -> Sameness | None:
    """Whether they agree when they lie on each other like this."""
    if _is_burst(one.moment, other.moment):
        return None
    return _verified(one, other, warp, kinship, _frames(one, other, warp))


def _verified(
    one: Version, other: Version, warp: Warp, kinship: Kinship, frames: Likeness
) -> Sameness | None:
    if warp in _TURNS[1:] and frames.reaches(_TURNED):
        return Sameness(warp)  # No burst is turned, and a sideways face's thumbnail may be.
    if kinship is Kinship.EDITED:
        return _retouched(one, other, warp, frames) if frames.reaches(_RETOUCHED.frame) else None
    # Better to take two shots for one than to let a forgotten face come back.
    is_strict = _is_as_large(one, other) and not (one.has_blanks or other.has_blanks)
    bar = _SAVED_AGAIN if is_strict else _RESIZED
    if not frames.reaches(bar.frame) and frames.overall >= _RETOUCHED.frame.overall:
        frames = _frames(one, other, warp, toned=True)
    if not frames.reaches(bar.frame):
        return None
    unlike = _unlike(one, other, warp, _comparable(one, other, warp)[:_FACES_COMPARED], bar)
    return None if next(unlike, None) else Sameness(warp)


def _retouched(one: Version, other: Version, warp: Warp, frames: Likeness) -> Sameness | None:
    """Face by face: one that was replaced costs the others nothing."""
    pairs = _comparable(one, other, warp)
    changed = [
        (i, j)
        for i, j in _unlike(one, other, warp, pairs, _RETOUCHED)
        # A new face of some size would show in the sketches too.
        if frames.worst < _TURNED.worst or one.faces[i].box.width * SIDE < 5 * one.size[0]
    ]
    has_witness = len(changed) < len(pairs) or (not pairs and _overlap(one, other, warp) > _CROWD)
    is_same = has_witness or any(map(frames.reaches, _SAME_SCENE))
    return Sameness(warp, changed) if is_same else None


def _is_burst(one: datetime | None, other: datetime | None) -> bool:
    """A corrected clock is out by more. Many programs drop the fractions of a second."""
    if one is None or other is None:
        return False
    if not (one.microsecond and other.microsecond):
        one, other = one.replace(microsecond=0), other.replace(microsecond=0)
    return one != other and abs(one - other) <= _BURST


def is_one_moment(one: Version, other: Version) -> bool:
    seconds = {v.moment and v.moment.replace(microsecond=0) for v in (one, other)}
    return len(seconds) == 1 and None not in seconds


def _is_as_large(one: Version, other: Version) -> bool:
    return sorted(one.size) == sorted(other.size)


# Guesses.


def _whole(one: Version, other: Version, kinship: Kinship) -> Iterator[Warp]:
    for turn in _TURNS:
        width, height = _turned(one.size, turn)
        stretch = abs(math.log(width * other.size[1] / (height * other.size[0])))
        if stretch <= _SAME_SHAPE + 1 / min(*one.size, *other.size) or kinship is Kinship.EDITED:
            yield turn


def _by_faces(one: Version, other: Version, kinship: Kinship) -> Iterator[Warp]:
    these, those = (
        [face for face in version.faces if face.descriptor is not None] for version in (one, other)
    )
    meeting = [
        (this.box, that.box)
        for this, that in product(one.faces[:3], other.faces[:3])
        if this.forgotten != that.forgotten
    ]
    if these and those:
        alike = np.array([f.descriptor for f in these]) @ np.array([f.descriptor for f in those]).T
        likest = (divmod(best, len(those)) for best in np.argsort(-alike, axis=None)[:2].tolist())
        meeting += [(these[i].box, those[j].box) for i, j in likest]
    for this, that in meeting:
        zoom = math.sqrt(that.width * that.height / (this.width * this.height))
        # Most crops are not resized, and a box is only roughly the size of its face.
        for factor in (zoom, 1.0) if 0.8 < zoom < 1.25 else (zoom,):
            for turn in _TURNS if kinship else _TURNS[:1]:
                width, height = (factor * side for side in _turned(one.size, turn))
                zoomed = turn.then(Warp(xx=width / other.size[0], yy=height / other.size[1]))
                (x, y), (to_x, to_y) = zoomed.point(*_middle(this, one)), _middle(that, other)
                yield zoomed.then(Warp(x=to_x - x, y=to_y - y))


def _by_search(one: Version, other: Version, kinship: Kinship) -> Iterator[Warp]:
    """For crops that cut a face, and for faces with no descriptor. It is the slowest."""
    if not (kinship and (one.faces or other.faces)):
        return
    for turn in _TURNS:
        turned, size = overlays.laid(one.grey, turn), _turned(one.size, turn)
        legible = overlays.laid(one.legible, turn)
        if inside := overlays.slid(turned, size, other.grey, other.size, other.legible):
            yield turn.then(inside)
        if around := overlays.slid(other.grey, other.size, turned, size, legible):
            yield turn.then(around.back())


def _turned(size: Size, turn: Warp) -> Size:
    return (size[1], size[0]) if turn.swaps else size


def _middle(box: Box, of: Version) -> tuple[float, float]:
    return (box.left + box.width / 2) / of.size[0], (box.top + box.height / 2) / of.size[1]


def _sharpened(one: Version, other: Version, guess: Warp, kinship: Kinship) -> Warp | None:
    """The warp that fits best near the guess, if an edit could have made it."""
    if abs(guess.determinant) > 1:
        warp = _sharpened(other, one, guess.back(), kinship)
        return warp and warp.back()

    def score(warp: Warp) -> float:
        return _frames(one, other, warp).overall

    warp = (
        None if one.has_blanks or other.has_blanks else overlays.fitted(one.grey, other.grey, guess)
    )
    if warp is None or (kinship and score(warp) < score(guess)):
        if not (kinship or one.has_blanks or other.has_blanks):
            return None
        warp = overlays.climbed(score, guess)
    turn = min(_TURNS, key=warp.distance)
    if turn.distance(warp) <= _UNSHIFTED + 0.5 / min(*one.size, *other.size):
        return turn
    least = _LEAST_RELATED_CROP if kinship else _LEAST_CROP
    if not least <= abs(warp.determinant) <= 1 / least:
        return None
    # Another shot has as many pixels, and shows something that the first does not.
    is_inside = min(warp.overhang(), warp.back().overhang()) <= _OVERHANG
    is_crop = is_inside and not _is_as_large(one, other)
    return warp if is_crop or kinship is Kinship.EDITED else None


def _by_faces_alone(one: Version, other: Version) -> Sameness | None:
    """Most faces must be there in both, pixel for pixel. With none, size and moment must do."""
    detected = min(sum(bool(f.thumbnail) for f in version.faces) for version in (one, other))
    if not detected:
        kept = [face.box for face in (*one.faces, *other.faces) if face.forgotten]
        found = [face.box for face in (*one.faces, *other.faces) if not face.forgotten]
        in_place = kept and all(any(box.overlap(f) > 0.8 for f in found) for box in kept)
        is_same = in_place or is_one_moment(one, other)
        return Sameness(Warp()) if is_same and one.size == other.size else None
    for guesses in (_whole, _by_faces):
        fits = ((_overlap(one, other, w), w) for w in guesses(one, other, Kinship.NONE))
        for overlap, warp in sorted(fits, reverse=True)[:8]:
            pairs = _comparable(one, other, warp)
            alike = (_faces(one.faces[i], other.faces[j], warp) for i, j in pairs)
            if overlap > 0.35 * detected and 2 * sum(f.overall > 0.93 for f in alike) > len(pairs):
                return Sameness(warp, list(_unlike(one, other, warp, pairs, _RETOUCHED)))
    return None


def _overlap(one: Version, other: Version, warp: Warp) -> float:
    moved = [warp.box(face.box, one.size, other.size) for face in one.faces]
    pairs = pair_boxes(moved, [face.box for face in other.faces])
    return sum(moved[i].overlap(other.faces[j].box) for i, j in pairs.items())


# Agreement.


def _frames(one: Version, other: Version, warp: Warp, *, toned: bool = False) -> Likeness:
    """On the grid of the wider view, whose pixels are the coarser. `toned` allows for any curve."""
    if one.sketch is None or other.sketch is None:
        return overlays.UNLIKE
    if abs(warp.determinant) > 1:
        one, other, warp = other, one, warp.back()
    shared = other.legible
    if one.has_blanks or other.has_blanks or warp not in _TURNS:
        shared = overlays.laid_mask(one.legible, warp) * overlays.laid_mask(shared, Warp())
    wide, narrow = other.grey, overlays.laid(one.grey, warp)
    if not toned:
        return overlays.likeness(wide, narrow, shared)
    # An edit may burn out highlights, so either could be the one whose tones can be bent.
    return max(
        overlays.likeness(overlays.in_tones_of(b, a, shared), b, shared)
        for a, b in ((wide, narrow), (narrow, wide))
    )


def _comparable(one: Version, other: Version, warp: Warp) -> list[tuple[int, int]]:
    """The faces that both show whole, large enough and in one place, the largest first."""
    moved = [warp.box(face.box, one.size, other.size) for face in one.faces]
    pairs = []
    for i, j in pair_boxes(moved, [face.box for face in other.faces]).items():
        this, that = one.faces[i], other.faces[j]
        is_cut = _is_cut(moved[i], other.size) or _is_cut(
            warp.back().box(that.box, other.size, one.size), one.size
        )
        size = min(max(this.box[2:]), max(that.box[2:]))
        if this.thumbnail and that.thumbnail and size >= _LEGIBLE_FACE and not is_cut:
            pairs.append((-size, i, j))
    return [(i, j) for _, i, j in sorted(pairs)]


def _is_cut(box: Box, size: Size) -> bool:
    room = min(box.left, box.top, size[0] - box.left - box.width, size[1] - box.top - box.height)
    return room < -0.03 * box.width


def _unlike(
    one: Version, other: Version, warp: Warp, pairs: Sequence[tuple[int, int]], bar: _Bar
) -> Iterator[tuple[int, int]]:
    for i, j in pairs:
        this, that = one.faces[i], other.faces[j]
        if this.descriptor is not None and that.descriptor is not None:
            distance = 1 - float(this.descriptor @ that.descriptor)
            if distance <= bar.distance * one.match_distance:
                continue
        if not _faces(this, that, warp).reaches(bar.face):
            yield i, j


def _faces(one: SeenFace, other: SeenFace, warp: Warp) -> Likeness:
    """Thumbnails stand upright, so only a mirror has to be undone."""
    side = min(max(min(max(face.box[2:]) for face in (one, other)) * 2 // 3, 22), 56)
    a, b = (
        overlays.resized(sketches.decoded(face.thumbnail or b""), (side, side))
        for face in (one, other)
    )
    if warp.determinant < 0:
        a = np.ascontiguousarray(a[:, ::-1])
    return overlays.likeness_of_middles(a, b, margin=round(side * 0.22))
