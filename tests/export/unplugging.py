"""Exports to a file system that is really unmounted. A script, for a private mount namespace."""

import subprocess
import sys
from pathlib import Path

import pytest

from facefold import Library
from facefold.errors import ExportError


def run(*words):
    subprocess.run(words, check=True)


def main(folder, root):
    """The drive is a second mount of a file system, which so keeps its files while it is away."""
    store, usb = root / "store", root / "usb"
    store.mkdir(), usb.mkdir()
    run("mount", "-t", "tmpfs", "tmpfs", store)
    with Library(folder) as library:
        jobs = [
            lambda: library.export(usb / "People"),
            lambda: library.export(usb, zip=True),
            lambda: library.album(usb / "album", 1, zip=True),
        ]
        run("mount", "--bind", store, usb)
        assert all(job().written for job in jobs)
        run("umount", usb)
        for job in (
            *jobs,
            lambda: library.export(usb / "New"),
            lambda: library.export(usb / "a/b"),
        ):
            with pytest.raises(ExportError, match="unplugged"):
                job()
        assert len(library.update().failures) == len(jobs)
        assert not list(usb.iterdir())

        run("mount", "--bind", store, usb)
        assert library.update().failures == ()
        assert not any(job().changes for job in jobs)

        def pull_out(stage, done, _):
            if (stage, done) == ("Exporting", 0):
                run("umount", "--lazy", usb)

        library.progress = pull_out
        with pytest.raises(ExportError, match="went away"):
            library.export(usb)
        assert not list(usb.iterdir())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
