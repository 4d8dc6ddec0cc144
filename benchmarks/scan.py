"""`facefold scan` beside its peers: whole processes, the same weights, the same photos.

    python -m benchmarks.scan [PART...] [--photos N] [--repeats N] [--prepare]

large: 12 MP photos of one person or none; groups: group photos enlarged to 12 MP; lfw: small
photos; dlib: face_recognition's recipe on a few large photos, scaled to all of them; memory: the
peak at two library sizes; rescan: a second scan with nothing new.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.scan_photos import folder_of
from benchmarks.timing import TEST_PACK, print_markdown, timed

# Part: the kind of photos, their number, and the peers.
PARTS = {
    "large": ("large", 200, ["opencv", "decode-quarter", "decode-full"]),
    "groups": ("groups", 116, ["opencv", "decode-quarter"]),
    "lfw": ("lfw", 1000, ["opencv", "opencv-enlarging"]),
    "dlib": ("large", 200, ["face-recognition"]),
    "memory": ("lfw", 5000, []),
    "rescan": ("lfw", 2000, []),
}
SLOW_PEER_PHOTOS = 6


def facefold(library: str, *arguments: str | Path) -> list[str]:
    return [sys.executable, "-m", "facefold", *map(str, arguments), "--library", library]


def scan(library: str, photos: Path) -> list[str]:
    return facefold(library, "scan", photos, "--model", TEST_PACK, "--device", "cpu")


def output(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def time_scan(photos: Path) -> tuple[float, int]:
    """Seconds to scan into a new library, and the faces in it afterwards."""
    with tempfile.TemporaryDirectory() as library:
        seconds, _ = timed(lambda: output(scan(library, photos)))
        return seconds, len(json.loads(output(facefold(library, "faces", "--json"))))


def time_peer(name: str, photos: Path, count: int) -> tuple[float, int]:
    def run(limit: int) -> tuple[float, int]:
        peer = [sys.executable, "-m", "benchmarks.scan_peers", name, str(photos), str(TEST_PACK)]
        return timed(lambda: int(output([*peer, "--limit", str(limit)])))

    if name != "face-recognition" or count <= SLOW_PEER_PHOTOS:
        return run(count)
    (start_up, _), (seconds, faces) = run(0), run(SLOW_PEER_PHOTOS)
    share = SLOW_PEER_PHOTOS / count
    return start_up + (seconds - start_up) / share, round(faces / share)


def side_by_side(photos: Path, count: int, peers: list[str], repeats: int) -> None:
    runs: dict[str, list[tuple[float, int]]] = {name: [] for name in ["facefold", *peers]}
    for _ in range(repeats):
        runs["facefold"].append(time_scan(photos))
        for name in peers:
            runs[name].append(time_peer(name, photos, count))
    ours, _ = min(runs["facefold"])
    best = {name: min(results) for name, results in runs.items()}
    print_markdown(
        ["Program", "Seconds", "Faces", "Its time over ours"],
        ([name, seconds, faces, seconds / ours] for name, (seconds, faces) in best.items()),
    )


def peak_mebibytes(photos: Path) -> int:
    """Resident memory summed over the process tree, so shared libraries count once a process."""
    with tempfile.TemporaryDirectory() as library:
        quiet = subprocess.DEVNULL
        process, peak = psutil.Popen(scan(library, photos), stdout=quiet, stderr=quiet), 0
        while process.poll() is None:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
            time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
    return peak >> 20


def memory(count: int, cache: Path) -> Iterator[list[object]]:
    for kind, size in (("lfw", count // 5), ("lfw", count), ("large", 20), ("large", 200)):
        yield [kind, size, peak_mebibytes(folder_of(kind, size, cache))]


def rescan(photos: Path) -> list[float]:
    with tempfile.TemporaryDirectory() as library:
        first, _ = timed(lambda: output(scan(library, photos)))
        again, _ = timed(lambda: output(scan(library, photos)), repeats=3)
    return [first, again, 100 * again / first]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, "all"], default="all")
    parser.add_argument("--photos", type=int, help="how many, in place of each part's own number")
    parser.add_argument("--repeats", type=int, default=1, help="report the best of this many")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "facefold-bench"))
    parser.add_argument("--prepare", action="store_true", help="only build the photos")
    options = parser.parse_args()
    for part in PARTS if "all" in options.parts else options.parts:
        kind, count, peers = PARTS[part]
        count = options.photos or count
        photos = folder_of(kind, count, options.cache)
        sizes = [photo.stat().st_size for photo in photos.iterdir()]
        print(f"\n{part}: {len(sizes)} photos of {sum(sizes) / len(sizes) / 1e3:,.0f} kB\n")
        if options.prepare:
            continue
        if part == "memory":
            print_markdown(["Kind", "Photos", "Peak MiB"], memory(count, options.cache))
        elif part == "rescan":
            print_markdown(["First scan, s", "Rescan, s", "Percent"], [rescan(photos)])
        else:
            side_by_side(photos, len(sizes), peers, options.repeats)


if __name__ == "__main__":
    main()
