"""Who is in which photo, from a folder per person or from a table."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facefold.datafiles.hints import NO_HINTS, Hints
from facefold.datafiles.layout import find_separator, read_table
from facefold.datafiles.table import Table, plain_name
from facefold.datafiles.text import ending, read_text, take_comments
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
    text, comments = take_comments(read_text(file, hints.encoding), hints)
    table = read_table(text, comments, find_separator(text), replace(hints, header=True), notify)
    columns = _find_columns(table)
    paths, people = (table.cells[:, columns[role]] for role in ("path", "person"))
    points = _points(table, [columns["x"], columns["y"]]) if "x" in columns else {}

    labels = []
    spellings: dict[str, str] = {}
    for row, (path, person) in enumerate(zip(paths, people, strict=True)):
        if person in _NO_VALUE:
            continue
        try:
            name = clean(person)
            name = spellings.setdefault(fold(unicodedata.normalize("NFKC", name)).rstrip("."), name)
            labels.append(Label(_photo(file, path), name, points.get(row)))
        except InputError as error:
            raise table.fault(row, str(error)) from None
    if not labels:
        raise InputError("no row names a person")
    if len(labels) < len(table):
        notify(f"Rows that name no person are left out: {len(table) - len(labels):,}.")
    return labels


def _find_columns(table: Table) -> dict[str, int]:
    header = [plain_name(name) for name in table.header]
    columns = {}
    for role, names in _COLUMNS.items():
        if name := next((name for name in names if name in header), None):
            if header.count(name) > 1:
                raise InputError(f"two columns are called {name}")
            columns[role] = header.index(name)
    if not {"path", "person"} <= columns.keys() or ("x" in columns) != ("y" in columns):
        raise InputError(
            "the header must name the columns path and person, and x and y or neither; "
            f"it has {', '.join(table.header)[:200]}"
        )
    return columns


def _points(table: Table, columns: list[int]) -> dict[int, Point]:
    """By row. A row may leave out both numbers."""
    rows = np.flatnonzero(~np.isin(table.cells[:, columns], _NO_VALUE).all(axis=1))
    points = table.select(rows).numbers(columns)
    if 0 < points.max(initial=0) <= 1:
        raise InputError("x and y look like fractions; give them in pixels")
    if (negative := (points < 0).any(axis=1)).any():
        raise table.fault(rows[negative.argmax()], "x and y cannot be negative")
    return {row: (x, y) for row, (x, y) in zip(rows.tolist(), points.tolist(), strict=True)}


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
