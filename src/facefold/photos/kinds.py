"""What each file of one folder is: a photo, a video, a part of one, or something else."""

import os
import stat
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from facefold.errors import PhotoError
from facefold.files import is_in_cloud, mtime_of, reason_for
from facefold.photos import formats
from facefold.photos.companions import CLIP_SUFFIXES, companions_by_photo, is_short_clip
from facefold.photos.reading import open_regular
from facefold.photos.sidecars import (
    PICASA_FILES,
    SIDECAR_SUFFIXES,
    XMP_PATTERNS,
    sidecars_among,
    suffix_of,
)
from facefold.photos.takeout import takeout_names
from facefold.records import Skipped

SAYING_SUFFIXES = frozenset({"xmp", "json", "ini"})
"""Of the sidecars that may say who is in a photo, or when it was taken."""
ONLY_IN_ICLOUD = "only in iCloud; choose Download Now in the Finder"

Kind = Literal[
    "video",
    "sidecar",
    "raw twin",
    "live clip",
    "cloud",
    "other",
    "clutter",
    "previews",
    "excluded",
    "exported",
]


class PhotoFile(NamedTuple):
    """A file that claims to be a photo, by its name or its first bytes, or a video, by its name."""

    path: Path
    size: int
    mtime_ns: int
    sidecars: tuple[Path, ...]
    """The files that may hold its names or its date: XMP, Takeout's JSON, Picasa's list."""
    sidecar_stamp: str
    """Changes when one of those does; empty when there are none."""
    touched: str = ""
    """Changes even with an edit that keeps the size and the date. See `was_touched`."""


class Other(NamedTuple):
    """A file that is not scanned. The last four kinds may be whole folders."""

    path: Path
    kind: Kind


Found = PhotoFile | Skipped | Other
Entries = dict[str, os.DirEntry[str]]

Peek = Callable[[Path, str], str]
"""`peek`, or something that remembers its answers for as long as a file's stamp stays."""


class Wanted(NamedTuple):
    videos: bool
    cloud: bool
    peek: Peek


def peek(path: Path, stamp: str = "") -> str:
    """What a file is whose name does not say: "photo", "short clip", "other", or "" if unread."""
    try:
        with open_regular(path) as (file, status):
            if suffix_of(path.name) in CLIP_SUFFIXES:
                return "short clip" if is_short_clip(file, status.st_size) else "other"
            return "photo" if formats.format_of(file.read(formats.SIGNATURE_BYTES)) else "other"
    except (OSError, PhotoError):
        return ""


def touched_of(status: os.stat_result, number: int) -> str:
    return f"{status.st_ctime_ns} {number} {status.st_nlink}"


def was_touched(before: str, now: str) -> bool:
    """Whether a file may have been written to, going by two values of `PhotoFile.touched`."""
    if before == now or not (before and now):
        return before != now
    (changed, number, links), (changed_now, number_now, links_now) = before.split(), now.split()
    if os.name == "nt":  # There the time is the file's birth, but an editor's new file shows.
        return (changed, number) != (changed_now, number_now)
    # A new hard link, as an export makes, moves the time too.
    return changed != changed_now and (number != number_now or links == links_now)


def sidecars_of(
    name: str, names: Container[str], suffixes: Container[str] = SAYING_SUFFIXES
) -> list[str]:
    """`suffixes` are those that occur among `names`; most folders need no search."""
    found = list(sidecars_among(names, name, XMP_PATTERNS)) if "xmp" in suffixes else []
    if "json" in suffixes:
        found += [side for side in takeout_names(name) if side in names]
    if "ini" in suffixes:
        found += [side for side in PICASA_FILES if side in names]
    return found


def classify(folder: Path, files: Entries, wanted: Wanted) -> Iterator[Found]:
    suffixes = {name: suffix_of(name) for name in files}
    present = set(suffixes.values())
    sidecars: dict[str, list[str]] = {}
    if present & SAYING_SUFFIXES:
        described = (name for name in files if suffixes[name] not in SAYING_SUFFIXES)
        sidecars = {name: sidecars_of(name, files, present) for name in described}
    sides = {side for names in sidecars.values() for side in names}
    parts: set[str] = set()
    if present & (formats.RAW_SUFFIXES | CLIP_SUFFIXES):
        parts = {part for names in companions_by_photo(files).values() for part in names}
    for name, suffix in suffixes.items():
        path = folder / name
        if suffix in SIDECAR_SUFFIXES or name in sides:
            yield Other(path, "sidecar")
        elif suffix in formats.RAW_SUFFIXES and name in parts:
            yield Other(path, "raw twin")
        elif suffix == "icloud" and name.startswith("."):
            yield _icloud_stub(path, wanted)
        else:
            found = _file(path, files[name], suffix, name in parts, wanted)
            if isinstance(found, PhotoFile) and (beside := sidecars.get(name)):
                stamp = " ".join(_stamp(files[side]) for side in beside)
                paths = tuple(folder / side for side in beside)
                found = found._replace(sidecars=paths, sidecar_stamp=stamp)
            yield found


def _file(path: Path, entry: os.DirEntry[str], suffix: str, is_part: bool, wanted: Wanted) -> Found:
    is_video = formats.is_video(path.name)
    is_media = is_video or suffix in formats.PHOTO_SUFFIXES
    try:
        status = entry.stat()
    except OSError as error:
        broken = entry.is_symlink() and isinstance(error, FileNotFoundError)
        reason = "a link to a file that is gone" if broken else reason_for(error)
        return Skipped(path, reason) if is_media else Other(path, "other")
    if not stat.S_ISREG(status.st_mode):
        return Skipped(path, "not a regular file") if is_media else Other(path, "other")
    # Even a few bytes of such a file cost a download of all of it.
    in_cloud = is_in_cloud(status)
    if in_cloud and is_media and not wanted.cloud:
        return Other(path, "cloud")
    if is_part and wanted.peek(path, _stamp(entry)) == "short clip":
        return Other(path, "live clip")
    if is_video and not wanted.videos:
        return Other(path, "video")
    if is_media or (not in_cloud and wanted.peek(path, _stamp(entry)) == "photo"):
        touched = touched_of(status, status.st_ino or entry.inode())  # Windows lists no numbers.
        return PhotoFile(path, status.st_size, mtime_of(status), (), "", touched)
    if suffix in formats.UNREAD_FORMATS:
        return Skipped(path, formats.why_unread(b"", suffix))
    return Other(path, "other")


def _icloud_stub(stub: Path, wanted: Wanted) -> Found:
    """Before macOS 14, a file that is only in iCloud is replaced by .NAME.icloud."""
    name = stub.name[1:].rpartition(".")[0]
    if not (formats.is_video(name) or suffix_of(name) in formats.PHOTO_SUFFIXES):
        return Other(stub, "other")
    if wanted.cloud:
        return Skipped(stub.with_name(name), ONLY_IN_ICLOUD)
    return Other(stub.with_name(name), "cloud")


def _stamp(entry: os.DirEntry[str]) -> str:
    try:
        status = entry.stat()
    except OSError:
        return "unreadable"
    return f"{status.st_size}:{status.st_mtime_ns}"
