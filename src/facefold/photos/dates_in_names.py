"""Dates in the names of files and folders. Most numbers in names are no dates."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path

from facefold.photos.dates import DateSource, PhotoDate
from facefold.photos.sidecars import stem_of
from facefold.records import Precision

_FOLDERS_UP = 4
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH, _DAY = r"(?P<month>0[1-9]|1[0-2])", r"(?P<day>[0-2]\d|3[01])"
_TIME = (
    r"(?:(?:[-_ t]| at )?(?P<hour>[01]?\d|2[0-3])[-_.:h]?(?P<minute>[0-5]\d)"
    r"[-_.:m]?(?P<second>[0-5]\d)(?:\d{3})?(?P<half>\s?[ap]m)?)?"
)
_WORD = "(?P<word>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + r")\.?"
_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
_FORMS = [
    re.compile(form)
    for form in (
        # Only letters may touch it, and none that could belong to a checksum: IMG20190704101112.
        rf"(?<![0-9a-f]){_YEAR}(?P<gap>[-_. ]?){_MONTH}(?P=gap){_DAY}{_TIME}(?![0-9a-f])",
        rf"{_START}(?P<day>\d\d?)(?:st|nd|rd|th)?[-_. ]+{_WORD}[-_, ]+{_YEAR}{_END}",
        rf"{_START}{_WORD} (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}{_END}",
        rf"{_START}(?P<first>\d\d?)(?P<gap>[-_.])(?P<next>\d\d?)(?P=gap){_YEAR}{_END}",
        rf"{_START}{_WORD}[-_, ]*{_YEAR}{_END}",
        rf"{_START}{_YEAR}[-_ ]+{_WORD}{_END}",
    )
]
_YEAR_AND_MONTH = re.compile(rf"{_START}{_YEAR}(?:[-_.]{_MONTH})?{_END}")
_ANY_YEAR = re.compile(r"(?:19|20)\d\d")
_COUNTER = re.compile(
    r"(?:\A|[\W_])(?:img|image|dsc[nf]?|pic|pict|picture|photo|foto|bild|dji|gopr|mvi|vid|mov|sam"
    r"|_?mg|p|frame|file|page|no)[\W_]*\Z|\d[-_]\Z|[(#]\Z"
)
_IDENTIFIER = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{6,}_\d{10,}\w*")
_NOT_WHEN_TAKEN = re.compile(r"scan|backup|takeout|export|import|download|archiv")
_PART = re.compile(rf"(?:(?P<number>\d\d?)|{_WORD})(?:\Z|[-_. ]+(?!\d))")


def in_file_name(name: str) -> PhotoDate | None:
    """A year alone counts only beside words, as in "Christmas 1987": IMG_1987 is a counter."""
    stem = _IDENTIFIER.sub("", stem_of(name).lower())
    if not _ANY_YEAR.search(stem):
        return None
    source: DateSource = "scanner" if "scan" in stem else "name"
    if found := _whole_date(stem, source):
        return found
    year = _lone_year(stem)
    if not year or _COUNTER.search(stem[: year.start()]):
        return None
    has_words = " " in stem and re.search(r"[^\W\d_]{3}", stem)
    return _made(year, source) if year["month"] or has_words else None


@lru_cache(maxsize=256)
def in_folder_name(folder: Path) -> PhotoDate | None:
    """From the nearest folder that has one. Those below a year may add a month and a day."""
    below: list[str] = []
    for name in map(str.lower, folder.parts[: -_FOLDERS_UP - 1 : -1]):
        if _NOT_WHEN_TAKEN.search(name):
            return None
        if found := _whole_date(name := _IDENTIFIER.sub("", name), "folder"):
            return found
        if year := _lone_year(name):
            found = _made(year, "folder")
            return _refined(found, below) if found and year[0] == name else found
        below.insert(0, name)
    return None


def _whole_date(text: str, source: DateSource) -> PhotoDate | None:
    matches = (found for form in _FORMS for found in form.finditer(text))
    return next(filter(None, (_made(found, source) for found in matches)), None)


def _lone_year(text: str) -> re.Match[str] | None:
    """Two years are a range, and say nothing of one photo."""
    years = list(_YEAR_AND_MONTH.finditer(text))
    return years[0] if len(years) == 1 else None


def _made(found: re.Match[str], source: DateSource) -> PhotoDate | None:
    fields = {name: text for name, text in found.groupdict().items() if text}
    month = _month(fields["word"]) if "word" in fields else int(fields.get("month", 0))
    day = int(fields.get("day", 0))
    if "first" in fields:
        # 04-07-2019 is July in most of the world and April in America, so it gives only its year.
        lesser, greater = sorted((int(fields["first"]), int(fields["next"])))
        month, day = (lesser, greater) if greater > 12 or lesser == greater else (0, 0)
    hour, minute, second = (int(fields.get(part, 0)) for part in ("hour", "minute", "second"))
    if half := fields.get("half"):
        hour = hour % 12 + 12 * ("p" in half)
    precision: Precision = (
        "time" if "hour" in fields else "day" if day else "month" if month else "year"
    )
    with suppress(ValueError):
        taken = datetime(int(fields["year"]), month or 1, day or 1, hour, minute, second)
        if taken.year <= date.today().year + 1:
            return PhotoDate(taken, source, precision)
    return None


def _month(word: str) -> int:
    return next(n for n, name in enumerate(_MONTHS, 1) if name.startswith(word[:3]))


def _refined(found: PhotoDate, below: list[str]) -> PhotoDate:
    """2019/07/04, and 2019/07 July."""
    steps: list[Precision] = ["month", "day"] if found.precision == "year" else ["day"]
    for step, name in zip(steps, below, strict=False):
        if not (part := _PART.match(name)) or (step == "day" and not part["number"]):
            break
        number = _month(part["word"]) if part["word"] else int(part["number"])
        # "03 Wedding" may be the year's third event.
        is_plain = part[0] == name or part["word"] or _MONTHS[(number - 1) % 12][:3] in name
        try:
            if not is_plain:
                break
            taken = found.taken.replace(**{step: number})  # type: ignore[arg-type]
        except ValueError:
            break
        found = PhotoDate(taken, found.source, step)
    return found
