"""How a released catalog becomes today's. Until the next release, changes extend the last one."""

_DATES = (
    "ALTER TABLE photos ADD date_source TEXT",
    "ALTER TABLE photos ADD date TEXT",
    "ALTER TABLE photos ADD own_date TEXT",
    "ALTER TABLE photos ADD own_source TEXT",
    "UPDATE photos SET date = taken, own_date = taken WHERE taken IS NOT NULL",
    "ALTER TABLE files ADD date TEXT",
    "ALTER TABLE files ADD date_source TEXT",
    "ALTER TABLE files ADD touched TEXT NOT NULL DEFAULT ''",
    "CREATE INDEX dated_photos ON photos (date_source, taken) WHERE taken IS NOT NULL",
    "ALTER TABLE identities ADD born TEXT",
    "UPDATE journal_rows SET before = json_insert(before, '$[#]', NULL) WHERE kind = 'identities'",
)

# New in format 2, so `schema` has them from here.
VERSIONS = (
    # `picture` is the lowest id among the versions, and `warp` leads to a frame that they share.
    """CREATE TABLE versions (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
        picture INTEGER NOT NULL, warp TEXT NOT NULL)""",
    "CREATE INDEX versions_by_picture ON versions (picture)",
    # A face that an edit replaced, and so is not in that version although its place is.
    """CREATE TABLE missing_faces (
        face INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
        photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
        PRIMARY KEY (face, photo)) WITHOUT ROWID""",
    "CREATE INDEX missing_faces_by_photo ON missing_faces (photo)",
    """CREATE TABLE sketches (
        photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, compared INTEGER NOT NULL,
        follows INTEGER, moment TEXT, outline BLOB NOT NULL, jpeg BLOB NOT NULL)""",
    "CREATE INDEX outlines ON sketches (photo, outline)",
    "CREATE INDEX uncompared_sketches ON sketches (photo) WHERE NOT compared",
    # It holds for every version, so it does not follow `photos` when versions trade ids.
    "CREATE TABLE corrections (photo INTEGER PRIMARY KEY, date TEXT NOT NULL)",
)

# Format 1 had a table of pins (face, person, claim), which triggers mirrored in `faces.pinned`.
_PINS_INTO_FACES = (
    "DROP TRIGGER tally_changed_face",
    "DROP TRIGGER tally_deleted_face",
    "DROP TRIGGER tally_changed_photo",
    "DROP TRIGGER tally_deleted_photo",
    "ALTER TABLE faces ADD claim INTEGER",
    "UPDATE faces SET claim = pins.claim FROM pins WHERE face = id AND pins.claim IS NOT NULL",
    "CREATE INDEX faces_by_claim ON faces (claim) WHERE claim IS NOT NULL",
    "DROP TABLE pins",
    # A step kept a pin only if it changed it. So the pin that a face had before a step is the one
    # that this or the next such step kept, or else the one that it has now. Either way, a pin
    # that a later step's claim wrote was not there yet.
    "CREATE INDEX kept_pins ON journal_rows (a, entry) WHERE kind = 'pins'",
    """WITH had (step, face, pin) AS MATERIALIZED (
        SELECT entry, a, coalesce(
            (SELECT json_array(before IS NOT NULL, json_extract(before, '$[2]'))
             FROM journal_rows WHERE kind = 'pins' AND a = moved.a AND entry >= moved.entry
             ORDER BY entry LIMIT 1),
            (SELECT json_array(pinned, claim) FROM faces WHERE id = moved.a),
            '[0, null]')
        FROM journal_rows moved WHERE kind = 'faces')
    UPDATE journal_rows SET before = iif(
        json_extract(pin, '$[1]') > step,
        json_insert(before, '$[3]', 0, '$[4]', NULL),
        json_insert(before, '$[3]', json_extract(pin, '$[0]'), '$[4]', json_extract(pin, '$[1]')))
    FROM had WHERE entry = step AND kind = 'faces' AND a = face""",
    "DROP INDEX kept_pins",
    "DELETE FROM journal_rows WHERE kind = 'pins'",
)

# Format 1 counted its groupings, and had a flag that asked for a full one.
_GROUPING = (
    """INSERT INTO settings SELECT 'grouped_up_to', json_array(
        (SELECT coalesce(max(id), 0) FROM journal
         WHERE groupings < (SELECT CAST(json AS INTEGER) FROM settings WHERE key = 'groupings')),
        EXISTS (SELECT 1 FROM settings WHERE key = 'regroup' AND json = 'true'))""",
    "DELETE FROM settings WHERE key IN ('groupings', 'regroup')",
    "ALTER TABLE journal ADD kind TEXT",
    "ALTER TABLE journal DROP groupings",
    # Its calibration was for another way of scoring. Without one, the next grouping is a full one.
    """UPDATE settings SET json = json_remove(
        json_set(json, '$.cutoff', json_extract(json, '$.calibration.cutoff')), '$.calibration')
    WHERE key = 'grouping' AND json != 'null'""",
)

_FRAMES = (
    "ALTER TABLE photos ADD duration REAL",
    "ALTER TABLE faces ADD frame REAL NOT NULL DEFAULT 0",
    "ALTER TABLE faces ADD scene INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE faces ADD lead INTEGER REFERENCES faces ON DELETE SET NULL",
    # Formats that were refused may be read now.
    "UPDATE failures SET stamp = NULL",
)

# New in format 2 as well.
OTHER_PROGRAMS = (
    "CREATE INDEX faces_by_lead ON faces (lead) WHERE lead IS NOT NULL",
    "CREATE INDEX faces_of_later_scenes ON faces (scene) WHERE scene > 0",
    # What a file turned out to be whose name did not say, so that it is opened only once.
    """CREATE TABLE peeks (
        path BLOB PRIMARY KEY, stamp TEXT NOT NULL, kind TEXT NOT NULL) WITHOUT ROWID""",
    """CREATE TABLE mentions (
        photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE, name TEXT NOT NULL,
        is_person INTEGER NOT NULL, PRIMARY KEY (photo, name)) WITHOUT ROWID""",
    # A name for whoever this face is.
    """CREATE TABLE suggested_names (
        face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, name TEXT NOT NULL,
        photos INTEGER NOT NULL, among INTEGER NOT NULL)""",
)

MIGRATIONS = ((*_DATES, *VERSIONS, *_PINS_INTO_FACES, *_GROUPING, *_FRAMES, *OTHER_PROGRAMS),)
