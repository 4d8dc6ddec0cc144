"""A second version of a photo starts with everything that was decided about the first."""

from facefold.catalog import journal, photos
from facefold.catalog.database import Database
from facefold.catalog.photos import PhotoFacts, StoredPhoto


def clone_photo(db: Database, old: int, facts: PhotoFacts) -> StoredPhoto:
    """The new photo is absent, and its faces have no descriptors, until a scan stores it."""
    new = photos.add_photo(db, facts, None)
    faces = [face.id for face in photos.faces_in(db, old)]
    journal.settle_faces(db, faces)
    for face in faces:
        columns = "x, y, width, height, origin, score, quality, key, person, centrality"
        twin = db.value(
            f"INSERT INTO faces (photo, {columns}) SELECT ?, {columns} FROM faces WHERE id = ? "
            "RETURNING id",
            [new.id, face],
        )
        ids = {"face": face, "twin": twin}
        for table, rest in _BY_FACE.items():
            db.run(f"INSERT INTO {table} SELECT :twin, {rest} FROM {table} WHERE face = :face", ids)
        db.run(_JOURNAL, ids)
    db.run(
        "UPDATE photos SET tagged = (SELECT tagged FROM photos WHERE id = ?) WHERE id = ?",
        [old, new.id],
    )
    return new


_BY_FACE = {"pins": "person, claim", "rejections": "person", "tags": "name", "thumbnails": "jpeg"}

# So that undoing a decision about the face undoes it for its twin too.
_JOURNAL = """INSERT INTO journal_rows
    SELECT entry, kind, :twin, b, iif(kind = 'faces', before, json_replace(before, '$[0]', :twin))
    FROM journal CROSS JOIN journal_rows ON entry = journal.id
    WHERE kind IN ('faces', 'drawn', 'pins', 'rejections') AND a = :face"""
