"""Cells as numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from facefold.datafiles.hints import DecimalMark

if TYPE_CHECKING:
    from facefold.datafiles.table import Table

Column = Any
"""A chunked PyArrow array of strings."""

MISSING = frozenset({"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "infinity"})

# Wider than what parses, so that "12 cm" or "(3.5)" is refused as a number, not skipped as text.
_NUMBER_LIKE = re.compile(
    r"(?!(\d+\.){3})"  # An IP address is a name.
    r"[$€£(]?[-+\u2212]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?( ?[a-z%°€)-]{1,3})?"
)
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_PROOF = (
    r"^\D?((0|\d{{4,}}|\d+[{between} ][\d{between} ]+)[{mark}]\d+"
    r"|\d*[{mark}](\d\d?|\d{{4,}}))([eE].*)?$"
)
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}([{between} ]\d{{3}})+([{mark}]\d*)?$"


def looks_numeric(cell: str) -> bool:
    return _NUMBER_LIKE.fullmatch(cell) is not None


def first_where(flags: Any) -> int | None:
    """The first row that is flagged, in a PyArrow or NumPy array of booleans."""
    flags = np.asarray(flags)
    return int(flags.argmax()) if flags.any() else None


def matches(cells: Column, pattern: str = _NUMBER) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def read_numbers(
    table: "Table", columns: Sequence[int], decimal: DecimalMark | None
) -> list[NDArray[np.float64]]:
    """Finite numbers from each of `columns`, which all use the same decimal mark."""
    if decimal != "comma":
        try:
            plain = [floats(table.columns[column]) for column in columns]
            if all(np.isfinite(values).all() for values in plain):
                return plain
        except pa.ArrowInvalid:
            pass
    decimal = decimal or _decimal_mark(table, columns)
    return [_spelled_numbers(table, column, decimal) for column in columns]


def floats(cells: Column) -> NDArray[np.float64]:
    return np.asarray(pc.cast(cells, pa.float64()))


def _decimal_mark(table: "Table", columns: Sequence[int]) -> DecimalMark:
    """The mark that some value proves: 12,5 and 1.234,5 prove a comma, and 1,234 nothing."""
    votes = {
        name: sum(
            matches(table.columns[column], _PROOF.format(mark=mark, between=between)).sum()
            for column in columns
        )
        for name, (mark, between) in _MARKS.items()
    }
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    for column in columns:
        if (row := first_where(matches(table.columns[column], r"^\D?\d+,\d{3}$"))) is not None:
            raise table.fault(
                row,
                f"the comma in {table.cell(row, column)} may be a decimal mark or part thousands; "
                "say which with --decimal comma or --decimal point",
            )
    return "point"


def _spelled_numbers(table: "Table", column: int, decimal: DecimalMark) -> NDArray[np.float64]:
    mark, between = _MARKS[decimal]
    cells = pc.replace_substring(table.columns[column], "\u2212", "-")
    cells = pc.replace_substring(cells, "\u202f", " ")
    grouped = pc.match_substring_regex(cells, _GROUPED.format(between=between, mark=mark))
    cells = pc.if_else(grouped, pc.replace_substring_regex(cells, f"[{between} ]", ""), cells)
    wrong = np.asarray(pc.match_substring(cells, between))
    cells = pc.replace_substring(cells, mark, ".")
    row = first_where(wrong | ~matches(cells))
    if row is None:
        values = floats(cells)
        row = first_where(np.isinf(values))
        if row is None:
            return values
    cell = table.cell(row, column)
    cause = f"holds {cell!r}, which is not a finite number" if cell else "is empty"
    remark = f" where the decimal mark is a {decimal}" if wrong[row] else ""
    raise table.fault(row, f"{table.title(column)} {cause}{remark}")
