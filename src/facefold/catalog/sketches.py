"""Storing each photo's sketch, and what else it takes to find its other versions."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from facefold.catalog import versions
from facefold.catalog.database import AMONG, Database, Row, listed
from facefold.photos.warps import Size
from facefold.records import Sketch

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Sketched(NamedTuple):
    size: Size
    jpeg: bytes | None
    moment: datetime | None


def add(
    db: Database, photo: int, sketch: Sketch, moment: datetime | None, follows: int | None
) -> None:
    """`follows` is the photo that its file held before."""
    db.run(
        "INSERT OR IGNORE INTO sketches VALUES (?, 0, ?, ?, ?, ?)",
        [photo, follows, moment and moment.isoformat(), sketch.outline, sketch.jpeg],
    )


def has(db: Database, photo: int) -> bool:
    return bool(db.value("SELECT 1 FROM sketches WHERE photo = ?", [photo]))


def of(db: Database, photo: int) -> Sketched:
    """Of a photo with no sketch, the date in it is all that is known of its moment."""
    [(width, height, jpeg, moment)] = db.rows(
        """SELECT width, height, jpeg,
            iif(jpeg IS NULL AND length(own_date) > 10, own_date, moment)
        FROM photos LEFT JOIN sketches ON photo = id WHERE id = ?""",
        [photo],
    )
    return Sketched((width, height), jpeg, moment and datetime.fromisoformat(moment))


def uncompared(db: Database) -> dict[int, int | None]:
    """The photos whose other versions are yet to be looked for, each with the one it follows."""
    return dict(db.rows("SELECT photo, follows FROM sketches WHERE NOT compared"))


def mark_compared(db: Database) -> None:
    db.run("UPDATE sketches SET compared = 1, follows = NULL WHERE NOT compared")


def outlines(db: Database) -> list[Row]:
    return db.rows("SELECT photo, outline FROM sketches INDEXED BY outlines")


def descriptors(
    db: Database, fingerprint: str
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
    """Of every face, ignored ones too: its photo, that photo's pixels, and its descriptor."""
    import numpy as np

    numbers, vectors = [], bytearray()
    for chunk in db.chunks(
        """SELECT photo, photos.width * photos.height, vector FROM descriptors
        CROSS JOIN faces ON faces.id = face CROSS JOIN photos ON photos.id = photo
        WHERE descriptors.fingerprint = ?""",
        [fingerprint],
    ):
        numbers += [row[:2] for row in chunk]
        vectors += b"".join([row[2] for row in chunk])
    photo, pixels = np.array(numbers, np.int64).reshape(-1, 2).T
    return photo, pixels, np.frombuffer(vectors, "<f4").reshape(len(photo), -1 if numbers else 1)


def thumbnails(db: Database, faces: Iterable[int]) -> dict[int, bytes]:
    return dict(db.rows(f"SELECT face, jpeg FROM thumbnails WHERE face {AMONG}", [listed(faces)]))


def undescribed(db: Database, photos: Collection[int]) -> list[int]:
    """Those of these photos whose faces are all drawn, tagged or forgotten."""
    return db.column(
        f"""SELECT photo FROM faces LEFT JOIN descriptors ON face = id WHERE photo {AMONG}
        GROUP BY photo HAVING count(face) = 0""",
        [listed(photos)],
    )


def obscure_forgotten(db: Database, photo: int) -> None:
    """A sketch of a portrait is a small thumbnail, so a forgotten face leaves every version's."""
    members = versions.family(db, photo)
    sql = f"SELECT id FROM faces WHERE photo {AMONG} AND origin = 'forgotten'"
    forgotten = set(db.column(sql, [listed(member.id for member in members)]))
    if not forgotten:
        return
    from facefold.photos.sketches import obscured

    faces = [face for face in versions.faces_of(db, members) if face.face in forgotten]
    for member in members:
        if jpeg := of(db, member.id).jpeg:
            boxes = (face.on.to(member).box(face.box, face.on.size, member.size) for face in faces)
            without = obscured(jpeg, boxes, member.size)
            db.run("UPDATE sketches SET jpeg = ? WHERE photo = ?", [without, member.id])
