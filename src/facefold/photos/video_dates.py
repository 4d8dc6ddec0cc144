"""When a video was taken. Its fields are put as EXIF's, so that `dates` judges them alike."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from PIL.ExifTags import Base

from facefold.photos.dates import PhotoDate, from_exif

_ON_THE_SPOT = ("com.apple.quicktime.creationdate", "date_recorded", "date")
"""Keys for what the clock showed there. `creation_time` is in UTC, and editors set it anew."""
_MAKERS = ("com.apple.quicktime.make", "com.android.manufacturer", "com.android.version", "make")
_WHOLE_DAY = re.compile(r"\d{4}-\d\d-\d\d")

# AVCHD camcorders note the date in each key frame: tag 18 has a zone, the year and the month,
# and tag 19 the day and the time, all in binary-coded decimal.
_CAMCORDER = re.compile(rb"MDPM.(?:.{5})*?\x18.(...)\x19(....)", re.DOTALL)
_START_OF_FRAME = 4096


def date_of(metadata: Mapping[str, str], key_frame: bytes = b"") -> PhotoDate | None:
    fields = {key.lower(): value for key, value in metadata.items()}
    maker = next((fields[key] for key in _MAKERS if key in fields), "")
    if found := _CAMCORDER.search(key_frame[:_START_OF_FRAME].replace(b"\0\0\3", b"\0\0")):
        digits = b"".join(found.groups()).hex(":").replace(":", "", 1)
        return from_exif({Base.Make: "AVCHD"}, {Base.DateTimeOriginal: digits})
    for key in _ON_THE_SPOT:
        if _WHOLE_DAY.match(fields.get(key, "")):
            return from_exif({Base.Make: maker}, {Base.DateTimeOriginal: fields[key]})
    with suppress(KeyError, ValueError, OverflowError, OSError):
        made = datetime.fromisoformat(fields["creation_time"])
        local = made.astimezone() if made.tzinfo else made
        # With no camera named, it may be the day on which a tape was copied.
        tag = Base.DateTimeOriginal if maker else Base.DateTimeDigitized
        return from_exif({Base.Make: maker}, {tag: local.isoformat()})
    return None
