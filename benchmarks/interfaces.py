"""Every feature through the command line and through Python, on a small and a large input.

    python -m benchmarks.interfaces [--keep DIR] [--only photos library methods start]

A command is a whole process. A call is made in this process, after one to warm it up. "First run"
is a command with no compiled kernels, as after an installation.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import sparse

from benchmarks.libraries import synthetic_library
from benchmarks.synthetic import synthetic_faces
from benchmarks.timing import DATA, TEST_PACK, print_markdown, timed
from examples.make_sample import make_album
from facefold import Library
from facefold.estimators import ChineseWhispers, Eigenfaces, Felzenszwalb
from facefold.graph import pagerank, segment_image
from facefold.photos import open_photo

FACEFOLD = [shutil.which("facefold") or "facefold"]


class Feature(NamedTuple):
    label: str
    words: list[object]
    call: Callable[[], object]
    reset: Callable[[], object] = lambda: None


def process(words: list[object], **environment: str) -> float:
    line, env = [str(word) for word in words], os.environ | environment
    return timed(lambda: subprocess.run(line, check=True, capture_output=True, env=env))[0]


def measure(feature: Feature) -> tuple[float, float]:
    commands, calls = [], []
    for _ in range(2):
        feature.reset()
        commands.append(process(FACEFOLD + feature.words))
        feature.reset()
        calls.append(timed(feature.call)[0])
        if calls[-1] > 3:
            break
    return min(commands), min(calls)


def photo_features(base: Path, large: bool) -> Iterator[Feature]:
    photos, folder, out = base / f"photos-{large}", base / "library", base / "out"
    if not photos.exists():
        shutil.copytree(DATA / "facescrub", photos) if large else make_album(photos)
    at = ["--library", folder]

    def clear(*folders: Path) -> None:
        for one in folders:
            shutil.rmtree(one, ignore_errors=True)

    def sort() -> None:
        with Library(folder, model=TEST_PACK) as library:
            library.scan(photos)
            library.group()
            library.export(out)

    words = ["sort", photos, out, "--model", TEST_PACK, *at]
    yield Feature("sort", words, sort, lambda: clear(folder, out))
    yield Feature("sort, nothing new", words, sort)
    with Library(folder) as library:
        yield Feature("scan, nothing new", ["scan", photos, *at], lambda: library.scan(photos))
        yield Feature(
            "export", ["export", out, *at], lambda: library.export(out), lambda: clear(out)
        )
        one = library.faces(library.name(1, "One").id)[0].path
        yield Feature("who, one photo", ["who", one, *at], lambda: library.who(one))
        yield Feature("enroll", ["enroll", "One", one, *at], lambda: library.enroll("One", one))

        def untag() -> None:
            for sidecar in photos.rglob("*.xmp"):
                sidecar.unlink()

        yield Feature("tags write", ["tags", "write", *at], library.write_tags, untag)
        untag()


def library_features(base: Path, large: bool) -> Iterator[Feature]:
    folder = synthetic_library(base, 100_000 if large else 1_000)
    at, file = ["--library", folder], base / "decisions.json"
    with Library(folder) as library:
        one = library.people()[20].id

        def undo() -> None:
            if library.history():
                library.undo(99)

        yield Feature("group --full", ["group", "--full", *at], lambda: library.group(full=True))
        yield Feature("people", ["people", "--json", *at], library.people)
        yield Feature(
            "people --around", ["people", "--around", one, *at], lambda: library.around(one)
        )
        yield Feature("faces", ["faces", "--json", *at], lambda: library.faces(every_path=True))
        yield Feature("status", ["status", *at], library.status)
        yield Feature("find", ["find", one, *at], lambda: library.find(one))
        yield Feature("suggest", ["suggest", *at], library.suggestions)
        yield Feature("name", ["name", one, "A", *at], lambda: library.name(one, "A"), undo)
        dump = ["decisions", "dump", file, *at]
        yield Feature("decisions dump", dump, lambda: library.dump_decisions(file))
        undo()


def method_features(base: Path, large: bool) -> Iterator[Feature]:
    count = 100_000 if large else 1_000
    points = synthetic_faces(count).descriptors
    np.save(table := base / "points.npy", points)
    yield Feature("cluster: Whispers", ["cluster", table], lambda: ChineseWhispers().fit(points))
    yield Feature(
        "cluster: Felzenszwalb",
        ["cluster", table, "--method", "felzenszwalb"],
        lambda: Felzenszwalb().fit(points),
    )
    ends = np.random.default_rng(0).integers(count, size=(10 * count, 2))
    np.savetxt(edges := base / "edges.txt", ends, "%d")
    adjacency = sparse.csr_array((np.ones(len(ends)), tuple(ends.T)), (count, count))
    yield Feature("rank", ["rank", edges], lambda: pagerank(adjacency))
    image = Image.open(DATA / "large" / "Kate Rubins.jpg")
    image.resize((2000, 1500) if large else (320, 240)).save(picture := base / "picture.jpg")
    pixels = open_photo(picture).pixels()
    words = ["segment", picture, "--scale", 300, "--sigma", 0.8, "--min-size", 50]
    yield Feature(
        "segment", words, lambda: segment_image(pixels, scale=300, sigma=0.8, min_size=50)
    )
    folder = DATA / "orl" if large else DATA / "orl" / "s1"
    faces = np.array([np.asarray(Image.open(path)).ravel() for path in folder.rglob("*.pgm")])
    yield Feature("eigenfaces", ["eigenfaces", folder], lambda: Eigenfaces().fit(faces))


def start_up(base: Path) -> Iterator[list[object]]:
    lines = [[*FACEFOLD, "--help"], [sys.executable, "-c", "import numpy"]]
    ours, numpy = map(
        statistics.median, zip(*(map(process, lines) for _ in range(15)), strict=True)
    )
    yield ["`--help`, against `import numpy`", ours, numpy, f"{ours / numpy:.2f}x"]
    make_album(album := base / "album")
    np.savetxt(edges := base / "few.txt", [[0, 1], [1, 2], [2, 0]], "%d")
    firsts = {
        "`sort` of the sample, dlib pack": ["sort", album, "OUT", "--model", "dlib"],
        "`rank`": ["rank", edges],
        "`cluster`": ["cluster", edges],
        "`segment`": ["segment", next(album.rglob("*.jpg"))],
    }
    for label, words in firsts.items():
        with tempfile.TemporaryDirectory() as caches:
            first, second = (
                process(
                    [*FACEFOLD, *(f"{caches}/out{run}" if w == "OUT" else w for w in words)],
                    NUMBA_CACHE_DIR=caches,
                    FACEFOLD_CACHE=caches,
                    FACEFOLD_LIBRARY=f"{caches}/library{run}",
                )
                for run in range(2)
            )
        yield [f"First {label}, against the second", first, second, f"+{first - second:.1f} s"]


def main() -> None:
    parts = {"photos": photo_features, "library": library_features, "methods": method_features}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="build the inputs here, once")
    parser.add_argument("--only", nargs="+", choices=[*parts, "start"], default=[*parts, "start"])
    options = parser.parse_args()
    with ExitStack() as stack:
        base = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        base.mkdir(exist_ok=True)
        for name in options.only:
            if name == "start":
                print_markdown(["", "s", "s", ""], start_up(base))
                continue
            small, large = (
                {feature.label: measure(feature) for feature in parts[name](base, size)}
                for size in (False, True)
            )
            print_markdown(
                [name, "small: command, s", "call, s", "large: command, s", "call, s"],
                ([label, *small[label], *large[label]] for label in small),
            )


if __name__ == "__main__":
    main()
