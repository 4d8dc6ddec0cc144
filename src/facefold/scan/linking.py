"""Joining new photos to their other versions. It reads only the catalog, so it can be resumed."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facefold.catalog import joining, paths, photos, sketches, versions
from facefold.catalog.database import Database
from facefold.files import is_gone
from facefold.photos.edits import is_edit_of, shares_stem
from facefold.photos.sidecars import stem_of
from facefold.photos.warps import Warp
from facefold.records import PackInUse, Progress
from facefold.scan import same_picture
from facefold.scan.same_picture import Kinship, SeenFace, Version

_BATCH = 200


class _Loaded(NamedTuple):
    id: int
    version: Version
    faces: list[int]
    files: list[Path]
    """Those that are there."""
    last_seen: list[Path]


class _Match(NamedTuple):
    warp: Warp
    changed: set[int]
    kinship: Kinship


class Linker:
    def __init__(self, db: Database, pack: PackInUse, follows: Mapping[int, int | None]) -> None:
        self._db, self._pack, self._follows = db, pack, follows
        self._load = lru_cache(maxsize=None)(self._loaded)

    def link(self, pairs: Sequence[tuple[int, int]], progress: Progress) -> int:
        """Returns the number joined. Put the likeliest first, for a copy joins one original."""
        joined = 0
        for start in range(0, len(pairs), _BATCH):
            progress("Matching copies", start, len(pairs))
            # Comparing is the slow part, and decisions need not wait for it.
            matches = [(pair, self._compare(*pair)) for pair in pairs[start : start + _BATCH]]
            touched: set[int] = set()
            with self._db.writing():
                for pair, match in matches:
                    if match and not touched.isdisjoint(pair):
                        self._load.cache_clear()
                        match = self._compare(*pair)
                    if match and self._join(*pair, match):
                        joined += 1
                        touched.update(member.id for member in versions.family(self._db, pair[0]))
            self._load.cache_clear()
        return joined

    def _compare(self, one: int, other: int) -> _Match | None:
        if versions.are_linked(self._db, one, other):
            return None
        this, that = self._load(one), self._load(other)
        kinship = self._kinship(this, that)
        same = same_picture.compare(this.version, that.version, kinship)
        if same is None or not self._best_agree(one, other, same.warp, kinship):
            return None
        changed = {face for i, j in same.changed for face in (this.faces[i], that.faces[j])}
        return _Match(same.warp, changed, kinship)

    def _best_agree(self, one: int, other: int, warp: Warp, kinship: Kinship) -> bool:
        """A small copy may resemble two shots of a burst, and must not make them one."""
        these, those = versions.family(self._db, one), versions.family(self._db, other)
        first, second = these[0], those[0]
        if (first.id, second.id) == (one, other) or kinship is Kinship.EDITED:
            return True
        between = first.to(versions.member(these, one)).then(warp)
        between = between.then(versions.member(those, other).to(second))
        if min(between.overhang(), between.back().overhang()) > 0.1:
            return True  # Two crops, which may share nothing.
        this, that = self._load(first.id).version, self._load(second.id).version
        if this.sketch is None or that.sketch is None:
            return True
        return same_picture.verify(this, that, between, kinship) is not None

    def _kinship(self, this: _Loaded, that: _Loaded) -> Kinship:
        names = [(a, b) for a in this.last_seen[:4] for b in that.last_seen[:4]]
        followed = this.id == self._follows.get(that.id) or that.id == self._follows.get(this.id)
        namesakes = followed or any(stem_of(a.name) == stem_of(b.name) for a, b in names)
        vanished = not (this.files and that.files)
        if (namesakes and vanished) or any(is_edit_of(a, b) for a, b in names):
            return Kinship.EDITED
        if vanished:
            return Kinship.FOLLOWED
        is_named_after = any(shares_stem(a, b) for a, b in names)
        if namesakes or is_named_after or same_picture.is_one_moment(this.version, that.version):
            return Kinship.RELATED
        return Kinship.NONE

    def _loaded(self, photo: int) -> _Loaded:
        db = self._db
        stored = photos.faces_in(db, photo, self._pack.fingerprint)
        thumbnails = sketches.thumbnails(db, (f.id for f in stored if f.origin == "detected"))
        faces = [
            SeenFace(
                face.box,
                thumbnails.get(face.id),
                np.frombuffer(face.vector, "<f4") if face.vector else None,
                face.origin == "forgotten",
            )
            for face in stored
        ]
        size, sketch, moment = sketches.of(db, photo)
        version = Version(size, sketch, faces, moment, self._pack.match_distance)
        places = paths.paths_of(db, photo)
        files = [path for path in places if not is_gone(path)]
        last_seen = places or list(paths.first_paths(db, [photo]).values())
        return _Loaded(photo, version, [face.id for face in stored], files, last_seen)

    def _join(self, one: int, other: int, match: _Match) -> bool:
        this, that = self._load(one), self._load(other)
        for old, new in ((this, that), (that, this)):
            if new.files and not old.files:
                self._leave(old, new, match.kinship)
        return joining.join(self._db, one, other, match.warp, match.changed)

    def _leave(self, old: _Loaded, new: _Loaded, kinship: Kinship) -> None:
        """It has moved, unless what came is only a smaller copy: then its drive may be away."""
        if kinship is Kinship.EDITED or np.prod(new.version.size) >= np.prod(old.version.size):
            paths.remove(self._db, paths.paths_of(self._db, old.id))
        else:
            paths.set_online(self._db, paths.paths_of(self._db, old.id), False)
