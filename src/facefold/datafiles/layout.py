"""Telling a table's title lines and header from its data."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from facefold.datafiles.numbers import MISSING, looks_numeric
from facefold.datafiles.rows import BLANKS, Row, usual_width
from facefold.errors import InputError
from facefold.records import Notify

_END = r"({})(node|vertex)?(id|name|label)?|(node|vertex|id)[{}]|{}"
_SOURCE = re.compile(_END.format("source|src|from|origin", "1a", "u"))
_TARGET = re.compile(_END.format("target|tgt|dst|dest|destination|to", "2b", "v"))
_MOST_TITLES = 20


class Layout(NamedTuple):
    first: Row
    """The first row of data."""
    header: list[str] | None
    width: int
    numeric: list[int]
    """The columns that hold mostly numbers."""


def plain_name(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def edge_ends(header: Sequence[str] | None) -> tuple[int, int] | None:
    """The columns whose names say source and target, if both are there."""
    names = [plain_name(name) for name in header or ()]
    sources, targets = (
        [column for column, name in enumerate(names) if pattern.fullmatch(name)]
        for pattern in (_SOURCE, _TARGET)
    )
    return (sources[0], targets[0]) if sources and targets else None


def find_layout(
    text: str, sample: Sequence[Row], separator: str, has_header: bool | None, notify: Notify
) -> Layout:
    if not sample:
        raise InputError("it holds only separators")
    width = usual_width(sample)
    usual = [row.cells for row in sample if len(row.cells) == width]
    later = usual[len(usual) // 2 :]
    numeric = [column for column in range(width) if _mostly_numbers([r[column] for r in later])]

    start = _first_data_row(sample, separator, width, numeric)
    header = _header_among(sample[:start], text, separator, width)
    if header and has_header is False:
        start, header = sample.index(header), None
    elif not header and has_header and start < len(sample):
        start, header = start + 1, sample[start]
    if start == len(sample):
        raise InputError(f"no data follows line {sample[-1].line}")

    for row in sample[:start]:
        if row is header:
            continue
        below_header = header is not None and row.line > header.line
        if below_header or (not header and separator != BLANKS and len(row.cells) > 1):
            raise InputError(f"line {row.line} is neither a title nor like the rows below it")
        notify(f"line {row.line} is taken for a title: {' '.join(row.cells)[:60]}")
    if not header:
        return Layout(sample[start], None, width, numeric)
    names = [""] * _lacks_row_names(header, text, separator, width) + header.cells
    width = max(width, len(names))
    return Layout(sample[start], names + [""] * (width - len(names)), width, numeric)


def _mostly_numbers(cells: Sequence[str]) -> bool:
    given = [cell for cell in cells if cell.casefold() not in MISSING]
    return bool(given) and 2 * sum(map(looks_numeric, given)) >= len(given)


def _first_data_row(sample: Sequence[Row], separator: str, width: int, numeric: list[int]) -> int:
    """Errs towards data: a faulty row is reported later, but a skipped one would be lost."""
    top = sample[:_MOST_TITLES]
    named = next((place for place, row in enumerate(top) if edge_ends(row.cells)), -1)
    for place, (_, _, cells) in enumerate(top):
        if place == named or _numbers_the_columns(cells, sample[place + 1 :]):
            return place + 1
        numbers = [cells[column] for column in numeric if column < len(cells)]
        if len(cells) != width and (separator == BLANKS or len(cells) == 1):
            is_data = looks_numeric(cells[0]) and all(map(looks_numeric, numbers))
        elif numeric:
            is_data = any(looks_numeric(x) or (x and x.casefold() in MISSING) for x in numbers)
        else:
            is_data = place > named
        below = {cell for row in sample[max(place, named) + 1 :] for cell in row.cells if cell}
        if is_data or (cells[0] in below and not looks_numeric(cells[0])):
            return place
    return 0


def _numbers_the_columns(cells: Sequence[str], below: Sequence[Row]) -> bool:
    """pandas heads unnamed columns 0, 1, 2, and leaves the cell above its index empty."""
    indexed = not cells[0]
    if len(cells) < 2 or not below or any(x != str(i) for i, x in enumerate(cells[indexed:])):
        return False
    return indexed or not any(row.cells[0].isdecimal() for row in below)


def _header_among(preamble: Sequence[Row], text: str, separator: str, width: int) -> Row | None:
    """Between blanks a title may have as many words as a header, so there the last row wins."""
    if preamble and edge_ends(preamble[-1].cells):
        return preamble[-1]
    fitting = [
        row
        for row in (preamble[::-1] if separator == BLANKS else preamble)
        if len(row.cells) == width
        or (len(row.cells) > width and separator != BLANKS)
        or _lacks_row_names(row, text, separator, width)
    ]
    return max(fitting, key=lambda row: sum(map(bool, row.cells)), default=None)


def _lacks_row_names(row: Row, text: str, separator: str, width: int) -> bool:
    """R's `write.table` quotes the header, and gives the first column no name."""
    return 1 < len(row.cells) == width - 1 and text[row.offset] == '"' and separator in " \t"
