"""What exports and albums ask about who is in which photo. Photos go by their hashes."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from facefold.catalog import settings, versions
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.decisions import CONFIRMED
from facefold.catalog.paths import as_path
from facefold.records import Appearance

_FACES = "faces JOIN photos ON photos.id = faces.photo"
_FACES_IN_ANY_VERSION = """faces LEFT JOIN versions one ON one.photo = faces.photo
    LEFT JOIN versions kin USING (picture)
    JOIN photos ON photos.id = coalesce(kin.photo, faces.photo)"""
_WIDER = 0.25


class Shot(NamedTuple):
    """One face, as an album judges it."""

    photo: int
    person: int
    quality: float
    side: int
    """The shorter side of its box."""
    date_source: str | None
    thumbnail: bytes | None
    descriptor: bytes | None


class Outranked(NamedTuple):
    """A version of a picture that another stands for: a copy, or what a file once was."""

    by: str
    has_file: bool
    is_better: bool
    """It is outranked only because its drive is away."""


def outranked(db: Database) -> dict[str, Outranked]:
    rows = db.rows(
        """SELECT one.hash, best.hash, (SELECT max(online) FROM files WHERE photo = one.id),
            (one.width * one.height, one.size) > (best.width * best.height, best.size)
        FROM versions JOIN photos one ON one.id = versions.photo
        JOIN versions kin USING (picture) JOIN photos best ON best.id = kin.photo
        WHERE best.present AND NOT one.present ORDER BY best.width * best.height"""
    )
    return {
        one: Outranked(best, online is not None, bool(online == 0 and is_larger))
        for one, best, online, is_larger in rows
    }


def copies(db: Database, *, with_people: bool) -> Iterator[Appearance]:
    """The files that `queries.appearances` leaves out, since a better version stands for them."""
    for photo, digest, path, size, mtime_ns, online in db.rows(
        """SELECT id, hash, path, files.size, mtime_ns, online FROM versions
        JOIN photos ON id = versions.photo JOIN files ON files.photo = id WHERE NOT present"""
    ):
        shown = db.rows(
            f"""SELECT DISTINCT person, name FROM faces LEFT JOIN identities USING (person)
            WHERE id {AMONG} AND hidden IS NOT 1 AND (person OR NOT pinned) ORDER BY person""",
            [listed(versions.boxes_in(db, photo) if with_people else ())],
        )
        people = tuple(each for each in shown if each[0])
        once = len(people) < len(shown)
        yield Appearance(digest, as_path(path), size, mtime_ns, bool(online), people, once)


def names(db: Database, *, hidden: bool = False) -> dict[int, str]:
    """Of everyone who has one, even without a face."""
    sql = "SELECT person, name FROM identities WHERE name IS NOT NULL AND (? OR NOT hidden)"
    return dict(db.rows(sql, [hidden]))


def confirmed(db: Database) -> set[tuple[str, int]]:
    sql = f"SELECT hash, person FROM {_FACES_IN_ANY_VERSION} WHERE {CONFIRMED} AND person"
    return set(db.rows(sql))


def confirmed_faces(db: Database) -> list[int]:
    return db.column(f"SELECT id FROM faces WHERE {CONFIRMED}")


def only_by(db: Database, faces: Collection[int]) -> set[tuple[str, int]]:
    """Each photo and person who has no face in it but these."""
    return set(
        db.rows(
            f"""SELECT hash, person FROM {_FACES_IN_ANY_VERSION}
            WHERE faces.photo IN (SELECT photo FROM faces WHERE id {AMONG}) AND person
            GROUP BY hash, person HAVING min(faces.id {AMONG})""",
            [listed(faces)] * 2,
        )
    )


def with_hidden_people(db: Database) -> set[str]:
    return showing(db, db.column("SELECT person FROM identities WHERE hidden"))


def showing(db: Database, people: Iterable[int], faces: Iterable[int] = ()) -> set[str]:
    """Deleted photos and earlier versions too, since their copies may still be in an export."""
    rows = db.rows(
        f"""SELECT hash, photos.id, faces.id, faces.photo FROM {_FACES_IN_ANY_VERSION}
        WHERE person {AMONG} OR faces.id {AMONG}""",
        [listed(people), listed(faces)],
    )
    return {
        digest
        for digest, photo, face, stored_on in rows
        if photo == stored_on or versions.reaches_into(db, face, photo)
    }


def hashes(db: Database, photos: Iterable[int]) -> set[str]:
    return set(db.column(f"SELECT hash FROM photos WHERE id {AMONG}", [listed(photos)]))


def pairs(db: Database) -> set[tuple[int, int]]:
    """Each person with the id of each photo of theirs."""
    return set(db.rows(f"SELECT person, photo FROM {_FACES} WHERE person AND present"))


def in_every_one(db: Database, photos: Collection[int]) -> list[int]:
    return db.column(
        f"""SELECT person FROM faces WHERE photo {AMONG} AND person
        GROUP BY person HAVING count(DISTINCT photo) = ?""",
        [listed(photos), len(photos)],
    )


def shots(db: Database, photos: Iterable[int], people: Iterable[int]) -> Iterable[list[Shot]]:
    """A few at a time, since each has its thumbnail."""
    for chunk in db.chunks(
        f"""SELECT photo, person, quality, min(faces.width, faces.height), date_source, jpeg, vector
        FROM {_FACES} LEFT JOIN thumbnails ON thumbnails.face = faces.id
        LEFT JOIN descriptors ON descriptors.face = faces.id
        WHERE photo {AMONG} AND +person {AMONG}""",
        [listed(photos), listed(people)],
        size=256,
    ):
        yield [Shot._make(row) for row in chunk]


def note_examples(db: Database, photos: Iterable[int], *, roster: bool) -> None:
    """These photos were given to enrol people from."""
    key: settings.Key = "roster" if roster else "examples"
    with db.writing():
        settings.put(db, key, sorted({*settings.get(db, key, []), *photos}))


def has_roster(db: Database) -> bool:
    return bool(settings.get(db, "roster"))


def roster_photos(db: Database) -> set[str]:
    return hashes(db, _with_copies(db, settings.get(db, "roster", [])))


def examples_outside(db: Database, folders: Iterable[str]) -> set[str]:
    """The photos that are in the library only because `enroll` brought them."""
    examples, roots = _with_copies(db, settings.get(db, "examples", [])), list(folders)
    rows = db.rows(f"SELECT photo, path FROM files WHERE photo {AMONG}", [listed(examples)])
    inside = (photo for photo, path in rows if any(map(as_path(path).is_relative_to, roots)))
    return hashes(db, examples - _with_copies(db, inside))


def _with_copies(db: Database, photos: Iterable[int]) -> set[int]:
    """And their other versions, but for a wider photo that one of them was cropped from."""
    found = set(photos)
    for photo in db.column(f"SELECT photo FROM versions WHERE photo {AMONG}", [listed(found)]):
        family = versions.family(db, photo)
        this = versions.member(family, photo)
        found.update(other.id for other in family if other.to(this).overhang() < _WIDER)
    return found
