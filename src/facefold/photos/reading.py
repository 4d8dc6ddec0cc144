"""Reading a file that may be anything, and may change meanwhile."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from facefold.errors import PhotoError
from facefold.files import reason_for
from facefold.photos.formats import MAX_FILE_BYTES

CHANGING = "changed while it was being read"


@contextmanager
def open_regular(path: Path) -> Iterator[tuple[FileIO, os.stat_result]]:
    """Open a regular file to read. A named pipe is refused without waiting for its writer."""
    extra = getattr(os, "O_NONBLOCK", 0)
    with FileIO(path, opener=lambda name, flags: os.open(name, flags | extra)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise PhotoError("not a regular file")
        yield file, status


def read_bytes(path: Path, *, limit: int = MAX_FILE_BYTES) -> bytes:
    """All of a regular file, as it was at one moment. Raises `PhotoError` with the reason."""
    try:
        with open_regular(path) as (file, before):
            if before.st_size > limit:
                raise PhotoError(f"{before.st_size:,} bytes is over the limit of {limit:,}")
            data = file.readall()
            after = os.fstat(file.fileno())
    except OSError as error:
        raise PhotoError(reason_for(error)) from error
    if (len(data), after.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
        raise PhotoError(CHANGING)
    return data
