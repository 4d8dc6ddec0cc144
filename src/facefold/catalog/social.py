"""Who appears with whom, who might be who, and how people rank."""

from collections.abc import Generator, Iterable
from typing import NamedTuple

from facefold.catalog.database import Database


class OpenQuestion(NamedTuple):
    face: int
    other_face: int
    person: int | None
    other: int | None
    distance: float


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


def any_fresh(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM faces WHERE fresh LIMIT 1"))


def any_identity(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM identities LIMIT 1"))


def open_questions(db: Database) -> Generator[OpenQuestion, None, None]:
    """The stored suggestions, best first, less those that a decision has answered since.

    They are stored as pairs of faces, so they follow merges and come back after an undo.
    """
    for chunk in db.chunks(
        """SELECT a, b, one.person, two.person, distance FROM suggestions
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
        ORDER BY gain DESC""",
        size=8,
    ):
        yield from map(OpenQuestion._make, chunk)
