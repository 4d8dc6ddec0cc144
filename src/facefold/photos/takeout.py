"""The JSON file that Google Takeout puts beside a photo: its many spellings, and what it says."""

import json
import os
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from facefold.errors import PhotoError
from facefold.photos.edits import EDITED
from facefold.photos.reading import read_bytes

_CLIPPED_TO = 46
"""Characters. A duplicate's number and `.json` are added afterwards."""
_MAX_BYTES = 2**20

# An edited photo shares its original's JSON.
_NAME = re.compile(
    rf"(?P<stem>.+?)(?:-(?:{EDITED}))?(?P<number>\(\d+\))?(?:-(?:{EDITED}))?(?P<suffix>\.[^.]*)?",
    re.IGNORECASE | re.DOTALL,
)


class Takeout(NamedTuple):
    taken: datetime | None
    """In UTC. Takeout does not say what the clock showed where the photo was taken."""
    people: tuple[str, ...]
    """Who is in the photo. It does not say where."""


def takeout_names(name: str) -> list[str]:
    """Every name that the JSON of the photo `name` may have, the surest first."""
    stem, number, suffix = _parts(name)
    spellings = (
        f"{(base + middle)[:_CLIPPED_TO] if clipped else base + middle}{last}.json"
        for base, last in ((name, ""), (stem + suffix, number), (stem, number))
        for middle in (".supplemental-metadata", "")
        for clipped in (True, False)
    )
    return list(dict.fromkeys(spellings))


def read_takeout(photo: Path) -> Takeout | None:
    """What Takeout says of a photo, or None if no JSON beside it is Takeout's and about it."""
    folder = os.fspath(photo).removesuffix(photo.name)
    for name in takeout_names(photo.name):
        if not os.path.lexists(folder + name):
            continue
        try:
            fields = json.loads(read_bytes(photo.with_name(name), limit=_MAX_BYTES))
        except (PhotoError, ValueError, RecursionError):
            continue
        if isinstance(fields, dict) and _is_about(photo.name, name, fields.get("title")):
            found = Takeout(_taken(fields.get("photoTakenTime")), _people(fields.get("people")))
            if found.taken or found.people:
                return found
    return None


def _parts(name: str) -> tuple[str, str, str]:
    """IMG_1-edited(2).jpg gives IMG_1, (2) and .jpg."""
    # A Mac lists "modifié" with a loose accent.
    found = _NAME.fullmatch(re.sub("(?<=-modifi)e\u0301", "é", name))
    return (
        (found["stem"], found["number"] or "", found["suffix"] or "") if found else (name, "", "")
    )


def _is_about(photo: str, json_name: str, title: object) -> bool:
    """A spelling that leaves out part of the name fits other photos too, so the title decides."""
    stem, _, suffix = _parts(photo)
    if json_name.startswith((photo, stem + suffix)) or not isinstance(title, str):
        return True
    # The title is whole. The file's name may be clipped, and has _ for awkward characters.
    titled, _, titled_suffix = _parts(title)
    if titled == stem and titled_suffix:
        return titled_suffix.lower() == suffix.lower()
    return _letters(title).startswith(_letters(stem))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text).casefold()))


def _taken(field: Any) -> datetime | None:
    try:
        seconds = int(field["timestamp"])
        # Not `fromtimestamp`, which on Windows refuses the years before 1970.
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds) if seconds else None
    except (TypeError, KeyError, ValueError, OverflowError):
        return None


def _people(field: Any) -> tuple[str, ...]:
    entries = field if isinstance(field, list) else []
    names = (entry.get("name") for entry in entries if isinstance(entry, dict))
    return tuple(dict.fromkeys(n.strip() for n in names if isinstance(n, str) and n.strip()))
