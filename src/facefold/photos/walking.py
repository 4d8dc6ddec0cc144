"""Walking folders as people really have them. Every file comes out once, as something."""

import fnmatch
import os
import re
import stat
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from facefold.errors import PhotoError
from facefold.files import CATALOG, EXPORT_MARKER, PARTIAL_PREFIX, reason_for
from facefold.photos import formats
from facefold.photos.reading import open_regular, read_bytes
from facefold.photos.sidecars import (
    SIDECAR_SUFFIXES,
    TAKEOUT_PATTERNS,
    XMP_PATTERNS,
    sidecars_among,
    stem_of,
)
from facefold.records import Skipped

_CLUTTER = re.compile(
    r"\._|\.trash|" + re.escape(PARTIAL_PREFIX) + "|" + re.escape(EXPORT_MARKER) + "|(?:"
    r"@eadir|@recycle|\#recycle|\#snapshot|@recently-snapshot|\.@__thumb|\$recycle\.bin|recycler"
    r"|system\ volume\ information|lost\+found|__macosx|\.appledouble|\.ds_store|\.fseventsd"
    r"|\.spotlight-v100|\.temporaryitems|\.thumbnails|\.thumbs|\.dtrash|\.cache|\.git|\.stversions"
    r"|\.snapshots?|\.zfs|thumbs\.db|desktop\.ini|\.picasa\.ini|\.nomedia)\Z",
    re.IGNORECASE,
)

Kind = Literal["video", "sidecar", "raw twin", "other", "clutter", "excluded", "exported"]


class PhotoFile(NamedTuple):
    """A file that claims to be a photo, by its name or its first bytes."""

    path: Path
    size: int
    mtime_ns: int
    sidecars: tuple[Path, ...]
    """Its XMP sidecars."""
    sidecar_stamp: str
    """Changes when one of those does; empty when there are none."""


class Other(NamedTuple):
    """A file that is not scanned. The last three kinds may be whole folders."""

    path: Path
    kind: Kind


Found = PhotoFile | Skipped | Other
_Entries = dict[str, os.DirEntry[str]]


def walk(
    roots: Sequence[Path], *, exclude: Sequence[str] = (), skip: Sequence[Path] = ()
) -> Iterator[Found]:
    """Everything under `roots` (folders or single files), in an order fixed by the names.

    `exclude` holds globs, matched in any letter case against the end of each path. The folders
    in `skip`, exports and libraries are not entered unless they are roots. A link to a folder is
    followed unless it leads into a root, above one, or somewhere already seen.
    """
    walker = _Walker(roots, exclude, skip)
    files: dict[Path, set[str]] = {}
    for root in sorted({Path(root).absolute() for root in roots}):
        try:
            is_folder = stat.S_ISDIR(root.stat().st_mode)
        except OSError as error:
            yield Skipped(root, reason_for(error))
            continue
        if is_folder:
            yield from walker.tree(root)
        else:
            files.setdefault(root.parent, set()).add(root.name)
    for folder, names in files.items():
        yield from walker.chosen(folder, names)


class _Walker:
    def __init__(self, roots: Sequence[Path], exclude: Sequence[str], skip: Sequence[Path]) -> None:
        self._roots = [_real(root) for root in roots]
        self._skip = {_real(folder) for folder in skip}
        self._seen: set[str] = set()
        self._excluded = re.compile("|".join(map(_expression, exclude))) if exclude else None

    def tree(self, root: Path) -> Iterator[Found]:
        # A stack of our own, since folders can nest deeper than Python recurses.
        stack = [(root, _real(root))]
        while stack:
            folder, real = stack.pop()
            if real in self._seen or (real in self._skip and folder is not root):
                continue
            try:
                entries = _listing(folder)
            except OSError as error:
                yield Skipped(folder, reason_for(error))
                continue
            if folder is not root and CATALOG in entries:
                continue
            self._seen.add(real)
            files: _Entries = {}
            below = []
            exported = _exported(folder, entries, is_root=folder is root)
            for name, entry in entries.items():
                if _CLUTTER.match(name):
                    yield Other(folder / name, "clutter")
                elif self._is_excluded(entry.path):
                    yield Other(folder / name, "excluded")
                elif name in exported:
                    yield Other(folder / name, "exported")
                elif not _is_folder(entry):
                    files[name] = entry
                elif target := self._destination(entry, real):
                    below.append((folder / name, target))
            yield from _classify(folder, files)
            stack.extend(reversed(below))

    def chosen(self, folder: Path, names: set[str]) -> Iterator[Found]:
        """Files that were named one by one, with their sidecars."""
        if _real(folder) in self._seen:
            return
        try:
            entries = _listing(folder)
        except OSError as error:
            yield from (Skipped(folder / name, reason_for(error)) for name in sorted(names))
            return
        # On macOS and Windows, a name may have been typed in another case than it is listed in.
        spelling = {_folded(name): name for name in entries}
        listed = {name if name in entries else spelling.get(_folded(name), name) for name in names}
        wanted = listed.union(*(sidecars_among(entries, name, XMP_PATTERNS) for name in listed))
        files = {name: entry for name, entry in entries.items() if name in wanted}
        for found in _classify(folder, files):
            if found.path.name in listed:
                yield Other(found.path, "excluded") if self._is_excluded(str(found.path)) else found

    def _is_excluded(self, path: str) -> bool:
        return bool(self._excluded and self._excluded.search(_folded(path)))

    def _destination(self, entry: os.DirEntry[str], parent: str) -> str | None:
        """Where a subfolder really is, or None for a link that is not to be followed."""
        inside = parent + entry.name + os.sep
        # Windows has junctions, which do not count as symbolic links.
        real = _real(entry.path) if entry.is_symlink() or os.name == "nt" else inside
        if real != inside and any(real.startswith(r) or r.startswith(real) for r in self._roots):
            return None
        return real


def _expression(glob: str) -> str:
    """A glob for the end of a path, in which only ** crosses from one folder to the next."""
    glob = _folded(glob).removeprefix("./").strip("/")
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}

    def translated(token: str) -> str:
        return wildcards.get(token) or fnmatch.translate(token)[:-2]  # less its end-of-text mark

    pattern = "".join(map(translated, re.findall(r"\*\*/?|\[[^\]/]+\]|.", glob, re.DOTALL)))
    # People also type a name as it stands, brackets and all.
    return rf"(?s:(?:\A|/)(?:{pattern}|{re.escape(glob)})\Z)"


def _exported(folder: Path, entries: _Entries, *, is_root: bool) -> set[str]:
    """What an export put here. The rest may be originals, when OUT held some."""
    if EXPORT_MARKER not in entries:
        return set()
    try:
        listed = _folded(read_bytes(folder / EXPORT_MARKER).decode(errors="replace")).splitlines()
    except PhotoError:
        return set()
    exported = set(listed)
    names = {name for name in entries if _folded(name) in exported}
    # Whoever points at an export that holds nothing else means its photos.
    if is_root and all(name in names or _CLUTTER.match(name) for name in entries):
        return set()
    return names


def _classify(folder: Path, files: _Entries) -> Iterator[Found]:
    suffixes = {name: name.rpartition(".")[2].lower() if "." in name else "" for name in files}
    present = set(suffixes.values())
    developed = set()
    if present & formats.RAW_SUFFIXES:
        developed = {
            _folded(stem_of(name))
            for name, suffix in suffixes.items()
            if suffix in formats.DEVELOPED_SUFFIXES
        }
    takeout = set()
    if "json" in present:
        takeout = {side for name in files for side in sidecars_among(files, name, TAKEOUT_PATTERNS)}
    for name, suffix in suffixes.items():
        path = folder / name
        if suffix in formats.VIDEO_SUFFIXES:
            yield Other(path, "video")
        elif suffix in SIDECAR_SUFFIXES or name in takeout:
            yield Other(path, "sidecar")
        elif suffix in formats.RAW_SUFFIXES and _folded(stem_of(name)) in developed:
            yield Other(path, "raw twin")
        elif suffix in formats.PHOTO_SUFFIXES or _begins_like_a_photo(files[name]):
            xmp = sidecars_among(files, name, XMP_PATTERNS) if "xmp" in present else ()
            yield _photo_file(path, files[name], [files[side] for side in xmp])
        else:
            yield Other(path, "other")


def _photo_file(path: Path, entry: os.DirEntry[str], xmp: list[os.DirEntry[str]]) -> Found:
    try:
        status = entry.stat()
    except OSError as error:
        broken = entry.is_symlink() and isinstance(error, FileNotFoundError)
        return Skipped(path, "a link to a file that is gone" if broken else reason_for(error))
    if not stat.S_ISREG(status.st_mode):
        return Skipped(path, "not a regular file")
    if not xmp:
        return PhotoFile(path, status.st_size, status.st_mtime_ns, (), "")
    sidecars = tuple(path.with_name(side.name) for side in xmp)
    return PhotoFile(path, status.st_size, status.st_mtime_ns, sidecars, " ".join(map(_stamp, xmp)))


def _stamp(entry: os.DirEntry[str]) -> str:
    try:
        status = entry.stat()
    except OSError:
        return "unreadable"
    return f"{status.st_size}:{status.st_mtime_ns}"


def _begins_like_a_photo(entry: os.DirEntry[str]) -> bool:
    try:
        if not entry.is_file():
            return False
        with open_regular(Path(entry.path)) as (file, _):
            return formats.format_of(file.read(formats.SIGNATURE_BYTES)) is not None
    except (OSError, PhotoError):
        return False


def _listing(folder: Path) -> _Entries:
    with os.scandir(folder) as entries:
        return dict(sorted((entry.name, entry) for entry in entries))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # such as a link to itself
        return False


def _real(path: Path | str) -> str:
    """The path without links, ending in a separator so that a prefix is an ancestor."""
    return os.path.realpath(path).rstrip(os.sep) + os.sep


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().replace(os.sep, "/")
