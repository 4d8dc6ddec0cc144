"""How a released catalog becomes today's. Until the next release, changes extend the last one."""

_DATES = (
    "ALTER TABLE photos ADD date_source TEXT",
    "CREATE INDEX dated_photos ON photos (date_source, taken) WHERE taken IS NOT NULL",
    "ALTER TABLE identities ADD born TEXT",
    "UPDATE journal_rows SET before = json_insert(before, '$[#]', NULL) WHERE kind = 'identities'",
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

MIGRATIONS = ((*_DATES, *_PINS_INTO_FACES, *_GROUPING),)
