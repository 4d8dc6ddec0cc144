"""Which reader a file goes to."""

from pathlib import Path

from facefold.datafiles import edges, matrices, words
from facefold.datafiles.data import Data
from facefold.datafiles.hints import Hints
from facefold.datafiles.kinds import is_colon_list, kind_of_lines, kind_of_table
from facefold.datafiles.numbers import looks_numeric
from facefold.datafiles.points import read_points
from facefold.datafiles.rows import BLANKS, find_separator, sample_lines
from facefold.datafiles.table import Table, read_table
from facefold.datafiles.text import ending, read_text
from facefold.errors import InputError
from facefold.records import Notify

_NOT_TEXT = (".xlsx", ".xls", ".ods", ".numbers", ".zip", ".npz", ".parquet", ".pkl")
_IMAGES = (".jpg", ".jpeg", ".png", ".ppm", ".pgm", ".tif", ".tiff", ".bmp", ".webp", ".heic")
_MARKUP = (".gml", ".graphml", ".gexf", ".dot", ".net", ".xml", ".html", ".jsonl")


def read_any(path: Path, hints: Hints, notify: Notify) -> Data:
    suffix = ending(path)
    if suffix in _NOT_TEXT + _MARKUP:
        raise InputError(f"{suffix} files cannot be read; save the data as CSV")
    if suffix in _IMAGES:
        raise InputError("this is an image; `facefold segment` clusters its pixels")
    if suffix == ".npy":
        return matrices.read_npy(path, hints)
    return read_any_text(read_text(path, hints.encoding), suffix, hints, notify)


def read_any_text(text: str, suffix: str, hints: Hints, notify: Notify) -> Data:
    if suffix == ".json":
        return words.read_json_words(text)
    if suffix == ".mtx" or text.startswith("%%MatrixMarket"):
        return matrices.read_matrix_market(text, hints, notify)
    tabular = suffix in (".csv", ".tsv") or bool(hints.columns)
    if hints.kind == "words" and not tabular:
        return words.read_word_lines(text, hints.header)
    if hints.kind in (None, "adjacency") and is_colon_list(text):
        return edges.read_adjacency(text.replace(",", " "), BLANKS)

    separator = find_separator(text)
    may_be_words = (hints.kind or hints.likely) in (None, "words")
    if tabular and separator == BLANKS and may_be_words and _is_one_column(text):
        separator = "\t"  # Spaces belong to the entries.
    kind = hints.kind or kind_of_lines(text, separator)
    if kind == "adjacency":
        return edges.read_adjacency(text, separator)
    if kind == "words" and not tabular:
        return words.read_word_lines(text, hints.header)
    table = read_table(text, separator, hints.header, notify)
    match kind or kind_of_table(table, hints):
        case "edges":
            return edges.read_edges(table, hints, notify)
        case "matrix":
            return matrices.read_square(table, hints)
        case "points":
            return read_points(table, hints, notify)
        case _:
            return _column_of_words(table, hints)


def _is_one_column(text: str) -> bool:
    """Only numbers are parted by blanks in a file that calls itself CSV."""
    return not any(map(looks_numeric, sample_lines(text)[-1].split()[1:]))


def _column_of_words(table: Table, hints: Hints) -> Data:
    entries = table.columns[(table.choose(hints.columns) or [0])[0]].to_pylist()
    unsaid = hints.header is None and not table.layout.header
    return words.words(entries[unsaid and entries[0].casefold() in ("word", "words", "name") :])
