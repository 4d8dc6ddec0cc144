"""When a photo was taken, and how surely.

Every date is kept with its source. Any of them will do to order photos, but only a trusted one is
evidence of who is in a photo: a print scanned last week may be sixty years old.
"""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from facefold.errors import InputError
from facefold.records import Precision

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

# The catalog stores these words.
DateSource = Literal[
    "corrected",  # by the user, in the library
    "sidecar",
    "camera",  # EXIF DateTimeOriginal, from a named camera
    "stated",  # the same with no device named, so a person or a program set it on purpose
    "xmp",  # embedded
    "digitized",  # only EXIF DateTimeDigitized or XMP CreateDate: when it became a file
    "takeout",
    "name",
    "folder",
    "scanner",
    "modified",  # only EXIF DateTime: when it was last saved
    "unset clock",
]
"""The best first. The last three are known not to be when the photo was taken."""
TRUSTED: tuple[DateSource, ...] = (
    *("corrected", "sidecar", "camera", "stated", "xmp", "takeout", "name"),
)

_RANKS = {source: rank for rank, source in enumerate(get_args(DateSource))}
_RANKS["stated"] = _RANKS["camera"]
_LENGTHS: dict[Precision, int] = {"year": 4, "month": 7, "day": 10, "time": 19}
_PRECISIONS = {length: precision for precision, length in _LENGTHS.items()}
_TIME_ZONES = timedelta(hours=26)


class PhotoDate(NamedTuple):
    taken: datetime
    """The start of its period."""
    source: DateSource
    precision: Precision = "time"

    @classmethod
    def of(cls, period: str, source: DateSource) -> PhotoDate:
        start = datetime.fromisoformat(period + "-01-01"[len(period) - 4 :])
        return cls(start, source, _PRECISIONS[len(period)])

    @property
    def period(self) -> str:
        """In ISO form, and no longer than is known: 2019, 2019-07, 2019-07-04T10:11:12."""
        return self.taken.isoformat()[: _LENGTHS[self.precision]]

    @property
    def last(self) -> datetime:
        """The end of its period. A photo is surely from before a day only if this is."""
        start = self.taken.replace(microsecond=0)
        if self.precision == "time":
            return start
        month = 12 if self.precision == "year" else start.month
        day = start.day if self.precision == "day" else monthrange(start.year, month)[1]
        return datetime(start.year, month, day, 23, 59, 59)


def best(found: Sequence[PhotoDate]) -> PhotoDate | None:
    """By their sources; among equals, the first."""
    if not found:
        return None
    own = [date for date in found if not any(_repeats(date, other) for other in found)]
    # A date that an older release stored has no source yet.
    return min(own, key=lambda date: _RANKS.get(date.source, len(_RANKS)))


def _repeats(date: PhotoDate, other: PhotoDate) -> bool:
    """Programs copy EXIF into XMP and JSON, which makes it no surer. And a folder's year should
    not hide a day within it."""
    if other.source in ("corrected", "sidecar", "xmp", "takeout", "name", "folder"):
        return False
    if date.source == "folder":
        return other.period.startswith(date.period) and other.period != date.period
    if date.source == "takeout":
        return abs(date.taken - other.taken) <= _TIME_ZONES
    return date.source in ("sidecar", "xmp") and date.period == other.period


# Tags of the first EXIF directory, and of the Exif directory proper.
_MAKE, _MODEL, _SOFTWARE, _MODIFIED = 0x010F, 0x0110, 0x0131, 0x0132
_ORIGINAL, _DIGITIZED, _FRACTION, _FILE_SOURCE = 0x9003, 0x9004, 0x9291, 0xA300
_FILM_OR_PRINT = (1, 2, b"\x01", b"\x02")

# Searched for in "make model software". Many makers sell cameras too, so a make may not be enough.
_SCANNER = re.compile(
    r"""scan  # CanoScan, Coolscan, ScanJet, ScanSnap, EPSON Scan, VueScan, PhotoScan, CamScanner
    | silverfast | photomyne | image\ capture | naps2 | negative\ lab | flextight  # programs
    | noritsu | pakon | frontier | \bfuji.*\bsp-?\d{3,4}\b | d-lab  # photo labs
    | plustek | opticfilm | reflecta | microtek | mustek | \bumax\b | pacific\ image | primefilm
    | gcmc | rodfs | \bnikon\b.*\bls-\d | \bkodak\b.*\brfs  # film scanners
    | perfection | fastfoto | \bepson\b.*\b(expression|stylus|workforce|(gt|ff|xp|wf|et|es|ds)-)
    | officejet | deskjet | laserjet | \bhp\b.*\benvy | pixma | \bcanon\ (m[fgpx]|t[rs])\d
    | \bbrother\b | xerox | lexmark  # printers that scan""",
    re.IGNORECASE | re.VERBOSE,
)

_EXIF_DATE = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)(?:\D(\d\d)\D(\d\d)(?:\D(\d\d))?)?")
_EPOCHS = [datetime(year, 1, 1) for year in (1900, 1904, 1970, 1980, 2000)]
_END_OF_CLOCKS = 2099  # Not "after today", or the answer would hang on this machine's own clock.

_PERIOD = re.compile(r"([0-9]{4})(?:[-/]([0-9]{1,2})(?:[-/]([0-9]{1,2}))?)?")


def from_exif(first: Mapping[int, object], exif: Mapping[int, object]) -> PhotoDate | None:
    """The best date in a photo's first EXIF directory and its Exif directory."""
    if taken := _exif_date(exif.get(_ORIGINAL)):
        fraction = re.match("[0-9]{0,6}", str(exif.get(_FRACTION, "")))
        taken = taken.replace(microsecond=int((fraction[0] if fraction else "").ljust(6, "0")))
        return PhotoDate(taken, _source_of_original(taken, first, exif))
    if taken := _exif_date(exif.get(_DIGITIZED)):
        return PhotoDate(taken, "digitized")
    if taken := _exif_date(first.get(_MODIFIED)):
        return PhotoDate(taken, "modified")
    return None


def _exif_date(text: object) -> datetime | None:
    if found := _EXIF_DATE.search(str(text)):
        year, month, day, hour, minute, second = map(int, found.groups("0"))
        with suppress(ValueError):  # a camera whose clock was never set may write zeros
            return datetime(year, month, day, hour, minute, second)
    return None


def _source_of_original(
    taken: datetime, first: Mapping[int, object], exif: Mapping[int, object]
) -> DateSource:
    make, model, software = (
        str(first.get(tag) or "").strip("\0 ") for tag in (_MAKE, _MODEL, _SOFTWARE)
    )
    if exif.get(_FILE_SOURCE) in _FILM_OR_PRINT or _SCANNER.search(f"{make} {model} {software}"):
        return "scanner"
    if is_unset(taken, by_camera=bool(make or model)):
        return "unset clock"
    return "camera" if make or model else "stated"


def is_unset(taken: datetime, *, by_camera: bool = False) -> bool:
    """A program with no date writes an epoch, in some time zone. A camera that has lost the time
    runs on from one, or from the first of January of the year it was made."""
    day = timedelta(1)
    running = timedelta(31) if by_camera else day
    return (
        any(epoch - day <= taken < epoch + running for epoch in _EPOCHS)
        or (by_camera and (taken.month, taken.day) == (1, 1))
        or taken.year >= _END_OF_CLOCKS
    )


def period(typed: str | int | date) -> str:
    """A year, a month or a day as 2023, 2023-08 or 2023-08-14.

    As text, that sorts after every earlier moment in ISO form, and before every moment within it.
    """
    if isinstance(typed, date):
        return typed.isoformat()[:10]
    if not (found := _PERIOD.fullmatch(str(typed).strip())):
        raise InputError(
            f"write the date with its year first, as 2023, 2023-08 or 2023-08-14, not {typed}"
        )
    try:
        first_day = date(*map(int, found.groups("1")))
    except ValueError as error:
        raise InputError(f"{typed} is no date: {error}") from error
    return "-".join(first_day.isoformat().split("-")[: found.lastindex])


def past_period(typed: str | int | date) -> str:
    if (text := period(typed)) > date.today().isoformat():
        raise InputError(f"{text} is in the future")
    return text


def days_between(
    since: str | int | date | None, until: str | int | date | None
) -> tuple[date | None, date | None]:
    """The first day of one period and the last of another: until 2015 includes all of that year."""
    first = None if since is None else PhotoDate.of(period(since), "stated").taken.date()
    last = None if until is None else PhotoDate.of(period(until), "stated").last.date()
    if first and last and first > last:
        raise InputError(f"no day is both since {since} and until {until}")
    return first, last


def as_years(dates: ArrayLike) -> NDArray[np.float32]:
    """Dates, or the starts of periods, as years with their fraction: 2019.5. None gives NaN.

    The time of day is dropped. float32 would round it, and could so turn a date before a birth
    into one that is not.
    """
    import numpy as np

    days = np.asarray(dates, "datetime64[D]")
    year = days.astype("datetime64[Y]")
    start, end = year.astype("datetime64[D]"), (year + 1).astype("datetime64[D]")
    years: NDArray[np.float64] = 1970 + year.astype(np.int64) + (days - start) / (end - start)
    return years.astype(np.float32)
