"""`group` on synthetic libraries: time, memory and accuracy, beside dlib's Whispers and DBSCAN.

Our times include reading the catalog and writing people, covers and suggestions back; a command's
also includes starting Python. The peers get an array in memory and return labels.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.synthetic import MATCH_DISTANCE, Synthetic, synthetic_faces
from benchmarks.timing import print_markdown, timed
from facefold import Library
from facefold.people.evaluation import score_groups

LATE_PHOTOS = 100


def add(folder: Path, faces: Synthetic, rows: slice) -> None:
    with Library(folder) as library:
        library.add_descriptors(
            faces.descriptors[rows],
            match_distance=MATCH_DISTANCE,
            photos=faces.photo[rows].tolist(),
            quality=faces.quality[rows],
        )


def ungrouped(base: Path, count: int) -> tuple[Path, Synthetic]:
    """A library of the first `count` faces, built once. The faces go on for more photos."""
    faces, folder = synthetic_faces(count + 4 * LATE_PHOTOS), base / f"ungrouped-{count}"
    if not (built := folder / "built").exists():
        shutil.rmtree(folder, ignore_errors=True)
        add(folder, faces, slice(count))
        built.touch()
    return folder, faces


def by_command(folder: Path) -> tuple[float, int]:
    """Seconds, and peak resident memory in MiB."""
    words = [sys.executable, "-m", "facefold", "group", "--library", str(folder)]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(words, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return time.perf_counter() - start, peak >> 20


def by_library(folder: Path) -> tuple[float, int]:
    with Library(folder) as library:
        return timed(library.group)[0], 0


def ours(source: Path, faces: Synthetic, count: int, way: str) -> tuple[float, int, float, float]:
    """A first grouping's seconds and memory, the seconds for the late photos, and BCubed F."""
    run = {"command": by_command, "Library": by_library}[way]
    end = int(np.searchsorted(faces.photo, faces.photo[count] + LATE_PHOTOS))
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(source, Path(scratch, "library"))
        seconds, peak = run(folder)
        add(folder, faces, slice(count, end))
        late = run(folder)[0]
        with Library(folder) as library:
            person = library.descriptors()[1].person
    return seconds, peak, late, score_groups(faces.truth[:count], person[:count]).bcubed.f


def peer(name: str, descriptors: np.ndarray, cutoff: float) -> tuple[float, np.ndarray]:
    radius = float(np.sqrt(2 * cutoff))  # The same cutoff, between unit vectors.
    if name == "dbscan":
        from sklearn.cluster import DBSCAN

        return timed(lambda: DBSCAN(radius, min_samples=2, n_jobs=-1).fit_predict(descriptors))
    import dlib

    vectors = [dlib.vector(row) for row in descriptors.tolist()]
    return timed(lambda: np.array(dlib.chinese_whispers_clustering(vectors, radius)))


def measure(options: argparse.Namespace, count: int) -> Iterator[list[object]]:
    source, faces = ungrouped(options.libraries, count)
    for way in options.ways:
        runs = [ours(source, faces, count, way) for _ in range(options.repeats)]
        seconds, peak, late, f = (min(column) for column in zip(*runs, strict=True))
        yield [f"{count:,}", way, seconds, peak or "", f"{f:.4f}", late]
    for name in options.peers:
        for cutoff in options.cutoffs:
            seconds, labels = peer(name, faces.descriptors[:count], cutoff)
            f = score_groups(faces.truth[:count], labels).bcubed.f
            yield [f"{count:,}", f"{name} at {cutoff}", seconds, "", f"{f:.4f}", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", nargs="+", type=int, default=[13_000, 100_000])
    parser.add_argument("--ways", nargs="*", default=["command", "Library"])
    parser.add_argument("--peers", nargs="*", choices=["dlib", "dbscan"], default=["dbscan"])
    parser.add_argument("--cutoffs", nargs="+", type=float, default=[0.45], help="for the peers")
    parser.add_argument("--repeats", type=int, default=3, help="of ours; the least time counts")
    parser.add_argument(
        "--libraries", type=Path, default=Path(tempfile.gettempdir(), "facefold-grouping")
    )
    options = parser.parse_args()
    source, faces = ungrouped(options.libraries, 8000)
    ours(source, faces, 8000, "Library")  # Compiles the kernels, if nothing has yet.
    print_markdown(
        ["Faces", "Way", "Seconds", "Peak MiB", "BCubed F", f"{LATE_PHOTOS} more photos, seconds"],
        (row for count in options.faces for row in measure(options, count)),
    )


if __name__ == "__main__":
    main()
