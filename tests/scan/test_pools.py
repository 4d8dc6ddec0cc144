"""Worker processes and a real Dask cluster, with workers that die and hang."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from facefold import Library
from facefold.errors import FacefoldError, ModelError
from facefold.scan.examine import Findings, Task
from facefold.scan.pool import CRASHED, HUNG, ProcessPool, in_order
from facefold.vision.packs import find_pack


class Trap:
    """Stands for a file that makes its decoder do this, once a worker takes it up."""

    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call[0], self.call[1:]


def outcomes(pool, paths):
    with closing(pool):
        return [outcome for _, outcome in in_order(pool, ((p, Task(p)) for p in paths))]


def test_a_crash_costs_one_file(album):
    first, second, *_ = album.truth
    pool = ProcessPool(find_pack("dlib"), "cpu", workers=1)
    before, crashed, after = outcomes(pool, [first, Trap(os._exit, 139), second])
    assert crashed == CRASHED
    assert len(before.faces) == len(after.faces) == 1


def test_a_hang_costs_one_file(album):
    pool = ProcessPool(find_pack("dlib"), "cpu", workers=1, patience=3)
    hung, after = outcomes(pool, [Trap(time.sleep, 600), next(iter(album.truth))])
    assert hung == HUNG
    assert isinstance(after, Findings)


def test_a_pack_that_does_not_load_ends_the_scan(album, tmp_path):
    pack = replace(find_pack("dlib"), embedder_file=tmp_path / "gone.onnx")
    with pytest.raises(ModelError, match=r"gone\.onnx"):
        outcomes(ProcessPool(pack, "cpu", workers=1), album.truth)


def test_the_queue_is_bounded():
    class Counting:
        depth, submitted = 4, 0

        def submit(self, task):
            self.submitted += 1
            return lambda: CRASHED

    pool = Counting()
    results = in_order(pool, ((n, Task(Path(str(n)))) for n in range(100)))
    assert [next(results)[0] for _ in range(3)] == [0, 1, 2]
    assert pool.submitted == 6


def test_a_pack_that_loads_for_ever_ends_the_scan(album, monkeypatch):
    monkeypatch.setattr("facefold.scan.pool.PATIENCE", 0.1)
    with pytest.raises(ModelError, match="did not load the pack within"):
        outcomes(ProcessPool(Trap(time.sleep, 600), "cpu", workers=1), album.truth)


def test_a_script_needs_no_main_guard_and_its_working_folder_is_not_imported(album, tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import sys\nfrom facefold import Library\n"
        "print(Library(sys.argv[1], model='dlib').scan(sys.argv[2]).faces)\n"
    )
    (coursework := tmp_path / "coursework").mkdir()
    (coursework / "queue.py").write_text("raise SystemExit('an exercise')")
    words = [sys.executable, script, tmp_path / "library", next(iter(album.truth))]
    assert subprocess.run(words, capture_output=True, text=True, cwd=coursework).stdout == "1\n"


def test_workers_end_when_their_parent_dies(album, tmp_path):
    script = (
        "import os, sys, psutil\nfrom facefold import Library\n"
        "def die(stage, done, total):\n"
        "    if stage == 'Finding faces' and done:\n"
        "        print(*(each.pid for each in psutil.Process().children()), flush=True)\n"
        "        os._exit(1)\n"
        "Library(sys.argv[1], model='dlib', progress=die).scan(sys.argv[2], workers=1)\n"
    )
    words = [sys.executable, "-c", script, tmp_path / "library", album.folder]
    pids = subprocess.run(words, capture_output=True).stdout.split()
    assert pids
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(int(pids[-1])).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path),
    ) as cluster:
        yield cluster


def test_a_cluster_that_loses_a_worker_gives_the_local_catalog(cluster, library, album, tmp_path):
    victims = [next(iter(cluster.workers.values())).pid]

    def kill_midway(stage, done, total):
        if stage == "Finding faces" and done == 2:
            os.kill(victims.pop(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

    with Library(tmp_path / "remote", model="dlib", progress=kill_midway) as remote:
        assert remote.scan(album.folder, scheduler=cluster.scheduler_address).skipped == ()
        remote.group()
        assert victims == []
        assert remote.faces() == library.faces()
        assert (remote.descriptors()[1].descriptors == library.descriptors()[1].descriptors).all()
        assert all(remote.thumbnail(f.id) == library.thumbnail(f.id) for f in remote.faces())


def test_a_scheduler_that_is_not_there_is_a_clear_error(album, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("facefold.scan.dask_pool.CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf, Library(tmp_path, model="dlib") as library:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(FacefoldError, match="no Dask scheduler"):
            library.scan(album.folder, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
