"""Runs a job with a fault at each of its file operations in turn, and checks the rerun.

A script, so that it forks from a process without the test run's threads.
"""

import errno
import io
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import pytest
from PIL import Image

from facefold.errors import ExportError, FacefoldError
from facefold.export import write_tags
from facefold.export.audience import Audience
from facefold.export.rendering import Rendering
from facefold.records import Box, Region
from tests.export.shelf import Shelf, picture

WRITES = {"os.link", "os.symlink", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.utime"}
HANDED_OVER = ("zips", "private", "album", "album zip")


def handing_over(shelf, job):
    """Each of these adds, replaces and removes something that an earlier run made."""
    one = shelf.add("one.jpg", 1, 2, content=picture(1, comment="Anna and Bo"))
    two = shelf.add("two.png", 2, content=picture(2, "PNG"))
    gone = shelf.add("gone.jpg", 3, content=picture(3))
    shelf.names = {1: "Anna", 2: "Bo", 3: "Cy"}
    private = Rendering(private=True)
    if job == "zips":
        shelf.export(zipped=True, rendering=private)
        gone.unlink()
        del shelf.known[gone]
        shelf.names[1] = "Ann"
        without = Audience(withheld=shelf.hashes(two))
        return lambda: shelf.export(zipped=True, rendering=private, audience=without)
    if job == "private":
        shelf.export()
        shelf.regroup(two, 1, 2)
        without = Audience(withheld=shelf.hashes(gone))
        return lambda: shelf.export(rendering=private, audience=without)
    options = {"out": shelf.out.with_suffix(".zip"), "zipped": True} if job == "album zip" else {}
    shelf.album(one, gone, rendering=Rendering(max_size=40), **options)
    smaller = Rendering(max_size=20, dates=dict.fromkeys(shelf.hashes(two), "2020-01-02"))
    return lambda: shelf.album(one, two, rendering=smaller, dropped=shelf.hashes(gone), **options)


def prepared(root, job):
    """A shelf, and the job that is about to change much of its export or its tags."""
    shutil.rmtree(root, ignore_errors=True)
    shelf = Shelf(root)
    if job == "tags":
        file = io.BytesIO()
        Image.new("RGB", (64, 64)).save(file, "PNG")
        paths = [shelf.add(f"{number}.png", content=file.getvalue()) for number in range(4)]
        write_tags((path, [Region(Box(8, 8, 20, 20), "Old")]) for path in paths[:2])
        items = [(path, [Region(Box(8, 8, 20, 20), "New")] * (path != paths[0])) for path in paths]
        return shelf, lambda: write_tags(items)
    if job in HANDED_OVER:
        return shelf, handing_over(shelf, job)
    people = {"a/x.jpg": (1,), "b/x.jpg": (2,), "c/x.jpg": (3, 4), "gone.jpg": (1,), "y.jpg": (4,)}
    paths = [shelf.add(name, *numbers) for name, numbers in people.items()]
    for name in ("a/x.xmp", "y.jpg.xmp"):
        (shelf.photos / name).write_text(name)
    shelf.names = {1: "Anna", 2: "Bo", 4: "dee"}
    if job == "first":
        return shelf, shelf.export
    shelf.export()
    shelf.names = {1: "Bo", 2: "Anna", 4: "Dee"}
    shelf.regroup(paths[2], 4)
    paths[3].unlink()
    shelf.add("d/x.jpg", 1)
    (shelf.photos / "y.jpg.xmp").write_text("five stars")
    return shelf, lambda: shelf.export(mode=job)


def state(shelf):
    root = shelf.photos.parent
    paths = (path for path in root.rglob("*") if not path.name.startswith(".facefold-export."))
    return {
        str(path): None if path.is_dir() else (path.is_symlink(), path.read_bytes())
        for path in paths
    }


def forked(work):
    pid = os.fork()
    if not pid:
        try:
            work()
            os._exit(0)
        except FacefoldError:
            os._exit(1)
        finally:
            os._exit(2)
    return pid


def exit_code(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def with_fault(work, fault, moment):
    operations = count()

    def hook(event, arguments):
        opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        needs_room = opens_to_write or event in ("os.link", "os.mkdir", "os.rename")
        if fault == "kill" and (opens_to_write or event in WRITES) and next(operations) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "full" and needs_room and next(operations) >= moment:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(hook)
    work()


def check(shelf, work, before, expected):
    whole = {*before.values(), *expected.values()}
    contents = {each[1] for each in whole if each}
    for path, found in state(shelf).items():
        assert not found or found[1] in contents or "/.facefold-" in path, f"{path} is torn"
    work()
    after = state(shelf)
    assert after == expected, set(after.items()) ^ set(expected.items())


def main(fault, job, root):
    shelf, work = prepared(root, job)
    before = state(shelf)
    work()
    expected = state(shelf)
    assert all(expected[str(path)] == before[str(path)] for path in shelf.known if path.exists())
    for moment in count():
        shelf, work = prepared(root, job)
        if fault == "together":
            assert [exit_code(pid) for pid in [forked(work) for _ in range(4)]] == [0] * 4
            assert state(shelf) == expected
            return 4
        code = exit_code(forked(lambda: with_fault(work, fault, moment)))  # noqa: B023
        assert code in (0, -signal.SIGKILL if fault == "kill" else 1), (moment, code)
        check(shelf, work, before, expected)
        if code == 0:
            return moment
    raise AssertionError


def mount(disk, size="512k"):
    disk.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", disk], check=True)


def on_a_small_disk(root):
    """Something else fills the disk once the export has begun, leaving more room each time."""
    shelf = Shelf(root)
    for number in range(6):
        noise = Image.frombytes("RGB", (100, 100), random.Random(number).randbytes(30_000))
        noise.save(file := io.BytesIO(), "PNG")
        shelf.add(f"{number}.png", number % 2, content=file.getvalue())
    originals = shelf.tree(shelf.photos)
    jobs = {
        "copies": shelf.export,
        "private": partial(shelf.export, rendering=Rendering(private=True)),
        "zips": partial(shelf.export, zipped=True),
        "album": partial(shelf.album, rendering=Rendering(jpeg=True)),
        "album zip": lambda **how: shelf.album(out=shelf.out / "a.zip", zipped=True, **how),
    }
    mount(disk := root / "small")

    def fill(room):
        (disk / "ballast").write_bytes(bytes(max(shutil.disk_usage(disk).free - room, 0)))

    failures = dict.fromkeys(jobs, 0)
    for name, job in jobs.items():
        (out := root / name).mkdir()
        shelf.out = out
        job()
        expected = shelf.tree()
        (out := disk / "out").mkdir()
        shelf.out = out
        while True:
            try:
                job(starting=partial(fill, failures[name] * 12_000))
                break
            except FacefoldError as error:
                assert "space" in str(error), error
                assert shelf.tree().items() <= expected.items()
                failures[name] += 1
                assert failures[name] < 30
            finally:
                (disk / "ballast").unlink()
        assert shelf.tree() == expected
        shutil.rmtree(out)

        out.mkdir()
        fill(0 if name == "album zip" else 28_000)
        with pytest.raises(ExportError, match=r"not enough space.* needs .* kB more"):
            job()
        assert shelf.tree() == {}
        shutil.rmtree(out)
        (disk / "ballast").unlink()
    assert shelf.tree(shelf.photos) == originals
    return min(failures.values())


if __name__ == "__main__":
    root = Path(sys.argv[1]) / "job"
    os.fsync = lambda _: None  # a kill loses nothing that the system has, and this is quicker
    fault, *jobs = sys.argv[2:]
    moments = [on_a_small_disk(root)] if fault == "small" else [main(fault, j, root) for j in jobs]
    print(json.dumps(moments))
