"""A table of text cells, which can say on what line each row stands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from facefold.datafiles.layout import Layout, edge_ends, find_layout, plain_name
from facefold.datafiles.numbers import Column
from facefold.datafiles.rows import BLANKS, Row, head, rows
from facefold.datafiles.splitting import split_any, split_regular
from facefold.errors import InputError
from facefold.records import Notify

_SPREADSHEET_ERROR = re.compile(r"N/A|[A-Z]+(/0)?[!?]")
_ARROWS = ("->", "-->", "=>", "→", "-", "--")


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

    def has_arrows(self) -> bool:
        """Whether the rows are edges written as `A -> B`."""
        starts_so = len(self.columns) > 2 and self.cell(0, 1) in _ARROWS
        return starts_so and len(self.columns[1].unique()) == 1

    def has_attributes(self) -> bool:
        """Whether the rows are edges as NetworkX writes them, with a dictionary after each."""
        return len(self.columns) > 2 and self.cell(0, 2).startswith("{'")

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
