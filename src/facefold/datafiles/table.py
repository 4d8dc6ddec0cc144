"""A table of text cells, split by PyArrow's CSV reader where the text is regular enough."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from facefold.datafiles.layout import Layout, edge_ends, find_layout, plain_name
from facefold.datafiles.numbers import Column, matches
from facefold.datafiles.rows import BLANKS, COMMENT_MARKS, Row, head, rows
from facefold.errors import InputError
from facefold.records import Notify

_BATCH_CELLS = 200_000
_COMMENT = re.compile(rf"\s(?:{'|'.join(COMMENT_MARKS)})")
_SPREADSHEET_ERROR = re.compile(r"N/A|[A-Z]+(/0)?[!?]")


@dataclass(frozen=True)
class Table:
    text: str
    separator: str
    layout: Layout
    columns: list[Column]

    def __len__(self) -> int:
        return len(self.columns[0])

    def cell(self, row: int, column: int) -> str:
        return str(self.columns[column][row].as_py())

    def name(self, column: int) -> str:
        return self.layout.header[column] if self.layout.header else ""

    def title(self, column: int) -> str:
        name = self.name(column)
        return f"column {column + 1} ({name})" if name else f"column {column + 1}"

    def row(self, index: int) -> Row:
        """Found by reading the text again, so that a good file never pays for line numbers."""
        return next(islice(rows(self.text, self.separator, self.layout.first), index, None))

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(f"line {self.row(row).line}: {cause}")

    def refuse_totals(self, last_name: str) -> None:
        if plain_name(last_name) in ("total", "totals", "grandtotal"):
            raise self.fault(len(self) - 1, "this looks like a row of totals; remove it")

    def without_first_row(self) -> "Table":
        layout = self.layout._replace(first=self.row(1))
        return replace(self, layout=layout, columns=[column[1:] for column in self.columns])

    def choose(self, wanted: Sequence[str]) -> list[int]:
        """Columns by name, or by number from 1."""
        known = {str(column + 1): column for column in range(len(self.columns))}
        known |= {plain_name(name): column for column, name in enumerate(self.layout.header or ())}
        for name in wanted:
            if plain_name(name) not in known:
                names = ", ".join((self.layout.header or [f"1 to {len(self.columns)}"])[:20])
                raise InputError(f"there is no column {name!r}; the columns are {names}")
        return [known[plain_name(name)] for name in wanted]

    def note_unused(self, used: Sequence[int], notify: Notify) -> None:
        unused = sorted(set(range(len(self.columns))) - set(used))
        if unused:
            titles = ", ".join(map(self.title, unused[:5])) + ", ..." * (len(unused) > 5)
            notify(f"not used: {titles}; choose with --columns")


def read_table(text: str, separator: str, has_header: bool | None, notify: Notify) -> Table:
    layout = find_layout(text, head(text, separator), separator, has_header, notify)
    _refuse_doubtful_comments(text, separator, layout)
    return split_table(text, separator, layout)


def split_table(text: str, separator: str, layout: Layout) -> Table:
    columns = split_regular(text, separator, layout) or split_any(text, separator, layout)
    return Table(text, separator, layout, columns)


def split_any(text: str, separator: str, layout: Layout) -> list[Column]:
    """Row by row. This defines what a table holds; `split_regular` is the same, only faster."""
    cells = _padded(rows(text, separator, layout.first), layout.width)
    chunks = []
    while batch := list(islice(cells, 1 + _BATCH_CELLS // layout.width)):
        chunks.append([pa.array(column, pa.string()) for column in zip(*batch, strict=True)])
    return [pa.chunked_array(column) for column in zip(*chunks, strict=True)]


def _padded(table: Iterator[Row], width: int) -> Iterator[list[str]]:
    for line, _, cells in table:
        if len(cells) > width:
            raise InputError(f"line {line} has {len(cells)} values, where the table has {width}")
        yield cells + [""] * (width - len(cells))


def split_regular(text: str, separator: str, layout: Layout) -> list[Column] | None:
    """The columns, or None unless each row has every cell and one separator between them."""
    body = text[layout.first.offset :]
    first_line = body[: body.index("\n")]
    if _may_have_comments(body):
        body = re.sub("\n[#%].*", "", body)
        if _may_have_comments(body):
            return None
    if separator == BLANKS:
        separator, other = "\t " if "\t" in first_line else " \t"
        if other in body:
            return None
    names = [str(column) for column in range(first_line.count(separator) + 1)]
    try:
        columns = csv.read_csv(
            pa.BufferReader(body.encode()),
            csv.ReadOptions(column_names=names, block_size=1 << 22),
            csv.ParseOptions(delimiter=separator, quote_char=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return None
    if '"' in body:
        if not all(matches(cells, '^("[^"]*"|[^"]*)$').all() for cells in columns):
            return None
        columns = [pc.ascii_trim(cells, '"') for cells in columns]
    blanks = " \t\v\f\x1c\x1d\x1e\x1f".replace(separator, "")
    if not body.isascii() or any(blank in body for blank in blanks):
        columns = [pc.utf8_trim_whitespace(cells) for cells in columns]
    # Arrow would drop a byte-order mark at the start of the body.
    if body.startswith("\ufeff") or len(columns) < layout.width:
        return None
    lengths = [pc.min_max(pc.binary_length(cells)).as_py() for cells in columns]
    full = all(length["min"] for length in lengths[: layout.width])
    empty = not any(length["max"] for length in lengths[layout.width :])
    return list(columns[: layout.width]) if full and empty else None


def _may_have_comments(body: str) -> bool:
    # Looking for one character is many times faster than for several, or for a pattern.
    marked = any(mark[0] in body for mark in COMMENT_MARKS)
    return marked and _COMMENT.search(body) is not None


def _refuse_doubtful_comments(text: str, separator: str, layout: Layout) -> None:
    """Rows such as `#N/A,3` and `#python,#rust` start as comments do, and must not be lost."""
    if "#" not in text:
        return
    numbered = 0 in layout.numeric
    for found in re.finditer(r"#(?<![^\n]#)([^\W\d].*\n)", text):
        cells = found[1].split(None if separator == BLANKS else separator)
        among_data = found.start() > layout.first.offset and separator != BLANKS
        doubtful = among_data or not numbered or _SPREADSHEET_ERROR.match(found[1])
        if doubtful and len(cells) == layout.width and not edge_ends(cells):
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(
                f"line {line} starts with #{cells[0].strip()}, which may be a comment or a value; "
                'put a space after the # of a comment, or "quotes" round a value'
            )
