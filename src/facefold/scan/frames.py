"""The faces of a file that holds many pictures: a video, or the pages of a TIFF."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import chain
from pathlib import Path
from threading import Event
from typing import NamedTuple

import numpy as np

from facefold.catalog.photos import PhotoFacts
from facefold.errors import PhotoError
from facefold.files import reason_for
from facefold.photos import open_photo
from facefold.photos.reading import CHANGING, open_regular
from facefold.records import Box, FoundFace
from facefold.vision.faces import find_faces
from facefold.vision.networks import Networks
from facefold.vision.tracks import Track, Tracker

Tick = Callable[[float], None]
"""Told the share of a file that is done. It is also the sign that the work has not hung."""

_BLOCK = 2**22


class Watched(NamedTuple):
    facts: PhotoFacts
    faces: list[FoundFace]
    damaged: bool


def on_later_pages(data: bytes, pages: int, networks: Networks, tick: Tick) -> list[FoundFace]:
    faces = []
    for page in range(1, pages):
        tick(page / pages)
        found = find_faces(open_photo(data, page), networks)
        faces += [replace(face, frame=page, scene=page) for face in found]
    return faces


def watch(
    path: Path, networks: Networks, keep: Sequence[tuple[float, Box]], threads: int, tick: Tick
) -> Watched:
    """Hashing, decoding and searching go on side by side, and hold only a few frames."""
    from facefold.photos.video import open_video

    tracker = Tracker(networks, keep)
    with _Hash(path) as hashing, open_video(path, threads) as video:
        samples = video.samples()
        first = next(samples)
        size = first.picture.width, first.picture.height
        for time in tracker.follow(chain([first], samples), threads):
            tick(min(time / max(video.duration, 1), hashing.share))
        digest, length = hashing.result(tick)
    facts = PhotoFacts(digest, length, *size, video.date, round(video.duration, 3))
    faces = [face for each in enumerate(tracker.tracks()) for face in _faces_of(*each)]
    return Watched(facts, faces, video.damaged)


def _faces_of(number: int, track: Track) -> Iterator[FoundFace]:
    """The first face speaks for the track, so that it is one witness. The others only show it."""
    mean = np.array([kept.face.descriptor for kept in track.best]).sum(axis=0)
    best = track.best[0].face
    score = max(kept.face.score for kept in track.best)
    for place, (time, face) in enumerate(track.faces):
        face = replace(face, frame=time, scene=track.scene, track=number, descriptor=None)
        if place == 0:
            descriptor = mean / np.linalg.norm(mean)
            face = replace(face, descriptor=descriptor, quality=best.quality, score=score)
        yield face


class _Hash:
    """A file's SHA-256, made beside other work."""

    def __init__(self, path: Path) -> None:
        self.share = 0.0
        self._path, self._stop, self._thread = path, Event(), ThreadPoolExecutor(1)

    def __enter__(self) -> "_Hash":
        self._outcome: Future[tuple[str, int]] = self._thread.submit(self._run)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.shutdown()

    def result(self, tick: Tick) -> tuple[str, int]:
        told = self.share
        while not wait([self._outcome], 0.25).done:
            if self.share > told:
                tick(told := self.share)
        try:
            (digest, size), now = self._outcome.result(), os.stat(self._path)  # noqa: PTH116
        except OSError as error:
            raise PhotoError(reason_for(error)) from error
        if (now.st_size, now.st_mtime_ns) != (size, self._mtime_ns):
            raise PhotoError(CHANGING)
        return digest, size

    def _run(self) -> tuple[str, int]:
        digest, size = hashlib.sha256(), 0
        with open_regular(self._path) as (file, status):
            self._mtime_ns = status.st_mtime_ns
            while not self._stop.is_set() and (block := file.read(_BLOCK)):
                digest.update(block)
                size += len(block)
                self.share = size / max(status.st_size, size)
        return digest.hexdigest(), size
