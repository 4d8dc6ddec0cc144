"""Decoding, walking and exporting, beside the plain ways of doing each.

python -m benchmarks.photo_files decode
python -m benchmarks.photo_files export --photos 100000
"""

import argparse
import hashlib
import io
import os
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from benchmarks.timing import DATA, print_markdown, timed
from facefold.export import export_photos
from facefold.photos import open_photo, walk
from facefold.records import Appearance

Row = tuple[object, ...]


def with_pillow(data: bytes, reduction: int) -> object:
    image = Image.open(io.BytesIO(data))
    image.draft("RGB", (image.width // reduction, image.height // reduction))
    return np.asarray(image.convert("RGB"))


def with_opencv(data: bytes, reduction: int) -> object:
    flag = cv2.IMREAD_COLOR if reduction == 1 else getattr(cv2, f"IMREAD_REDUCED_COLOR_{reduction}")
    return cv2.imdecode(np.frombuffer(data, np.uint8), flag)


def with_facefold(data: bytes, reduction: int) -> object:
    return open_photo(data).pixels(1 / reduction)


def floor(data: bytes, reduction: int) -> object:
    """Grey at 1/8 is little more than undoing the Huffman code, which every decode must do."""
    return simplejpeg.decode_jpeg(data, "GRAY", min_width=1, min_height=1)


def decode_rows(folder: Path) -> Iterator[Row]:
    cv2.setNumThreads(1)
    files = [path.read_bytes() for path in sorted(folder.glob("*.jpg"))]

    def milliseconds(decode: Callable[[bytes, int], object], reduction: int) -> float:
        return 1000 * np.mean([timed(partial(decode, data, reduction), 2)[0] for data in files])

    for reduction in (1, 2, 4, 8):
        decoders = (with_facefold, with_pillow, with_opencv, floor)
        yield f"1/{reduction}", *(milliseconds(decode, reduction) for decode in decoders)


def make_originals(folder: Path, count: int, size: int) -> list[Appearance]:
    """500 to a folder, each of one of 200 people. Export does not decode, so they are noise."""
    chance = random.Random(0)
    appearances = []
    for number in range(count):
        path = folder / str(number // 500) / f"IMG_{number:06}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        content = chance.randbytes(size)
        path.write_bytes(content)
        digest, people = hashlib.sha256(content).hexdigest(), ((chance.randrange(200), None),)
        appearances.append(
            Appearance(digest, path, size, path.stat().st_mtime_ns, True, people, False)
        )
    return appearances


def copy_loop(appearances: list[Appearance], out: Path, *, durable: bool) -> None:
    for each in appearances:
        folder = out / str(each.people[0][0])
        folder.mkdir(parents=True, exist_ok=True)
        copy = shutil.copy2(each.path, folder)
        if durable:
            with Path(copy).open("rb+") as file:
                os.fsync(file.fileno())


def export_rows(root: Path, count: int, size: int) -> Iterator[Row]:
    photos = root / "photos"
    appearances = make_originals(photos, count, size)
    named = [replace(each, people=((1, f"Name {each.people[0][0]}"),)) for each in appearances]
    jobs = {
        "walk": lambda: sum(1 for _ in walk([photos])),
        "`rglob` and `stat`": lambda: sum(path.stat().st_size for path in photos.rglob("*.jpg")),
        "first export": lambda: export_photos(appearances, root / "out"),
        "export again": lambda: export_photos(appearances, root / "out"),
        "export after naming everyone": lambda: export_photos(named, root / "out"),
        "first export, hard links": lambda: export_photos(named, root / "links", mode="hardlink"),
        "`shutil.copy2`, then `sync`": lambda: (
            copy_loop(appearances, root / "a", durable=False),
            os.sync(),
        ),
        "`shutil.copy2` and `fsync` each": lambda: copy_loop(appearances, root / "b", durable=True),
    }
    for label, job in jobs.items():
        os.sync()
        seconds = timed(job)[0]
        yield label, seconds, round(1e6 * seconds / count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["decode", "export"])
    parser.add_argument("--jpegs", type=Path, default=DATA / "large", help="a folder to decode")
    parser.add_argument("--photos", type=int, default=20_000, help="how many to export")
    parser.add_argument("--kilobytes", type=int, default=4, help="the size of each")
    options = parser.parse_args()
    if options.what == "decode":
        header = ["Scale", "facefold, ms", "Pillow `draft`", "OpenCV", "Floor"]
        print_markdown(header, decode_rows(options.jpegs))
        return
    with tempfile.TemporaryDirectory() as root:
        rows = export_rows(Path(root), options.photos, options.kilobytes * 1024)
        print_markdown(["Work", "Seconds", "µs a photo"], rows)


if __name__ == "__main__":
    main()
