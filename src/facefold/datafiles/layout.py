"""From text to a table, by the `csv` module: its separator, titles, header and comments."""

import csv
import io
import re
import string
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from facefold.datafiles.hints import Hints
from facefold.datafiles.table import Cells, Table, edge_ends
from facefold.datafiles.text import comment_or_row, note_comments
from facefold.errors import InputError
from facefold.records import Notify

BLANKS = " "
"""As a separator: any run of spaces and tabs."""

Row = tuple[int, list[str]]
"""The line that it starts on, and its cells: trimmed, and without the empty ones at the end."""

# Wider than what parses, so that "12 cm" or "(3.5)" is refused as a number, not skipped as text.
looks_numeric = re.compile(
    r"(?!(\d+\.){3})"  # An IP address is a name.
    r"[$€£(]?[-+\u2212]?[.,]?\d[\d.,' \u202f]*([eE][-+]?\d+)?( ?[a-z%°€)-]{1,3})?"
).fullmatch
_is_missing = re.compile(r"(?i)[-?]|#?n/?a|nan|null|none|inf(inity)?|#[a-z]+(/0)?[!?]").fullmatch
_ALIGNED_NUMBERS = re.compile(r"(\s*[-+]?(\d+([.,]\d+|\.)?|\.\d+)([eE][-+]?\d+)?(?!\S))++\s*")
_SAMPLE_ROWS = 200
_MOST_TITLES = 20
_BATCH_CELLS = 20_000
_PLAIN = f"{string.ascii_letters}{string.digits}+-._:/@\n".encode()


def sample_lines(text: str) -> list[str]:
    """The first lines that hold anything, with each quoted value cut down to one letter."""
    lines = islice(re.finditer(r"(?m)^.*\S.*", text), _SAMPLE_ROWS)
    sample = [re.sub('"[^"]*"', "x", line[0].strip(" ")) for line in lines]
    if not sample:
        raise InputError(
            "it holds no data; lines that start with # or % count only with `comments=False`"
        )
    return sample


def find_separator(text: str) -> str:
    """Whichever of tab, semicolon, comma and bar splits the most rows alike, else blanks."""
    sample = sample_lines(text)
    later = sample[len(sample) // 2 :]  # Clear of any titles.
    spaced = any(" " in line or "\t\t" in line.strip() for line in later)
    if spaced and all(len(x.split()) > 1 and _ALIGNED_NUMBERS.fullmatch(x) for x in later):
        return BLANKS
    common = [mark for mark in "\t;,|" if 2 * sum(mark in line for line in later) > len(later)]
    if len(common) > 1:  # Beside another separator, a comma between digits is part of a number.
        sample = [re.sub(r"(?<=\d),(?=\d)", "", line) for line in sample]
    counts = Counter((mark, line.count(mark)) for mark in common for line in sample if mark in line)
    return counts.most_common(1)[0][0][0] if counts else BLANKS


def rows(text: str, separator: str, strict: bool = True) -> Iterator[Row]:
    if separator == BLANKS:
        text = re.sub(' # [^"\n]*\n', "\n", text.replace("\t", " "))
    lines = map(itemgetter(0), re.finditer(".*\n", text))
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 1
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line} has a quote that is not closed, or too long a value ({error})"
        ) from None


def read_table(
    text: str, comments: dict[int, str], separator: str, hints: Hints, notify: Notify
) -> Table:
    """`text` and `comments` are as `take_comments` gives them."""
    sample = list(islice(rows(text, separator), _SAMPLE_ROWS))
    if not sample:
        raise InputError("it holds only separators")
    # Of two widths as common, the later, since titles come first.
    width = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
    usual = [cells for _, cells in sample if len(cells) == width]
    later = zip(*usual[len(usual) // 2 :], strict=True)
    numeric = [column for column, cells in enumerate(later) if _mostly_numbers(cells)]
    if separator in " \t" and 1 < len(sample[0][1]) == width - 1 and re.match('\n*"', text):
        sample[0][1].insert(0, "")  # R quotes the header, and gives the first column no name.

    start = _first_data_row([cells for _, cells in sample], separator, width, numeric)
    head = _header_among(sample[:start], separator, width)
    if head and hints.header is False:
        start, head = sample.index(head), None
    first = sample[min(start, len(sample) - 1)][0]
    marked = list(_like_rows(comments, text, separator, width))
    if not head and hints.header is not False:
        head = _commented_header([row for row in marked if row[0] < first], width, numeric)
    if not head and hints.header:
        start, head = start + 1, sample[start]
    top, header = head or (0, [])
    if hints.comments is None:
        _refuse_rows_among([row for row in marked if row[0] > top], top or first, sample, numeric)
    if start == len(sample):
        raise InputError(f"no data follows line {sample[-1][0]}")
    for line, cells in sample[:start]:
        split = separator != BLANKS and len(cells) > 1
        if (head in sample and line > top) or (head not in sample and split):
            raise InputError(f"line {line} is neither a title nor like the rows below it")
        if line != top:
            notify(f"line {line} is taken for a title: {' '.join(cells)[:60]}")
    note_comments(comments.keys() - {top}, notify)

    width = max(width, len(header))
    header = header and header + [""] * (width - len(header))
    body = read_body(text, separator, sample[start][0], start, width)
    return Table(*body, header, numeric, separator, hints)


def read_body(
    text: str, separator: str, line: int, skipped: int, width: int
) -> tuple[Cells, NDArray[np.int64]]:
    """The cells, and each row's line. The first row is on `line`, after `skipped` others.

    NumPy splits the rows several times faster, where there is nothing in them to interpret.
    """
    body = text.split("\n", line - 1)[-1].rstrip("\n")
    mark = "\t" if separator == BLANKS and " " not in body else separator
    if body and not body.encode().translate(None, _PLAIN + mark.encode()):
        with suppress(ValueError):  # Rows differ in length.
            stream = io.BytesIO(body.encode())
            cells = np.loadtxt(stream, np.dtypes.StringDType(), None, mark, ndmin=2)
            if cells.shape == (body.count("\n") + 1, width) and cells.all():
                return cells, np.arange(line, line + len(cells))
    return _as_arrays(islice(rows(text, separator), skipped, None), width)


def _as_arrays(body: Iterator[Row], width: int) -> tuple[Cells, NDArray[np.int64]]:
    """In batches, so that a large file's cells are never all Python strings at once."""
    batches, batch, lines = [], [], array("q")
    for line, cells in body:
        if len(cells) != width:
            if len(cells) > width:
                raise InputError(
                    f"line {line} has {len(cells)} values, where the table has {width}"
                )
            cells += [""] * (width - len(cells))
        lines.append(line)
        batch += cells
        if len(batch) > _BATCH_CELLS:
            batches.append(np.array(batch, np.dtypes.StringDType()))
            batch = []
    batches.append(np.array(batch, np.dtypes.StringDType()))
    return np.concatenate(batches).reshape(-1, width), np.asarray(lines)


def _mostly_numbers(cells: Sequence[str]) -> bool:
    given = [cell for cell in cells if cell and not _is_missing(cell)]
    return bool(given) and 2 * sum(map(bool, map(looks_numeric, given))) >= len(given)


def _is_value(cell: str) -> bool:
    return bool(looks_numeric(cell) or _is_missing(cell))


def _first_data_row(sample: list[list[str]], separator: str, width: int, numeric: list[int]) -> int:
    """Errs towards data: a faulty row is reported later, but a skipped one would be lost."""
    top = sample[:_MOST_TITLES]
    named = next((place for place, cells in enumerate(top) if edge_ends(cells)), -1)
    for place, cells in enumerate(top):
        below = sample[max(place, named) + 1 :]
        # pandas heads unnamed columns 0, 1, 2, and leaves the cell above its index empty.
        indexed = not cells[0]
        counting = all(cell == str(i) for i, cell in enumerate(cells[indexed:]))
        counting &= indexed or not any(row[0].isdecimal() for row in below)
        if place == named or (counting and below and len(cells) > 1):
            return place + 1
        numbers = [cells[column] for column in numeric if column < len(cells)]
        if len(cells) != width and (separator == BLANKS or len(cells) == 1):
            is_data = all(map(looks_numeric, [cells[0], *numbers]))
        else:
            is_data = any(map(_is_value, numbers)) if numeric else place > named
        recurs = cells[0] and not looks_numeric(cells[0]) and any(cells[0] in row for row in below)
        if is_data or recurs:
            return place
    return 0


def _header_among(above: list[Row], separator: str, width: int) -> Row | None:
    if above and edge_ends(above[-1][1]):
        return above[-1]
    if separator == BLANKS:  # A title may have as many words as a header, so the last row wins.
        return next((row for row in reversed(above) if len(row[1]) == width), None)
    wide = [row for row in above if len(row[1]) >= width]
    return max(wide, key=lambda row: sum(map(bool, row[1])), default=None)


def _like_rows(comments: dict[int, str], text: str, separator: str, width: int) -> Iterator[Row]:
    """The comments that split as the table's rows do."""
    padded = f"{separator} " in text[:10_000]
    for line, comment in comments.items():
        [(_, cells)] = rows(comment + "\n", separator, strict=False)
        if separator == BLANKS:
            alone = not cells[0].strip("#%`")  # Between blanks, a lone mark is not part of a name.
            fits = len(cells) - alone == width and (not alone or edge_ends(cells))
            cells = cells[alone:]
        elif width == 1:
            fits = not re.match(r"# |\W+$", comment)
        else:
            prose = f"{separator} " in comment and not (padded or edge_ends(cells))
            prose &= not any(map(_is_value, cells))
            fits = comment.count(separator) >= width - 1 and len(cells) > 1 and not prose
        if fits:
            yield line, cells


def _commented_header(above: list[Row], width: int, numeric: list[int]) -> Row | None:
    """As in `#source,target`, `# x,y` or `#,name,age`."""
    cells = above[-1][1] if above else []
    titles = width > 1 and numeric and not any(map(_is_value, cells))
    return above[-1] if len(cells) == width and (edge_ends(cells) or titles) else None


def _refuse_rows_among(marked: list[Row], top: int, sample: list[Row], numeric: list[int]) -> None:
    """`% urban,3`, `#rust,#go` and `#N/A,3` start as comments do, and must not be lost.

    Above `top`, the first line of a table of names, `# who,whom` is a remark unless a name recurs.
    """
    known = {cell for _, cells in sample for cell in cells}
    for line, cells in marked:
        values = [c for c in numeric if c < len(cells) and _is_value(cells[c])]
        filled = 0 in values if 0 in numeric else values or not numeric
        remark = line < top and not numeric and len(cells) > 1 and cells[0].startswith("# ")
        if filled and not edge_ends(cells) and not (remark and known.isdisjoint(cells)):
            raise comment_or_row(line, cells[0])
