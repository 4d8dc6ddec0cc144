"""Deciding what an export changes. Nothing here writes, so a dry run is this alone.

A plan depends only on the library, the ledger and the disk. Its names go into the ledger before
any file is touched, so the plan after a kill is the remainder of the one before it.
"""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from facefold.catalog.ledger import Entry
from facefold.export.folders import Folders, check_plain
from facefold.export.names import NamesInFolder
from facefold.export.originals import Originals, Source, digest_of, source_at
from facefold.export.rendering import PRIVATE, Rendering
from facefold.export.safety import EDITED, LAST_COPY, ExportedFile, Safety, inspect, other_name
from facefold.photos.companions import is_companion
from facefold.records import LinkMode, Progress, Skipped

Action = Literal["write", "move", "remove"]


class Step(NamedTuple):
    action: Action
    entry: Entry
    """The file to be, or the one to remove."""
    old: ExportedFile | None = None
    """The file that is moved, removed or replaced."""
    source: Source | None = None
    """What is written; for a removal, the original that makes it safe."""


@dataclass
class ExportPlan:
    steps: list[Step] = field(default_factory=list)
    put: list[Entry] = field(default_factory=list)
    """Corrections to the ledger, and the names that the steps reserve."""
    drop: list[Entry] = field(default_factory=list)
    unchanged: Counter[str] = field(default_factory=Counter)
    """Photos already in place, by folder."""
    missing: set[str] = field(default_factory=set)
    """The photos that a folder has to do without."""
    dead: set[Entry] = field(default_factory=set)
    """Links that are moved, and still lead nowhere."""
    skipped: dict[str, str] = field(default_factory=dict)
    kept: list[Skipped] = field(default_factory=list)


class Planner:
    """`wanted` gives the folders of each photo. `covered` are the entries that may change."""

    def __init__(
        self,
        wanted: dict[str, list[str]],
        originals: Originals,
        folders: Folders,
        entries: list[Entry],
        library: str,
        mode: LinkMode,
        rendering: Rendering,
    ) -> None:
        self._wanted, self._originals, self._folders = wanted, originals, folders
        self._library, self._mode, self._rendering = library, mode, rendering
        self._plan = ExportPlan()
        self._entries: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        for entry in entries:
            self._entries[entry.folder][entry.name] = entry
        self._safety = Safety(originals, folders, self._entries)
        self._names: dict[str, NamesInFolder] = {}
        self._in_place: dict[tuple[str, str, str], ExportedFile] = {}
        self._stale: defaultdict[str, list[ExportedFile]] = defaultdict(list)
        self._patterns: defaultdict[str, set[str]] = defaultdict(set)

    def plan(self, covered: list[Entry], progress: Progress) -> ExportPlan:
        self._take_stock(covered, progress)
        photos = [*self._wanted, *(photo for photo in self._stale if photo not in self._wanted)]
        for done, photo in enumerate(photos):
            if done % 256 == 0:
                progress("Planning", done, len(photos))
            self._plan_photo(photo)
        progress("Planning", len(photos), len(photos))
        return self._plan

    def _take_stock(self, covered: list[Entry], progress: Progress) -> None:
        followed: dict[tuple[str, str], str] = {}
        # Photos first: the sidecars of a link follow it to the photo that it now shows.
        for done, entry in enumerate(sorted(covered, key=lambda entry: entry.pattern)):
            if done % 1024 == 0:
                progress("Checking the last export", done, len(covered))
            check_plain(entry.name)
            photo = followed.get((entry.folder, entry.photo)) if entry.pattern else None
            path = self._folders.path(entry.folder, entry.name)
            held = inspect(entry._replace(photo=photo) if photo else entry, path, self._originals)
            if held.entry.photo != entry.photo and not entry.pattern:
                followed[entry.folder, entry.photo] = held.entry.photo
            self._file(held, entry)

    def _file(self, held: ExportedFile, recorded: Entry) -> None:
        entry = held.entry
        if held.state in ("absent", "foreign"):
            self._plan.drop.append(entry)
        elif entry != recorded:
            self._plan.put.append(entry)
        if held.state == "foreign":
            del self._entries[entry.folder][entry.name]
            return
        if entry.pattern:
            self._patterns[entry.photo].add(entry.pattern)
        # While its drive is away, the best version is not replaced by a lesser one.
        rank = self._originals.outranked.get(entry.photo)
        photo = rank.by if rank and rank.is_better and held.state != "absent" else entry.photo
        key = entry.folder, photo, entry.pattern
        if self._belongs(entry, photo) and key not in self._in_place:
            self._in_place[key] = held
        elif held.state != "absent":
            self._stale[entry.photo].append(held)

    def _belongs(self, entry: Entry, photo: str) -> bool:
        return (
            entry.folder in self._wanted.get(photo, ())
            and entry.alias == self._alias(entry.folder, entry.photo)
            and (not entry.pattern or self._rendering.carries(entry.pattern))
        )

    def _alias(self, folder: str, photo: str) -> str:
        return self._rendering.alias(photo, str(self._originals.by_hash[photo][0].path), folder)

    def _recipe(self, photo: str) -> str:
        if self._mode != "copy" or photo not in self._originals.by_hash:
            return ""
        return self._rendering.recipe(str(self._originals.by_hash[photo][0].path))

    def _plan_photo(self, photo: str) -> None:
        stale = self._stale.get(photo, [])
        folders = self._wanted.get(photo, [])
        sidecars = self._originals.sidecars(photo) if folders or stale else {}
        known = {*sidecars, *self._patterns.get(photo, ())}
        patterns = sorted(filter(self._rendering.carries, known))
        placed = {folder: self._place(folder, photo, stale, patterns) for folder in folders}
        staying = set()
        for held in stale:
            if not held.entry.pattern and not self._retire(held, self._originals.paths(photo)):
                staying.add(held.entry.folder)
        loose = [held for held in stale if held.entry.pattern and held.entry.folder not in staying]
        for folder, name in placed.items():
            for pattern in patterns if name else ():
                alias = self._alias(folder, photo)
                entry = Entry(folder, name, self._library, photo, pattern, alias=alias)
                self._place_sidecar(entry, source_at(sidecars.get(pattern, "")), loose)
        for held in loose:
            self._retire(held, [sidecars.get(held.entry.pattern, "")])

    def _place(
        self, folder: str, photo: str, stale: list[ExportedFile], patterns: list[str]
    ) -> str:
        """See that the photo is in the folder. Returns its name there, or nothing."""
        here = self._in_place.get((folder, photo, ""))
        if here and here.state != "absent":
            self._keep_up(here)
            return here.entry.name
        original = self._originals.by_hash[photo][0]
        alias, recipe = self._alias(folder, photo), self._recipe(photo)
        may_be_there = not here and not alias and recipe in ("", PRIVATE)
        if may_be_there and (twin := self._names_in(folder).twin(photo, original.size)):
            self._plan.unchanged[folder] += 1
            return twin
        mover = self._mover(stale, "")
        source = None if mover and self._is_as_asked(mover) else self._originals.source(photo)
        usable = source or (mover and self._will_do(mover))
        if not usable:
            self._lack(photo)
        if source:
            wish = source.path
        elif mover and mover.entry.recipe == recipe:
            wish = mover.entry.source
        else:
            return ""
        name = here.entry.name if here else self._names_in(folder).give(wish, patterns, alias)
        entry = Entry(folder, name, self._library, photo, alias=alias)
        if source:
            self._write(entry, source)
        elif mover:
            moved = self._move(mover, entry, stale)
            if not usable:
                self._plan.dead.add(moved)
        return name

    def _lack(self, photo: str) -> None:
        self._plan.missing.add(photo)
        self._plan.skipped[self._originals.paths(photo)[0]] = self._originals.why_missing(photo)

    def _keep_up(self, here: ExportedFile) -> None:
        """A photo that is in place changes only to become the kind of file that was asked for."""
        entry = here.entry
        if here.state == "edited":
            self._keep(here, EDITED)
        elif not self._is_as_asked(here):
            source = self._originals.source(entry.photo)
            # The copy may be the only sound one, so the original is read before it goes.
            sound = source and (here.form != "copy" or digest_of(source.path) == entry.photo)
            obstacle = self._safety.obstacle(here) if sound else LAST_COPY
            if source and not obstacle:
                self._write(entry, source, here)
                return
            if not self._will_do(here):
                self._lack(entry.photo)
                return
            self._keep(here, obstacle or LAST_COPY)
        self._plan.unchanged[entry.folder] += 1

    def _is_as_asked(self, held: ExportedFile) -> bool:
        return held.form == self._mode and self._will_do(held)

    def _will_do(self, held: ExportedFile) -> bool:
        """A copy does in place of a link, while the original is away. No symbolic link does."""
        if held.form == "symlink" and (self._mode != "symlink" or not os.path.exists(held.path)):
            return False
        return held.entry.recipe == self._recipe(held.entry.photo)

    def _place_sidecar(
        self, entry: Entry, source: Source | None, loose: list[ExportedFile]
    ) -> None:
        """`entry` comes with the name of the photo."""
        here = self._in_place.get((entry.folder, entry.photo, entry.pattern))
        if here and here.state == "edited":
            self._keep(here, EDITED)
        elif here and here.state == "intact":
            if source and self._needs_writing(here, source) and not self._safety.obstacle(here):
                if self._safety.proof(here, [source.path]) or not is_companion(entry.pattern):
                    self._write(here.entry, source, here)
                else:
                    self._keep(here, LAST_COPY)
        else:
            mover = self._mover(loose, entry.pattern)
            name = self._names_in(entry.folder).for_sidecar(entry.pattern, entry.name)
            entry = entry._replace(name=name)
            reserved = here and here.entry.name == entry.name
            if not (mover or source):
                return
            if not reserved and not self._names_in(entry.folder).take(entry.name, entry.pattern):
                there = self._folders.path(entry.folder, entry.name)
                if source and digest_of(there) != digest_of(source.path):
                    self._plan.skipped[source.path] = f"another file is at {there}"
            elif mover and not (source and self._needs_writing(mover, source)):
                self._move(mover, entry, loose)
            elif source:
                self._write(entry, source)

    def _needs_writing(self, held: ExportedFile, source: Source) -> bool:
        """A companion is the same kind of file as its photo: a copy, or a link."""
        if not is_companion(held.entry.pattern):
            return _is_outdated(held, source)
        if held.form != self._mode or held.entry.recipe != self._recipe_of_part(held.entry, source):
            return True
        if held.form == "symlink":
            return held.entry.source != source.path
        return _is_outdated(held, source)

    def _recipe_of_part(self, entry: Entry, source: Source) -> str:
        is_made = self._mode == "copy" and is_companion(entry.pattern)
        return self._rendering.recipe(source.path) if is_made else ""

    def _mover(self, stale: list[ExportedFile], pattern: str) -> ExportedFile | None:
        movable = (
            held for held in stale if held.entry.pattern == pattern and held.state == "intact"
        )
        return next((held for held in movable if not self._safety.is_original(held)), None)

    def _move(self, held: ExportedFile, to: Entry, stale: list[ExportedFile]) -> Entry:
        stale.remove(held)
        entry = held.entry._replace(folder=to.folder, name=to.name, alias=to.alias)
        self._plan.put.append(entry._replace(mtime_ns=None))
        self._plan.steps.append(Step("move", entry, held))
        return entry

    def _write(self, entry: Entry, source: Source, replaced: ExportedFile | None = None) -> None:
        only_points = self._mode == "symlink" and is_companion(entry.pattern)
        digest = digest_of(source.path) if entry.pattern and not only_points else entry.photo
        if digest is None:
            self._plan.skipped[source.path] = "cannot be read"
            return
        entry = entry._replace(
            digest=digest,
            size=source.size,
            mtime_ns=None,
            source_mtime_ns=source.mtime_ns,
            source=source.path,
            recipe=self._recipe_of_part(entry, source)
            if entry.pattern
            else self._recipe(entry.photo),
        )
        if not replaced:
            self._plan.put.append(entry)
        self._plan.steps.append(Step("write", entry, replaced, source))

    def _retire(self, held: ExportedFile, paths: list[str]) -> bool:
        """Remove a file that is no longer wanted, if one of `paths` proves that nothing is lost."""
        if obstacle := self._safety.obstacle(held):
            self._keep(held, obstacle)
            return False
        entry = held.entry
        wanted = self._wanted.get(entry.photo, ())
        places = (self._in_place.get((folder, entry.photo, entry.pattern)) for folder in wanted)
        proof = self._safety.proof(held, paths) or other_name(held, filter(None, places))
        if proof:
            self._plan.steps.append(Step("remove", entry, held, proof))
        else:
            self._keep(held, LAST_COPY)
        return proof is not None

    def _keep(self, held: ExportedFile, reason: str) -> None:
        self._plan.kept.append(Skipped(Path(held.path), reason))

    def _names_in(self, folder: str) -> NamesInFolder:
        if folder not in self._names:
            entries = self._entries[folder].values()
            self._names[folder] = NamesInFolder(self._folders.path(folder), entries, self._library)
        return self._names[folder]


def _is_outdated(sidecar: ExportedFile, source: Source) -> bool:
    entry = sidecar.entry
    if (source.size, source.mtime_ns) == (entry.size, entry.source_mtime_ns):
        return False
    return digest_of(source.path) != entry.digest
