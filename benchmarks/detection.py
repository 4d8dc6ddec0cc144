"""How many faces of group photos the scan finds, and at what cost.

    python -m benchmarks.detection [--model FOLDER] [--forms as-is 12mp sideways upside-down]

A valid face 32 px or taller counts as found when a box overlaps it by 0.4. Precision is over every
box that we report, of any size: one that matches no box of the WIDER FACE labels is false.
"""

import argparse
import csv
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from benchmarks.timing import DATA, TEST_PACK, print_markdown
from facefold.photos import jpeg_bytes, open_photo
from facefold.records import Box
from facefold.vision.faces import find_faces
from facefold.vision.packs import find_pack

FOLDER = DATA / "wider"
OVERLAP = 0.4
WANTED_HEIGHT = 32
TURNS = {"as-is": 0, "12mp": 0, "sideways": 1, "upside-down": 2}

Labels = list[tuple[Box, bool]]
"""Each labelled box, and whether it has to be found."""


def read_labels() -> dict[str, Labels]:
    labels = defaultdict(list)
    with (FOLDER / "boxes.csv").open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            box = Box(*(int(row[field]) for field in Box._fields))
            labels[row["path"]].append((box, row["invalid"] == "0" and box.height >= WANTED_HEIGHT))
    return labels


def in_form(name: str, labels: Labels, form: str) -> tuple[bytes, Labels]:
    """A photo's file, enlarged or turned, with its labels moved to match."""
    if form == "as-is":
        return (FOLDER / name).read_bytes(), labels
    pixels = open_photo(FOLDER / name).pixels()
    if form == "12mp":
        zoom = math.sqrt(12e6 / (pixels.shape[0] * pixels.shape[1]))
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        labels = [(Box(*(round(side * zoom) for side in box)), wanted) for box, wanted in labels]
    for _ in range(TURNS[form]):
        width = pixels.shape[1]
        labels = [(Box(t, width - x - w, h, w), wanted) for (x, t, w, h), wanted in labels]
        pixels = np.rot90(pixels)
    return jpeg_bytes(pixels, quality=92), labels


def matches(boxes: Sequence[Box], labels: Labels) -> list[bool]:
    """For each box that matches a label of its own, whether that label had to be found."""
    left, matched = list(labels), []
    for box in boxes:
        best = max(left, key=lambda label: box.overlap(label[0]), default=None)
        if best is not None and box.overlap(best[0]) >= OVERLAP:
            left.remove(best)
            matched.append(best[1])
    return matched


def measure(find: Callable[[bytes], list[Box]], form: str, every: int = 1) -> dict[str, float]:
    """Recall, precision and CPU milliseconds a photo, on one photo in `every`."""
    wanted = found = reported = true = 0
    seconds = []
    for name, as_labelled in sorted(read_labels().items())[::every]:
        photo, labels = in_form(name, as_labelled, form)
        start = time.process_time()
        boxes = find(photo)
        seconds.append(time.process_time() - start)
        matched = matches(boxes, labels)
        wanted += sum(has_to_be_found for _, has_to_be_found in labels)
        found += sum(matched)
        reported += len(boxes)
        true += len(matched)
    return {
        "recall": found / wanted,
        "precision": true / max(reported, 1),
        "faces": reported,
        "ms": 1000 * float(np.mean(seconds)),
    }


def ours(model: str) -> Callable[[bytes], list[Box]]:
    networks = find_pack(model).load(device="cpu")
    return lambda photo: [face.box for face in find_faces(open_photo(photo), networks)]


def opencv(side: int) -> Callable[[bytes], list[Box]]:
    detector = cv2.FaceDetectorYN.create(str(TEST_PACK / "detector.onnx"), "", (side, side), 0.7)

    def find(photo: bytes) -> list[Box]:
        pixels = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR)
        zoom = min(side / max(pixels.shape), 1)
        small = cv2.resize(pixels, None, fx=zoom, fy=zoom)
        detector.setInputSize(small.shape[1::-1])
        rows = detector.detect(small)[1]
        return [] if rows is None else [Box(*map(round, row[:4] / zoom)) for row in rows]

    return find


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=str(TEST_PACK))
    parser.add_argument("--forms", nargs="+", choices=TURNS, default=list(TURNS))
    parser.add_argument("--every", type=int, default=1, help="use one photo in this many")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    finders = {"facefold": ours(options.model)}
    if not options.no_peers:
        finders |= {f"FaceDetectorYN, {side} px": opencv(side) for side in (640, 1024)}

    def rows() -> Iterator[list[object]]:
        for form in options.forms:
            for name, find in finders.items():
                yield [form, name, *measure(find, form, options.every).values()]

    print_markdown(["Photos", "Detector", "Recall", "Precision", "Faces", "CPU ms"], rows())


if __name__ == "__main__":
    main()
