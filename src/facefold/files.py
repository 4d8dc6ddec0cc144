"""Writing a file so that readers see all of it or none of it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_PREFIX = ".facefold-partial-"
LEDGER_NAME = ".facefold-export.sqlite3"
"""The file that marks a folder as an export."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces it if the block succeeds."""
    partial = path.with_name(PARTIAL_PREFIX + secrets.token_hex(8))
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
