"""Copies and edits: how many are recognised, how many photos are mistaken, and what it costs.

    python -m benchmarks.copies accuracy [SET...] [--sheet FILE]
    python -m benchmarks.copies scale [--photos N...]
    python -m benchmarks.copies cost [SET...]

accuracy: each photo of a set beside a copy of random size (half to whole), quality (60 to 95) and
filter, under an unrelated name. Photos of the set itself that are joined go on the sheet, since
the sets hold true copies too. scale: matching in a made-up library, one photo in twenty a copy.
cost: the share of a scan's processor time that goes to sketches and to matching.
"""

import argparse
import random
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
from PIL import Image

from benchmarks.timing import DATA, TEST_PACK, print_markdown, timed
from facefold import Library
from facefold.catalog import paths, photos, sketches
from facefold.catalog.database import Database
from facefold.catalog.photos import PhotoFacts
from facefold.catalog.schema import open_catalog
from facefold.photos import PhotoFile, open_photo
from facefold.photos import sketches as sketching
from facefold.records import Box, FoundFace, PackInUse, quiet
from facefold.scan import run
from facefold.scan.examine import examine

MADE_UP = PackInUse("made up", "made up", 0.7)
FILTERS = [Image.Resampling[name] for name in ("LANCZOS", "BICUBIC", "BILINEAR", "BOX")]


def accuracy(name: str, seed: int, mistaken: list[list[Path]]) -> list[object]:
    chance, copies = random.Random(seed), {}
    with (
        tempfile.TemporaryDirectory() as folder,
        Library(Path(folder, "l"), model=TEST_PACK) as new,
    ):
        for number, path in enumerate(sorted((DATA / name).rglob("*.[jJ][pP][gG]"))):
            image, zoom = Image.fromarray(open_photo(path).pixels()), chance.uniform(0.5, 1)
            size = [round(side * zoom) for side in image.size]
            copies[path] = Path(folder, f"copy{number}.jpg")
            copy = image.resize(size, chance.choice(FILTERS))
            copy.save(copies[path], quality=chance.randint(60, 95))
        new.scan([DATA / name, folder])
        found = sum(new.photo(path).id == new.photo(copy).id for path, copy in copies.items())
        pictures = defaultdict(list)
        for path in copies:
            pictures[new.photo(path).id].append(path)
    mistaken += [alike for alike in pictures.values() if len(alike) > 1]
    return [name, len(copies), found, f"{found / len(copies):.2%}", len(copies) - len(pictures)]


def save_sheet(groups: list[list[Path]], path: Path, side: int = 130, across: int = 6) -> None:
    pairs = [(first, other) for first, *others in groups for other in others]
    sheet = Image.new("RGB", (across * (2 * side + 10), side * (len(pairs) // across + 1)))
    for place, pair in enumerate(pairs):
        for half, photo in enumerate(pair):
            (image := Image.open(photo)).thumbnail((side, side))
            corner = place % across * (2 * side + 10) + half * side, place // across * side
            sheet.paste(image, corner)
    sheet.save(path)


def made_up(count: int, cache: Path) -> Path:
    """Smooth noise stands for pictures. Each has two faces, of a thousand people. It resumes."""
    people = np.random.default_rng(0).standard_normal((1000, 128), np.float32)
    folder = cache / f"copies-{count}"
    with closing(open_catalog(folder)) as db:
        for start in range(db.value("SELECT count(*) FROM photos"), count, 1000):
            chance = np.random.default_rng(start + 1)
            with db.writing():
                for number in range(start, start + 1000):
                    if not (is_copy := number % 20 == 19):
                        noise = chance.integers(256, size=(12, 12), dtype=np.uint8)
                        faces = people[chance.integers(1000, size=2)]
                        faces = faces + chance.standard_normal((2, 128), np.float32) / 2
                    _add(db, number, noise, faces, 64 if is_copy else 96)
    return folder


def _add(db: Database, number: int, noise: np.ndarray, faces: np.ndarray, side: int) -> None:
    pixels = np.asarray(Image.fromarray(noise).resize((side, side)).convert("RGB"))
    picture: Any = SimpleNamespace(width=side, height=side, pixels=lambda _: pixels)
    facts = PhotoFacts(f"{number:064x}", number, 20 * side, 20 * side)
    photo = photos.add_photo(db, facts, MADE_UP.fingerprint)
    for place, face in enumerate(faces / np.linalg.norm(faces, axis=1, keepdims=True)):
        box = Box(side * (2 + 8 * place), side * 4, side * 3, side * 4)
        photos.add_face(db, photo, FoundFace(box, 1, 1, face, b"-"), "detected")
    sketches.add(db, photo.id, sketching.sketch_of(picture), None, None)
    paths.record(db, PhotoFile(Path(f"{number}.jpg"), 1, 1, (), ""), photo.id)


def scale(count: int, cache: Path) -> list[object]:
    built = made_up(count, cache)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_catalog(shutil.copytree(built, Path(folder, "library")))) as db,
        mock.patch("facefold.scan.linking.is_gone", lambda _: False),
    ):
        start = time.process_time()
        seconds, joined = timed(lambda: run.link_new(db, MADE_UP, (), quiet))
        return [count, count // 20, joined, seconds, time.process_time() - start]


class _InProcess:
    depth, waiting = 1, None

    def __init__(self, pack: Any) -> None:
        self._networks = pack.load("cpu")

    def submit(self, task: Any) -> Any:
        return lambda: examine(task, self._networks)

    def close(self) -> None:
        pass


def cost(name: str, limit: int) -> list[object]:
    """In one process, so that every part is on one clock."""
    spent: dict[str, float] = defaultdict(float)

    def clocked(part: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def timed_work(*arguments: Any) -> Any:
            start = time.process_time()
            result = work(*arguments)
            spent[part] += time.process_time() - start
            return result

        return timed_work

    files = sorted((DATA / name).rglob("*.[jJ][pP][gG]"))[:limit]
    with (
        tempfile.TemporaryDirectory() as folder,
        Library(folder, model=TEST_PACK) as library,
        mock.patch.object(library, "_pool", lambda pack, *_: _InProcess(pack)),
        mock.patch.object(sketching, "sketch_of", clocked("sketch", sketching.sketch_of)),
        mock.patch.object(sketches, "add", clocked("sketch", sketches.add)),
        mock.patch("facefold.scan.store.date_around", clocked("date", run.date_around)),
        mock.patch.object(run, "link_new", clocked("match", run.link_new)),
    ):
        clocked("all", library.scan)(files)
    shares = (100 * spent[part] / spent["all"] for part in ("sketch", "date", "match"))
    return [name, len(files), spent["all"], *shares]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "scale", "cost"])
    parser.add_argument("sets", nargs="*", default=["wider", "facescrub", "fgnet"])
    parser.add_argument("--photos", type=int, nargs="+", default=[25_000, 100_000])
    parser.add_argument("--sheet", type=Path, help="a picture of the joined photos, in pairs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "facefold-bench"))
    options = parser.parse_args()
    rows: Iterator[list[object]]
    if options.part == "accuracy":
        mistaken: list[list[Path]] = []
        rows = (accuracy(name, options.seed, mistaken) for name in options.sets)
        print_markdown(["Set", "Copies", "Recognised", "Share", "Its own photos joined"], rows)
        if options.sheet:
            save_sheet(mistaken, options.sheet)
    elif options.part == "scale":
        rows = (scale(count, options.cache) for count in options.photos)
        print_markdown(["Photos", "Copies", "Joined", "Seconds", "Processor seconds"], rows)
    else:
        rows = (cost(name, options.photos[0]) for name in options.sets)
        print_markdown(["Set", "Photos", "Seconds", "Sketches, %", "Dates, %", "Matching, %"], rows)


if __name__ == "__main__":
    main()
