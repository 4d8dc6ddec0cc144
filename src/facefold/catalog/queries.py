"""What listings and exports show. Each costs what its answer does, whatever the library's size."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from facefold.catalog import versions
from facefold.catalog.database import AMONG, Database, Row, listed
from facefold.catalog.decisions import CONFIRMED, TAKEN_BEFORE
from facefold.catalog.paths import UNDER, as_path, bounds, paths_of
from facefold.photos.dates import PhotoDate
from facefold.records import (
    NOWHERE,
    Appearance,
    Box,
    Face,
    FaceFilter,
    PeopleFilter,
    Person,
    Photo,
    Region,
)

_PAGE = "LIMIT coalesce(?, -1) OFFSET ?"
_BEST_PATH = "(SELECT path FROM files WHERE photo = photos.id ORDER BY online DESC, path LIMIT 1)"
_IGNORED = "((faces.person IS NULL AND pinned) OR hidden IS 1)"

_PERSON = """SELECT persons.id, name, persons.faces, persons.photos, rank,
    coalesce(
        (SELECT faces.id FROM faces JOIN photos ON photos.id = photo
         WHERE faces.id = cover AND faces.person = persons.id AND present),
        (SELECT faces.id FROM faces CROSS JOIN photos ON photos.id = photo
         WHERE faces.person = persons.id AND present
         ORDER BY pinned DESC, centrality DESC, faces.id DESC LIMIT 1)),
    hidden IS 1,
    CASE WHEN name IS NULL OR persons.id IN (SELECT person FROM claims) THEN 0
        ELSE persons.faces - pinned_faces END,
    born"""
_EVERYONE = "persons LEFT JOIN identities ON identities.person = persons.id"
# Few people are named or hidden, so those lists start from the identities.
_IDENTIFIED = "identities CROSS JOIN persons ON identities.person = persons.id"
_PEOPLE: dict[PeopleFilter, tuple[str, str]] = {
    "all": (_EVERYONE, "hidden IS NOT 1"),
    "unnamed": (_EVERYONE, "hidden IS NOT 1 AND name IS NULL"),
    "named": (_IDENTIFIED, "NOT hidden AND name IS NOT NULL"),
    "hidden": (_IDENTIFIED, "hidden"),
}
_BY_RANK = "ORDER BY rank DESC, persons.photos DESC, persons.id"

_FACES: dict[FaceFilter, str] = {
    "all": f"NOT {_IGNORED}",
    "ungrouped": "faces.person IS NULL AND pinned = 0 AND +lead IS NULL",
    "ignored": "faces.person IS NULL AND pinned = 1",
    "suggested": f"pinned = 0 AND name IS NOT NULL AND NOT hidden AND NOT {CONFIRMED}",
}


def people(
    db: Database, which: PeopleFilter, folded: str | None, limit: int | None, offset: int
) -> list[Person]:
    source, condition = _PEOPLE[which]
    values: list[object] = []
    if folded:
        source, condition, values = _IDENTIFIED, f"{condition} AND instr(folded, ?)", [folded]
    ids = db.column(
        f"SELECT persons.id FROM {source} WHERE faces > 0 AND {condition} {_BY_RANK} {_PAGE}",
        [*values, limit, offset],
    )
    return persons(db, ids)


def persons(db: Database, ids: Sequence[int]) -> list[Person]:
    """In the order of `ids`."""
    rows = db.rows(f"{_PERSON} FROM {_EVERYONE} WHERE persons.id {AMONG}", [listed(ids)])
    found = {row[0]: replace(Person(*row), hidden=bool(row[6])) for row in rows}
    return [found[person] for person in ids]


def companions(db: Database, person: int, limit: int) -> list[tuple[Person, int]]:
    rows = db.rows(
        """SELECT other, photos FROM companions LEFT JOIN identities ON identities.person = other
        WHERE companions.person = ? AND hidden IS NOT 1 ORDER BY photos DESC, other LIMIT ?""",
        [person, limit],
    )
    others = persons(db, [other for other, _ in rows])
    return [(other, shared) for other, (_, shared) in zip(others, rows, strict=True)]


def faces(
    db: Database,
    *,
    person: int | None = None,
    photo: int | None = None,
    ids: Iterable[int] | None = None,
    which: FaceFilter = "all",
    doubtful_first: bool = False,
    every_path: bool = False,
    after: int | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[Face]:
    """Ignored faces are left out, unless they, their person or their photo are asked for."""
    if photo is not None and versions.is_linked(db, photo):
        boxes = versions.boxes_in(db, photo)
        found = faces(
            db, person=person, ids=boxes, which=which, after=after, limit=limit, offset=offset
        )
        return _in_each_file(db, found, photo, every_path=every_path)
    chosen = {"faces.person = ?": person, "faces.photo = ?": photo}
    chosen_values: dict[str, object] = {k: v for k, v in chosen.items() if v is not None}
    if ids is not None:
        chosen_values[f"faces.id {AMONG}"] = listed(ids)
    conditions = ["present", "origin != 'forgotten'", *chosen_values]
    if which != "all" or not chosen_values:
        conditions.append(_FACES[which])
    key, way, beyond = ["faces.id"], "ASC", ">"
    if person is not None or which in ("ungrouped", "ignored"):
        # Every filter but "all" fixes `pinned`.
        key = [*(["pinned"] if which == "all" else []), "centrality", "faces.id"]
        way, beyond = ("ASC", ">") if doubtful_first else ("DESC", "<")
    order = ", ".join(f"{column} {way}" for column in key)
    if after is not None:
        # Without the plus signs, SQLite seeks on the first column only.
        place = f"SELECT +{', +'.join(key)} FROM faces WHERE id = ?"
        follows = f"({', '.join(key)}) {beyond} ({place})"
        conditions.append(follows)
        chosen_values[follows] = after
    files = "files.photo = photos.id" if every_path else f"path = {_BEST_PATH}"
    shown = """faces CROSS JOIN photos ON photos.id = faces.photo
        LEFT JOIN identities ON identities.person = faces.person"""
    # The page is chosen first, so that the rows before it cost no look-up of their paths.
    rows = db.rows(
        f"""SELECT faces.id, faces.photo, path, x, y, faces.width, faces.height, faces.person, name,
            {CONFIRMED}, {_IGNORED}, score, quality, photos.date, frame, duration
        FROM {shown} LEFT JOIN files ON {files} WHERE faces.id IN (
            SELECT faces.id FROM {shown} WHERE {" AND ".join(conditions)} ORDER BY {order} {_PAGE}
        ) ORDER BY {order}""",
        [*chosen_values.values(), limit, offset],
    )
    found = [_face(*row) for row in rows]
    return _with_copies(db, found) if every_path else found


def _in_each_file(
    db: Database, found: Iterable[Face], photo: int, *, every_path: bool
) -> list[Face]:
    """These faces as one version of their picture shows them."""
    boxes, files = versions.boxes_in(db, photo), paths_of(db, photo)[: None if every_path else 1]
    shown = (face for face in found if face.id in boxes)
    return [replace(face, path=path, box=boxes[face.id]) for face in shown for path in files]


def _with_copies(db: Database, found: list[Face]) -> list[Face]:
    """After each face's own files come those of the other versions that show it."""
    sql = f"""SELECT one.photo, kin.photo FROM versions one JOIN versions kin USING (picture)
        WHERE one.photo {AMONG} AND kin.photo != one.photo
        AND EXISTS (SELECT 1 FROM files WHERE files.photo = kin.photo)"""
    if not (others := db.rows(sql, [listed({face.photo for face in found})])):
        return found
    by_photo: dict[int, dict[int, Face]] = defaultdict(dict)
    by_id: dict[int, list[Face]] = defaultdict(list)
    for face in found:
        by_photo[face.photo][face.id] = face
        by_id[face.id].append(face)
    for photo, other in others:
        for copy in _in_each_file(db, by_photo[photo].values(), other, every_path=True):
            by_id[copy.id].append(copy)
    return [face for each in by_id.values() for face in each]


def _face(face: int, photo: int, path: bytes | None, *rest: Any) -> Face:
    person, name, confirmed, ignored, score, quality, period, frame, duration = rest[4:]
    date = PhotoDate.of(period, "stated") if period else None
    return Face(
        id=face,
        photo=photo,
        path=as_path(path) if path else None,
        box=Box._make(rest[:4]),
        person=person,
        name=name,
        confirmed=bool(confirmed) and person is not None,
        suggested=name is not None and not confirmed,
        ignored=bool(ignored),
        score=score,
        quality=quality,
        taken=date and date.taken,
        date_precision=date and date.precision,
        time=None if duration is None else frame,
        page=1 + int(frame) if duration is None else 1,
    )


_PHOTO = f"""SELECT photos.id, hash, path, online, width, height, photos.date, photos.date_source,
    duration FROM photos LEFT JOIN files ON path = {_BEST_PATH} WHERE present"""
_FIRST_DAY = "substr(photos.date || '-01-01', 1, 10)"
_LAST_DAY = "substr(taken, 1, 10)"
_WITHIN = (
    f"(:since IS NULL OR {_FIRST_DAY} >= :since) AND (:until IS NULL OR {_LAST_DAY} <= :until)"
)
_OUTSIDE = f"{_LAST_DAY} < :since OR {_FIRST_DAY} > :until"


def photo(db: Database, photo: int) -> Photo | None:
    """Or the better version that stands for it."""
    row = db.row(f"{_PHOTO} AND photos.id = ?", [versions.standing_for(db, photo)])
    return _photo(row) if row else None


def find(
    db: Database,
    together: Sequence[int],
    without: Sequence[int],
    since: date | None,
    until: date | None,
    any_of: Sequence[int] = (),
) -> list[Photo]:
    """Oldest first, and then the undated. With `since` or `until`, only what is surely within.

    The search walks the photos of `together[0]`, so put the rarest person first.
    """
    chosen, values = _chosen(together, without, since, until, any_of)
    rows = db.rows(
        f"{_PHOTO} AND {chosen} AND {_WITHIN} ORDER BY photos.date NULLS LAST, path", values
    )
    found = [_photo(row) for row in rows]
    groups = [*({person} for person in together), *([set(any_of)] if any_of else [])]
    if len(groups) < 2:
        return found
    wide = (_version_with(db, each, groups) for each in found)
    return list({each.id: each for each in wide if each}.values())


def _version_with(db: Database, found: Photo, groups: Sequence[set[int]]) -> Photo | None:
    """The best version of this picture that shows someone of each group."""
    if not versions.is_linked(db, found.id):
        return found
    for member in versions.family(db, found.id):
        faces = listed(versions.boxes_in(db, member.id))
        shown = db.column(f"SELECT person FROM faces WHERE id {AMONG}", [faces])
        row = db.row(f"{_PHOTO} AND photos.id = ?", [member.id])
        if row and all(group.intersection(shown) for group in groups):
            return _photo(row)
    return None


def count_unjudged(
    db: Database,
    together: Sequence[int],
    without: Sequence[int],
    since: date | None,
    until: date | None,
    any_of: Sequence[int] = (),
) -> int:
    """The photos that `find` leaves out for having no date, or one too vague to tell."""
    chosen, values = _chosen(together, without, since, until, any_of)
    unknown = f"({_WITHIN}) IS NOT 1 AND ({_OUTSIDE}) IS NOT 1"
    return int(
        db.value(f"SELECT count(*) FROM photos WHERE present AND {chosen} AND {unknown}", values)
    )


def _chosen(
    together: Sequence[int],
    without: Sequence[int],
    since: date | None,
    until: date | None,
    any_of: Sequence[int],
) -> tuple[str, dict[str, object]]:
    among = "person IN (SELECT value FROM json_each(:{}))"
    # A face is stored once, so a crop that is the better version may have some of a photo's faces.
    shows = f"""(EXISTS (SELECT 1 FROM faces WHERE photo = photos.id AND +{among}) OR EXISTS (
        SELECT 1 FROM versions one JOIN versions kin USING (picture)
        CROSS JOIN photos other ON other.id = kin.photo CROSS JOIN faces ON faces.photo = other.id
        WHERE one.photo = photos.id AND other.present AND +{among}))"""
    groups = [*([person] for person in together), *([any_of] if any_of else [])]
    people = {f"group{number}": listed(group) for number, group in enumerate(groups)}
    first, *others = people
    conditions = [
        f"photos.id IN (SELECT photo FROM faces WHERE {among.format(first)})",
        *(shows.format(name, name) for name in others),
        f"NOT {shows.format('without', 'without')}",
    ]
    days = {"since": since and since.isoformat()[:10], "until": until and until.isoformat()[:10]}
    return " AND ".join(conditions), {**people, **days, "without": listed(without)}


def _photo(row: Row) -> Photo:
    photo, digest, path, online, width, height, period, source, duration = row
    date = PhotoDate.of(period, source) if period else None
    return Photo(
        id=photo,
        hash=digest,
        path=as_path(path) if path else None,
        online=bool(online),
        width=width,
        height=height,
        taken=date and date.taken,
        date_precision=date and date.precision,
        date_source=source,
        duration=duration,
    )


def totals(db: Database) -> dict[str, int]:
    shown = "FROM faces JOIN photos ON photos.id = photo WHERE present"
    queries = {
        "photos": "SELECT count(*) FROM photos WHERE present",
        "files": "SELECT count(*) FROM files",
        "offline": "SELECT count(*) FROM files WHERE NOT online",
        "faces": f"SELECT count(*) {shown} AND origin != 'forgotten'",
        "waiting": f"SELECT count(*) {shown} AND fresh",
        "people": f"SELECT count(*) FROM {_EVERYONE} WHERE faces > 0 AND {_PEOPLE['all'][1]}",
        "named": f"SELECT count(*) FROM {_EVERYONE} WHERE faces > 0 AND {_PEOPLE['named'][1]}",
        "seen_once": f"SELECT count(*) {shown} AND NOT fresh AND {_FACES['ungrouped']}",
    }
    return {name: db.value(sql) for name, sql in queries.items()}


class OpenQuestion(NamedTuple):
    face: int
    other_face: int
    person: int | None
    other: int | None
    distance: float


# A yes would give the person with that birth date no earlier face: not this one, nor its group's.
_NONE_BEFORE = f"""({{0}} IS NULL OR NOT EXISTS (
    SELECT 1 FROM faces offered WHERE (offered.id = {{1}}.id OR offered.person = {{1}}.person)
    AND {TAKEN_BEFORE.format("{0}", "offered")}))"""


def open_questions(db: Database) -> Generator[OpenQuestion, None, None]:
    """The stored suggestions, best first, less those that a decision or a birth date answers.

    They are stored as pairs of faces, so they follow merges and come back after an undo.
    """
    for chunk in db.chunks(
        f"""SELECT a, b, one.person, two.person, distance FROM suggestions
        CROSS JOIN faces one ON one.id = a CROSS JOIN faces two ON two.id = b
        LEFT JOIN identities first ON first.person = one.person
        LEFT JOIN identities second ON second.person = two.person
        WHERE one.person IS NOT NULL AND one.person IS NOT two.person
          AND b_ungrouped = (two.person IS NULL)
          AND (first.name IS NULL OR second.name IS NULL)
          AND first.hidden IS NOT 1 AND second.hidden IS NOT 1
          AND (two.person IS NOT NULL OR NOT two.pinned)
          AND NOT EXISTS (SELECT 1 FROM apart WHERE person = one.person AND other = two.person)
          AND NOT EXISTS (SELECT 1 FROM rejections WHERE face = a AND person = two.person)
          AND NOT EXISTS (SELECT 1 FROM rejections WHERE face = b AND person = one.person)
          AND (SELECT present FROM photos WHERE id = one.photo)
          AND (SELECT present FROM photos WHERE id = two.photo)
          AND {_NONE_BEFORE.format("first.born", "two")}
          AND {_NONE_BEFORE.format("second.born", "one")}
          AND coalesce(instr(first.born, second.born) OR instr(second.born, first.born), 1)
        ORDER BY gain DESC""",
        size=8,
    ):
        yield from map(OpenQuestion._make, chunk)


class NamedFile(NamedTuple):
    path: Path
    photo: int
    size: int
    mtime_ns: int
    hash: str
    touched: str
    regions: dict[int, Region]
    """By face."""


def appearances(db: Database) -> Iterator[Appearance]:
    """Every file, with who is in it."""
    rows = db.rows(
        """SELECT path, hash, files.size, mtime_ns, online, faces.person, name, hidden IS 1, pinned
        FROM files JOIN photos ON photos.id = files.photo LEFT JOIN faces ON faces.photo = photos.id
        LEFT JOIN identities ON identities.person = faces.person WHERE present ORDER BY path"""
    )
    for (path, digest, size, mtime_ns, online), found in groupby(rows, itemgetter(slice(5))):
        everyone = {row[5:] for row in found}
        shown = {person: name for person, name, hidden, _ in everyone if person and not hidden}
        yield Appearance(
            hash=digest,
            path=as_path(path),
            size=size,
            mtime_ns=mtime_ns,
            online=bool(online),
            people=tuple(sorted(shown.items())),
            seen_once=any(person is None and pinned == 0 for person, _, _, pinned in everyone),
        )


def names_to_tag(db: Database, root: Path | None) -> Iterator[NamedFile]:
    """The files that have confirmed names, or had some when their tags were last written."""
    rows = db.rows(
        f"""SELECT path, own.id, files.size, mtime_ns, own.hash, touched, one.picture,
            faces.id, x, y, faces.width, faces.height, name, frame
        FROM files JOIN photos own ON own.id = files.photo
        LEFT JOIN versions one ON one.photo = own.id LEFT JOIN versions kin USING (picture)
        JOIN photos ON photos.id = coalesce(kin.photo, own.id)
        LEFT JOIN faces ON faces.photo = photos.id AND {CONFIRMED}
        LEFT JOIN identities ON identities.person = faces.person
        WHERE (photos.tagged OR name IS NOT NULL) AND {UNDER.format("path") if root else "1"}
        ORDER BY path, faces.id""",
        bounds(root) if root else (),
    )
    for (path, photo, *facts, picture), found in groupby(rows, itemgetter(slice(7))):
        regions = {
            row[7]: Region(NOWHERE if row[13] else Box._make(row[8:12]), row[12])
            for row in found
            if row[12]
        }
        if picture:
            boxes = versions.boxes_in(db, photo)
            regions = {f: replace(r, box=boxes[f]) for f, r in regions.items() if f in boxes}
        size, mtime_ns, digest, touched = facts
        yield NamedFile(as_path(path), photo, size, mtime_ns, digest, touched, regions)
