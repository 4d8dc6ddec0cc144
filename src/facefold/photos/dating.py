"""Reading the dates that a photo has beyond its EXIF: in XMP, in Takeout's JSON and in names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from facefold.errors import PhotoError
from facefold.photos import dates, dates_in_names
from facefold.photos.dates import DateSource, PhotoDate
from facefold.photos.formats import MAX_XMP_BYTES
from facefold.photos.reading import read_bytes
from facefold.photos.sidecars import suffix_of, xmp_sidecars
from facefold.photos.takeout import read_takeout

_XMP_DATE = re.compile(
    r"(\d{4})(?:[-:](\d\d)(?:[-:](\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?)?)?(?!\d)"
)


def date_inside(exif: PhotoDate | None, packets: Sequence[bytes]) -> PhotoDate | None:
    """The best that a file's content says."""
    if exif and exif.source in dates.TRUSTED:
        return exif
    embedded = [_in_xmp(packet.rstrip(b"\0"), "xmp") for packet in packets]
    return dates.best([date for date in (exif, *embedded) if date])


def date_around(path: Path, sidecars: Sequence[Path], inside: PhotoDate | None) -> PhotoDate | None:
    """The best that a file's sidecars, name and folder say, if it beats the date `inside` it."""
    suffixes = {suffix_of(sidecar.name) for sidecar in sidecars}
    found = [inside]
    for sidecar in xmp_sidecars(path) if "xmp" in suffixes else ():
        with suppress(PhotoError):  # Reading its tags reports that.
            found.append(_in_xmp(read_bytes(sidecar, limit=MAX_XMP_BYTES), "sidecar"))
    if "json" in suffixes and (takeout := read_takeout(path)) and takeout.taken:
        found.append(_from_utc(takeout.taken))
    found += dates_in_names.in_file_name(path.name), dates_in_names.in_folder_name(path.parent)
    best = dates.best([date for date in found if date])
    return None if best is inside else best


def _from_utc(moment: datetime) -> PhotoDate | None:
    """In this machine's time zone, the best guess at where the photo was taken."""
    with suppress(OverflowError):
        # Windows knows no zones before 1970.
        offset = min(max(moment, _ZONES[0]), _ZONES[1]).astimezone().utcoffset()
        taken = (moment + offset if offset else moment).replace(tzinfo=None)
        return PhotoDate(taken, "unset clock" if dates.is_unset(taken) else "takeout")
    return None


_ZONES = datetime(1971, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)


def _in_xmp(packet: bytes, source: DateSource) -> PhotoDate | None:
    if b"Date" not in packet.replace(b"\0", b""):
        return None
    from facefold.photos import xmp

    try:
        descriptions = xmp.parse(packet).findall("*")
    except PhotoError:
        return None

    def stated(source: DateSource, *fields: str) -> list[PhotoDate]:
        texts = (xmp.text(each, field) for field in fields for each in descriptions)
        return [date for text in texts if (date := _xmp_date(text, source))]

    # Some programs correct only one of the two, and an old print's true date is the earlier.
    taken = stated(source, "exif:DateTimeOriginal", "photoshop:DateCreated")
    taken.sort(key=lambda date: date.last.date())
    return dates.best(taken + stated("digitized", "xmp:CreateDate"))


def _xmp_date(text: str, source: DateSource) -> PhotoDate | None:
    """Its time zone is dropped: EXIF, too, gives what the clock on the wall showed."""
    if not (found := _XMP_DATE.match(text)):
        return None
    year, month, day, hour, minute, second = found.groups("")
    period = "-".join(part for part in (year, month, day) if part.strip("0"))
    with suppress(ValueError):
        time = f"T{hour}:{minute}:{second or '00'}" if hour and len(period) == 10 else ""
        date = PhotoDate.of(period + time, source)
        return date._replace(source="unset clock") if time and dates.is_unset(date.taken) else date
    return None
