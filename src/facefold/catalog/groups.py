"""What grouping and recognition read, as arrays, and what they write back."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.decisions import CONFIRMED, TRUSTED_DATE
from facefold.photos.dates import as_years

_UNIT = 2**30
_COLUMNS = {
    "id": ("id", "i8"),
    "photo": ("photo", "i8"),
    "key": ("key", "i8"),
    "person": ("coalesce(person, -1)", "i8"),
    "quality": (f"CAST(quality * {_UNIT} AS INTEGER)", "f4"),
    "score": (f"CAST(score * {_UNIT} AS INTEGER)", "f4"),
    "centrality": (f"CAST(centrality * {_UNIT} AS INTEGER)", "f4"),
    "pinned": ("pinned", "?"),
    "fresh": ("fresh", "?"),
}


class Described(NamedTuple):
    """Faces in the order of their ids. A face in no group has person -1.

    `facts` has the columns of a `FaceSet`, and `id`.
    """

    facts: dict[str, NDArray[Any]]
    descriptors: NDArray[np.float32]


def described(db: Database, fingerprint: str) -> Described:
    """Every face with a descriptor of this kind, but for the ignored ones."""
    return _load(db, fingerprint, "(person IS NOT NULL OR NOT pinned)")


def members(db: Database, fingerprint: str, person: int) -> Described:
    return _load(db, fingerprint, f"person = {int(person)}")


def exemplars(db: Database, fingerprint: str, person: int | None) -> Described:
    """The person's confirmed faces."""
    return _load(db, fingerprint, f"person = {int(person or 0)} AND {CONFIRMED}")


def _load(db: Database, fingerprint: str, condition: str) -> Described:
    source = f"FROM faces CROSS JOIN descriptors ON face = id WHERE fingerprint = ? AND {condition}"
    # Loading is most of the time of adding a few photos. Whole columns, as text and in fixed
    # point, arrive three times as fast as rows of Python numbers.
    columns = ", ".join(f"coalesce(group_concat({sql}), '')" for sql, _ in _COLUMNS.values())
    vectors = bytearray()
    with db.reading():
        [texts] = db.rows(f"SELECT {columns} {source}", [fingerprint])
        for chunk in db.chunks(f"SELECT vector {source} ORDER BY id", [fingerprint]):
            vectors += b"".join(map(itemgetter(0), chunk))
        taken = _years_by_photo(db)
        later = db.rows("SELECT id, photo, scene FROM faces WHERE scene > 0 AND +lead IS NULL")
    numbers = [np.fromstring(text, np.int64, sep=",") for text in texts]
    order = np.argsort(numbers[0], kind="stable")
    facts = {
        name: (column[order] / _UNIT if dtype == "f4" else column[order]).astype(dtype)
        for (name, (_, dtype)), column in zip(_COLUMNS.items(), numbers, strict=True)
    }
    facts["taken"] = taken[facts["photo"]]
    if later:
        _tell_scenes_apart(facts, np.array(later, np.int64), len(taken))
    flat = np.frombuffer(vectors, "<f4")
    return Described(facts, flat.reshape(len(order), -1 if len(order) else 0))


def _tell_scenes_apart(facts: dict[str, NDArray[Any]], later: NDArray[np.int64], free: int) -> None:
    """To grouping, each further scene of a video or page of a TIFF is a photo of its own."""
    scenes = np.unique(later[:, 1:], axis=0, return_inverse=True)[1].ravel()
    loaded = np.isin(later[:, 0], facts["id"])
    facts["photo"][np.searchsorted(facts["id"], later[loaded, 0])] = free + scenes[loaded]


def _years_by_photo(db: Database) -> NDArray[np.float32]:
    """Indexed by a photo's id: its trusted date, or NaN. This reads an index, and no photo."""
    [(photos, days)] = db.rows(
        f"""SELECT group_concat(id), group_concat(substr(taken, 1, 10), '')
        FROM photos WHERE taken IS NOT NULL AND {TRUSTED_DATE}"""
    )
    years = np.full(db.value("SELECT coalesce(max(id), 0) + 1 FROM photos"), np.nan, np.float32)
    if photos:
        years[np.fromstring(photos, np.int64, sep=",")] = as_years(
            np.frombuffer(days.encode(), "S10")
        )
    return years


def store_centralities(db: Database, faces: Iterable[int], centralities: Iterable[float]) -> None:
    rows = zip(centralities, faces, strict=True)
    db.run_many("UPDATE faces SET centrality = ? WHERE id = ?", rows)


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
    return set(db.column(f"SELECT id FROM faces WHERE id {AMONG} AND pinned", [listed(faces)]))
