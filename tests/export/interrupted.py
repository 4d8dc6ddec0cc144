"""Runs a job with a fault at each of its file operations in turn, and checks the rerun.

A script, so that it forks from a process without the test run's threads.
"""

import errno
import io
import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

from PIL import Image

from facefold.errors import FacefoldError
from facefold.export import write_tags
from facefold.records import Box, Region
from tests.export.shelf import Shelf

WRITES = {"os.link", "os.symlink", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.utime"}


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


def on_a_small_disk(root):
    """A little room is made after each failure, so the disk fills at every stage of the job."""
    shelf = Shelf(root)
    for number in range(6):
        shelf.add(f"{number}.jpg", number % 2, content=bytes([number]) * 30_000)
    shelf.export()
    expected = shelf.tree()
    (disk := root / "small").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=512k", "tmpfs", disk], check=True)
    shelf.out = disk / "out"
    shelf.out.mkdir()
    (disk / "ballast").write_bytes(bytes(504 * 1024))
    for failures in range(60):
        try:
            shelf.export()
        except FacefoldError as error:
            assert "space" in str(error), error
            assert shelf.tree().items() <= expected.items()
            os.truncate(disk / "ballast", (496 - 8 * failures) * 1024)
        else:
            assert shelf.tree() == expected
            return failures
    raise AssertionError("never fitted")


if __name__ == "__main__":
    fault, job, root = sys.argv[1], sys.argv[2], Path(sys.argv[3]) / "job"
    os.fsync = lambda _: None  # a kill loses nothing that the system has, and this is quicker
    moments = on_a_small_disk(root) if fault == "small" else main(fault, job, root)
    print(json.dumps({"moments": moments}))
