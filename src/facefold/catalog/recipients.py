"""What exports and albums ask about who is in which photo. Photos go by their hashes."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from facefold.catalog import settings
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.decisions import CONFIRMED
from facefold.catalog.paths import as_path

_FACES = "faces JOIN photos ON photos.id = faces.photo"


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


def names(db: Database, *, hidden: bool = False) -> dict[int, str]:
    """Of everyone who has one, even without a face."""
    sql = "SELECT person, name FROM identities WHERE name IS NOT NULL AND (? OR NOT hidden)"
    return dict(db.rows(sql, [hidden]))


def confirmed(db: Database) -> set[tuple[str, int]]:
    return set(db.rows(f"SELECT hash, person FROM {_FACES} WHERE {CONFIRMED} AND person"))


def with_hidden_people(db: Database) -> set[str]:
    return showing(db, db.column("SELECT person FROM identities WHERE hidden"))


def showing(db: Database, people: Iterable[int], faces: Iterable[int] = ()) -> set[str]:
    """Deleted photos too, since their copies may still be in an export."""
    sql = f"SELECT hash FROM {_FACES} WHERE person {AMONG} OR faces.id {AMONG}"
    return set(db.column(sql, [listed(people), listed(faces)]))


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
    settings.put(db, key, sorted({*settings.get(db, key, []), *photos}))


def has_roster(db: Database) -> bool:
    return bool(settings.get(db, "roster"))


def roster_photos(db: Database) -> set[str]:
    return hashes(db, settings.get(db, "roster", []))


def examples_outside(db: Database, folders: Iterable[str]) -> set[str]:
    """The photos that are in the library only because `enroll` brought them."""
    examples, roots = settings.get(db, "examples", []), list(folders)
    rows = db.rows(
        f"SELECT hash, path FROM files JOIN photos ON photos.id = photo WHERE photo {AMONG}",
        [listed(examples)],
    )
    inside = {photo for photo, path in rows if any(map(as_path(path).is_relative_to, roots))}
    return hashes(db, examples) - inside
