"""Reading a roster: a spreadsheet of names and reference photos, as people really save one."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from facefold.datafiles.layout import Row, rows
from facefold.decisions import names
from facefold.errors import InputError
from facefold.files import located
from facefold.photos.formats import PHOTO_SUFFIXES
from facefold.photos.sidecars import stem_of, suffix_of
from facefold.records import Notify, quiet

MAX_BYTES = 50 * 2**20
MAX_GUESTS = 20_000

_WORKBOOKS = ("xlsx", "xlsm", "xlsb", "xls", "ods")
_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_LISTED = 10
_WHO = "guest|person|student|pupil|child|attendee|participant|member|player|employee"
_HEADINGS = {
    "name": re.compile(rf"(full|your|(?:{_WHO})s?)?(names?|nom|nombre|nome|naam|namn|navn)"),
    "first": re.compile(r"(first|given|fore|christian)(name)?|vorname|prenom|voornaam"),
    "last": re.compile(r"(last|family)(name)?|surname|nachname|achternaam|apellidos?|cognome"),
    "who": re.compile(rf"({_WHO})s?"),
    "face": re.compile(r"face(number|no)?|whichface"),
    "photo": re.compile(
        r".*(photo|foto|selfie|picture|image|bild|portrait|file|path|reference)\w{0,5}"
    ),
}
_NO_VALUE = re.compile(r"(?i)#?n/?a|nan|null|none|[-?\u2013\u2014]?")
_NO_GUEST = re.compile(r"(?i)\W*$|#|```|(grand )?total\b")
_NUMBER_OR_ADDRESS = re.compile(r"[\W\d]*|.*@.*")


class Guest(NamedTuple):
    """One row. A name may have several."""

    line: int
    name: str
    photos: tuple[Path, ...]
    """Files or folders. A guest who sent none has none."""
    face: int | None = None
    """Which face of the photo it is, counted from the left."""


class _Columns(NamedTuple):
    name: list[int]
    photos: list[int]
    face: int | None


def read_roster(
    file: Path, folder: Path | None = None, encoding: str | None = None, notify: Notify = quiet
) -> list[Guest]:
    """The photos' paths count from `folder`, or else from the roster's own."""
    if not file.is_file():
        raise InputError(f"there is no file {file}")
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES // 2**20} MB")
        is_workbook = suffix_of(file.name) in _WORKBOOKS
        tables = _sheets(file) if is_workbook else _readings(file, encoding, notify)
        return _Reader(folder or file.parent, notify).guests(tables)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error


def _sheets(file: Path) -> list[list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(file) as book:
            sheets = [
                book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            ]
    except CalamineError as error:
        raise InputError(f"it cannot be read as a spreadsheet ({error}); save it again") from error
    tables = ([[_text(cell) for cell in cells] for cells in sheet] for sheet in sheets)
    return [[row for row in enumerate(table, 1) if any(row[1])] for table in tables]


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _readings(file: Path, encoding: str | None, notify: Notify) -> list[list[Row]]:
    """The text as each separator splits it. The best reading is the one that finds the photos."""
    from charset_normalizer import from_path

    found = from_path(file, cp_isolation=[encoding] if encoding else _ENCODINGS).best()
    if found is None or "\0" in str(found):
        raise InputError(
            "it is neither a spreadsheet nor text in a known encoding. Save it as .xlsx or as "
            'CSV UTF-8, or name its encoding, as in `encoding="cp1251"`'
        )
    if not encoding and found.encoding == "cp1252":
        notify(f"{file.name} is taken for Western European text. Check the accents in its names.")
    text = re.sub("\r\n?", "\n", str(found).lstrip("\ufeff").rstrip("\x1a")) + "\n"
    readings = [list(rows(text, separator, strict=False)) for separator in _SEPARATORS]
    best = max(range(len(readings)), key=lambda each: _fit(readings[each]))
    return [list(rows(text, _SEPARATORS[best]))]


def _fit(table: list[Row]) -> tuple[int, int]:
    """A name may hold a comma, but seldom another separator."""
    headings = sum(bool(_heading(cell)) for _, cells in table[:_LISTED] for cell in cells)
    split = [cells for _, cells in table if len(cells) > 1]
    clean = sum(not re.search("[;\t|]", "".join(cells)) for cells in split)
    return len(split) + clean, headings


def _heading(cell: str) -> str | None:
    """What a column with this heading holds."""
    if suffix_of(cell) in PHOTO_SUFFIXES:
        return None
    plain = re.sub(r"\(.*?\)|[^a-z]", "", names.fold(cell))
    return next((role for role, words in _HEADINGS.items() if words.fullmatch(plain)), None)


class _Reader:
    def __init__(self, folder: Path, notify: Notify) -> None:
        self._folder, self._notify = folder, notify
        self._listing = cache(_listing)

    def guests(self, tables: Sequence[list[Row]]) -> list[Guest]:
        """Of a workbook, every sheet that lists photos counts, as when each class has one."""
        if sum(map(len, tables)) > MAX_GUESTS:
            raise InputError(f"it has more than {MAX_GUESTS:,} rows, the limit")
        guests: list[Guest] = []
        faults: list[str] = []
        for number, table in enumerate(tables, 1):
            start = next((at for at, (_, cells) in enumerate(table) if self._is_row(cells)), None)
            if start is None:
                continue
            header, body = self._divided(table, start)
            columns = self._columns(header, body)
            for line, cells in body:
                try:
                    if cells != header:
                        guests += self._guest(line, cells, columns)
                except InputError as error:
                    sheet = f"sheet {number}, " if len(tables) > 1 else ""
                    faults.append(f"{sheet}line {line}: {error}")
        if faults:
            more = f"; and {len(faults) - _LISTED:,} more" if faults[_LISTED:] else ""
            raise InputError(
                f"{'; '.join(faults[:_LISTED])}{more}. Paths count from {self._folder}"
            )
        if not guests:
            raise InputError(
                "no row has a name and a photo. It needs a column of names, and one of file "
                f"names such as anna.jpg, which count from {self._folder}"
            )
        return guests

    def _is_row(self, cells: list[str]) -> bool:
        """Whether it is surely a guest's, and no title or header."""
        if sum(map(bool, cells)) < 2 or cells[0].startswith("# "):
            return False
        if any(suffix_of(cell) in PHOTO_SUFFIXES for cell in cells):
            return True
        return not _is_header(cells) and any(map(self._find, cells))

    def _divided(self, table: list[Row], start: int) -> tuple[list[str], list[Row]]:
        """Between the header and the first photo, there may be guests without one."""
        above = [at for at in range(start) if sum(map(bool, table[at][1])) > 1]
        known = [at for at in above if _is_header(table[at][1])]
        top = max(known or above, default=None)
        for line, cells in table[: start if top is None else top]:
            self._notify(f"Line {line} is taken for a title: {' '.join(cells).strip()[:60]}")
        return ([], table[start:]) if top is None else (table[top][1], table[top + 1 :])

    def _columns(self, header: list[str], body: list[Row]) -> _Columns:
        width = max(len(cells) for _, cells in body)
        values = [[c for _, row in body if (c := _cell(row, at))] for at in range(width)]
        roles = [_heading(_cell(header, at)) for at in range(width)]

        def headed(role: str) -> list[int]:
            return [at for at in range(width) if roles[at] == role]

        files = [
            at
            for at, column in enumerate(values)
            if 2 * sum(suffix_of(cell) in PHOTO_SUFFIXES for cell in column) > len(column)
        ]
        found = [at for at in range(width) if any(map(self._find, values[at][:_LISTED]))]
        photos = files or [at for at in found if roles[at] == "photo"] or found[-1:]
        photos = photos or headed("photo")
        # Where one is headed "first name", a column headed "name" holds the surname.
        name = headed("name")
        if first := headed("first")[:1]:
            name = first + (headed("last") or name)[:1]
        elif len(name) == 1:
            name += headed("last")[:1]
        else:
            wordy = [
                at
                for at, column in enumerate(values)
                if at not in photos and not all(map(_NUMBER_OR_ADDRESS.fullmatch, column))
            ]
            name = name or [at for at in headed("who") if at in wordy] or wordy
            if len(name) != 1:
                raise InputError("it is unclear which column has the names; head that one Name")
        face = next((at for at in headed("face") if at not in photos), None)
        return _Columns(name, photos, face)

    def _guest(self, line: int, cells: list[str], columns: _Columns) -> Iterator[Guest]:
        name = " ".join(filter(None, (_cell(cells, at) for at in columns.name)))
        written = [cell for at in columns.photos if (cell := _cell(cells, at))]
        if not written and _NO_GUEST.match(name):
            return
        if not name:
            raise InputError(f"{written[0]} has no name beside it")
        photos = tuple(map(self._photo, written))
        face = "" if columns.face is None else _cell(cells, columns.face)
        yield Guest(line, names.clean(name), photos, _place(face) if face else None)

    def _photo(self, written: str) -> Path:
        if re.match("https?://", written):
            raise InputError("the photo is a web address; download it, and give its file name")
        if path := self._find(written):
            return located(path)
        raise InputError(f"there is no photo {written}")

    def _find(self, written: str) -> Path | None:
        """The roster may come from Windows, the photos from a Mac, and the extension be hidden."""
        written = written.strip("\"'\u201c\u201d")
        if written.startswith("file:"):
            written = re.sub(r"file:(//)?(/(?=\w:))?", "", unquote(written), count=1)
        if "\0" in written or not written.strip("./\\ "):
            return None
        if os.path.exists(exact := self._folder / os.path.expanduser(written)):
            return exact
        typed = Path(written.replace("\\", "/"))
        path = self._folder / typed.anchor
        for part in typed.parts[bool(typed.anchor) :]:
            alike = [part] if part == ".." else self._listing(path).get(_plain(part), [])
            if len(alike) != 1:
                return None
            path /= alike[0]
        return path


def _place(written: str) -> int:
    with suppress(ValueError):
        if (number := float(written.replace(",", "."))).is_integer() and number >= 1:
            return int(number)
    raise InputError(f"the face is a number, counted from the left, and not {written}")


def _is_header(cells: list[str]) -> bool:
    roles = set(map(_heading, cells))
    return bool(roles & {"name", "first", "who"}) or ("photo" in roles and len(roles - {None}) > 1)


def _cell(cells: list[str], at: int) -> str:
    cell = cells[at] if at < len(cells) else ""
    # "Nan" and "Na" are names.
    return "" if _NO_VALUE.fullmatch(cell) and cell not in ("Nan", "Na", "Null") else cell


def _listing(folder: Path) -> dict[str, list[str]]:
    """The names in a folder, by each way to write them."""
    spellings: dict[str, list[str]] = {}
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        spellings.setdefault(_plain(name), []).append(name)
        if suffix_of(name) in PHOTO_SUFFIXES:
            spellings.setdefault(_plain(stem_of(name)), []).append(name)
    return spellings


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
