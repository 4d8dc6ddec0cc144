"""The folders that the scan is timed on, built once and kept."""

import math
import random
import shutil
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import cv2

from benchmarks.timing import DATA

PIXELS = 12_000_000
QUALITY = 92


def _varied(folder: Path, count: int) -> Iterator[bytes]:
    """Distinct 12 MP JPEGs: the folder's photos in turn, each cropped at random and resized."""
    rng = random.Random(0)
    for source in islice(cycle(sorted(folder.glob("*.jpg"))), count):
        pixels = cv2.imread(str(source))
        rows, columns = pixels.shape[:2]
        top, bottom = (rng.randrange(rows // 16) for _ in range(2))
        left, right = (rng.randrange(columns // 16) for _ in range(2))
        part = pixels[top : rows - bottom, left : columns - right, :]
        zoom = math.sqrt(PIXELS / (part.shape[0] * part.shape[1]))
        photo = cv2.resize(part, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        yield cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()


def _lfw(count: int) -> Iterator[bytes]:
    return (photo.read_bytes() for photo in sorted((DATA / "lfw").glob("*/*.jpg"))[:count])


KINDS: dict[str, Callable[[int], Iterator[bytes]]] = {
    "large": lambda count: _varied(DATA / "large", count),
    "groups": lambda count: _varied(DATA / "wider", count),
    "lfw": _lfw,
}


def folder_of(kind: str, count: int, cache: Path) -> Path:
    folder = cache / f"{kind}-{count}"
    if not folder.is_dir():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        for number, photo in enumerate(KINDS[kind](count)):
            (partial / f"{number:05}.jpg").write_bytes(photo)
        partial.rename(folder)
    return folder
