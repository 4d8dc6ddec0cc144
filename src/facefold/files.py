"""What every layer asks of the file system: one spelling for a path, whole writes, locks."""

from __future__ import annotations

import errno
import os
import re
import secrets
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from facefold.errors import InputError

if TYPE_CHECKING:
    from filelock import BaseFileLock

PARTIAL_PREFIX = ".facefold-partial-"
CATALOG = "catalog.sqlite3"
"""A folder with this file is a library."""
SPARE_DECISIONS = "decisions.json"
JOBS_LOCK = "jobs.lock"
EXPORT_MARKER = ".facefold-export"
"""The file that lists what an export made, one path a line, so that a scan passes them by."""

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)

# Windows: FILE_ATTRIBUTE_OFFLINE, _RECALL_ON_OPEN and _RECALL_ON_DATA_ACCESS. macOS: SF_DATALESS.
_ATTRIBUTES_OF_CLOUD, _FLAG_OF_CLOUD = 0x1000 | 0x40000 | 0x400000, 0x40000000

_PARTIAL = re.compile(re.escape(PARTIAL_PREFIX) + "[0-9a-f]{16}")


def check_folder_of(path: Path) -> None:
    """Refuse a file that could not be written, before the work that would fill it."""
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")


def partial_name() -> str:
    return PARTIAL_PREFIX + secrets.token_hex(8)


def flush(path: Path | str) -> None:
    """Wait until a file's content is on the disk, so that a power cut cannot tear it."""
    with open(path, "rb+", buffering=0) as written:
        os.fsync(written.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces it if the block succeeds."""
    partial = path.with_name(partial_name())
    try:
        yield partial
        flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(folder: Path) -> None:
    """Clear away the temporary files that a killed run left in a folder."""
    with suppress(OSError):
        for name in filter(_PARTIAL.fullmatch, os.listdir(folder)):
            (folder / name).unlink(missing_ok=True)


def move_to_free_name(old: str, new: str) -> None:
    """Rename a file or symbolic link. Raises FileExistsError rather than overwrite."""
    if os.name != "nt":  # where renaming never overwrites
        try:
            os.link(old, new, follow_symlinks=False)
        except OSError as error:
            # FAT and some network drives have no links, and so nothing better than looking first.
            if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EMLINK):
                raise
            if os.path.lexists(new):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), new) from None
        else:
            os.unlink(old)
            return
    os.rename(old, new)


def located(path: str | os.PathLike[str]) -> Path:
    """One spelling for each place. A link to a file keeps its name, since its sidecars do."""
    if not os.fspath(path):
        raise InputError("a path cannot be empty")
    typed = Path(os.path.expanduser(path))
    if os.path.isfile(typed):
        return Path(os.path.realpath(typed.parent)) / typed.name
    return Path(os.path.realpath(typed))


def is_gone(path: Path) -> bool:
    """Surely not there, which is more than not being readable."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def is_in_cloud(status: os.stat_result) -> bool:
    """Whether only the name is here, and the content in iCloud, OneDrive or the like."""
    return bool(
        getattr(status, "st_file_attributes", 0) & _ATTRIBUTES_OF_CLOUD
        or getattr(status, "st_flags", 0) & _FLAG_OF_CLOUD
    )


def folded(path: str) -> str:
    """One spelling for the names that Windows or macOS take for the same."""
    return unicodedata.normalize("NFC", path).casefold().replace(os.sep, "/")


def mtime_of(status: os.stat_result) -> int:
    """In nanoseconds, and within the 64 bits that SQLite has: they end in the year 2262."""
    return min(max(status.st_mtime_ns, -(2**63)), 2**63 - 1)


def reason_for(error: OSError) -> str:
    """The system's words for an error, without the path."""
    words = error.strerror or str(error)
    return words[:1].lower() + words[1:]


@contextmanager
def taking_turns(
    lock: BaseFileLock, on_wait: Callable[[], None], *, seconds: float = -1
) -> Iterator[None]:
    """Hold a lock. If another process has it, call `on_wait` first, so that the user knows why.

    Raises TimeoutError after `seconds`. By default it waits for as long as it takes.
    """
    try:
        held = lock.acquire(blocking=False)
    except TimeoutError:
        on_wait()
        held = lock.acquire(timeout=seconds)
    with held:
        yield
