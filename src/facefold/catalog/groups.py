"""What grouping and recognition read, as arrays, and what they write back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facefold.catalog import tally
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.decided import CONFIRMED
from facefold.catalog.tally import Placement

_FACT_TYPE = np.dtype(
    [
        ("id", "i8"),
        ("photo", "i8"),
        ("key", "i8"),
        ("person", "i8"),
        ("quality", "f4"),
        ("centrality", "f4"),
        ("pinned", "?"),
        ("fresh", "?"),
    ]
)


class Described(NamedTuple):
    """Faces in the order of their ids. A face in no group has person -1."""

    facts: NDArray[np.void]
    descriptors: NDArray[np.float32]


def described(db: Database, fingerprint: str) -> Described:
    """Every face with a descriptor of this kind, but for the ignored ones."""
    return _load(db, fingerprint, "(person IS NOT NULL OR NOT pinned)")


def exemplars(db: Database, fingerprint: str) -> Described:
    """The confirmed faces of named people."""
    named = "person IN (SELECT person FROM identities WHERE name IS NOT NULL AND NOT hidden)"
    return _load(db, fingerprint, f"{named} AND {CONFIRMED}")


def _load(db: Database, fingerprint: str, condition: str) -> Described:
    # Growing one buffer holds each descriptor once; joining the rows would hold it twice.
    vectors = bytearray()
    facts = [np.empty(0, _FACT_TYPE)]
    for chunk in db.chunks(
        f"""SELECT id, photo, key, coalesce(person, -1), quality, centrality, pinned, fresh, vector
        FROM faces CROSS JOIN descriptors ON face = id
        WHERE fingerprint = ? AND {condition} ORDER BY id""",
        [fingerprint],
    ):
        vectors += b"".join([row[-1] for row in chunk])
        facts.append(np.array([row[:-1] for row in chunk], _FACT_TYPE))
    table = np.concatenate(facts)
    flat = np.frombuffer(vectors, "<f4")
    return Described(table, flat.reshape(len(table), -1 if len(table) else 0))


def store(db: Database, placements: Sequence[Placement], centralities: Iterable[Placement]) -> None:
    """`placements` change person; the faces in `centralities` stay with theirs."""
    tally.place(db, placements)
    db.run_many(
        "UPDATE faces SET centrality = ?, fresh = 0 WHERE id = ?",
        ((placement.centrality, placement.face) for placement in centralities),
    )


def clear_fresh(db: Database) -> None:
    db.run("UPDATE faces SET fresh = 0 WHERE fresh")


def store_suggestions(
    db: Database, suggestions: Iterable[Sequence[float]], *, replace: bool
) -> None:
    """Each is two faces, their distance and the gain of a yes."""
    if replace:
        db.run("DELETE FROM suggestions")
    db.run_many(
        """REPLACE INTO suggestions
        SELECT ?, id, ?, ?, person IS NULL FROM faces WHERE id = ?""",
        ((a, distance, gain, b) for a, b, distance, gain in suggestions),
    )


def pinned_among(db: Database, faces: Iterable[int]) -> set[int]:
    return set(db.column(f"SELECT face FROM pins WHERE face {AMONG}", [listed(faces)]))
