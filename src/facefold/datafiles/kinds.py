"""What a text file holds, where nobody has said."""

import re
from collections import Counter

import numpy as np

from facefold.datafiles.edges import has_arrows
from facefold.datafiles.hints import Kind
from facefold.datafiles.layout import BLANKS, looks_numeric
from facefold.datafiles.table import Table, edge_ends, floats, name_words

_NEGATIVE_OR_FRACTION = re.compile(r"^-\d|[.,]\d*[1-9]\d*$|\d[eE]-\d")


def is_colon_list(lines: list[str]) -> bool:
    """Whether each line is like `A: B, C`, and some node comes on both sides."""
    lists = [line.replace(",", " ").split() for line in lines if re.match(r"[^\s:,]+:(\s|$)", line)]
    targets = {name for names in lists for name in names[1:]}
    return len(lists) == len(lines) and any(names[0][:-1] in targets for names in lists)


def kind_of_lines(sample: list[str], separator: str) -> Kind | None:
    """The kinds whose lines differ in length; None for a table."""
    split = (line.split(None if separator == BLANKS else separator) for line in sample)
    lines = [cells for line in split if (cells := [x.strip() for x in line if x.strip()])]
    widths = Counter(map(len, lines))
    ragged = len(widths) > 2 and 3 * max(widths.values()) < 2 * len(lines)
    firsts = [cells[0].removesuffix(":") for cells in lines]
    others = {cell for cells in lines for cell in cells[1:]}
    whole = all(cell.isdecimal() for cell in [*firsts, *others])
    linked = whole or 2 * len(others & set(firsts)) > len(others)
    if ragged and linked and len(set(firsts)) == len(firsts):
        return "adjacency"
    textual = 2 * sum(map(bool, map(looks_numeric, firsts))) < len(firsts)
    if separator == BLANKS and textual and (ragged or 4 * widths[1] > len(lines)):
        return "words"
    return None


def kind_of_table(table: Table) -> Kind:
    likely, columns = table.hints.likely, table.chosen() or list(range(table.width))
    if edge_ends(table.header) or has_arrows(table):
        return "edges"
    if len(columns) == 1:
        return "points" if columns[0] in table.numeric else "words"
    if not table.hints.columns and _is_square(table):
        return "matrix"
    narrow, numbered = len(columns) <= 3, [c for c in columns[:2] if c in table.numeric]
    if not numbered and (narrow or not table.numeric):
        return "edges"
    top = table.cells[:1000, numbered]
    if any(map(_NEGATIVE_OR_FRACTION.search, top.flat)) or (np.modf(floats(top))[0] > 0).any():
        return "points"  # No node's number is negative or a fraction.
    if len(numbered) < 2 or likely == "points" or not (narrow or likely):
        return likely or "points"
    return _kind_of_number_pairs(table, numbered)


def _is_square(table: Table) -> bool:
    """A matrix has names that repeat its header, or else nothing on its diagonal."""
    if table.numeric and 1 < len(table) <= len(table.header):
        top = set(map(str.casefold, table.header))
        side = min(set(range(table.width)) - set(table.numeric), default=None)
        if side is not None and top >= set(map(str.casefold, table.cells[:, side])):
            return True  # If they are out of step, `read_square` says so.
    if len(table.header) == len(table) + 1:
        return bool(table.header[1:] == table.cells[:, 0].tolist())
    zero = re.compile(r"0([.,]0*)?(e\+00)?")
    return table.width == len(table) > 2 and all(map(zero.fullmatch, table.cells.diagonal()))


def _kind_of_number_pairs(table: Table, columns: list[int]) -> Kind:
    """Nodes come up again and again, at both ends of edges. Coordinates seldom do."""
    titles = [name_words(table.header[column]) for column in columns if table.header]
    if titles and all(re.search(r"\b(node|vertex|(user|item)?id$)", title) for title in titles):
        return "edges"
    sources, targets = floats(table.cells[:, columns]).T
    names = np.unique([sources, targets])
    # Numbered from 0 or 1, with few gaps. A name that is no number is reported later.
    dense = not names[-1] >= 2 * len(names)
    scattered = len(names) > 1.5 * len(table) and not dense
    if table.hints.likely == "edges":  # Few rows prove nothing against what a command expects.
        return "points" if scattered and len(table) >= 100 else "edges"
    linked = np.isin(sources, targets).mean() > 0.25 and (sources == targets).mean() < 0.2
    many, titled = len(names) > 100, any(table.header)
    if scattered or titles == ["x", "y"] or (titled and not (linked and (dense or many))):
        return "points"
    if linked and (dense or (many and not titled)):
        return "edges"
    raise table.fault(0, 'these rows may be edges or points; say `kind="edges"` or `kind="points"`')
