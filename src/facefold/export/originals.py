"""The library's originals, as they are on the disk right now. Nothing here writes."""

import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from facefold.catalog.recipients import Outranked
from facefold.errors import PhotoError
from facefold.files import is_in_cloud, mtime_of, reason_for
from facefold.photos.companions import CLIP_SUFFIXES, companions_by_photo, pattern_of
from facefold.photos.kinds import peek
from facefold.photos.reading import open_regular
from facefold.photos.sidecars import ENDINGS, PATTERNS, TAKEOUT_PATTERNS, sidecars_among, suffix_of
from facefold.photos.takeout import read_takeout, takeout_names
from facefold.records import Appearance

CHANGED = "changed since the scan; scan again"
UNPLUGGED = "not there now; is its drive plugged in?"
IN_CLOUD = "only in the cloud; download it first"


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
    return Source(path, status.st_size, mtime_of(status)) if stat.S_ISREG(status.st_mode) else None


def digest_of(path: str) -> str | None:
    """None when the file cannot be read."""
    try:
        with open_regular(Path(path)) as (file, _):
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, PhotoError):
        return None


class Originals:
    def __init__(
        self, appearances: Iterable[Appearance], outranked: Mapping[str, Outranked] | None = None
    ) -> None:
        self.outranked = outranked or {}
        self.by_hash: dict[str, list[Appearance]] = {}
        self.hash_at: dict[str, str] = {}
        for appearance in sorted(appearances, key=lambda each: (not each.online, str(each.path))):
            self.by_hash.setdefault(appearance.hash, []).append(appearance)
            self.hash_at.setdefault(str(appearance.path), appearance.hash)
        self._sidecars_in = cache(_Folder)
        self._real_folders: set[str] | None = None

    def best(self, photo: str) -> str:
        """The version that is exported in place of this one, or this one."""
        return self.outranked[photo].by if photo in self.outranked else photo

    def paths(self, photo: str) -> list[str]:
        return [str(appearance.path) for appearance in self.by_hash.get(photo, ())]

    def source(self, photo: str) -> Source | None:
        """A file that still is what was scanned."""
        for appearance in self.by_hash[photo]:
            found = source_at(str(appearance.path))
            if found and found.size == appearance.size and not _is_in_cloud(found.path):
                touched = found.mtime_ns != appearance.mtime_ns
                if not touched or digest_of(found.path) == photo:
                    return found
        return None

    def why_missing(self, photo: str) -> str:
        try:
            status = self.by_hash[photo][0].path.stat()
        except FileNotFoundError:
            return UNPLUGGED
        except OSError as error:
            return reason_for(error)
        return IN_CLOUD if is_in_cloud(status) else CHANGED

    def sidecars(self, photo: str) -> dict[str, str]:
        """The path of each sidecar and companion by its pattern, from whichever copy has one."""
        found: dict[str, str] = {}
        for appearance in self.by_hash.get(photo, ()):
            name = appearance.path.name
            folder = str(appearance.path).removesuffix(name)
            for side, pattern in self._sidecars_in(folder).beside(name).items():
                found.setdefault(pattern, folder + side)
        return found

    def lie_under(self, folder: str) -> bool:
        """Whether any original is in this folder, whose path has no links in it."""
        if self._real_folders is None:
            parents = {os.path.dirname(path) for path in self.hash_at}
            self._real_folders = {os.path.join(os.path.realpath(each), "") for each in parents}
        prefix = os.path.join(folder, "")
        return any(real.startswith(prefix) for real in self._real_folders)


class _Folder:
    """What goes with the photos of one folder."""

    def __init__(self, path: str) -> None:
        try:
            names = sorted(os.listdir(path or "."))
        except OSError:
            names = []
        self._path = path
        self._sidecars = {name for name in names if name.endswith(ENDINGS)}
        self._has_json = any(name.endswith(".json") for name in self._sidecars)
        self._companions = companions_by_photo(names)
        self._is_part = cache(self._is_here_and_short)

    def beside(self, name: str) -> dict[str, str]:
        """Names, each with its pattern."""
        found = sidecars_among(self._sidecars, name, PATTERNS) if self._sidecars else {}
        if self._has_json and set(TAKEOUT_PATTERNS).isdisjoint(found.values()):
            # A clipped or numbered name would not fit a renamed copy, so it gets the full one.
            side = next((each for each in takeout_names(name) if each in self._sidecars), None)
            if side and read_takeout(Path(self._path + name)):
                found[side] = TAKEOUT_PATTERNS[-1]
        for part in filter(self._is_part, self._companions.get(name, ())):
            found[part] = pattern_of(part, name)
            if part + ".xmp" in self._sidecars:
                found.setdefault(part + ".xmp", found[part] + ".xmp")
        return found

    def _is_here_and_short(self, name: str) -> bool:
        if _is_in_cloud(self._path + name):
            return False
        return suffix_of(name) not in CLIP_SUFFIXES or peek(Path(self._path + name)) == "short clip"


def _is_in_cloud(path: str) -> bool:
    try:
        return is_in_cloud(os.stat(path))
    except OSError:
        return False
