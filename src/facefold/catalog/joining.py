"""Making two photos versions of one picture, in which each face that they share is one face."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from facefold.catalog import people, photos, settings, sketches, versions
from facefold.catalog.database import AMONG, Database, listed
from facefold.catalog.versions import Member, Placed
from facefold.photos.overlap import pair_boxes
from facefold.photos.warps import Warp
from facefold.records import Box

_NAMED, _PINNED = 2, 3
_FIRMNESS = f"""CASE WHEN NOT pinned THEN 0 WHEN claim IS NULL THEN {_PINNED}
    WHEN person IN (SELECT person FROM identities) THEN {_NAMED} ELSE 1 END"""


class _Face(NamedTuple):
    place: Placed
    origin: str
    person: int | None
    firmness: int
    refused: set[int]
    """The persons that it was rejected from."""

    @property
    def id(self) -> int:
        return self.place.face

    def contradicts(self, other: "_Face") -> bool:
        """What was said of one face beats what was said of a whole group, with its twin in it."""
        if self.firmness == _PINNED and self.person in other.refused:
            return True
        return self.firmness == other.firmness >= _NAMED and self.person != other.person


def join(db: Database, one: int, other: int, warp: Warp, changed: Collection[int] = ()) -> bool:
    """`warp` leads from `one` to `other`, and the `changed` faces are only in their own.

    Nothing happens if the user has said different things about one face in the two.
    """
    these, those = versions.family(db, one), versions.family(db, other)
    this, that = versions.member(these, one), versions.member(those, other)
    rebase = this.warp.back().then(warp).then(that.warp)
    these = [member._replace(warp=member.warp.then(rebase)) for member in these]
    mine, theirs = _faces(db, these), _faces(db, those)
    pairs = [
        (mine[i], theirs[j])
        for i, j in pair_boxes(_boxes(mine, that), _boxes(theirs, that)).items()
        if mine[i].id not in changed and theirs[j].id not in changed
    ]
    if any(a.contradicts(b) or b.contradicts(a) for a, b in pairs):
        return False
    versions.link(db, [*these, *those])
    members = versions.family(db, one)
    rank = {member.id: place for place, member in enumerate(members)}
    with people.recounting(db, rank):
        for pair in pairs:
            _merge(db, *sorted(pair, key=lambda face: rank[face.place.on.id]))
    paired = {face.id for pair in pairs for face in pair}
    for faces, others in ((mine, those), (theirs, these)):
        for face in faces:
            if face.id in changed:
                rows = [(face.id, member.id) for member in others]
                db.run_many("INSERT OR IGNORE INTO missing_faces VALUES (?, ?)", rows)
        alone = (face.place for face in faces if face.id not in paired and face.id not in changed)
        outranked = [
            face.face
            for face in alone
            if any(m.held and rank[m.id] < rank[face.on.id] and face.box_in(m) for m in others)
        ]
        # A copy must not add the doubtful faces that its original does without.
        people.delete_faces(db, set(outranked) - set(photos.needed(db, outranked)))
    _follow_up(db, one, [*mine, *theirs])
    return True


def _faces(db: Database, members: Sequence[Member]) -> list[_Face]:
    places = versions.faces_of(db, members)
    among = [listed(place.face for place in places)]
    people.settle_faces(db, (place.face for place in places))
    rows = db.rows(
        f"SELECT origin, person, {_FIRMNESS} FROM faces WHERE id {AMONG} ORDER BY id", among
    )
    refusals = db.rows(f"SELECT face, person FROM rejections WHERE face {AMONG}", among)
    return [
        _Face(place, origin, person, firmness, {p for face, p in refusals if face == place.face})
        for place, (origin, person, firmness) in zip(places, rows, strict=True)
    ]


def _boxes(faces: Sequence[_Face], frame: Member) -> list[Box]:
    places = (face.place for face in faces)
    return [place.on.to(frame).box(place.box, place.on.size, frame.size) for place in places]


def _merge(db: Database, better: _Face, lesser: _Face) -> None:
    """The more firmly decided face, or else the older, stays. It takes the better looks."""
    kept, dropped = sorted(
        (better, lesser), key=lambda face: (face.origin != "forgotten", -face.firmness, face.id)
    )
    ids = {"kept": kept.id, "dropped": dropped.id}
    if dropped.origin == "detected" and (
        kept.origin == "tagged" or (kept.origin == "detected" and dropped is better)
    ):
        _take_looks(db, kept, dropped)
    if kept.origin != "forgotten":
        lacking = ("descriptors", "thumbnails") if kept.origin == "detected" else ()
        for table in ("rejections", "tags", "missing_faces", *lacking):
            db.run(f"UPDATE OR IGNORE {table} SET face = :kept WHERE face = :dropped", ids)
    if dropped.person is not None:
        # It was grouped as a face of its own, and may have made a person with its twin.
        settings.put(db, "grouped_up_to", settings.grouped_up_to(db)._replace(overtaken=True))
        db.run("UPDATE identities SET cover = :kept WHERE cover = :dropped", ids)
    if kept.person in dropped.refused:
        sql = "UPDATE faces SET person = NULL, fresh = 1, pinned = 0, claim = NULL WHERE id = ?"
        db.run(sql, [kept.id])
    _hand_over_history(db, ids)
    db.run("DELETE FROM faces WHERE id = ?", [dropped.id])


def _take_looks(db: Database, kept: _Face, dropped: _Face) -> None:
    ids = {"kept": kept.id, "dropped": dropped.id}
    db.run(
        """UPDATE faces SET (photo, x, y, width, height, origin, score, quality, key) = (
            SELECT photo, x, y, width, height, origin, score, quality, key FROM faces
            WHERE id = :dropped) WHERE id = :kept""",
        ids,
    )
    for table in ("descriptors", "thumbnails"):
        db.run(f"UPDATE OR REPLACE {table} SET face = :kept WHERE face = :dropped", ids)


def _hand_over_history(db: Database, ids: dict[str, int]) -> None:
    """Undo can take back a rejection of either. What placed the dropped face is moot."""
    steps = "entry IN (SELECT id FROM journal) AND a = :dropped"
    db.run(
        f"""UPDATE OR IGNORE journal_rows
        SET a = :kept, before = json_replace(before, '$[0]', :kept)
        WHERE {steps} AND kind = 'rejections'""",
        ids,
    )
    db.run(
        f"DELETE FROM journal_rows WHERE {steps} AND kind IN ('faces', 'drawn', 'rejections')", ids
    )


def _follow_up(db: Database, photo: int, faces: Sequence[_Face]) -> None:
    versions.arrange(db, photo)
    if any(face.origin == "forgotten" for face in faces):
        sketches.obscure_forgotten(db, photo)
    if any(face.firmness or face.refused for face in faces):
        settings.put(db, "spare", None)  # It names faces by a version that may be no more.
