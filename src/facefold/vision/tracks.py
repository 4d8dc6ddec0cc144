"""Following faces through the frames of a video, and keeping a few good ones of each.

Frames are a second apart and there are cuts, so a place says little. It only lowers the likeness
that is asked of two descriptors.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from facefold.photos import Picture
from facefold.photos.overlap import pair_boxes
from facefold.records import Box, FoundFace
from facefold.vision.canvas import Canvas
from facefold.vision.faces import aligned, described, inside
from facefold.vision.networks import Floats, Image, Networks
from facefold.vision.search import Sighting, search_frame

FACES_A_TRACK = 3
MAX_TRACKS = 500
"""Past it, the poorest track gives way, so that a day of crowds needs no more memory."""

# Distances, as shares of the pack's match distance.
_IN_PLACE, _ANYWHERE = 0.7, 0.45
_BLURRED_IN_PLACE = 1.1
_VARIED = 0.15
# Qualities. A kept face is nearly as good as its track's best.
_BLURRED, _NEARLY = 0.25, 0.6
# Seconds.
_IN_SIGHT, _THOROUGH_EVERY = 2.5, 1.9
_UNCHANGED = 0.94
"""The correlation of two aligned crops from which a second descriptor would tell nothing new."""
_GLIMPSE_SIDE = 32

_Searched = tuple[list[Sighting], list[Image], Canvas]


class Kept(NamedTuple):
    time: float
    face: FoundFace


class Track(NamedTuple):
    faces: list[Kept]
    """Those that it was told to keep, or else the best."""
    best: list[Kept]
    """A few good and varied ones, the best first."""
    scene: int
    """The tracks of one scene are different people."""


@dataclass(eq=False)
class _Followed:
    time: float
    box: Box
    glimpse: Floats
    """Of the last face that was described."""
    kept: list[Kept]
    asked_for: list[Kept] = field(default_factory=list)
    met: set["_Followed"] = field(default_factory=set)
    """The tracks that shared a frame with this one."""

    @property
    def quality(self) -> float:
        return self.kept[0].face.quality

    def distance(self, face: FoundFace) -> float:
        """To all that is kept, not to the latest face: small steps could lead to anyone."""
        return float(np.mean([_distance(face, each.face) for each in self.kept]))

    def is_in_place(self, time: float, box: Box) -> bool:
        reach = max(*box[2:], *self.box[2:])
        alike = min(box.height, self.box.height) > 0.6 * max(box.height, self.box.height)
        moved = max(abs(box.left - self.box.left), abs(box.top - self.box.top))
        return time - self.time <= _IN_SIGHT and alike and moved <= reach


class Tracker:
    def __init__(self, networks: Networks, keep: Sequence[tuple[float, Box]] = ()) -> None:
        """`keep` are the times and boxes of faces that decisions refer to."""
        self._networks, self._unit = networks, networks.match_distance
        self._keep: dict[float, list[Box]] = {}
        for time, box in keep:
            self._keep.setdefault(time, []).append(box)
        self._tracks: list[_Followed] = []

    def follow(self, frames: Iterable[tuple[float, Picture]], threads: int = 1) -> Iterator[float]:
        """Take in frames in order, yielding the time of each. `threads` are searched at once."""
        waiting: deque[tuple[float, Future[_Searched]]] = deque()
        thorough_due = 0.0
        with ThreadPoolExecutor(threads) as pool:
            for time, picture in frames:
                thorough = time >= thorough_due or time in self._keep
                thorough_due = time + _THOROUGH_EVERY if thorough else thorough_due
                waiting.append((time, pool.submit(self._search, picture, thorough)))
                if len(waiting) > threads:
                    yield self._see(*waiting.popleft())
            while waiting:
                yield self._see(*waiting.popleft())

    def _search(self, picture: Picture, thorough: bool) -> _Searched:
        faces, canvas = search_frame(picture, self._networks.detector, thorough=thorough)
        return faces, [aligned(face, canvas, self._networks.embedder) for face in faces], canvas

    def _see(self, time: float, searched: Future[_Searched]) -> float:
        faces, crops, canvas = searched.result()
        keep = self._keep.get(time, [])
        glimpses = list(map(_glimpse, crops))
        present: list[_Followed] = []
        new = []
        for row, sighting in enumerate(faces):
            box = inside(sighting.box, canvas)
            if not keep and (track := self._unchanged(time, box, glimpses[row], present)):
                track.time, track.box = time, box
                present.append(track)
            else:
                new.append(row)
        found = described([faces[r] for r in new], [crops[r] for r in new], canvas, self._networks)
        continued = self._continued(time, found, present)
        asked_for = pair_boxes([face.box for face in found], keep)
        for place, face in enumerate(found):
            if track := continued.get(place):
                track.time, track.box, track.glimpse = time, face.box, glimpses[new[place]]
                track.kept = self._best_of([*track.kept, Kept(time, face)])
            else:
                track = _Followed(time, face.box, glimpses[new[place]], [Kept(time, face)])
                self._tracks.append(track)
            if place in asked_for:
                track.asked_for.append(Kept(time, face))
            present.append(track)
        for track in present:
            track.met.update(other for other in present if other is not track)
        self._make_room()
        return time

    def tracks(self) -> list[Track]:
        """In the order in which they began."""
        tracks = self._tracks
        if not tracks:
            return []
        met = np.array([[other in track.met for other in tracks] for track in tracks])
        best = np.array([track.kept[0].face.descriptor for track in tracks])
        likeness = best @ best.T
        differ = met | (1 - likeness > self._unit)
        # Tracks that met share a scene, unless two that may be one person then would. The most
        # alike go first, since nothing else tells them apart.
        scene = np.arange(len(tracks))
        pairs = np.argwhere(np.triu(met))
        for one, other in pairs[np.argsort(-likeness[tuple(pairs.T)], kind="stable")]:
            if scene[one] != scene[other]:
                these, those = scene == scene[one], scene == scene[other]
                if differ[np.ix_(these, those)].all():
                    scene[these | those] = min(scene[one], scene[other])
        return [Track(t.asked_for or t.kept, t.kept, int(scene[n])) for n, t in enumerate(tracks)]

    def _unchanged(
        self, time: float, box: Box, glimpse: Floats, taken: Sequence[_Followed]
    ) -> _Followed | None:
        for track in self._tracks:
            # A face that comes closer looks the same at this size, and is worth describing again.
            near = track.is_in_place(time, box) and box.height < 1.5 * track.kept[0].face.box.height
            if near and track not in taken and track.glimpse @ glimpse >= _UNCHANGED:
                return track
        return None

    def _continued(
        self, time: float, faces: Sequence[FoundFace], taken: Sequence[_Followed]
    ) -> dict[int, _Followed]:
        """The track that each face goes on with, if any. The most alike choose first."""
        pairs = []
        for number, track in enumerate(self._tracks):
            for place, face in enumerate(faces):
                limit = _ANYWHERE
                if track.is_in_place(time, face.box):
                    # Such a face is not kept, so it cannot bring a stranger into the track.
                    blurred = face.quality < min(_BLURRED, _NEARLY * track.quality)
                    limit = _BLURRED_IN_PLACE if blurred else _IN_PLACE
                if (distance := track.distance(face)) < limit * self._unit:
                    pairs.append((distance, place, number))
        chosen: dict[int, _Followed] = {}
        for _, place, number in sorted(pairs):
            track = self._tracks[number]
            if place not in chosen and track not in taken and track not in chosen.values():
                chosen[place] = track
        return chosen

    def _best_of(self, faces: Sequence[Kept]) -> list[Kept]:
        best, *others = sorted(faces, key=lambda each: (-each.face.quality, -each.face.score))
        kept = [best]
        for other in others:
            varied = all(_distance(other.face, each.face) > _VARIED * self._unit for each in kept)
            if varied and other.face.quality >= _NEARLY * best.face.quality:
                kept.append(other)
        return kept[:FACES_A_TRACK]

    def _make_room(self) -> None:
        while len(self._tracks) > MAX_TRACKS:
            poorest = min(self._tracks, key=lambda each: (bool(each.asked_for), each.quality))
            self._tracks.remove(poorest)
            for other in poorest.met:
                other.met.discard(poorest)


def _distance(one: FoundFace, other: FoundFace) -> float:
    assert one.descriptor is not None and other.descriptor is not None
    return 1 - float(one.descriptor @ other.descriptor)


def _glimpse(crop: Image) -> Floats:
    """The middle of a crop, small, grey and of unit length."""
    border = len(crop) // 8
    grey = cv2.cvtColor(crop[border:-border, border:-border], cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (_GLIMPSE_SIDE,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)
    # Less its blur, or the light alone would make two people alike.
    detail = (small - cv2.GaussianBlur(small, (0, 0), 4)).ravel()
    unit: Floats = detail / max(float(np.linalg.norm(detail)), 1e-6)
    return unit
