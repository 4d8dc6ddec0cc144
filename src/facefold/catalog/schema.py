"""The catalog's tables. A released version is never edited: a change is a new migration."""

from pathlib import Path

from facefold.catalog.database import Database
from facefold.errors import CatalogError
from facefold.files import CATALOG

SPARE_DECISIONS = "decisions.json"

_WHAT_SCANS_FIND = (
    "CREATE TABLE settings (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID",
    # A photo that no file holds any more is not `present`. It keeps its faces and decisions.
    """CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT NOT NULL UNIQUE, size INTEGER NOT NULL,
        width INTEGER NOT NULL, height INTEGER NOT NULL, taken TEXT, fingerprint TEXT,
        present INTEGER NOT NULL, last_path BLOB, tagged INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX photos_by_size ON photos (size)",
    # Paths are the file system's bytes, since not every name is valid text.
    """CREATE TABLE files (
        path BLOB PRIMARY KEY, photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        size INTEGER NOT NULL, mtime_ns INTEGER NOT NULL, sidecars TEXT NOT NULL,
        online INTEGER NOT NULL) WITHOUT ROWID""",
    "CREATE INDEX files_by_photo ON files (photo)",
    """CREATE TABLE failures (
        path BLOB PRIMARY KEY, reason TEXT NOT NULL, stamp TEXT) WITHOUT ROWID""",
    # A face's photo and box never change, so its id stands for them. `person` is where it is
    # shown now, and `pinned` mirrors the pins table for the sake of the index.
    """CREATE TABLE faces (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        x INTEGER NOT NULL, y INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
        origin TEXT NOT NULL, score REAL NOT NULL, quality REAL NOT NULL, key INTEGER NOT NULL,
        person INTEGER, centrality REAL NOT NULL DEFAULT 0,
        pinned INTEGER NOT NULL DEFAULT 0, fresh INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX faces_by_photo ON faces (photo, person)",
    "CREATE INDEX faces_by_person ON faces (person, pinned, centrality)",
    "CREATE INDEX fresh_faces ON faces (id) WHERE fresh",
    """CREATE TABLE descriptors (
        face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
        fingerprint TEXT NOT NULL, vector BLOB NOT NULL)""",
    """CREATE TABLE thumbnails (
        face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, jpeg BLOB NOT NULL)""",
    # Names met in, or written to, a face's tags. Each is imported once at most.
    """CREATE TABLE tags (
        face INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE, name TEXT NOT NULL,
        PRIMARY KEY (face, name)) WITHOUT ROWID""",
)

_WHAT_GROUPING_COMPUTES = (
    # Rows are never deleted, so that an id is never given out twice.
    """CREATE TABLE persons (
        id INTEGER PRIMARY KEY, faces INTEGER NOT NULL DEFAULT 0,
        photos INTEGER NOT NULL DEFAULT 0, rank REAL NOT NULL DEFAULT 0,
        pinned_faces INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX persons_by_rank ON persons (rank DESC, photos DESC) WHERE faces > 0",
    """CREATE TABLE companions (
        person INTEGER NOT NULL, other INTEGER NOT NULL, photos INTEGER NOT NULL,
        PRIMARY KEY (person, other)) WITHOUT ROWID""",
    "CREATE INDEX closest_companions ON companions (person, photos DESC)",
    """CREATE TABLE suggestions (
        a INTEGER NOT NULL, b INTEGER NOT NULL, distance REAL NOT NULL, gain REAL NOT NULL,
        b_ungrouped INTEGER NOT NULL, PRIMARY KEY (a, b)) WITHOUT ROWID""",
    "CREATE INDEX best_suggestions ON suggestions (gain DESC)",
)

_WHAT_THE_USER_DECIDES = (
    """CREATE TABLE identities (
        person INTEGER PRIMARY KEY, name TEXT UNIQUE, folded TEXT,
        hidden INTEGER NOT NULL, cover INTEGER)""",
    "CREATE INDEX identities_by_name ON identities (folded)",
    "CREATE INDEX hidden_identities ON identities (person) WHERE hidden",
    # This face is that person; or, with no person, it is ignored.
    """CREATE TABLE pins (
        face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
        person INTEGER, claim INTEGER)""",
    "CREATE INDEX pins_by_claim ON pins (claim) WHERE claim IS NOT NULL",
    """CREATE TRIGGER pin AFTER INSERT ON pins
        BEGIN UPDATE faces SET pinned = 1 WHERE id = new.face; END""",
    """CREATE TRIGGER unpin AFTER DELETE ON pins
        BEGIN UPDATE faces SET pinned = 0 WHERE id = old.face; END""",
    # Every face that this person has now is pinned, as of that journal entry. The pins are
    # written out before any of those faces moves, so naming 20,000 faces costs one row.
    "CREATE TABLE claims (person INTEGER PRIMARY KEY, entry INTEGER NOT NULL)",
    """CREATE TABLE rejections (
        face INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE, person INTEGER NOT NULL,
        PRIMARY KEY (face, person)) WITHOUT ROWID""",
    "CREATE INDEX rejections_by_person ON rejections (person)",
    # Two persons who are not the same, stored both ways round.
    """CREATE TABLE apart (
        person INTEGER NOT NULL, other INTEGER NOT NULL,
        PRIMARY KEY (person, other)) WITHOUT ROWID""",
    """CREATE TABLE journal (
        id INTEGER PRIMARY KEY AUTOINCREMENT, what TEXT NOT NULL, at TEXT NOT NULL,
        groupings INTEGER NOT NULL)""",
    # Each row as it was before the entry; `before` is NULL for a row that did not exist.
    """CREATE TABLE journal_rows (
        entry INTEGER NOT NULL REFERENCES journal ON DELETE CASCADE, kind TEXT NOT NULL,
        a INTEGER NOT NULL, b INTEGER NOT NULL, before TEXT,
        PRIMARY KEY (entry, kind, a, b)) WITHOUT ROWID""",
)

# A person's pinned faces in photos that are present, so that those to confirm need no counting.
_TALLY_OF_PINS = (
    """CREATE TRIGGER tally_changed_face AFTER UPDATE OF person, pinned ON faces
        WHEN (old.pinned OR new.pinned) AND (SELECT present FROM photos WHERE id = new.photo)
        BEGIN
            UPDATE persons SET pinned_faces = pinned_faces - 1 WHERE id = old.person AND old.pinned;
            INSERT INTO persons (id, pinned_faces) SELECT new.person, 1
            WHERE new.pinned AND new.person IS NOT NULL
            ON CONFLICT DO UPDATE SET pinned_faces = pinned_faces + 1;
        END""",
    """CREATE TRIGGER tally_deleted_face AFTER DELETE ON faces
        WHEN old.pinned AND (SELECT present FROM photos WHERE id = old.photo)
        BEGIN UPDATE persons SET pinned_faces = pinned_faces - 1 WHERE id = old.person; END""",
    """CREATE TRIGGER tally_changed_photo AFTER UPDATE OF present ON photos
        BEGIN
            UPDATE persons SET pinned_faces = pinned_faces + (new.present - old.present)
                * (SELECT sum(pinned) FROM faces WHERE photo = new.id AND person = persons.id)
            WHERE id IN (SELECT person FROM faces WHERE photo = new.id);
        END""",
    # By the time that a deletion cascades to the faces, their photo is gone.
    """CREATE TRIGGER tally_deleted_photo BEFORE DELETE ON photos
        BEGIN DELETE FROM faces WHERE photo = old.id; END""",
)

MIGRATIONS = (
    (*_WHAT_SCANS_FIND, *_WHAT_GROUPING_COMPUTES, *_WHAT_THE_USER_DECIDES, *_TALLY_OF_PINS),
)


def open_catalog(folder: Path) -> Database:
    """The catalog in `folder`, which is created, for its owner's eyes only, if need be."""
    path = folder / CATALOG
    if not path.exists():
        if folder.exists() and not folder.is_dir():
            raise CatalogError(f"a library is a folder, and {folder} is a file")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        # A folder that holds other things is not ours to lock; the catalog's own mode guards it.
        if not any(folder.iterdir()):
            folder.chmod(0o700)
        path.touch(0o600)
    remedy = (
        f"Your photos are unharmed. Rename the folder {folder}, scan again, and bring names back "
        f"with `facefold decisions restore`, from your own dump or that folder's {SPARE_DECISIONS}"
    )
    return Database(path, MIGRATIONS, remedy=remedy)
