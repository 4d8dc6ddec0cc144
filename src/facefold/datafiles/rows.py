"""Text as rows of cells, each with its line, by the standard library's CSV reader."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from facefold.errors import InputError

BLANKS = " "
"""As a separator: any run of spaces and tabs."""
COMMENT_MARKS = ("#", "%", "```")

_HEAD_ROWS = 200
_LINE = re.compile(".*\n")
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?(?<!,)")


class Row(NamedTuple):
    line: int
    offset: int
    """Where it starts in the text."""
    cells: list[str]
    """Trimmed, and without the empty ones at the end."""


def rows(text: str, separator: str, first: Row | None = None) -> Iterator[Row]:
    """The rows from `first` on, without comments and empty rows."""
    line, offset = (first.line, first.offset) if first else (1, 0)
    starts: list[tuple[int, int]] = []  # Of the lines in one row: a quoted cell may span several.

    def lines() -> Iterator[str]:
        for number, found in enumerate(_LINE.finditer(text, offset), line):
            if not found[0].lstrip().startswith(COMMENT_MARKS):
                starts.append((number, found.start()))
                yield _without_remark(found[0]) if separator == BLANKS else found[0]

    try:
        for raw in csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True):
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(*starts[0], cells)
            starts.clear()
    except csv.Error as error:
        raise InputError(
            f"line {starts[0][0]} has a quote that is not closed, or too long a value ({error})"
        ) from None


def _without_remark(line: str) -> str:
    line = line.replace("\t", " ")
    return line if '"' in line else line.partition(" # ")[0]


def head(text: str, separator: str) -> list[Row]:
    """Enough rows to tell a table's layout from."""
    return list(islice(rows(text, separator), _HEAD_ROWS))


def usual_width(sample: Sequence[Row]) -> int:
    """The commonest number of cells; of two as common, the later, since titles come first."""
    return Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]


def sample_lines(text: str) -> list[str]:
    """The first lines of data, with each quoted value cut down to one letter."""
    lines = (found[0].strip(" \n") for found in _LINE.finditer(text))
    data = (line for line in lines if line.strip() and not line.lstrip().startswith(COMMENT_MARKS))
    sample = [re.sub('"[^"]*"', "x", line) for line in islice(data, _HEAD_ROWS)]
    if not sample:
        raise InputError("it holds no data; lines that start with # or % are comments")
    return sample


def find_separator(text: str) -> str:
    """Whichever of tab, semicolon, comma and bar splits the most rows alike, else blanks."""
    sample = sample_lines(text)
    later = sample[len(sample) // 2 :]  # Clear of any titles.
    if _are_aligned_numbers(later):
        return BLANKS
    common = [mark for mark in "\t;,|" if 2 * sum(mark in line for line in later) > len(later)]
    if len(common) > 1:  # Beside another separator, a comma between digits is part of a number.
        sample = [re.sub(r"(?<=\d),(?=\d)", "", line) for line in sample]

    def rows_alike(mark: str) -> int:
        return max(Counter(line.count(mark) for line in sample if mark in line).values(), default=0)

    return max(common, key=rows_alike, default=BLANKS)


def _are_aligned_numbers(lines: Sequence[str]) -> bool:
    """Numbers between runs of spaces and tabs, in which any comma is a decimal one."""
    spaced = [" " in line or "\t\t" in line.strip() for line in lines]
    mixed = any(" " in line for line in lines) and any("\t" in line for line in lines)
    cells = (cell for line in lines for cell in line.split())
    return (all(spaced) or mixed) and all(map(_PLAIN_NUMBER.fullmatch, cells))
