"""Real commands that are killed, interrupted, doubled or short of disk."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from facefold import Library
from tests.conftest import lacking
from tests.support import FACEFOLD, hashes, run

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

# A moment is a count of the steps that a command takes: SQL statements and file operations.
# Unlike a delay, that is the same on every machine, and never lands in an idle import.
KILLER = """
import os, signal, sqlite3, sys
from facefold.cli import main
from facefold.scan import run

run.BATCH_SECONDS = 0
fatal, steps = int(sys.argv.pop(1)), 0

def step(*_):
    global steps
    steps += 1
    if steps == fatal:
        os.killpg(0, signal.SIGKILL)

def audit(event, args):
    if event.startswith(("os.", "shutil.", "open")) and "arena" in repr(args):
        step()

def connect(*args, real=sqlite3.connect, **options):
    connection = real(*args, **options)
    connection.set_trace_callback(lambda sql: sql.startswith(("SELECT", "PRAGMA")) or step())
    return connection

sqlite3.connect = connect
sys.addaudithook(audit)
try:
    main()
finally:
    print(steps)
"""


class Arena:
    """Photos, a library and an export, which can be put back as they were."""

    def __init__(self, base, album, pack):
        self.folder, self.saved, self.pack = base / "arena", base / "saved", pack
        self.photos, self.out = self.folder / "photos", self.folder / "out"
        self.library = self.folder / "library"
        shutil.copytree(album.folder, self.photos)

    def words(self, command):
        words = {
            "sort": ["sort", self.photos, self.out, "--model", self.pack],
            "export": ["export", self.out],
            "tags write": ["tags", "write"],
            "models use": ["models", "use", self.pack],
        }[command]
        return [*map(str, words), "--library", str(self.library)]

    def prepare(self, command):
        if command != "sort":
            with Library(self.library, model="dlib") as library:
                library.scan(self.photos)
                library.group()
                library.name(1, "First")
                library.export(self.out)
                library.name(2, "Second")
                library.name(3, "Second")
                library.reject(library.faces(1)[0].id)
                library.assign("Third", [face.id for face in library.faces(4)[:2]])
        shutil.copytree(self.folder, self.saved)

    def reset(self):
        for child in self.folder.iterdir():
            shutil.rmtree(child)
        shutil.copytree(self.saved, self.folder, dirs_exist_ok=True)

    def files(self):
        bookkeeping = ("library/", "out/.facefold-export")
        return {k: v for k, v in hashes(self.folder).items() if not k.startswith(bookkeeping)}

    def state(self):
        with Library(self.library) as library:
            decisions = [decision.what for decision in library.history()]
            return self.files(), library.faces(every_path=True), decisions, library.status()


def killed_at(step, words):
    killer = [sys.executable, "-c", KILLER, str(step), *words]
    return subprocess.run(killer, capture_output=True, text=True, start_new_session=True)


@pytest.mark.parametrize(
    ("command", "kills"), [("sort", 14), ("export", 16), ("tags write", 10), ("models use", 10)]
)
def test_a_rerun_after_a_kill_ends_as_an_undisturbed_run(
    command, kills, album, pack_folder, tmp_path
):
    arena = Arena(tmp_path, album, pack_folder)
    arena.prepare(command)
    before, words = arena.files(), arena.words(command)
    undisturbed = killed_at(0, words)
    assert undisturbed.returncode == 0, undisturbed.stderr
    steps, expected = int(undisturbed.stdout.split()[-1]), arena.state()
    whole = {*before.values(), *expected[0].values()}
    originals = {name: digest for name, digest in before.items() if name.startswith("photos/")}
    chance = random.Random(command)
    for part in range(kills):
        arena.reset()
        step = 1 + int((part + chance.random()) / kills * steps * 0.98)
        assert killed_at(step, words).returncode == -signal.SIGKILL
        files = arena.files()
        assert originals.items() <= files.items()
        assert {digest for name, digest in files.items() if "partial" not in name} <= whole
        rerun = run(*words)
        assert rerun.returncode == 0, rerun.stderr
        assert arena.state() == expected, f"killed at step {step} of {steps}"


@pytest.fixture
def small_disk(tmp_path):
    (mount := tmp_path / "arena").mkdir()
    words = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", mount]
    if not shutil.which("mount") or subprocess.run(words, capture_output=True).returncode:
        lacking("the right to mount a small file system")
    yield mount
    subprocess.run(["umount", "--lazy", mount], check=True)


@pytest.mark.parametrize(
    ("command", "rooms"),
    [("sort", [0, 600, 1500]), ("export", [0, 40]), ("tags write", [40]), ("models use", [150])],
)
def test_a_rerun_after_a_full_disk_ends_as_an_undisturbed_run(
    command, rooms, small_disk, album, pack_folder, tmp_path
):
    arena = Arena(tmp_path, album, pack_folder)
    arena.prepare(command)
    words = arena.words(command)
    assert run(*words).returncode == 0
    expected = arena.state()
    for kilobytes in rooms:
        arena.reset()
        ballast = small_disk / "ballast"
        ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - kilobytes * 1024))
        full = run(*words)
        assert full.returncode == 1
        assert "space" in full.stderr
        assert "Traceback" not in full.stderr
        ballast.unlink()
        assert run(*words).returncode == 0
        assert arena.state() == expected


def test_two_sorts_at_once_end_as_one(album, pack_folder, tmp_path):
    arena = Arena(tmp_path, album, pack_folder)
    arena.prepare("sort")
    words = [*FACEFOLD, *arena.words("sort")]
    pair = [subprocess.Popen(words, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    errors = [process.communicate()[1] for process in pair]
    assert 0 in [process.returncode for process in pair]
    assert "Traceback" not in "".join(errors)
    together = arena.state()
    arena.reset()
    run(*arena.words("sort"))
    assert arena.state() == together


def test_ctrl_c_says_how_to_resume_and_the_scan_resumes(album, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for number in range(40):
        for path in album.truth:
            (photos / f"{number}{path.name}").write_bytes(path.read_bytes() + bytes(number))
    words = ["scan", str(photos), "--library", str(tmp_path / "library"), "--model", "dlib"]
    with Library(tmp_path / "library") as library:
        scan = subprocess.Popen(
            [*FACEFOLD, *words], stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        while not library.status().photos and scan.poll() is None:
            time.sleep(0.05)
        os.killpg(scan.pid, signal.SIGINT)
        errors = scan.communicate()[1]
        assert scan.returncode == 130
        assert errors.splitlines()[-1].endswith("run the same command again to carry on.")
        assert "Traceback" not in errors
        saved = sorted({Path(face.path) for face in library.faces()})
        assert 0 < library.scan(saved).unchanged == len(saved) < 40 * len(album.truth)
