"""An event's delivery, and keeping a large library up to date, through the commands.

python -m benchmarks.deliveries event --seeds 5
python -m benchmarks.deliveries update --photos 10000
"""

import argparse
import csv
import hashlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.timing import DATA, TEST_PACK, print_markdown, timed
from facefold import Library
from facefold.records import Box

Row = tuple[object, ...]
LABELLED = Box(125, 125, 1, 1)
"""An LFW label is about the face in the middle. Other faces in its photo have none."""


def facefold(library: Path, *words: object, check: bool = True) -> subprocess.CompletedProcess:
    command = [sys.executable, "-m", "facefold", "--library", library, *words]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=check)


def digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def unzipped(path: Path) -> list[bytes]:
    if not path.exists():
        return []
    with zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in archive.namelist()]


def event_rows(root: Path, options: argparse.Namespace) -> Iterator[Row]:
    """Everyone else in the set is at the event too, and is on no roster."""
    lfw, photos = options.data / "lfw", defaultdict(list)
    with (lfw / "labels.csv").open() as table:
        for label in csv.DictReader(table):
            photos[label["person"]].append(lfw / label["path"])
    owner = {digest(path.read_bytes()): (name, path) for name in photos for path in photos[name]}
    scanned = options.scanned or root / "scanned"
    facefold(scanned, "scan", lfw, "--model", options.pack)
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        rng = np.random.default_rng(seed)
        guests = rng.choice([name for name in photos if len(photos[name]) > 2], 200, replace=False)
        selfies = {name: photos[name][rng.integers(len(photos[name]))] for name in guests}
        library, out = shutil.copytree(scanned, root / f"library{seed}"), root / f"out{seed}"
        with (roster := root / "roster.csv").open("w", newline="") as table:
            csv.writer(table).writerows([("name", "photo"), *selfies.items()])
        enrolled = facefold(library, "enroll", "--roster", roster, check=False)
        stopped = "nobody was enrolled" in enrolled.stderr
        if stopped:
            enrolled = facefold(library, "enroll", "--roster", roster, "--checked", check=False)
        facefold(library, "export", out, "--zip", "--only", "named")
        shares, wrong, beside = [], 0, []
        with Library(library) as opened:
            for name in guests:
                got = [owner[digest(content)] for content in unzipped(out / f"{name}.zip")]
                assert not {path for _, path in got} & set(selfies.values())
                shares.append(sum(who == name for who, _ in got) / (len(photos[name]) - 1))
                for path in (path for who, path in got if who != name):
                    faces = [face for face in opened.faces(photo=path) if face.name == name]
                    if any(face.box.overlap(LABELLED) for face in faces):
                        wrong += 1
                        print(f"wrong: {path.name} to {name}", file=sys.stderr)
                    else:
                        beside.append(path)
                        print(f"beside: {path.name} to {name}", file=sys.stderr)
            opted_out = guests[:20].tolist()
            opened.export(out, zip=True, without=opted_out)
        given = {
            owner[digest(each)][1] for zipped in out.glob("*.zip") for each in unzipped(zipped)
        }
        theirs = {path for name in opted_out for path in photos[name]} - {*selfies.values()}
        others = {path for _, path in owner.values()} - theirs - {*selfies.values()}
        refused = enrolled.stderr.count("left out line")
        leaked = f"{len(theirs & given)} of {len(theirs)}"
        arrived = float(np.mean(shares))
        yield seed, stopped, refused, arrived, wrong, len(beside), leaked, len(others - given)
        shutil.rmtree(library), shutil.rmtree(out)


def update_rows(root: Path, options: argparse.Namespace) -> Iterator[Row]:
    """Past the set's own size, its photos come again mirrored."""
    originals = sorted((options.data / "lfw").glob("*/*.jpg"))
    for number, path in enumerate(islice(cycle(originals), options.photos)):
        copy = root / "photos" / str(number // 200) / f"{number}.jpg"
        copy.parent.mkdir(parents=True, exist_ok=True)
        if number < len(originals):
            shutil.copy(path, copy)
        else:
            ImageOps.mirror(Image.open(path)).save(copy, quality=90 - number // len(originals))
    words = "sort", root / "photos", root / "out", "--model", options.pack
    first = timed(lambda: facefold(root / "library", *words))[0]
    yield "First sort", first, "100%"
    again = timed(lambda: facefold(root / "library", "update"), 3)[0]
    yield "`update` with nothing new", again, f"{again / first:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["event", "update"])
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of labelled sets")
    parser.add_argument("--pack", default=str(TEST_PACK))
    parser.add_argument("--seeds", type=int, default=5, help="how many rosters to draw")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--scanned", type=Path, help="a library in which to keep the scan of LFW")
    parser.add_argument("--photos", type=int, default=10_000, help="how many to sort")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        if options.what == "event":
            header = ["Seed", "Stopped", "Refused", "Arrived", "Wrong", "By an unlabelled face"]
            header += ["Leaked from 20 opt-outs", "Others withheld"]
            print_markdown(header, event_rows(Path(root), options))
        else:
            print_markdown(["Command", "Seconds", "Share"], update_rows(Path(root), options))


if __name__ == "__main__":
    main()
