"""Carrying out a plan. A file gets its name only once it is whole and on the disk."""

import errno
import hashlib
import os
import stat
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from facefold.catalog.ledger import Entry, Ledger
from facefold.errors import ExportError, PhotoError
from facefold.export.drive import Drive
from facefold.export.folders import Folders
from facefold.export.originals import CHANGED
from facefold.export.plan import ExportPlan, Step
from facefold.export.rendering import Rendering, rendered
from facefold.export.safety import EDITED, LAST_COPY
from facefold.files import NO_ROOM, flush, move_to_free_name, mtime_of, partial_name, reason_for
from facefold.photos.companions import is_companion
from facefold.records import LinkMode, Progress, Skipped

# Waiting for the disk file by file would take longer than copying, so a batch waits together.
_BATCH_SECONDS = 0.25
_BATCH_BYTES = 64 * 2**20
_FLUSHES_AT_ONCE = 16
_STOPS_ALL = (*NO_ROOM, errno.EROFS)
_NO_LINKS = {
    "hardlink": "hard links need OUT on the same drive as the photos, in a format that has them",
    "symlink": "this drive or account does not allow symbolic links",
}


class _NoLinksError(PhotoError):
    """One photo's failure in a library on several drives; the export's if it is every photo's."""


class Exporter:
    """Failures of single files are added to the plan's lists. A full disk raises OSError."""

    def __init__(
        self,
        plan: ExportPlan,
        out: Path,
        folders: Folders,
        ledger: Ledger,
        mode: LinkMode,
        drive: Drive,
    ) -> None:
        self._drive = drive
        self._contents = rendered(
            (step.entry.source, step.entry.recipe)
            for step in plan.steps
            if step.action == "write" and step.entry.recipe
        )
        self._plan, self._folders, self._ledger, self._mode = plan, folders, ledger, mode
        self._staging = os.path.join(out, "")
        self._made: set[str] = set()
        self._failed: set[tuple[str, str]] = set()
        self._put: list[Entry] = []
        self._drop: list[Entry] = []
        self._no_links = ""
        self._done: list[Step] = []

    def run(self, progress: Progress) -> list[Step]:
        """Returns the steps that succeeded."""
        # Removals come before writes, to make room.
        order = {"move": 0, "remove": 1, "write": 2}
        steps = sorted(self._plan.steps, key=lambda step: order[step.action])
        remaining = iter(steps)
        count = 0
        with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
            while count < len(steps):
                progress("Exporting", count, len(steps))
                self._drive.check_present()
                count += self._batch(remaining, pool)
                self._ledger.update(drop=self._drop, put=self._put)
                self._put, self._drop = [], []
        progress("Exporting", count, len(steps))
        if self._no_links and not any(step.action == "write" for step in self._done):
            raise ExportError(self._no_links)
        return self._done

    def _batch(self, steps: Iterator[Step], pool: ThreadPoolExecutor) -> int:
        staged: list[tuple[Step, str]] = []
        count = size = 0
        deadline = time.monotonic() + _BATCH_SECONDS
        for step in steps:
            count += 1
            try:
                if step.action == "write":
                    staged.append(self._stage(step))
                    size += step.entry.size if _is_copy(step, self._mode) else 0
                else:
                    self._take_away(step)
            except (OSError, PhotoError) as error:
                self._fail(step, error)
            if size > _BATCH_BYTES or time.monotonic() > deadline:
                break
        copies = [partial for step, partial in staged if _is_copy(step, self._mode)]
        shares = (copies[start::_FLUSHES_AT_ONCE] for start in range(_FLUSHES_AT_ONCE))
        list(pool.map(_flush_all, shares))
        if announced := list(filter(None, (_announcement(step) for step, _ in staged))):
            self._ledger.update(put=announced)
        for step, partial in staged:
            try:
                self._publish(step, partial)
            except (OSError, PhotoError) as error:
                self._fail(step, error)
        return count

    def _stage(self, step: Step) -> tuple[Step, str]:
        """The step with what was really written, and where that is."""
        assert step.source
        source, partial = step.source, self._staging + partial_name()
        if step.entry.recipe:
            content = next(self._contents)
            if isinstance(content, PhotoError):
                raise content
            with open(partial, "xb") as file:
                file.write(content)
            digest = hashlib.sha256(content).hexdigest()
            step = step._replace(entry=step.entry._replace(digest=digest, size=len(content)))
        elif _is_copy(step, self._mode):
            self._drive.copy(source.path, partial)
        else:
            _link(source.path, partial, self._mode)
        if not source.is_unchanged():
            raise PhotoError(CHANGED)
        if _is_copy(step, self._mode):
            _copy_stamps(source.path, partial)
        return step, partial

    def _publish(self, step: Step, partial: str) -> None:
        entry = step.entry
        if entry.pattern and (entry.folder, entry.photo) in self._failed:
            raise PhotoError("its photo was not exported")
        status = os.lstat(partial)
        if step.old is None:
            move_to_free_name(partial, self._destination(entry))
        elif step.old.is_unchanged():
            os.replace(partial, self._destination(entry))
        else:
            raise PhotoError(f"its copy in OUT was {EDITED}")
        self._put.append(entry._replace(mtime_ns=mtime_of(status)))
        self._done.append(step)

    def _take_away(self, step: Step) -> None:
        assert step.old
        path = self._destination(step.old.entry)
        if not step.old.is_unchanged():
            raise PhotoError(EDITED)
        if step.action == "move":
            move_to_free_name(path, self._destination(step.entry))
            self._put.append(step.entry)
        elif step.source and step.source.is_unchanged():
            os.unlink(path)
        else:
            raise PhotoError(LAST_COPY)
        self._drop.append(step.old.entry)
        self._done.append(step)

    def _destination(self, entry: Entry) -> str:
        folder = self._folders.path(entry.folder).rstrip(os.sep)
        if folder not in self._made:
            with suppress(FileExistsError):
                os.mkdir(folder)
            self._made.add(folder)
        if not stat.S_ISDIR(os.lstat(folder).st_mode):
            raise PhotoError(f"{folder} is no longer a folder")
        return folder + os.sep + entry.name

    def _fail(self, step: Step, error: OSError | PhotoError) -> None:
        if isinstance(error, OSError) and error.errno in _STOPS_ALL:
            raise error
        reason = reason_for(error) if isinstance(error, OSError) else str(error)
        entry = step.entry
        if isinstance(error, _NoLinksError):
            self._no_links = reason
        if isinstance(error, FileExistsError):
            reason = f"another file took the name {entry.name} meanwhile; export again"
        if step.action != "write" and step.old:
            self._plan.kept.append(Skipped(Path(step.old.path), reason))
        if step.action == "remove":
            return
        self._plan.skipped[entry.source] = reason
        if step.action == "move" or not step.old:
            self._drop.append(entry)
        if not entry.pattern:
            self._plan.missing.add(entry.photo)
            self._failed.add((entry.folder, entry.photo))


def sizes_of(plan: ExportPlan, mode: LinkMode, rendering: Rendering, drive: Drive) -> Iterator[int]:
    """The room that each step takes. It is negative for a file that goes."""
    for step in plan.steps:
        entry = step.entry
        old = step.old.entry if step.old and step.old.form == "copy" else None
        if step.action != "move" and old and (old.recipe or not drive.clones(old.source)):
            yield -old.size
        if step.action == "write" and entry.recipe:
            yield rendering.size(entry.source, entry.size)
        elif step.action == "write" and _is_copy(step, mode) and not drive.clones(entry.source):
            yield entry.size


def _is_copy(step: Step, mode: LinkMode) -> bool:
    """A sidecar always is, so that tagging an exported photo never reaches the original's."""
    return mode == "copy" or (bool(step.entry.pattern) and not is_companion(step.entry.pattern))


def _announcement(step: Step) -> Entry | None:
    """What lets the run after a kill know a content that the plan did not put in the ledger."""
    known = step.old.entry if step.old else step.entry
    if not step.entry.recipe and known.digest == step.entry.digest and not known.recipe:
        return None
    return known._replace(pending=f"{step.entry.digest} {step.entry.recipe}")


def _copy_stamps(source: str, partial: str) -> None:
    status = os.stat(source)
    # FAT and some network drives refuse these, which is no reason to go without the photo.
    with suppress(PermissionError):
        os.utime(partial, ns=(status.st_atime_ns, status.st_mtime_ns))
    with suppress(OSError):
        os.chmod(partial, status.st_mode & 0o666 | 0o600)


def _link(source: str, partial: str, mode: LinkMode) -> None:
    try:
        if mode == "symlink":
            os.symlink(source, partial)
        else:
            os.link(os.path.realpath(source) if os.path.islink(source) else source, partial)
    except OSError as error:
        if error.errno in (errno.EXDEV, errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL):
            raise _NoLinksError(f"{_NO_LINKS[mode]}; export copies instead") from error
        raise


def _flush_all(paths: list[str]) -> None:
    for path in paths:
        flush(path)
