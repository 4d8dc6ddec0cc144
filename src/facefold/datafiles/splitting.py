"""Text as columns of cells: by PyArrow's CSV reader if it is regular, else row by row."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from facefold.datafiles.layout import Layout
from facefold.datafiles.numbers import Column, matches
from facefold.datafiles.rows import BLANKS, COMMENT_MARKS, Row, rows
from facefold.errors import InputError

_BATCH_CELLS = 200_000
_BLOCK_LETTERS = 1 << 20
_COMMENT = re.compile(rf"(?:^|\s)(?:{'|'.join(COMMENT_MARKS)})")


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
    """The columns, or None unless each row has every cell, and any quotes are plain."""
    start = layout.first.offset
    first_line = text[start : text.index("\n", start)]
    mark = "\t" if separator == BLANKS and "\t" in first_line else separator
    fields = max(layout.width, first_line.count(mark) + 1)

    def split(span: slice) -> list[Column] | None:
        block = text[span]
        if separator != BLANKS:
            return _split_block(block, mark, fields, layout.width)
        mixed = (" " if mark == "\t" else "\t") in block
        columns = None if mixed else _split_block(block, mark, fields, layout.width)
        if columns or '"' in block:
            return columns
        return _split_block(_squeezed(block), " ", layout.width, layout.width)

    # Blocks that fit in the cache, so that the text is never copied whole.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        blocks = list(pool.map(split, _blocks(text, start, _BLOCK_LETTERS * (1 + fields // 100))))
    regular = [block for block in blocks if block is not None]
    if len(regular) < len(blocks):
        return None
    return [
        pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())
        for parts in zip(*regular, strict=True)
    ]


def _blocks(text: str, start: int, size: int) -> Iterator[slice]:
    while start < len(text):
        stop = text.find("\n", start + size) + 1 or len(text)
        yield slice(start, stop)
        start = stop


def _squeezed(block: str) -> str:
    """One space for each run of blanks, and none at the ends of lines."""
    block = block.replace("\t", " ")
    while "  " in block:
        block = block.replace("  ", " ")
    return block.replace(" \n", "\n").replace("\n ", "\n").lstrip(" ")


def _split_block(block: str, separator: str, fields: int, width: int) -> list[Column] | None:
    # Looking for one character is many times faster than for a pattern.
    if any(mark[0] in block for mark in COMMENT_MARKS):
        block = re.sub("\n[#%].*", "", "\n" + block)
        if _COMMENT.search(block):
            return None
    if block.startswith("\ufeff"):  # Arrow would drop it.
        return None
    names = [str(field) for field in range(fields)]
    try:
        columns = csv.read_csv(
            pa.BufferReader(block.encode()),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * len(block)),
            csv.ParseOptions(delimiter=separator, quote_char=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return None
    if '"' in block:
        if not all(matches(cells, '^("[^"]*"|[^"]*)$').all() for cells in columns):
            return None
        columns = [pc.ascii_trim(cells, '"') for cells in columns]
    blanks = " \t\v\f\x1c\x1d\x1e\x1f".replace(separator, "")
    if not block.isascii() or any(blank in block for blank in blanks):
        columns = [pc.utf8_trim_whitespace(cells) for cells in columns]
    full = all(pc.min(pc.binary_length(cells)).as_py() != 0 for cells in columns[:width])
    empty = not any(pc.max(pc.binary_length(cells)).as_py() for cells in columns[width:])
    return list(columns[:width]) if full and empty else None
