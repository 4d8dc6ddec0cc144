"""The folder where downloaded and converted networks are kept."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from facefold.errors import ModelError
from facefold.files import PARTIAL_PREFIX, replacing, taking_turns
from facefold.records import Notify

_DIGEST_BYTES = 32


def cache_folder() -> Path:
    chosen = os.environ.get("FACEFOLD_CACHE")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_cache_path("facefold", appauthor=False) / "models"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_intact(path: Path, expected: str) -> bool:
    try:
        return path.is_file() and checksum(path) == expected
    except OSError:
        return False


def remembered(key: bytes, compute: Callable[[], bytes]) -> bytes:
    """The result of `compute`, from an earlier run with the same key if that is still intact."""
    entry = cache_folder() / "derived" / hashlib.sha256(key).hexdigest()[:32]
    with suppress(OSError), entry.open("rb") as saved:
        digest, content = saved.read(_DIGEST_BYTES), saved.read()
        if digest == hashlib.sha256(content).digest():
            return content
    content = compute()
    # With a cache that is full or read-only, the work is simply done again next time.
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        with replacing(entry) as partial, partial.open("wb") as out:
            out.writelines([hashlib.sha256(content).digest(), content])
    return content


@contextmanager
def filling(folder: Path, notify: Notify) -> Iterator[None]:
    """Be the one process that writes into this folder of the cache."""
    from filelock import FileLock

    try:
        folder.mkdir(parents=True, exist_ok=True)
        waiting = f"Waiting for another facefold command, which is filling {folder}"
        with taking_turns(FileLock(folder / "lock"), lambda: notify(waiting)):
            for left_by_a_kill in folder.glob(PARTIAL_PREFIX + "*"):
                left_by_a_kill.unlink()
            yield
    except OSError as error:
        raise ModelError(
            f"cannot write the model cache {folder}: {error.strerror or error}. "
            "Make room or delete that folder, or set FACEFOLD_CACHE to another one"
        ) from error
