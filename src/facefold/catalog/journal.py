"""Every change to a decision goes through an `Entry`, which keeps what it takes to undo it."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal

from facefold.catalog import settings, tally
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.photos import delete_faces
from facefold.catalog.tally import Placement
from facefold.records import Decision

Table = Literal["identities", "pins", "rejections", "apart"]

_KEYS: dict[Table, tuple[str, ...]] = {
    "identities": ("person",),
    "pins": ("face",),
    "rejections": ("face", "person"),
    "apart": ("person", "other"),
}


class Entry:
    """One step of undo. Use it inside a write transaction."""

    def __init__(self, db: Database, what: str, *, extend: bool = False) -> None:
        """With `extend`, carry on with the last entry if it says the same and is still recent."""
        self.db = db
        groupings = settings.get(db, "groupings", 0)
        last = db.row("SELECT id, what, groupings FROM journal ORDER BY id DESC LIMIT 1")
        if extend and last and last[1:] == (what, groupings):
            self.id: int = last[0]
        else:
            self.id = db.value(
                "INSERT INTO journal (what, at, groupings) VALUES (?, ?, ?) RETURNING id",
                [what, datetime.now(UTC).isoformat(timespec="seconds"), groupings],
            )
        settings.raise_by_one(db, "revision")

    def put(self, table: Table, *row: object) -> None:
        self._change(table, row[: len(_KEYS[table])], row)

    def delete(self, table: Table, *key: int) -> None:
        self._change(table, key, None)

    def place(self, placements: Sequence[Placement]) -> None:
        self.db.run(
            f"""INSERT OR IGNORE INTO journal_rows
            SELECT ?, 'faces', id, 0, json_array(person, centrality, fresh)
            FROM faces WHERE id {AMONG}""",
            [self.id, listed(placement.face for placement in placements)],
        )
        tally.place(self.db, placements)

    def hand_over_pins(self, old: int, new: int) -> None:
        theirs = "face IN (SELECT id FROM faces WHERE person = :old AND pinned = 1)"
        values = {"entry": self.id, "old": old, "new": new}
        self.db.run(
            f"""INSERT OR IGNORE INTO journal_rows
            SELECT :entry, 'pins', face, 0, json_array(face, person, claim)
            FROM pins WHERE {theirs}""",
            values,
        )
        self.db.run(f"UPDATE pins SET person = :new WHERE {theirs}", values)

    def claim(self, person: int) -> None:
        """Pin all the faces that the person has now."""
        self.db.run("INSERT OR IGNORE INTO claims VALUES (?, ?)", [person, self.id])

    def drew(self, face: int) -> None:
        self._remember("drawn", (face,), None)

    def _change(self, table: Table, key: Sequence[object], row: Sequence[object] | None) -> None:
        before = self.db.row(f"SELECT * FROM {table} WHERE {_matching(table)}", key)
        if before != row:
            self._remember(table, key, before)
            _write(self.db, table, [key], [row] if row else [])

    def _remember(self, kind: str, key: Sequence[object], row: Sequence[object] | None) -> None:
        self.db.run(
            "INSERT OR IGNORE INTO journal_rows VALUES (?, ?, ?, ?, ?)",
            [self.id, kind, *(*key, 0)[:2], json.dumps(row) if row else None],
        )


def settle_faces(db: Database, faces: Iterable[int]) -> None:
    """Write out the pins that claims promise for these faces. This changes no decision."""
    db.run(
        f"""INSERT INTO pins SELECT id, person, entry FROM faces CROSS JOIN claims USING (person)
        WHERE id {AMONG} AND NOT pinned""",
        [listed(faces)],
    )


def settle(db: Database, person: int | None = None) -> None:
    """The same for all the faces of one person, or of everyone."""
    chosen = "claims.person = coalesce(?, claims.person)"
    db.run(
        f"""INSERT INTO pins SELECT id, person, entry FROM claims CROSS JOIN faces USING (person)
        WHERE {chosen} AND pinned = 0""",
        [person],
    )
    db.run(f"DELETE FROM claims WHERE {chosen}", [person])


def history(db: Database, limit: int | None = None) -> list[Decision]:
    """The decisions that can be undone, the latest first."""
    sql = "SELECT id, what, at FROM journal ORDER BY id DESC LIMIT coalesce(?, -1)"
    return [
        Decision(entry, what, datetime.fromisoformat(at))
        for entry, what, at in db.rows(sql, [limit])
    ]


def undo(db: Database, entry: int) -> None:
    """Reverse the latest entry."""
    rows = db.rows("SELECT kind, a, b, before FROM journal_rows WHERE entry = ?", [entry])
    changes = [(kind, (a, b), json.loads(before or "null")) for kind, a, b, before in rows]
    for table, columns in _KEYS.items():
        mine = [(key[: len(columns)], before) for kind, key, before in changes if kind == table]
        # All go first: a name that moved from one person to another is unique at every moment.
        _write(db, table, [key for key, _ in mine], [before for _, before in mine if before])
    tally.place(
        db, [Placement(key[0], *before) for kind, key, before in changes if kind == "faces"]
    )
    delete_faces(db, [key[0] for kind, key, _ in changes if kind == "drawn"])
    db.run("DELETE FROM claims WHERE entry = ?", [entry])
    db.run("DELETE FROM pins WHERE claim = ?", [entry])
    groupings = db.value("DELETE FROM journal WHERE id = ? RETURNING groupings", [entry])
    if groupings != settings.get(db, "groupings", 0):
        # A grouping has built on the decision since.
        settings.put(db, "regroup", True)
    settings.raise_by_one(db, "revision")


def _matching(table: Table) -> str:
    return " AND ".join(f"{column} = ?" for column in _KEYS[table])


def _write(
    db: Database, table: Table, keys: Sequence[Sequence[object]], rows: Sequence[Sequence[object]]
) -> None:
    db.run_many(f"DELETE FROM {table} WHERE {_matching(table)}", keys)
    if rows:
        db.run_many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
