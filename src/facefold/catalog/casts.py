"""Every file with who is in it: what export and tag writing work from."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from facefold.catalog.database import Database
from facefold.catalog.decided import CONFIRMED
from facefold.catalog.paths import UNDER, as_path, bounds
from facefold.records import Appearance, Box, Region


class NamedFile(NamedTuple):
    path: Path
    photo: int
    size: int
    mtime_ns: int
    regions: dict[int, Region]
    """By face."""


def appearances(db: Database) -> Iterator[Appearance]:
    rows = db.rows(
        """SELECT path, hash, files.size, mtime_ns, online, faces.person, name, hidden IS 1, pinned
        FROM files JOIN photos ON photos.id = files.photo LEFT JOIN faces ON faces.photo = photos.id
        LEFT JOIN identities ON identities.person = faces.person ORDER BY path"""
    )
    for (path, digest, size, mtime_ns, online), found in groupby(rows, itemgetter(slice(5))):
        cast = {row[5:] for row in found}
        shown = {person: name for person, name, hidden, _ in cast if person and not hidden}
        yield Appearance(
            hash=digest,
            path=as_path(path),
            size=size,
            mtime_ns=mtime_ns,
            online=bool(online),
            people=tuple(sorted(shown.items())),
            seen_once=any(person is None and pinned == 0 for person, _, _, pinned in cast),
        )


def names_to_tag(db: Database, root: Path | None) -> Iterator[NamedFile]:
    """The files that have confirmed names, or had some when their tags were last written."""
    rows = db.rows(
        f"""SELECT path, photos.id, files.size, mtime_ns,
            faces.id, x, y, faces.width, faces.height, name
        FROM files JOIN photos ON photos.id = files.photo
        LEFT JOIN faces ON faces.photo = photos.id AND {CONFIRMED}
        LEFT JOIN identities ON identities.person = faces.person
        WHERE (tagged OR name IS NOT NULL) AND {UNDER.format("path") if root else "1"}
        ORDER BY path, faces.id""",
        bounds(root) if root else (),
    )
    for (path, photo, size, mtime_ns), found in groupby(rows, itemgetter(slice(4))):
        regions = {row[4]: Region(Box._make(row[5:9]), row[9]) for row in found if row[9]}
        yield NamedFile(as_path(path), photo, size, mtime_ns, regions)
