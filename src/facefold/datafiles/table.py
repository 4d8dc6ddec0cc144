"""A table of text cells: its columns by name, and its numbers with either decimal mark."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facefold.datafiles.hints import Hints
from facefold.errors import InputError
from facefold.records import Notify

Cells = NDArray[Any]
"""Of NumPy's `StringDType`, which takes a quarter of the memory of Python's strings."""

_END = r"({})(node|vertex)?(id|name|label)?|(node|vertex|id)[{}]|{}"
_SOURCE = re.compile(_END.format("source|src|from|origin", "1a", "u"))
_TARGET = re.compile(_END.format("target|tgt|dst|dest|destination|to", "2b", "v"))
_NUMBER = r"[-+\u2212]?([1-9]\d?\d?([{1} \u202f]\d\d\d)+|\d+|(?=[{0}]\d))([{0}]\d*)?([eE][-+]?\d+)?"
_MARKS = {"point": (".", ","), "comma": (",", ".")}
"""The decimal mark, and the mark between thousands."""


@dataclass(frozen=True)
class Table:
    cells: Cells
    lines: NDArray[np.int64]
    """Where each row starts in the file."""
    header: list[str]
    """A name for each column, or none."""
    numeric: list[int]
    """The columns that hold mostly numbers."""
    separator: str
    hints: Hints

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def width(self) -> int:
        return int(self.cells.shape[1])

    def select(self, rows: Any) -> "Table":
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def title(self, column: int) -> str:
        name = self.header[column] if self.header else ""
        return f"column {column + 1} ({name})" if name else f"column {column + 1}"

    def fault(self, row: Any, cause: str) -> InputError:
        return InputError(f"line {self.lines[row]}: {cause}")

    def chosen(self) -> list[int]:
        """The columns that the hints name, or number from 1."""
        known = {str(column + 1): column for column in range(self.width)}
        known |= {plain_name(name): column for column, name in enumerate(self.header)}
        for name in self.hints.columns:
            if plain_name(name) not in known:
                names = ", ".join(self.header[:20]) or f"1 to {self.width}"
                raise InputError(f"there is no column {name!r}; the columns are {names}")
        return [known[plain_name(name)] for name in self.hints.columns]

    def note_unused(self, used: Sequence[int], notify: Notify) -> None:
        if unused := sorted(set(range(self.width)) - set(used)):
            titles = ", ".join(map(self.title, unused[:5])) + ", ..." * (len(unused) > 5)
            notify(f"not used: {titles}; choose with `columns=...`")

    def refuse_totals(self, columns: Sequence[int]) -> None:
        """`columns` hold names. One that an earlier row has too is no total."""
        last = self.cells[-1, columns[0]]
        is_total = plain_name(last) in ("total", "totals", "grandtotal")
        if is_total and last not in self.cells[:-1, columns]:
            raise self.fault(-1, "this looks like a row of totals; remove it")

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """Finite numbers, read with the one decimal mark that fits all of `columns`."""
        cells, mark = self.cells[:, columns], self.hints.decimal or "point"
        values = floats(cells, mark)
        if not self.hints.decimal and self._may_have_decimal_commas(cells, values):
            others = floats(cells, "comma")
            if np.isnan(others).sum() < np.isnan(values).sum():
                values, mark = others, "comma"
            elif not np.isnan(others).any() and (differ := np.argwhere(others != values)).size:
                cell = cells[tuple(differ[0])]
                raise self.fault(
                    differ[0, 0],
                    f"the {'comma' if ',' in cell else 'point'} in {cell} may be a decimal mark or "
                    'part thousands; say which with `decimal="comma"` or `decimal="point"`',
                )
        if (faulty := np.argwhere(~np.isfinite(values))).size:
            row, place = faulty[0]
            cell = cells[row, place]
            cause = f"holds {cell!r}, which is not a finite number" if cell else "is empty"
            remark = f" where the decimal mark is a {mark}" if re.search(r"\d[.,]\d", cell) else ""
            raise self.fault(row, f"{self.title(columns[place])} {cause}{remark}")
        return np.ascontiguousarray(values)

    def _may_have_decimal_commas(self, cells: Cells, values: NDArray[np.float64]) -> bool:
        """1.250 is a fraction, but for signs of a spreadsheet that parts thousands by points."""
        if np.isnan(values).any() or _holds(cells, ",").any():
            return True
        pointed = _holds(cells, ".")
        beside_whole = pointed & ~pointed.all(axis=0)
        if self.separator not in ";\t":  # Whoever writes 950 plainly would write 1.25.
            beside_whole &= np.strings.endswith(cells, "0")
        suspect = bool((pointed if self.separator == ";" else beside_whole).any())
        return suspect and all(map(re.compile(_NUMBER.format(",", ".")).fullmatch, cells.flat))


def floats(cells: Cells, mark: str = "point") -> NDArray[np.float64]:
    """NaN where a cell is no number."""
    with suppress(ValueError, OverflowError):  # NumPy reads whole numbers three times as fast.
        return cells.astype(np.int64).astype(np.float64)
    if mark == "point":
        with suppress(ValueError), np.errstate(over="ignore"):
            return cells.astype(np.float64)
    decimal, thousands = _MARKS[mark]
    pattern = re.compile(_NUMBER.format(decimal, thousands))
    plain = str.maketrans(f"{decimal}\u2212", ".-", f"{thousands} \u202f")
    read = (float(x.translate(plain)) if pattern.fullmatch(x) else np.nan for x in cells.flat)
    return np.fromiter(read, np.float64).reshape(cells.shape)


def _holds(cells: Cells, letter: str) -> NDArray[np.bool_]:
    return np.strings.find(cells, letter) >= 0


def plain_name(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def name_words(name: str) -> str:
    """The words "edge weight" for "EdgeWeight", "edge_weight" or "Edge weight (kg)"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)[(\[].*", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+", spaced.casefold()))


def edge_ends(header: Sequence[str]) -> list[int]:
    """The columns whose names say source and target, if both are there."""
    names = list(enumerate(map(plain_name, header)))
    found = [[c for c, name in names if end.fullmatch(name)] for end in (_SOURCE, _TARGET)]
    return [columns[0] for columns in found] if all(found) else []
