"""Which reader a file goes to, and the two short ones: points and words."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from facefold.datafiles.data import Data, Points, Words
from facefold.datafiles.edges import read_adjacency, read_edges
from facefold.datafiles.hints import Hints
from facefold.datafiles.kinds import is_colon_list, kind_of_lines, kind_of_table
from facefold.datafiles.layout import (
    BLANKS,
    find_separator,
    looks_numeric,
    read_table,
    sample_lines,
)
from facefold.datafiles.matrices import read_matrix_market, read_npy, read_square
from facefold.datafiles.table import Table, plain_name
from facefold.datafiles.text import ending, note_comments, one_spelling, read_text, take_comments
from facefold.errors import InputError
from facefold.records import Notify

_NOT_TEXT = (".xlsx", ".xls", ".ods", ".numbers", ".zip", ".npz", ".parquet", ".pkl")
_IMAGES = (".jpg", ".jpeg", ".png", ".ppm", ".pgm", ".tif", ".tiff", ".bmp", ".webp", ".heic")
_MARKUP = (".gml", ".graphml", ".gexf", ".dot", ".net", ".xml", ".html", ".jsonl")
_NAMING = ("name", "id", "index", "", "unnamed0")
_CLASSIFYING = ("label", "class", "cluster", "group", "target")


def read_any(path: Path, hints: Hints, notify: Notify) -> Data:
    suffix = ending(path)
    if suffix in _NOT_TEXT + _MARKUP:
        raise InputError(f"{suffix} files cannot be read; save the data as CSV")
    if suffix in _IMAGES:
        raise InputError("this is an image; `facefold segment` clusters its pixels")
    if suffix == ".npy":
        return read_npy(path, hints)
    return read_any_text(read_text(path, hints.encoding), suffix, hints, notify)


def read_any_text(whole: str, suffix: str, hints: Hints, notify: Notify) -> Data:
    if suffix == ".json":
        return _words(_json_entries(whole))
    if suffix == ".mtx" or whole.startswith("%%MatrixMarket"):
        return read_matrix_market(whole, hints, notify)
    tabular = suffix in (".csv", ".tsv") or bool(hints.columns)
    text, comments = take_comments(whole, hints)
    kind = hints.kind
    if tabular or kind != "words":
        lines, separator = sample_lines(text), find_separator(text)
        if kind in (None, "adjacency") and is_colon_list(lines):
            kind, text, separator = "adjacency", text.replace(",", " "), BLANKS
        # Only numbers are parted by blanks in a file that calls itself CSV.
        spaced = separator == BLANKS and not any(map(looks_numeric, lines[-1].split()[1:]))
        if tabular and spaced and (kind or hints.likely) in (None, "words"):
            separator = "\t"
        kind = kind or kind_of_lines(lines, separator)
    if kind == "words" and not tabular:
        # Each line whole, so that "New York" and "#rust" are entries.
        text, comments = take_comments(whole, hints, "#(?!\\S)")
        note_comments(comments, notify)
        return _words(list(filter(str.strip, text.split("\n")))[bool(hints.header) :])
    if kind == "adjacency":
        note_comments(comments, notify)
        return read_adjacency(text, comments, separator, hints)
    table = read_table(text, comments, separator, hints, notify)
    if table.width > 2 and table.cells[0, 2].startswith("{'") and not hints.columns:
        raise table.fault(
            0, "NetworkX's attributes cannot be read; save with write_weighted_edgelist"
        )
    match kind or kind_of_table(table):
        case "edges":
            return read_edges(table, notify)
        case "matrix":
            return read_square(table)
        case "points":
            return _points(table, notify)
    entries = table.cells[:, (table.chosen() or [0])[0]].tolist()
    unsaid = hints.header is None and not table.header
    return _words(entries[unsaid and entries[0].casefold() in ("word", "words", "name") :])


def _points(table: Table, notify: Notify) -> Points:
    """The columns of numbers, but for ids and known classes, and a name for each row."""
    titles = dict(enumerate(map(plain_name, table.header)))
    measured = table.chosen() or [
        c for c in table.numeric if titles.get(c) not in _NAMING + _CLASSIFYING
    ]
    if not measured:
        raise InputError("it has no column of measurements; choose some with `columns=...`")
    others = [column for column in range(table.width) if column not in measured]
    naming = [c for name in _NAMING for c in others if titles.get(c) == name and table.cells[0, c]]
    naming += [
        c for c in others if c not in table.numeric and 2 * len(set(table.cells[:, c])) > len(table)
    ]
    if others:
        table.refuse_totals(others[:1])
    values = table.numbers(measured)
    if not table.hints.columns:
        table.note_unused(measured + naming[:1], notify)
    names = table.cells[:, naming[0]].astype(object) if naming else np.arange(1, len(table) + 1)
    return Points(
        names, values, tuple((table.header and table.header[c]) or table.title(c) for c in measured)
    )


def _words(entries: Iterable[str]) -> Words:
    if not (kept := [word for entry in entries if (word := entry.strip())]):
        raise InputError("it holds no words")
    return Words(np.array(kept, object))


def _json_entries(text: str) -> Iterable[str]:
    """A list of strings, alone or under the key "words"."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError("its JSON is nested too deeply, or has too long a number") from None
    entries = value.get("words") if isinstance(value, dict) else value
    if not isinstance(entries, list):
        raise InputError('JSON must hold a list of words, alone or under the key "words"')
    for place, entry in enumerate(entries, 1):
        if not isinstance(entry, str):
            raise InputError(f"entry {place} is {json.dumps(entry)[:40]}, where a word should be")
    # Escapes can spell what `read_text` has already mended elsewhere.
    return map(one_spelling, entries)
