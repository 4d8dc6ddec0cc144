"""The library's originals, as they are on the disk right now. Nothing here writes."""

import hashlib
import os
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from facefold.errors import PhotoError
from facefold.files import reason_for
from facefold.photos.reading import open_regular
from facefold.photos.sidecars import ENDINGS, PATTERNS, sidecars_among
from facefold.records import Appearance

CHANGED = "changed since the scan; scan again"
UNPLUGGED = "not there now; is its drive plugged in?"


class Source(NamedTuple):
    """A file, as it was when it was checked."""

    path: str
    size: int
    mtime_ns: int

    def is_unchanged(self) -> bool:
        return source_at(self.path) == self


def source_at(path: str) -> Source | None:
    """None unless a regular file is there."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (
        Source(path, status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None
    )


def digest_of(path: str) -> str | None:
    """None when the file cannot be read."""
    try:
        with open_regular(Path(path)) as (file, _):
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, PhotoError):
        return None


class Originals:
    def __init__(self, appearances: Iterable[Appearance]) -> None:
        self.by_hash: dict[str, list[Appearance]] = {}
        self.hash_at: dict[str, str] = {}
        for appearance in sorted(appearances, key=lambda each: (not each.online, str(each.path))):
            self.by_hash.setdefault(appearance.hash, []).append(appearance)
            self.hash_at.setdefault(str(appearance.path), appearance.hash)
        self._sidecars_in = cache(_sidecars_in)
        self._real_folders: set[str] | None = None

    def paths(self, photo: str) -> list[str]:
        return [str(appearance.path) for appearance in self.by_hash.get(photo, ())]

    def source(self, photo: str) -> Source | None:
        """A file that still is what was scanned."""
        for appearance in self.by_hash[photo]:
            found = source_at(str(appearance.path))
            if found and found.size == appearance.size:
                touched = found.mtime_ns != appearance.mtime_ns
                if not touched or digest_of(found.path) == photo:
                    return found
        return None

    def why_missing(self, photo: str) -> str:
        try:
            self.by_hash[photo][0].path.stat()
        except FileNotFoundError:
            return UNPLUGGED
        except OSError as error:
            return reason_for(error)
        return CHANGED

    def sidecars(self, photo: str) -> dict[str, str]:
        """The path of each sidecar by its pattern, from whichever copy of the photo has one."""
        found: dict[str, str] = {}
        for appearance in self.by_hash.get(photo, ()):
            name = appearance.path.name
            folder = str(appearance.path).removesuffix(name)
            if names := self._sidecars_in(folder):
                for side, pattern in sidecars_among(names, name, PATTERNS).items():
                    found.setdefault(pattern, folder + side)
        return found

    def lie_under(self, folder: str) -> bool:
        """Whether any original is in this folder, whose path has no links in it."""
        if self._real_folders is None:
            parents = {os.path.dirname(path) for path in self.hash_at}
            self._real_folders = {os.path.join(os.path.realpath(each), "") for each in parents}
        prefix = os.path.join(folder, "")
        return any(real.startswith(prefix) for real in self._real_folders)


def _sidecars_in(folder: str) -> set[str]:
    try:
        return {name for name in os.listdir(folder or ".") if name.endswith(ENDINGS)}
    except OSError:
        return set()
