"""The drive that an export goes to: whether it is there, has room, and can clone files."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from facefold.errors import ExportError
from facefold.files import partial_name
from facefold.photos.other_libraries import check_outside_bundles
from facefold.wording import size_in_words

_BLOCK = 4096


def mount_point(path: Path) -> Path:
    return next((each for each in (path, *path.parents) if os.path.ismount(each)), path)


def check_parent(out: Path) -> None:
    """A missing parent is usually a drive that is away, and making it would fill another."""
    check_outside_bundles(out)
    if not out.parent.is_dir():
        raise ExportError(
            f"cannot export to {out}: there is no folder {out.parent}. "
            "Plug in its drive, or make that folder first"
        )


class Drive:
    """`folder` may be one that a dry run would make."""

    def __init__(self, folder: Path, *, dry_run: bool = False) -> None:
        self._folder = folder if folder.exists() else folder.parent
        self._status = self._folder.stat()
        self._dry_run = dry_run
        self._clones: dict[int, bool] = {}

    def check_present(self) -> None:
        with suppress(OSError):
            if self._folder.stat().st_dev == self._status.st_dev:
                return
        raise ExportError(
            f"{self._folder} went away during the export. Plug in its drive, and export again"
        )

    def check_room(self, sizes: Iterable[int]) -> None:
        """`sizes` are of the files to come, and negative for those that go first."""
        needed = sum(-(-size // _BLOCK) * _BLOCK for size in sizes)
        total, _, free = shutil.disk_usage(self._folder)
        # Some network drives report no size at all.
        if total and needed > free:
            raise ExportError(
                f"not enough space in {self._folder}: the export needs {size_in_words(needed)} "
                f"more, and {size_in_words(free)} is free. Free some space, or export elsewhere"
            )

    def clones(self, source: str) -> bool:
        """Whether a copy of this file shares its blocks, and so takes neither room nor time."""
        try:
            device = os.stat(source).st_dev
        except OSError:
            return False
        if device not in self._clones:
            # Only trying tells, which a dry run may not do.
            same = device == self._status.st_dev
            self._clones[device] = same if self._dry_run else self._try_cloning(source)
        return self._clones[device]

    def copy(self, source: str, partial: str) -> None:
        if not (self.clones(source) and _cloned(source, partial)):
            shutil.copyfile(source, partial)

    def _try_cloning(self, source: str) -> bool:
        trial = self._folder / partial_name()
        try:
            return _cloned(source, str(trial))
        finally:
            trial.unlink(missing_ok=True)


def _cloned(source: str, destination: str) -> bool:
    from reflink_copy import reflink

    try:
        reflink(source, destination)
    except OSError:
        return False
    return True
