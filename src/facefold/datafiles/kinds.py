"""What a table holds, where nobody has said."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from facefold.datafiles.hints import Hints, Kind
from facefold.datafiles.layout import edge_ends, plain_name
from facefold.datafiles.nodes import number_nodes
from facefold.datafiles.numbers import floats, looks_numeric, matches
from facefold.datafiles.rows import BLANKS, sample_lines
from facefold.datafiles.table import Table

_NODE_NAME = re.compile("node|vertex|id$")
_COLON_LIST = re.compile(r"([^\s:,]+):(?:\s|$)(.*)")
_WORTH_JUDGING = range(100, 1_000_000)
"""Fewer rows prove nothing against what a command expects, and more take time."""


def is_colon_list(text: str) -> bool:
    """Whether each line is like `A: B, C`, and some node comes on both sides."""
    lines = [_COLON_LIST.match(line) for line in sample_lines(text)]
    sources = {line[1] for line in lines if line}
    targets = {name for line in lines if line for name in line[2].replace(",", " ").split()}
    return all(lines) and bool(sources & targets)


def kind_of_lines(text: str, separator: str) -> Kind | None:
    """The kinds whose lines differ in length; None for a table."""
    split = (line.split(None if separator == BLANKS else separator) for line in sample_lines(text))
    lines = [cells for line in split if (cells := [x.strip() for x in line if x.strip()])]
    widths = Counter(map(len, lines))
    ragged = len(widths) > 2 and 3 * max(widths.values()) < 2 * len(lines)
    firsts = [cells[0].removesuffix(":") for cells in lines]
    others = {cell for cells in lines for cell in cells[1:]}
    whole = all(cell.isdecimal() for cell in [*firsts, *others])
    linked = whole or 2 * len(others & set(firsts)) > len(others)
    if ragged and linked and len(set(firsts)) == len(firsts):
        return "adjacency"
    textual = 2 * sum(map(looks_numeric, firsts)) < len(firsts)
    if separator == BLANKS and textual and (ragged or 4 * widths[1] > len(lines)):
        return "words"
    return None


def kind_of_table(table: Table, hints: Hints) -> Kind:
    header, numeric, width = table.layout.header, table.layout.numeric, len(table.columns)
    if edge_ends(header) or table.has_arrows() or table.has_attributes():
        return "edges"
    if width == 1 or len(hints.columns) == 1:
        column = (table.choose(hints.columns) or [0])[0]
        return "points" if column in numeric else "words"
    if not hints.columns and _is_square(table):
        return "matrix"
    ends = (table.choose(hints.columns) or [0, 1])[:2]
    narrow = len(hints.columns or table.columns) <= 3
    numbered = [column in numeric for column in ends]
    if not any(numbered):
        return "edges" if narrow or not numeric else hints.likely or "points"
    if not all(_holds_ids(table, column) for column in ends if column in numeric):
        return "points"
    if not all(numbered) or hints.likely == "points" or not (narrow or hints.likely):
        return hints.likely or "points"
    return _kind_of_number_pairs(table, ends, hints)


def _is_square(table: Table) -> bool:
    """A matrix has names that repeat its header, or else nothing on its diagonal."""
    size, header = len(table), table.layout.header
    if header and len(header) == size + 1 and header[1:] == table.columns[0].to_pylist():
        return True
    return len(table.columns) == size > 2 and all(
        re.fullmatch(r"0([.,]0*)?(e\+00)?", table.cell(row, row)) for row in range(size)
    )


def _holds_ids(table: Table, column: int) -> bool:
    """Whether a column's numbers are whole and not negative, as far as its top shows."""
    top = table.columns[column][:1000]
    if matches(top, r"^-\d|[.,]\d*[1-9]\d*$|\d[eE]-\d").any():
        return False
    values = floats(top.filter(matches(top)))
    return bool((values == values.round()).all())


def _kind_of_number_pairs(table: Table, columns: Sequence[int], hints: Hints) -> Kind:
    """Nodes come up again and again, at both ends of edges. Coordinates seldom do."""
    titles = [plain_name(table.name(column)) for column in columns]
    if all(_NODE_NAME.search(title) for title in titles):
        return "edges"
    if hints.likely == "edges" and len(table) not in _WORTH_JUDGING:
        return "edges"
    names, (sources, targets) = number_nodes([table.columns[column] for column in columns])
    # Numbered from 0 or 1, with few gaps. A name that is no number is reported later.
    dense = names.dtype == object or names[-1] < 2 * len(names)
    scattered = len(names) > 1.5 * len(table) and not dense
    if hints.likely == "edges":
        return "points" if scattered else "edges"
    linked = np.isin(sources, targets).mean() > 0.25 and (sources == targets).mean() < 0.2
    many = len(names) > 100
    if scattered or titles == ["x", "y"] or (any(titles) and not (linked and (dense or many))):
        return "points"
    if linked and (dense or (many and not any(titles))):
        return "edges"
    raise table.fault(0, "these rows may be edges or points; say --as edges or --as points")
