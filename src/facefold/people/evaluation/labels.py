"""Who is in which photo, from a folder per person or from a table."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc

from facefold.datafiles.hints import NO_HINTS, Hints
from facefold.datafiles.layout import plain_name
from facefold.datafiles.numbers import read_numbers
from facefold.datafiles.rows import find_separator
from facefold.datafiles.table import Table, read_table
from facefold.datafiles.text import ending, read_text
from facefold.decisions.names import clean, fold
from facefold.errors import InputError
from facefold.photos import PhotoFile, walk
from facefold.portraits import natural_order
from facefold.records import Notify, Skipped, quiet

TABLE = "labels.csv"

_COLUMNS = {
    "path": ("path", "file", "filename", "filepath", "photo", "image"),
    "person": ("person", "label", "identity", "subject", "name"),
    "x": ("x",),
    "y": ("y",),
}
_NO_VALUE = ("", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "-", "?")

Point = tuple[float, float]


class Label(NamedTuple):
    path: Path
    person: str
    point: Point | None = None
    """Inside the face, in pixels of the upright, full-size photo."""


def read_labels(source: Path, hints: Hints = NO_HINTS, notify: Notify = quiet) -> list[Label]:
    """The labels in a table, in a folder's labels.csv, or else in the names of its subfolders."""
    source = source.absolute()
    if not source.exists():
        raise InputError(f"there is no file or folder {source}")
    if source.is_dir():
        if not (source / TABLE).is_file():
            return _from_folders(source, notify)
        source /= TABLE
        notify(f"The labels come from {source}.")
    try:
        return _from_table(source, hints, notify)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _from_folders(root: Path, notify: Notify) -> list[Label]:
    photos = []
    for found in walk([root]):
        if isinstance(found, Skipped):
            notify(f"skipped {found.path}: {found.reason}")
        elif isinstance(found, PhotoFile):
            photos.append(found.path)
    inside = sorted((path for path in photos if path.parent != root), key=natural_order)
    if not inside:
        raise InputError(f"{root} holds neither a folder of photos per person nor a {TABLE}")
    if len(inside) < len(photos):
        notify(f"Photos in no person's folder are left out: {len(photos) - len(inside):,}.")
    return [Label(path, path.relative_to(root).parts[0]) for path in inside]


def _from_table(file: Path, hints: Hints, notify: Notify) -> list[Label]:
    if ending(file) not in (".csv", ".tsv", ".txt", ""):
        raise InputError("labels are a folder per person, or a table saved as CSV")
    text = read_text(file, hints.encoding)
    table = read_table(text, find_separator(text), True, notify)
    columns = _find_columns(table)
    paths, people = (table.columns[columns[role]].to_pylist() for role in ("path", "person"))
    points = _points(table, columns, hints) if "x" in columns else [None] * len(table)

    labels = []
    spellings: dict[str, str] = {}
    for row, (path, person, point) in enumerate(zip(paths, people, points, strict=True)):
        if person in _NO_VALUE:
            continue
        try:
            name = clean(person)
            name = spellings.setdefault(fold(unicodedata.normalize("NFKC", name)).rstrip("."), name)
            labels.append(Label(_photo(file, path), name, point))
        except InputError as error:
            raise table.fault(row, str(error)) from None
    if not labels:
        raise InputError("no row names a person")
    if len(labels) < len(table):
        notify(f"Rows that name no person are left out: {len(table) - len(labels):,}.")
    return labels


def _find_columns(table: Table) -> dict[str, int]:
    header = [plain_name(name) for name in table.layout.header or ()]
    columns = {}
    for role, names in _COLUMNS.items():
        if name := next((name for name in names if name in header), None):
            if header.count(name) > 1:
                raise InputError(f"two columns are called {name}")
            columns[role] = header.index(name)
    if not {"path", "person"} <= columns.keys() or ("x" in columns) != ("y" in columns):
        raise InputError(
            "the header must name the columns path and person, and x and y or neither; "
            f"it has {', '.join(table.layout.header or ())[:200]}"
        )
    return columns


def _points(table: Table, columns: dict[str, int], hints: Hints) -> list[Point | None]:
    """A row may leave out both numbers."""
    x, y = columns["x"], columns["y"]
    pairs = zip(table.columns[x].to_pylist(), table.columns[y].to_pylist(), strict=True)
    blank = [across in _NO_VALUE and down in _NO_VALUE for across, down in pairs]
    filled = replace(table, columns=[pc.if_else(blank, "0", cells) for cells in table.columns])
    xs, ys = read_numbers(filled, [x, y], hints.decimal)
    if 0 < max(xs.max(), ys.max()) <= 1:
        raise InputError("x and y look like fractions; give them in pixels")
    if (negative := (xs < 0) | (ys < 0)).any():
        raise table.fault(int(negative.argmax()), "x and y cannot be negative")
    points = zip(xs.tolist(), ys.tolist(), strict=True)
    return [None if absent else point for absent, point in zip(blank, points, strict=True)]


def _photo(table: Path, written: str) -> Path:
    for spelling in _spellings(written):
        if (path := table.parent / spelling).is_file():
            return path
    raise InputError(f"there is no photo {written!r}; paths count from the table's folder")


def _spellings(path: str) -> Iterator[str]:
    """A table may come from Windows, and the photos' names from macOS."""
    for slashed in (path, path.replace("\\", "/")):
        yield slashed
        yield unicodedata.normalize("NFD", slashed)
