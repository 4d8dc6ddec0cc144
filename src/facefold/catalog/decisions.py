"""Reading what the user has decided."""

from collections.abc import Iterable
from typing import NamedTuple

from facefold.catalog.database import AMONG, Database, listed
from facefold.photos.dates import TRUSTED
from facefold.records import Box

CONFIRMED = "(faces.pinned OR EXISTS (SELECT 1 FROM claims WHERE claims.person = faces.person))"
TRUSTED_DATE = "date_source IN ({})".format(", ".join(f"'{source}'" for source in TRUSTED))
TAKEN_BEFORE = f"(SELECT taken < {{}} AND {TRUSTED_DATE} FROM photos WHERE photos.id = {{}}.photo)"
"""Format it with a birth date and a table of faces. It is NULL for an undated photo."""


class Identity(NamedTuple):
    person: int
    name: str | None = None
    folded: str | None = None
    hidden: bool = False
    cover: int | None = None
    born: str | None = None


class FaceState(NamedTuple):
    id: int
    person: int | None
    centrality: float
    confirmed: bool
    """With no person, this means ignored."""


class Anchor(NamedTuple):
    """A face in terms that hold in any library."""

    photo: str
    photo_width: int
    photo_height: int
    box: Box
    origin: str
    frame: float


def identity(db: Database, person: int) -> Identity:
    """A blank one for a person about whom nothing has been decided."""
    row = db.row("SELECT * FROM identities WHERE person = ?", [person])
    return Identity._make(row) if row else Identity(person)


def identities(db: Database) -> list[Identity]:
    return [Identity._make(row) for row in db.rows("SELECT * FROM identities ORDER BY person")]


def any_identity(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM identities LIMIT 1"))


def births(db: Database) -> dict[int, str]:
    return dict(db.rows("SELECT person, born FROM identities WHERE born IS NOT NULL"))


def namesakes(db: Database, folded: str) -> list[Identity]:
    rows = db.rows("SELECT * FROM identities WHERE folded = ? ORDER BY person", [folded])
    return [Identity._make(row) for row in rows]


def exists(db: Database, person: int) -> bool:
    sql = """SELECT EXISTS (SELECT 1 FROM faces WHERE person = :person)
        OR EXISTS (SELECT 1 FROM identities WHERE person = :person AND name IS NOT NULL)"""
    return bool(db.value(sql, {"person": person}))


def size(db: Database, person: int) -> int:
    return int(db.value("SELECT faces FROM persons WHERE id = ?", [person]))


def is_anchored(db: Database, person: int) -> bool:
    """Whether any face is pinned to the person, who then outlasts every regrouping."""
    sql = """SELECT EXISTS (SELECT 1 FROM claims WHERE person = :person)
        OR EXISTS (SELECT 1 FROM faces WHERE person = :person AND pinned = 1)"""
    return bool(db.value(sql, {"person": person}))


def anyone_partly_confirmed(db: Database) -> bool:
    sql = """SELECT 1 FROM persons WHERE pinned_faces > 0 AND faces > pinned_faces
        AND id NOT IN (SELECT person FROM claims)"""
    return bool(db.value(sql))


def pins(db: Database, person: int, limit: int) -> dict[int, int | None]:
    """Some faces that are pinned to the person, each with its `claim`."""
    sql = "SELECT id, claim FROM faces WHERE person = ? AND pinned = 1 LIMIT ?"
    return dict(db.rows(sql, [person, limit]))


def claimed(db: Database) -> list[int]:
    return db.column("SELECT person FROM claims")


def descriptors(db: Database, faces: Iterable[int], fingerprint: str) -> dict[int, bytes]:
    sql = f"SELECT face, vector FROM descriptors WHERE face {AMONG} AND fingerprint = ?"
    return dict(db.rows(sql, [listed(faces), fingerprint]))


def most_central(db: Database, person: int, limit: int) -> list[int]:
    """Of the faces that are not pinned."""
    sql = "SELECT id FROM faces WHERE person = ? AND pinned = 0 ORDER BY centrality DESC LIMIT ?"
    return db.column(sql, [person, limit])


_STATES = f"SELECT id, person, centrality, {CONFIRMED} FROM faces"


def states(db: Database, faces: Iterable[int]) -> list[FaceState]:
    sql = f"{_STATES} WHERE id {AMONG} AND origin != 'forgotten'"
    return [FaceState._make(row) for row in db.rows(sql, [listed(faces)])]


def members(db: Database, person: int) -> list[FaceState]:
    return [FaceState._make(row) for row in db.rows(f"{_STATES} WHERE faces.person = ?", [person])]


def members_before(db: Database, person: int, born: str) -> list[FaceState]:
    """The person's faces in photos that were surely taken before that date."""
    sql = f"{_STATES} WHERE faces.person = ? AND {TAKEN_BEFORE.format('?', 'faces')}"
    return [FaceState._make(row) for row in db.rows(sql, [person, born])]


def rejected_from(db: Database, person: int) -> list[int]:
    return db.column("SELECT face FROM rejections WHERE person = ?", [person])


def is_rejected(db: Database, face: int, person: int) -> bool:
    return bool(db.value("SELECT 1 FROM rejections WHERE face = ? AND person = ?", [face, person]))


def apart_from(db: Database, person: int) -> list[int]:
    return db.column("SELECT other FROM apart WHERE person = ?", [person])


def rejections(db: Database) -> list[tuple[int, int]]:
    """In a video, a track's lead stands for whichever of its faces was rejected."""
    return db.rows(
        """SELECT DISTINCT coalesce(lead, face), rejections.person
        FROM rejections CROSS JOIN faces ON id = face ORDER BY 1, 2"""
    )


def confirmations(db: Database) -> list[tuple[int, int | None]]:
    """Each confirmed face with its person, which is None for an ignored face."""
    return db.rows(
        """SELECT id, person FROM faces WHERE pinned
        UNION SELECT id, person FROM claims CROSS JOIN faces USING (person) ORDER BY 1"""
    )


def anchors(db: Database, faces: Iterable[int]) -> dict[int, Anchor]:
    rows = db.rows(
        f"""SELECT faces.id, hash, photos.width, photos.height, x, y, faces.width, faces.height,
            origin, frame FROM faces JOIN photos ON photos.id = photo WHERE faces.id {AMONG}""",
        [listed(faces)],
    )
    return {row[0]: Anchor(row[1], row[2], row[3], Box._make(row[4:8]), *row[8:]) for row in rows}
