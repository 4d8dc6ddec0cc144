"""Videos made from LFW photos: who reaches their folder, how fast, and in how much memory.

    python -m benchmarks.videos accuracy|speed|memory [--folder FOLDER]

The videos are kept in FOLDER, since encoding them takes minutes.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.films import Coding, Shot, filmed, repeated, write_video
from benchmarks.timing import DATA, TEST_PACK, print_markdown, timed
from facefold import Library

CODINGS = [
    Coding("mp4", "libx264", 1, rate=15),
    Coding("mp4", "libx264", 2, (1440, 810), rate=6),
    Coding("mkv", "libx264", 10, rate=15),
    Coding("mov", "libx265", 3, rate=15),
    Coding("mts", "libx264", 0.5, rate=15),
    Coding("avi", "mpeg4", 5, rate=15, bits_a_pixel=0.4),
    Coding("3gp", "h263", 1.5, (352, 288), rate=15, bits_a_pixel=0.4),
    Coding("webm", "libvpx-vp9", 8, rate=15),
]
PHONES = {
    "1080p H.264": (Coding(size=(1920, 1080), bits_a_pixel=0.25), 4),
    "1080p HEVC": (Coding("mov", "libx265", size=(1920, 1080), bits_a_pixel=0.13), 2),
    "4K H.264": (Coding("mov", size=(3840, 2160), bits_a_pixel=0.18), 2),
}
"""Each with its number of four-second shots."""
ENROLLED = 2


def people_with(least: int) -> dict[str, list[Path]]:
    folders = (folder for folder in sorted((DATA / "lfw").iterdir()) if folder.is_dir())
    photos = {folder.name: sorted(folder.iterdir()) for folder in folders}
    return {name: own for name, own in photos.items() if len(own) >= least}


def make_cast(folder: Path, seed: int) -> dict[str, list[str]]:
    """Two photos each of 80 people, and videos of their others. Returns who is in which."""
    if (folder / "truth.json").exists():
        return json.loads((folder / "truth.json").read_text())
    random = np.random.default_rng(seed)
    everyone = people_with(ENROLLED + 2)
    cast = random.choice(sorted(everyone), 80, replace=False).tolist()
    for name in cast:
        (folder / name).mkdir(parents=True, exist_ok=True)
        for photo in everyone[name][:ENROLLED]:
            shutil.copy(photo, folder / name)
    truth = {}
    for number, coding in enumerate(CODINGS * 3):
        names = random.choice(cast, 9, replace=False).tolist()
        photos = [random.choice(everyone[name][ENROLLED:]) for name in names]
        # Everyone is on screen for two seconds only, and no cut falls on a key frame on purpose.
        shots = [Shot([], random.uniform(0.1, 2))]
        shots += [Shot(part, 2) for part in np.split(np.array(photos), [1, 3, 4, 6, 7])]
        path = folder / f"{number}.{coding.suffix}"
        truth[write_video(path, filmed(shots, coding, number), coding).name] = names
    (folder / "truth.json").write_text(json.dumps(truth))
    return truth


def accuracy(folder: Path, seed: int) -> None:
    """A folder is a person's if their still photos are in it. Nobody is named or corrected."""
    photos = folder / f"cast-{seed}"
    truth = make_cast(photos, seed)
    with tempfile.TemporaryDirectory() as scratch:
        with Library(Path(scratch, "library"), model=TEST_PACK) as library:
            library.scan(photos)
            library.group()
            library.export(out := Path(scratch, "out"), mode="symlink")
        placed = set()
        for home in (each for each in out.iterdir() if each.is_dir()):
            stills = {path.stem.rpartition("_")[0] for path in home.glob("*.jpg")}
            placed |= {
                (path.name, frozenset(stills)) for path in home.iterdir() if path.name in truth
            }
    rows = []
    for number, coding in [*enumerate(CODINGS), (None, None)]:
        videos = list(truth)[number :: len(CODINGS)] if coding else list(truth)
        wanted = {(video, name) for video in videos for name in truth[video]}
        made = [(video, names) for video, names in placed if video in videos and names]
        reached = wanted & {(video, name) for video, names in made for name in names}
        wrong = sum(names.isdisjoint(truth[video]) for video, names in made)
        label = f"{coding.codec} in {coding.suffix}, {coding.key_seconds:g} s" if coding else "All"
        rows.append([label, len(wanted), len(reached) / len(wanted), wrong / max(len(made), 1)])
    print_markdown(["Codec, key frames", "Appearances", "Reach their folder", "Wrong"], rows)


def phone_clip(folder: Path, kind: str) -> Path:
    coding, shots = PHONES[kind]
    path = folder / f"{kind}.{coding.suffix}"
    if not path.exists():
        photos = [own[0] for own in people_with(1).values()]
        scenes = [Shot(photos[3 * n : 3 * n + 1 + n % 3], 4) for n in range(shots)]
        write_video(path, filmed(scenes, coding), coding)
    return path


def scan_command(videos: Path, library: Path) -> list[str]:
    scan = ["scan", videos, "--library", library, "--model", TEST_PACK]
    return [sys.executable, "-m", "facefold", *map(str, scan)]


def count_people(descriptors: np.ndarray) -> int:
    """The same rule for both sides: a face far from all that came before is someone new."""
    people: list[np.ndarray] = []
    for descriptor in descriptors:
        if all(descriptor @ other < 0.5 for other in people):
            people.append(descriptor)
    return len(people)


def speed(folder: Path, kinds: list[str], clips: int, seconds: int) -> None:
    """Whole commands, start-up included. Each side has every core."""
    rows = []
    for kind in kinds:
        source = phone_clip(folder, kind)
        with tempfile.TemporaryDirectory() as scratch:
            videos, library, theirs = (
                Path(scratch, name) for name in ("in", "library", "peer.npy")
            )
            videos.mkdir()
            times = max(seconds // (4 * PHONES[kind][1]), 1)
            for number in range(clips):
                with repeated(source, videos / f"{number}{source.suffix}", times).open(
                    "ab"
                ) as file:
                    file.write(b"\0\0\0\x0cfree" + number.to_bytes(4))  # so that none is a copy
            peer = [sys.executable, "-m", "benchmarks.video_peer", videos, TEST_PACK, theirs]
            took = [
                timed(lambda words=words: subprocess.run(words, check=True, capture_output=True))[0]
                for words in (scan_command(videos, library), peer)
            ]
            with Library(library) as opened:
                found = (
                    count_people(opened.descriptors()[1].descriptors),
                    count_people(np.load(theirs)),
                )
        rows.append(
            [kind, f"{clips} x {times * 4 * PHONES[kind][1]} s", *took, took[1] / took[0], *found]
        )
    print_markdown(
        ["Video", "Clips", "facefold, s", "OpenCV, s", "Ratio", "People", "OpenCV's"], rows
    )


def memory(folder: Path) -> None:
    rows = []
    for times in (1, 10, 40):
        with tempfile.TemporaryDirectory() as scratch:
            path = repeated(phone_clip(folder, "1080p H.264"), Path(scratch, "a.mp4"), times)
            scan, peak = psutil.Popen(scan_command(path, Path(scratch, "library"))), 0
            while scan.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, sum(p.memory_info().rss for p in (scan, *scan.children())))
                time.sleep(0.05)
            rows.append([16 * times, path.stat().st_size >> 20, peak >> 20])
    print_markdown(["Seconds", "File, MiB", "Peak of all processes, MiB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed", "memory"])
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "facefold-videos")
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=PHONES, default=list(PHONES))
    parser.add_argument("--clips", type=int, default=2)
    parser.add_argument("--seconds", type=int, default=32)
    given = parser.parse_args()
    given.folder.mkdir(exist_ok=True)
    if given.what == "accuracy":
        accuracy(given.folder, given.seed)
    elif given.what == "speed":
        speed(given.folder, given.kinds, given.clips, given.seconds)
    else:
        memory(given.folder)
