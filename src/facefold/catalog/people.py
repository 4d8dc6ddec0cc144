"""Who each face is, and the counts and ranks that let listings ignore the library's size.

Whatever changes a face's person or pin, or whether its photo is present, does so through here.
"""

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
    pinned: bool = False
    claim: int | None = None


class _Counts(NamedTuple):
    faces: Counter[int]
    photos: Counter[int]
    pinned: Counter[int]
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
            """UPDATE faces SET person = ?, centrality = ?, fresh = ?, pinned = ?, claim = ?
            WHERE id = ?""",
            ((*placement[1:], placement.face) for placement in placements),
        )
        # The rest of a track goes where its lead goes.
        moved = listed(placement.face for placement in placements)
        db.run(
            f"""UPDATE faces SET person = (SELECT person FROM faces one WHERE one.id = faces.lead)
            WHERE lead {AMONG} AND NOT pinned AND id NOT {AMONG}""",
            [moved, moved],
        )
    # A person whose photos are all absent is counted nowhere, and still owns an id.
    persons = {placement.person for placement in placements} - {None}
    db.run("INSERT OR IGNORE INTO persons (id) SELECT value FROM json_each(?)", [listed(persons)])


def delete_faces(db: Database, faces: Collection[int]) -> None:
    with recounting(db, photos_of(db, faces)):
        db.run(f"DELETE FROM faces WHERE id {AMONG}", [listed(faces)])


def settle_faces(db: Database, faces: Iterable[int]) -> None:
    """Write out the pins that claims promise for these faces. This changes no decision."""
    claimed = "EXISTS (SELECT 1 FROM claims WHERE claims.person = faces.person)"
    _pin_by_claim(db, f"faces.id {AMONG} AND NOT pinned AND {claimed}", listed(faces), True)


def settle(db: Database, person: int | None = None) -> None:
    """The same for all the faces of one person, or of everyone, whose claim then goes."""
    claims = "FROM claims WHERE claims.person = coalesce(?, claims.person)"
    _pin_by_claim(db, f"person IN (SELECT claims.person {claims}) AND pinned = 0", person, True)
    db.run(f"DELETE {claims}", [person])


def withdraw_claims(db: Database, step: int) -> None:
    """Take back a step's claims, whether or not their pins have been written out."""
    db.run("DELETE FROM claims WHERE entry = ?", [step])
    _pin_by_claim(db, "claim = ?", step, False)


def _pin_by_claim(db: Database, chosen: str, value: object, pinned: bool) -> None:
    """No face moves, so this does without `recounting`, which would look at whole photos."""
    counts = db.rows(
        f"""SELECT count(*), person FROM faces CROSS JOIN photos ON photos.id = photo
        WHERE {chosen} AND present GROUP BY +person""",
        [value],
    )
    sign = "+" if pinned else "-"
    db.run_many(f"UPDATE persons SET pinned_faces = pinned_faces {sign} ? WHERE id = ?", counts)
    claim = "(SELECT entry FROM claims WHERE claims.person = faces.person)" if pinned else "NULL"
    db.run(f"UPDATE faces SET pinned = ?, claim = {claim} WHERE {chosen}", [pinned, value])


def with_their_tracks(db: Database, faces: Iterable[int]) -> set[int]:
    """These faces, and the others that were followed along with any of them."""
    given = set(faces)
    leads = given | set(
        db.column(f"SELECT lead FROM faces WHERE id {AMONG} AND lead", [listed(given)])
    )
    return leads | set(db.column(f"SELECT id FROM faces WHERE lead {AMONG}", [listed(leads)]))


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
    change.pinned.subtract(before.pinned)
    change.together.subtract(before.together)
    persons = [(p, n, change.photos[p], change.pinned[p]) for p, n in change.faces.items()]
    db.run_many(
        """INSERT INTO persons (id, faces, photos, pinned_faces) VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET faces = faces + excluded.faces, photos = photos + excluded.photos,
            pinned_faces = pinned_faces + excluded.pinned_faces""",
        (row for row in persons if any(row[1:])),
    )
    pairs = sorted((a, b, n) for (a, b), n in change.together.items() if n)
    db.run_many(
        """INSERT INTO companions VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET photos = photos + excluded.photos""",
        pairs,
    )
    db.run_many(
        "DELETE FROM companions WHERE person = ? AND other = ? AND photos = 0",
        ((a, b) for a, b, n in pairs if n < 0),
    )
    if pairs or any(change.faces.values()) or any(change.photos.values()):
        settings.put(db, "rerank", True)


def _count(db: Database, photos: Collection[int]) -> _Counts:
    rows = db.rows(
        f"""SELECT photo, person, pinned FROM photos CROSS JOIN faces ON photo = photos.id
        WHERE photos.id {AMONG} AND present AND person IS NOT NULL ORDER BY photos.id""",
        [listed(photos)],
    )
    in_photos = [set(map(itemgetter(1), shown)) for _, shown in groupby(rows, itemgetter(0))]
    return _Counts(
        Counter(map(itemgetter(1), rows)),
        Counter(person for shown in in_photos for person in shown),
        Counter(person for _, person, pinned in rows if pinned),
        Counter(
            (a, b)
            for shown in in_photos
            if 1 < len(shown) <= CROWD
            for a, b in permutations(shown, 2)
        ),
    )


def photo_counts(db: Database) -> list[tuple[int, int]]:
    """Each listed person, in the order of their ids, with their number of photos."""
    return db.rows(
        """SELECT id, photos FROM persons LEFT JOIN identities ON person = id
        WHERE faces > 0 AND hidden IS NOT 1 ORDER BY id"""
    )


def shared_photos(db: Database) -> list[tuple[int, int, int]]:
    return db.rows("SELECT person, other, photos FROM companions")


def store_ranks(db: Database, ranks: Iterable[tuple[int, float]]) -> None:
    db.run("UPDATE persons SET rank = 0 WHERE rank != 0")
    db.run_many("UPDATE persons SET rank = ? WHERE id = ?", ((rank, p) for p, rank in ranks))
