"""Names that other programs gave to a whole photo, and whose they seem to be."""

from collections.abc import Iterable, Sequence

from facefold.catalog import settings
from facefold.catalog.database import AMONG, Database, listed
from facefold.records import Mention

# Names and faces may be stored on different versions of one picture.
_PICTURE = "coalesce((SELECT picture FROM versions WHERE versions.photo = {0}.photo), {0}.photo)"


def store(db: Database, photo: int, found: Sequence[Mention]) -> None:
    """What one file says. Identical copies may have different sidecars, and add to each other."""
    alone = "(SELECT count(*) FROM files WHERE photo = :photo) = 1"
    removed = db.run(f"DELETE FROM mentions WHERE photo = :photo AND {alone}", {"photo": photo})
    db.run_many("INSERT OR IGNORE INTO mentions VALUES (?, ?, ?)", ((photo, *m) for m in found))
    if removed or found:
        settings.put(db, "rematch", True)


def all_mentions(db: Database) -> list[tuple[int, str, bool]]:
    """Each with its picture."""
    return db.rows(f"SELECT {_PICTURE.format('mentions')}, name, is_person FROM mentions")


def faces_with_mentions(db: Database) -> list[tuple[int, int | None, int]]:
    """The picture, person and id of each face in a picture that has any."""
    return db.rows(
        f"""SELECT {_PICTURE.format("faces")} picture, person, faces.id
        FROM faces JOIN photos ON photos.id = photo
        WHERE present AND (person IS NOT NULL OR NOT pinned)
        AND picture IN (SELECT {_PICTURE.format("mentions")} FROM mentions) ORDER BY centrality"""
    )


def store_suggested(db: Database, rows: Iterable[tuple[int, str, int, int]]) -> None:
    db.run("DELETE FROM suggested_names")
    db.run_many("INSERT INTO suggested_names VALUES (?, ?, ?, ?)", rows)
    settings.put(db, "rematch", False)


def suggested(db: Database) -> list[tuple[int, int, str, int, int]]:
    """A person, a face, a name and two counts, less those that a decision has answered.

    A name that the person's faces have met in tags, or been offered, and do not bear is unwanted.
    """
    return db.rows(
        """SELECT one.person, face, offer.name, photos, among FROM suggested_names offer
        CROSS JOIN faces one ON one.id = face LEFT JOIN identities USING (person)
        WHERE one.person IS NOT NULL AND identities.name IS NULL AND hidden IS NOT 1
        AND NOT EXISTS (SELECT 1 FROM faces CROSS JOIN tags ON tags.face = faces.id
                        WHERE faces.person = one.person AND tags.name = offer.name)
        ORDER BY photos DESC, one.person"""
    )


def decline(db: Database, person: int, name: str) -> None:
    sql = "INSERT OR IGNORE INTO tags SELECT id, ? FROM faces WHERE person = ?"
    db.run(sql, [name, person])
    settings.put(db, "rematch", True)


def erase(db: Database, name: str | None) -> None:
    if name is not None:
        spellings = db.column("SELECT DISTINCT name FROM mentions")
        same = [each for each in spellings if each.casefold() == name.casefold()]
        db.run(f"DELETE FROM mentions WHERE name {AMONG}", [listed(same)])
    db.run("DELETE FROM suggested_names")
    settings.put(db, "rematch", True)
