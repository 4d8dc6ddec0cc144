"""Where faces are shown, and the running counts that let listings ignore the library's size."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, permutations
from operator import itemgetter
from typing import NamedTuple

from facefold.catalog import settings
from facefold.catalog.database import AMONG, Database, listed

CROWD = 30
"""Being in a photo with more people than this says nothing about who knows whom."""


class Placement(NamedTuple):
    face: int
    person: int | None
    centrality: float
    fresh: bool = False


class _Counts(NamedTuple):
    faces: Counter[int]
    photos: Counter[int]
    together: Counter[tuple[int, int]]


def next_person(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(id), 0) + 1 FROM persons"))


def new_person(db: Database, beside: int | None = None) -> int:
    """A person with no faces yet, ranked next to `beside` until the next ranking."""
    sql = """INSERT INTO persons (rank)
        VALUES (coalesce((SELECT rank FROM persons WHERE id = ?), 0)) RETURNING id"""
    return int(db.value(sql, [beside]))


def place(db: Database, placements: Sequence[Placement]) -> None:
    with recounting(db, photos_of(db, (placement.face for placement in placements))):
        db.run_many(
            "UPDATE faces SET person = ?, centrality = ?, fresh = ? WHERE id = ?",
            ((person, centrality, fresh, face) for face, person, centrality, fresh in placements),
        )
    # A person whose photos are all absent is counted nowhere, and still owns an id.
    persons = {placement.person for placement in placements} - {None}
    db.run("INSERT OR IGNORE INTO persons (id) SELECT value FROM json_each(?)", [listed(persons)])


def photos_of(db: Database, faces: Iterable[int]) -> list[int]:
    return db.column(f"SELECT DISTINCT photo FROM faces WHERE id {AMONG}", [listed(faces)])


@contextmanager
def recounting(db: Database, photos: Collection[int]) -> Iterator[None]:
    """Keep the counts right while the block changes these photos or their faces."""
    before = _count(db, photos)
    yield
    change = _count(db, photos)
    change.faces.subtract(before.faces)
    change.photos.subtract(before.photos)
    change.together.subtract(before.together)
    persons = [(p, n, change.photos[p]) for p, n in change.faces.items() if n or change.photos[p]]
    pairs = sorted((a, b, n) for (a, b), n in change.together.items() if n)
    if not persons and not pairs:
        return
    db.run_many(
        """INSERT INTO persons (id, faces, photos) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
        SET faces = faces + excluded.faces, photos = photos + excluded.photos""",
        persons,
    )
    db.run_many(
        """INSERT INTO companions VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET photos = photos + excluded.photos""",
        pairs,
    )
    db.run_many(
        "DELETE FROM companions WHERE person = ? AND other = ? AND photos = 0",
        ((a, b) for a, b, n in pairs if n < 0),
    )
    settings.put(db, "rerank", True)


def _count(db: Database, photos: Collection[int]) -> _Counts:
    rows = db.rows(
        f"""SELECT photo, person FROM photos CROSS JOIN faces ON photo = photos.id
        WHERE photos.id {AMONG} AND present AND person IS NOT NULL ORDER BY photos.id""",
        [listed(photos)],
    )
    casts = [set(map(itemgetter(1), cast)) for _, cast in groupby(rows, itemgetter(0))]
    return _Counts(
        Counter(map(itemgetter(1), rows)),
        Counter(person for cast in casts for person in cast),
        Counter(
            (a, b) for cast in casts if 1 < len(cast) <= CROWD for a, b in permutations(cast, 2)
        ),
    )
