"""Zips to hand over. Each is written whole or not at all, and needs no ledger.

Every member carries a field that says which photo it is and that this library put it in a zip of
this name. So a zip that was renamed, copied or made by anything else is never touched.
"""

import hashlib
import os
import secrets
import struct
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from facefold.errors import ExportError, PhotoError
from facefold.export.drive import Drive
from facefold.export.names import NamesInFolder, fold, numbered
from facefold.export.originals import CHANGED, Originals, Source, digest_of, source_at
from facefold.export.plan import ExportPlan
from facefold.export.rendering import Rendering, rendered
from facefold.export.safety import EDITED
from facefold.files import PARTIAL_PREFIX, flush, move_to_free_name
from facefold.records import Progress, Skipped

SET_ASIDE = "Earlier zips"
_LAST_COPIES = "it may hold the last copy of a photo"
_FIELD = struct.Struct("<HH32s8s8s")
_FIELD_ID = 0x6646
_FIRST_DAY, _LAST_DAY = 315_619_200, 4_354_732_800  # A zip's dates run from 1980 to 2107.


class Member(NamedTuple):
    name: str
    photo: str
    version: bytes
    """Changes when the member's content would."""


class _Part(NamedTuple):
    member: Member
    recipe: str
    sidecar: Source | None = None


class _Found(NamedTuple):
    """A zip of ours, as it is on the disk."""

    file: Source
    members: frozenset[Member]
    edited: bool


@dataclass
class Zip:
    """One that is wanted, or without parts one that no longer is."""

    name: str
    parts: list[_Part]
    old: _Found | None
    sources: list[Source] = field(default_factory=list)
    """Of each part, if the zip is to be written."""
    failed: bool = False

    @property
    def photos(self) -> set[str]:
        return {part.member.photo for part in self.parts}

    @property
    def before(self) -> set[str]:
        return {member.photo for member in self.old.members} if self.old else set()

    @property
    def is_current(self) -> bool:
        members = {part.member for part in self.parts}
        return bool(self.old and not self.old.edited and self.old.members == members)


class Zipper:
    """The zips that `maker` has in a folder. What fails is added to the plan's lists."""

    def __init__(
        self, folder: Path, maker: str, originals: Originals, rendering: Rendering, plan: ExportPlan
    ) -> None:
        self._folder, self._maker = folder, maker
        self._originals, self._rendering, self._plan = originals, rendering, plan
        self._read: dict[str, bool] = {}
        self.zips: list[Zip] = []

    def plan_all(self, wanted: Iterable[tuple[str, Sequence[str]]]) -> None:
        """A zip of photos for each title, and no other."""
        present = sorted(os.listdir(self._folder)) if self._folder.exists() else []
        found = {name: self._inspect(name) for name in present if name.endswith(".zip")}
        ours = {fold(name): old for name, old in found.items() if old}
        taken = set(map(fold, present)) - ours.keys()
        for title, photos in wanted:
            names = (numbered(title, number) + ".zip" for number in count(1))
            name = next(name for name in names if fold(name) not in taken)
            taken.add(fold(name))
            self._plan_zip(name, title, photos, ours.pop(fold(name), None))
        self.zips += [Zip(os.path.basename(old.file.path), [], old) for old in ours.values()]

    def plan_one(self, name: str, photos: Sequence[str]) -> None:
        old = self._inspect(name)
        if old is None and os.path.lexists(self._folder / name):
            raise ExportError(f"{self._folder / name} is there already; choose another name")
        self._plan_zip(name, "", photos, old)

    def sizes(self) -> list[int]:
        """A zip that is replaced goes only once the new one is whole."""
        due = [each for each in self.zips if each.sources]
        old = [each.old.file.size for each in due if each.old]
        new = (self._rendering.size(one.path, one.size) for each in due for one in each.sources)
        return [sum(new), max(old, default=0) - sum(old)] if due else []

    def run(self, drive: Drive, progress: Progress) -> None:
        total = sum(len(each.sources) for each in self.zips)
        done = count()
        for each in self.zips:
            if each.sources:
                drive.check_present()
                self._write(each, lambda: progress("Zipping", next(done), total))
            elif each.old and not each.parts:
                self._retire(each, each.old)

    def still_holding(self, photos: Set[str]) -> list[Path]:
        stuck = (each for each in self.zips if each.failed and each.before & photos)
        return [self._folder / each.name for each in stuck]

    def _plan_zip(self, name: str, owner: str, photos: Sequence[str], old: _Found | None) -> None:
        parts = self._parts(owner, photos)
        self.zips.append(planned := Zip(name, parts, old))
        if planned.is_current and old and os.path.basename(old.file.path) == name:
            return
        sources = [part.sidecar or self._originals.source(part.member.photo) for part in parts]
        for part, source in zip(parts, sources, strict=True):
            if not source:
                photo = part.member.photo
                path = self._originals.paths(photo)[0]
                self._fail(planned, path, self._originals.why_missing(photo))
        if not planned.failed:
            planned.sources = list(filter(None, sources))

    def _parts(self, owner: str, photos: Sequence[str]) -> list[_Part]:
        originals, rendering = self._originals, self._rendering
        names = NamesInFolder("", (), "")
        parts = []
        for photo in sorted(photos, key=originals.paths):
            path = originals.paths(photo)[0]
            sidecars = self._sidecars(photo)
            name = names.give(path, list(sidecars), rendering.alias(photo, path, owner))
            recipe = rendering.recipe(path)
            parts.append(_Part(Member(name, photo, _tag(recipe)), recipe))
            for pattern, source in sidecars.items():
                if names.take(beside := names.for_sidecar(pattern, name), pattern):
                    recipe = rendering.recipe(source.path)
                    version = _tag(recipe, source.size, source.mtime_ns)
                    parts.append(_Part(Member(beside, photo, version), recipe, source))
        return parts

    def _sidecars(self, photo: str) -> dict[str, Source]:
        return {
            pattern: source
            for pattern, path in self._originals.sidecars(photo).items()
            if self._rendering.carries(pattern) and (source := source_at(path))
        }

    def _inspect(self, name: str) -> _Found | None:
        path = self._folder / name
        file = None if path.is_symlink() else source_at(str(path))
        if file is None:
            return None
        try:
            with zipfile.ZipFile(path) as archive:
                listed = archive.infolist()
        except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
            return None
        members = frozenset(filter(None, (self._member(name, each) for each in listed)))
        return _Found(file, members, len(members) < len(listed)) if members else None

    def _member(self, name: str, info: zipfile.ZipInfo) -> Member | None:
        """Ours is the last field: those of a large zip are put before it."""
        if len(info.extra) < _FIELD.size:
            return None
        _, _, photo, version, seal = _FIELD.unpack(info.extra[-_FIELD.size :])
        is_ours = seal == self._seal(name, info)
        return Member(info.filename, photo.hex(), version) if is_ours else None

    def _seal(self, name: str, info: zipfile.ZipInfo) -> bytes:
        return _tag(self._maker, fold(name), info.filename, info.CRC)

    def _write(self, planned: Zip, advance: Callable[[], None]) -> None:
        # Named after its zip, since the folder may be one that other exports write to meanwhile.
        prefix = PARTIAL_PREFIX + _tag(fold(planned.name)).hex()[:8]
        for left in self._folder.glob(prefix + "*"):
            left.unlink(missing_ok=True)
        partial = self._folder / (prefix + secrets.token_hex(4))
        try:
            with zipfile.ZipFile(partial, "x") as archive:
                self._fill(archive, planned, advance)
            if not planned.failed:
                flush(partial)
                self._publish(planned, partial)
        finally:
            partial.unlink(missing_ok=True)

    def _fill(self, archive: zipfile.ZipFile, planned: Zip, advance: Callable[[], None]) -> None:
        parts = list(zip(planned.parts, planned.sources, strict=True))
        contents = rendered((source.path, part.recipe) for part, source in parts)
        for (part, source), content in zip(parts, contents, strict=True):
            advance()
            if isinstance(content, PhotoError) or not source.is_unchanged():
                reason = str(content) if isinstance(content, PhotoError) else CHANGED
                self._fail(planned, source.path, reason)
                return
            seconds = min(max(source.mtime_ns // 10**9, _FIRST_DAY), _LAST_DAY)
            info = zipfile.ZipInfo(part.member.name, time.localtime(seconds)[:6])
            info.external_attr = 0o100644 << 16
            archive.writestr(info, memoryview(content))
            # Set afterwards, it goes only into the directory at the end, and can seal the content.
            photo, seal = bytes.fromhex(part.member.photo), self._seal(planned.name, info)
            info.extra = _FIELD.pack(_FIELD_ID, _FIELD.size - 4, photo, part.member.version, seal)

    def _publish(self, planned: Zip, partial: Path) -> None:
        path, old = self._folder / planned.name, planned.old
        if old and old.file.path == str(path) and not self._obstacle(planned, old):
            partial.replace(path)
            return
        if old:
            self._retire(planned, old)
        move_to_free_name(str(partial), str(path))

    def _retire(self, planned: Zip, old: _Found) -> None:
        """One that may not go is moved out of the way, so that nobody hands it over."""
        reason = self._obstacle(planned, old)
        if reason is None:
            os.unlink(old.file.path)
            return
        aside = self._folder / SET_ASIDE
        with suppress(FileExistsError):
            aside.mkdir()
        if aside.is_symlink():
            raise ExportError(f"{aside} is a link; move it away and export again")
        paths = (aside / f"{numbered(Path(planned.name).stem, each)}.zip" for each in count(1))
        path = next(path for path in paths if not os.path.lexists(path))
        os.rename(old.file.path, path)
        self._plan.kept.append(Skipped(path, f"set aside, and not to be handed over: {reason}"))

    def _obstacle(self, planned: Zip, old: _Found) -> str | None:
        if old.edited or not old.file.is_unchanged():
            return EDITED
        again = {part.member for part in planned.parts}
        leaving = {member.photo for member in old.members - again}
        files = Counter(member.photo for member in old.members)
        safe = all(self._is_safe(photo, files[photo]) for photo in leaving)
        return None if safe else _LAST_COPIES

    def _is_safe(self, photo: str, files: int) -> bool:
        """Its original has been read and is what was zipped, and has as many files with it."""
        if photo not in self._read:
            self._read[photo] = any(
                digest_of(path) == photo for path in self._originals.paths(photo)
            )
        return self._read[photo] and files <= 1 + len(self._originals.sidecars(photo))

    def _fail(self, planned: Zip, path: str, reason: str) -> None:
        planned.failed = True
        self._plan.skipped[path] = reason
        self._plan.missing |= (planned.photos - planned.before) or planned.photos


def _tag(*values: object) -> bytes:
    return hashlib.sha256(ascii(values).encode()).digest()[:8]
