"""Walking folders as people really have them. Every file comes out once, as something."""

import errno
import fnmatch
import os
import re
import stat
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from facefold.errors import PhotoError
from facefold.files import (
    CATALOG,
    EXPORT_MARKER,
    JOBS_LOCK,
    PARTIAL_PREFIX,
    SPARE_DECISIONS,
    folded,
    reason_for,
)
from facefold.photos import kinds
from facefold.photos.kinds import Entries, Found, Other, Peek, Wanted, classify, sidecars_of
from facefold.photos.other_libraries import bundle_around, holds_no_originals, is_marked_as_cache
from facefold.photos.reading import read_bytes
from facefold.records import Skipped

_OF_A_LIBRARY = re.compile("|".join(map(re.escape, (CATALOG, SPARE_DECISIONS, JOBS_LOCK))))
_CLUTTER = re.compile(
    r"\._|\.trash|" + re.escape(PARTIAL_PREFIX) + "|" + re.escape(EXPORT_MARKER) + "|(?:"
    r"@eadir|@recycle|\#recycle|\#snapshot|@recently-snapshot|\.@__thumb|\$recycle\.bin|recycler"
    r"|system\ volume\ information|lost\+found|__macosx|\.appledouble|\.ds_store|\.fseventsd"
    r"|\.spotlight-v100|\.temporaryitems|\.thumbnails|\.thumbs|\.dtrash|\.cache|\.git|\.stversions"
    r"|\.snapshots?|\.zfs|thumbs\.db|desktop\.ini|\.nomedia)\Z",
    re.IGNORECASE,
)


def walk(
    roots: Sequence[Path],
    *,
    exclude: Sequence[str] = (),
    skip: Sequence[Path] = (),
    videos: bool = False,
    cloud: bool = False,
    peek: Peek = kinds.peek,
) -> Iterator[Found]:
    """Everything under `roots` (folders or single files), in an order fixed by the names.

    `exclude` holds globs, matched in any letter case against the end of each path. The paths
    in `skip` are not entered unless they are roots, and the files of exports and libraries are
    passed by. A link to a folder is followed unless it leads into a root, above one, or somewhere
    already seen.

    `videos`, and with `cloud` the files that reading would download, come out as photos do.
    """
    walker = _Walker(roots, exclude, skip, Wanted(videos, cloud, peek))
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
    def __init__(
        self, roots: Sequence[Path], exclude: Sequence[str], skip: Sequence[Path], wanted: Wanted
    ) -> None:
        self._wanted = wanted
        self._roots = [_real(root) for root in roots]
        self._skip = {_real(folder) for folder in skip}
        self._seen: set[str] = set()
        self._excluded = re.compile("|".join(map(_expression, exclude))) if exclude else None

    def tree(self, root: Path) -> Iterator[Found]:
        # A stack of our own, since folders can nest deeper than Python recurses.
        stack: list[tuple[Path, str, Container[str]]] = [(root, _real(root), ())]
        while stack:
            folder, real, from_above = stack.pop()
            if real in self._seen or (real in self._skip and folder is not root):
                continue
            try:
                entries = _listing(folder)
            except OSError as error:
                yield Skipped(folder, _why_closed(folder, error))
                continue
            if CATALOG in entries:  # A library, which may have been made among photos.
                entries = {name: e for name, e in entries.items() if not _OF_A_LIBRARY.match(name)}
            self._seen.add(real)
            if folder is not root and is_marked_as_cache(folder.name, entries):
                yield Other(folder, "previews")
                continue
            own_name = os.path.basename(real[:-1])  # noqa: PTH119
            files: Entries = {}
            below = []
            exported = _exported(folder, entries, is_root=folder is root)
            for name, entry in entries.items():
                if _CLUTTER.match(name):
                    yield Other(folder / name, "clutter")
                elif holds_no_originals(own_name, name):
                    yield Other(folder / name, "previews")
                elif self._is_excluded(entry.path):
                    yield Other(folder / name, "excluded")
                elif (exported or from_above) and (
                    folded(name) in from_above or folded(name) in exported.get("", ())
                ):
                    yield Other(folder / name, "exported")
                elif not _is_folder(entry):
                    if real + name + os.sep not in self._skip:
                        files[name] = entry
                elif target := self._destination(entry, real):
                    below.append((folder / name, target, exported.get(folded(name), ())))
            yield from classify(folder, files, self._wanted)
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
        spelling = {folded(name): name for name in entries}
        listed = {name if name in entries else spelling.get(folded(name), name) for name in names}
        wanted = listed.union(*(sidecars_of(name, entries) for name in listed))
        files = {name: entry for name, entry in entries.items() if name in wanted}
        for found in classify(folder, files, self._wanted):
            if found.path.name in listed:
                yield Other(found.path, "excluded") if self._is_excluded(str(found.path)) else found

    def _is_excluded(self, path: str) -> bool:
        return bool(self._excluded and self._excluded.search(folded(path)))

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
    glob = folded(glob).removeprefix("./").strip("/")
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}

    def translated(token: str) -> str:
        return wildcards.get(token) or fnmatch.translate(token)[:-2]  # less its end-of-text mark

    pattern = "".join(map(translated, re.findall(r"\*\*/?|\[[^\]/]+\]|.", glob, re.DOTALL)))
    # People also type a name as it stands, brackets and all.
    return rf"(?s:(?:\A|/)(?:{pattern}|{re.escape(glob)})\Z)"


def _exported(folder: Path, entries: Entries, *, is_root: bool) -> dict[str, set[str]]:
    """What an export put here, by subfolder. The rest may be originals, when OUT held some."""
    if EXPORT_MARKER not in entries:
        return {}
    exported: dict[str, set[str]] = {}
    try:
        for line in read_bytes(folder / EXPORT_MARKER).decode(errors="replace").splitlines():
            below, _, name = folded(line).rpartition("/")
            exported.setdefault(below, set()).add(name)
        # Whoever points at an export that holds nothing else means its photos.
        return {} if is_root and _holds_only(entries, exported, "") else exported
    except (PhotoError, OSError):
        return exported


def _holds_only(entries: Entries, exported: dict[str, set[str]], here: str) -> bool:
    return all(
        _CLUTTER.match(name)
        or folded(name) in exported.get(here, ())
        or (
            not here
            and folded(name) in exported
            and _holds_only(_listing(Path(entry.path)), exported, folded(name))
        )
        for name, entry in entries.items()
    )


def _why_closed(folder: Path, error: OSError) -> str:
    if error.errno == errno.EPERM and bundle_around(folder):
        return (
            "macOS guards this library; give your terminal Full Disk Access, in System Settings "
            "under Privacy & Security"
        )
    return reason_for(error)


def _listing(folder: Path) -> Entries:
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
