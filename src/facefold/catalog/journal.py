"""Every change to a decision goes through a `UndoStep`, which keeps what it takes to undo it."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from facefold.catalog import people, settings, versions
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.people import Placement
from facefold.records import Decision

Kind = Literal[
    "name",
    "merge",
    "keep apart",
    "split",
    "assign",
    "confirm",
    "reject",
    "ignore",
    "cover",
    "born",
    "date",
    "enroll",
    "tag",
    "tag in a group",  # a face tag took a face out of a group, whose rest may be that person too
    "take apart",  # two people were found in an unnamed group, whose rest they are to share
    "restore",
    "forget",  # the start of history, which cannot be undone
]

Table = Literal["identities", "rejections", "apart", "corrections"]

_KEYS: dict[Table, tuple[str, ...]] = {
    "identities": ("person",),
    "rejections": ("face", "person"),
    "apart": ("person", "other"),
    "corrections": ("photo",),
}


class UndoStep:
    """One step of undo. Use it inside a write transaction."""

    def __init__(self, db: Database, kind: Kind, what: str, *, extend: bool = False) -> None:
        """With `extend`, carry on with the last step if it says the same, until a grouping."""
        self.db = db
        last = db.row("SELECT id, what FROM journal ORDER BY id DESC LIMIT 1")
        if extend and last and last[1] == what and last[0] > settings.grouped_up_to(db).step:
            self.id: int = last[0]
        else:
            self.id = db.value(
                "INSERT INTO journal (kind, what, at) VALUES (?, ?, ?) RETURNING id",
                [kind, what, datetime.now(UTC).isoformat(timespec="seconds")],
            )
        settings.raise_by_one(db, "revision")

    def become(self, kind: Kind) -> None:
        self.db.run("UPDATE journal SET kind = ? WHERE id = ?", [kind, self.id])

    def put(self, table: Table, *row: object) -> None:
        self._change(table, row[: len(_KEYS[table])], row)

    def delete(self, table: Table, *key: int) -> None:
        self._change(table, key, None)

    def place(self, placements: Sequence[Placement]) -> None:
        faces = [placement.face for placement in placements]
        people.settle_faces(self.db, faces)
        self.db.run(
            f"""INSERT OR IGNORE INTO journal_rows
            SELECT ?, 'faces', id, 0, json_array(person, centrality, fresh, pinned, claim)
            FROM faces WHERE id {AMONG}""",
            [self.id, listed(faces)],
        )
        people.place(self.db, placements)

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


def latest_step(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(id), 0) FROM journal"))


def has_step(db: Database, step: int) -> bool:
    return bool(db.value("SELECT 1 FROM journal WHERE id = ?", [step]))


def kinds_after(db: Database, step: int) -> set[Kind]:
    return set(db.column("SELECT DISTINCT kind FROM journal WHERE id > ? AND kind > ''", [step]))


def end_history(db: Database) -> None:
    """The journal holds names and faces too. Decisions stay, but can no longer be undone."""
    people.settle(db)
    db.run("DELETE FROM journal")
    UndoStep(db, "forget", "")


def history(db: Database, limit: int | None = None) -> list[Decision]:
    """The decisions that can be undone, the latest first."""
    sql = """SELECT id, what, at FROM journal WHERE kind IS NOT 'forget'
        ORDER BY id DESC LIMIT coalesce(?, -1)"""
    return [
        Decision(step, what, datetime.fromisoformat(at)) for step, what, at in db.rows(sql, [limit])
    ]


def undo(db: Database, step: int) -> None:
    """Reverse the latest step."""
    rows = db.rows("SELECT kind, a, b, before FROM journal_rows WHERE entry = ?", [step])
    changes = [(kind, (a, b), json.loads(before or "null")) for kind, a, b, before in rows]
    for table, columns in _KEYS.items():
        mine = [(key[: len(columns)], before) for kind, key, before in changes if kind == table]
        # All go first: a name that moved from one person to another is unique at every moment.
        _write(db, table, [key for key, _ in mine], [before for _, before in mine if before])
    for photo in {key[0] for kind, key, _ in changes if kind == "corrections"}:
        versions.arrange(db, photo)
    people.place(
        db, [Placement(key[0], *before) for kind, key, before in changes if kind == "faces"]
    )
    people.delete_faces(db, [key[0] for kind, key, _ in changes if kind == "drawn"])
    people.withdraw_claims(db, step)
    db.run("DELETE FROM journal WHERE id = ?", [step])
    settings.raise_by_one(db, "revision")


def _matching(table: Table) -> str:
    return " AND ".join(f"{column} = ?" for column in _KEYS[table])


def _write(
    db: Database, table: Table, keys: Sequence[Sequence[object]], rows: Sequence[Sequence[object]]
) -> None:
    db.run_many(f"DELETE FROM {table} WHERE {_matching(table)}", keys)
    if rows:
        db.run_many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
