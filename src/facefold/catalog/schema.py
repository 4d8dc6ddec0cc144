"""The catalog's tables. A change here needs its twin in `migrations`, for released libraries."""

from pathlib import Path

from facefold.catalog.database import Database
from facefold.catalog.migrations import MIGRATIONS, OTHER_PROGRAMS, VERSIONS
from facefold.errors import CatalogError, NotFoundError
from facefold.files import CATALOG, SPARE_DECISIONS
from facefold.photos.other_libraries import check_outside_bundles

_WHAT_SCANS_FIND = (
    "CREATE TABLE settings (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID",
    # A photo is `present` if a file holds it and no better version stands for it. One that no
    # file holds keeps its faces and decisions. `own_date` is what its content says, `date` the
    # best of its picture, each as long as is known, and `taken` the last moment of that.
    # A date with no source was stored by format 1, and is not trusted until a scan has looked.
    # Only a video has a `duration`.
    """CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT NOT NULL UNIQUE, size INTEGER NOT NULL,
        width INTEGER NOT NULL, height INTEGER NOT NULL, taken TEXT, fingerprint TEXT,
        present INTEGER NOT NULL, last_path BLOB, tagged INTEGER NOT NULL DEFAULT 0,
        date_source TEXT, date TEXT, own_date TEXT, own_source TEXT, duration REAL)""",
    "CREATE INDEX dated_photos ON photos (date_source, taken) WHERE taken IS NOT NULL",
    "CREATE INDEX photos_by_size ON photos (size)",
    # Paths are the file system's bytes, since not every name is valid text. `date` is from
    # the file's sidecars, name or folder. With no `touched`, the next scan reads the file.
    """CREATE TABLE files (
        path BLOB PRIMARY KEY, photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        size INTEGER NOT NULL, mtime_ns INTEGER NOT NULL, sidecars TEXT NOT NULL,
        online INTEGER NOT NULL, date TEXT, date_source TEXT,
        touched TEXT NOT NULL DEFAULT '') WITHOUT ROWID""",
    "CREATE INDEX files_by_photo ON files (photo)",
    """CREATE TABLE failures (
        path BLOB PRIMARY KEY, reason TEXT NOT NULL, stamp TEXT) WITHOUT ROWID""",
    # A face keeps its id as it moves between the versions of its picture. `person` is where it is
    # shown now. If `pinned`, the user decided so; pinned to nobody, it is ignored. `claim` is the
    # step whose claim pinned it, if one did. `frame` is seconds into a video, or a TIFF's page.
    # Faces of one `scene` are different people. A face with a `lead` is in that face's track: it
    # has no descriptor, and is whoever its lead is.
    """CREATE TABLE faces (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        x INTEGER NOT NULL, y INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
        origin TEXT NOT NULL, score REAL NOT NULL, quality REAL NOT NULL, key INTEGER NOT NULL,
        person INTEGER, centrality REAL NOT NULL DEFAULT 0,
        pinned INTEGER NOT NULL DEFAULT 0, fresh INTEGER NOT NULL DEFAULT 0, claim INTEGER,
        frame REAL NOT NULL DEFAULT 0, scene INTEGER NOT NULL DEFAULT 0,
        lead INTEGER REFERENCES faces ON DELETE SET NULL)""",
    "CREATE INDEX faces_by_photo ON faces (photo, person)",
    "CREATE INDEX faces_by_person ON faces (person, pinned, centrality)",
    "CREATE INDEX fresh_faces ON faces (id) WHERE fresh",
    "CREATE INDEX faces_by_claim ON faces (claim) WHERE claim IS NOT NULL",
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
    # Rows are never deleted, so that an id is never given out twice. The counts, here and in
    # `companions`, are of photos that are present, and `catalog.people` alone keeps them.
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
    # `born` is a year, a month or a day, in ISO form.
    """CREATE TABLE identities (
        person INTEGER PRIMARY KEY, name TEXT UNIQUE, folded TEXT,
        hidden INTEGER NOT NULL, cover INTEGER, born TEXT)""",
    "CREATE INDEX identities_by_name ON identities (folded)",
    "CREATE INDEX hidden_identities ON identities (person) WHERE hidden",
    # Every face that this person has now is pinned, as of that step of the journal. The pins
    # are written out before any of those faces moves, so naming 20,000 faces costs one row.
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
        kind TEXT)""",
    # Each row as it was before the step; `before` is NULL for a row that did not exist.
    """CREATE TABLE journal_rows (
        entry INTEGER NOT NULL REFERENCES journal ON DELETE CASCADE, kind TEXT NOT NULL,
        a INTEGER NOT NULL, b INTEGER NOT NULL, before TEXT,
        PRIMARY KEY (entry, kind, a, b)) WITHOUT ROWID""",
)

SCHEMA = (
    *_WHAT_SCANS_FIND,
    *VERSIONS,
    *OTHER_PROGRAMS,
    *_WHAT_GROUPING_COMPUTES,
    *_WHAT_THE_USER_DECIDES,
)


def is_library(folder: Path) -> bool:
    """Or was one, until its catalog was lost."""
    return (folder / CATALOG).exists() or (folder / SPARE_DECISIONS).exists()


def open_catalog(folder: Path, *, create: bool = True) -> Database:
    """The catalog in `folder`, which is created, for its owner's eyes only, if need be."""
    path, spare = folder / CATALOG, folder / SPARE_DECISIONS
    remedy = (
        f"Your photos are unharmed. Rename the folder {folder}, scan again, and bring names back "
        f"with `facefold decisions restore`, from your own dump or that folder's {SPARE_DECISIONS}"
    )
    if folder.exists() and not folder.is_dir():
        raise CatalogError(f"a library is a folder, and {folder} is a file")
    if spare.exists() and not (path.exists() and path.stat().st_size):
        raise CatalogError(f"{path} is damaged (it is empty or gone). {remedy}")
    if not path.exists():
        if not create:
            raise NotFoundError(
                f"there is no library in {folder}: run `facefold scan PHOTOS` first"
            )
        check_outside_bundles(folder)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        # A folder that holds other things is not ours to lock; the catalog's own mode guards it.
        if not any(folder.iterdir()):
            folder.chmod(0o700)
        path.touch(0o600)
    return Database(path, SCHEMA, MIGRATIONS, remedy=remedy, may_be_new=not spare.exists())
