"""The versions of one picture: copies, and what a file was before an edit.

Each content keeps its row of `photos`. Each face is stored once, on the best version that shows
it, and moves as versions come and go. So its id and every decision about it stay, and whatever
counts or groups faces sees the picture once. `joining` makes two photos versions of one picture.
"""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from facefold.catalog import dates
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.people import recounting
from facefold.photos.warps import Size, Warp, shown_part
from facefold.records import Box

KIN = """(SELECT kin.photo FROM versions one JOIN versions kin USING (picture) WHERE one.photo = {0}
    UNION SELECT {0})"""
"""Format it with a photo's id: that photo, and its other versions."""

_COVERED = 0.05
"""A version that reaches no further beyond a better one adds nothing to it."""


class Member(NamedTuple):
    id: int
    size: Size
    warp: Warp
    """To a frame that all the versions share."""
    held: bool
    """Some file has it, online or not."""

    def to(self, other: "Member") -> Warp:
        return self.warp.then(other.warp.back())

    def box_in(self, other: "Member", box: Box) -> Box | None:
        """Where a face of this version is in that one, if it is in its frame."""
        if other.id == self.id:
            return box
        return shown_part(self.to(other).box(box, self.size, other.size), other.size)


def is_linked(db: Database, photo: int) -> bool:
    return bool(db.value("SELECT 1 FROM versions WHERE photo = ?", [photo]))


def are_linked(db: Database, one: int, other: int) -> bool:
    sql = "SELECT count(*) - count(DISTINCT picture) FROM versions WHERE photo IN (?, ?)"
    return bool(db.value(sql, [one, other]))


def member(members: Iterable[Member], photo: int) -> Member:
    return next(one for one in members if one.id == photo)


def family(db: Database, photo: int) -> list[Member]:
    """The photo and its other versions, the best first."""
    return ranked(db, db.column(f"SELECT * FROM {KIN.format(':photo')}", {"photo": photo}))


def ranked(db: Database, photos: Iterable[int]) -> list[Member]:
    """The best is at hand, and has the most pixels, and then the most bytes."""
    rows = db.rows(
        f"""SELECT id, width, height, warp, (SELECT max(online) FROM files WHERE photo = id) online
        FROM photos LEFT JOIN versions ON versions.photo = id WHERE id {AMONG}
        ORDER BY online DESC, width * height DESC, size DESC, hash""",
        [listed(photos)],
    )
    return [
        Member(photo, (width, height), Warp(*json.loads(warp or "[]")), online is not None)
        for photo, width, height, warp, online in rows
    ]


def link(db: Database, members: Sequence[Member]) -> None:
    picture = min(member.id for member in members)
    rows = [(member.id, picture, json.dumps(member.warp)) for member in members]
    db.run_many("REPLACE INTO versions VALUES (?, ?, ?)", rows)


class Placed(NamedTuple):
    face: int
    on: Member
    box: Box
    missing_from: Sequence[int]
    """Versions that have something else in its place."""

    def box_in(self, member: Member) -> Box | None:
        return None if member.id in self.missing_from else self.on.box_in(member, self.box)


def faces_of(db: Database, members: Sequence[Member]) -> list[Placed]:
    by_id = {member.id: member for member in members}
    rows = db.rows(
        f"""SELECT id, photo, x, y, width, height,
            (SELECT json_group_array(photo) FROM missing_faces WHERE face = id)
        FROM faces WHERE photo {AMONG} ORDER BY id""",
        [listed(by_id)],
    )
    return [Placed(row[0], by_id[row[1]], Box(*row[2:6]), json.loads(row[6])) for row in rows]


def boxes_in(db: Database, photo: int) -> dict[int, Box]:
    """The faces that this version shows, and where, whichever version they are stored on."""
    members = family(db, photo)
    this = member(members, photo)
    return {one.face: box for one in faces_of(db, members) if (box := one.box_in(this))}


def reaches_into(db: Database, face: int, photo: int) -> bool:
    """Whether a version shows any part of a face of its picture. It may have been cropped out."""
    members = family(db, photo)
    this, [one] = member(members, photo), (f for f in faces_of(db, members) if f.face == face)
    return one.on.to(this).box(one.box, one.on.size, this.size).overlap(Box(0, 0, *this.size)) > 0


def standing_for(db: Database, photo: int) -> int:
    """The version that listings show in place of this one."""
    if not is_linked(db, photo) or db.value("SELECT present FROM photos WHERE id = ?", [photo]):
        return photo
    return family(db, photo)[0].id


def arrange(db: Database, photo: int) -> None:
    """Call it when a version of this picture has gained or lost a file or a face."""
    members = family(db, photo)
    held = [member for member in members if member.held]
    with recounting(db, [member.id for member in members]):
        with_faces = {_move_to_best(db, face, held) for face in faces_of(db, members)}
        present = [
            member.id
            for rank, member in enumerate(held)
            if member.id in with_faces
            or all(member.to(better).overhang() > _COVERED for better in held[:rank])
        ]
        db.run(
            f"UPDATE photos SET present = id {AMONG} WHERE id {AMONG}",
            [listed(present), listed(member.id for member in members)],
        )
    if held:
        dates.choose(db, [member.id for member in members])


def arrange_if_linked(db: Database, photo: int) -> None:
    if is_linked(db, photo):
        arrange(db, photo)


def _move_to_best(db: Database, face: Placed, held: Sequence[Member]) -> int:
    """A face that was cropped out of them all stays behind, on a version that is absent."""
    for member in held:
        if box := face.box_in(member):
            if member.id != face.on.id:
                move_face(db, face.face, member.id, box)
            return member.id
    return face.on.id


def move_face(db: Database, face: int, photo: int, box: Box) -> None:
    sql = "UPDATE faces SET photo = ?, x = ?, y = ?, width = ?, height = ? WHERE id = ?"
    db.run(sql, [photo, *box, face])


def hand_down_ids(db: Database) -> None:
    """The version that stands for a picture takes the id that the picture had first."""
    swaps = db.rows(
        """SELECT picture, min(id) FROM versions JOIN photos ON id = photo WHERE present
        GROUP BY picture HAVING min(id) != picture"""
    )
    if not swaps:
        return
    columns = db.rows(
        """SELECT name, "from" FROM sqlite_master, pragma_foreign_key_list(name)
        WHERE type = 'table' AND "table" = 'photos'"""
    )
    db.run("PRAGMA defer_foreign_keys = ON")
    for table, column in [("photos", "id"), *columns]:
        # By way of negative ids, since each stays unique at every moment.
        db.run_many(f"UPDATE {table} SET {column} = -{column} WHERE {column} IN (?, ?)", swaps)
        db.run_many(
            f"UPDATE {table} SET {column} = :a + :b + {column} WHERE {column} IN (-:a, -:b)",
            ({"a": a, "b": b} for a, b in swaps),
        )
