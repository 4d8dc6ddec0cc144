"""Matrices: Matrix Market, NumPy's .npy, and square tables."""

import io
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold.datafiles.data import Data, Network, Points
from facefold.datafiles.edges import network, read_weights
from facefold.datafiles.hints import Hints
from facefold.datafiles.layout import BLANKS, read_body, rows
from facefold.datafiles.table import Table, floats
from facefold.datafiles.text import take_comments
from facefold.errors import InputError
from facefold.records import Notify

MAX_DECLARED_NODES = 100_000_000
"""A Matrix Market file of a few bytes can declare any number."""


def read_matrix_market(text: str, hints: Hints, notify: Notify) -> Data:
    """SciPy reads the header. Its reader of entries takes 0,5 for 0, so those go as a table."""
    from scipy.io import mminfo

    banner = text[: text.index("\n")]
    text = take_comments(text, replace(hints, comments=True))[0]
    body = rows(text, BLANKS)
    line, size = next(body, (1, []))
    try:
        header = io.BytesIO(f"{banner}\n{' '.join(size)}\n".encode())
        height, width, declared, form, field, symmetry = mminfo(header)
    except (ValueError, OverflowError) as error:
        cause = str(error).split(": ", 1)[-1]
        line = line if banner.startswith("%%MatrixMarket") and "header" not in cause else 1
        raise InputError(f"line {line} is not as Matrix Market has it: {cause}") from None
    if field == "complex" or symmetry not in ("general", "symmetric"):
        raise InputError(f"line 1: a {field} {symmetry} matrix has no weights that a graph can use")
    if min(height, width) < 1 or max(height, width) > MAX_DECLARED_NODES:
        raise InputError(f"line {line}: the size must be from 1 to {MAX_DECLARED_NODES:,}")
    dense, mirrored = form == "array", symmetry == "symmetric"
    if height != width and (mirrored or not dense):
        raise InputError(f"line {line}: a graph's matrix is square, not {height} x {width}")
    entries = read_body(text, BLANKS, line + 1, 1, 1 if dense else 2 + (field != "pattern"))
    table = Table(*entries, [], [], BLANKS, hints)
    ends = floats(table.cells[:, : 0 if dense else 2]) - 1
    one_sided = not dense and ((ends[:, 0] < ends[:, 1]).all() or (ends[:, 0] > ends[:, 1]).all())
    if dense:
        declared = height * (height + 1) // 2 if mirrored else height * width
    elif one_sided and not mirrored and 0 < declared == 2 * len(table):
        notify(
            f"line {line} declares {declared:,} entries and {len(table):,} follow, all on one "
            "side of the diagonal: each is taken for an edge both ways"
        )
        declared, mirrored = len(table), True
    if declared != len(table):
        raise InputError(f"line {line} declares {declared:,} entries, but {len(table):,} follow")
    if dense and not mirrored:  # Listed column by column.
        return from_array(table.numbers([0]).reshape(width, height).T, hints)
    if dense:  # Likewise, but only from the diagonal down.
        matrix, half = np.empty((height, height)), np.triu_indices(height)
        matrix[half] = matrix.T[half] = table.numbers([0]).ravel()
        return from_array(matrix, hints)
    for row, column in np.argwhere(~((ends >= 0) & (ends < height) & (ends == ends.round())))[:1]:
        raise table.fault(row, f"{table.cells[row, column]} is not a node from 1 to {height}")
    weights = np.ones(len(table)) if field == "pattern" else read_weights(table, [2]).ravel()
    again = (ends[:, 0] != ends[:, 1]) & mirrored
    ends, weights = np.vstack([ends, ends[again, ::-1]]), np.append(weights, weights[again])
    return replace(network(np.arange(1, height + 1), ends, weights), matrix=True)


def read_square(table: Table) -> Network:
    """An adjacency matrix, with or without the nodes' names along its top and side."""
    extra = table.width - len(table)
    if extra not in (0, 1):
        raise InputError(f"a graph's matrix is square, not {len(table)} x {table.width}")
    top = table.header[extra:]
    side = table.cells[:, 0].tolist() if extra else top
    for row, (across, down) in enumerate(zip(top, side, strict=False)):
        if across != down:
            raise table.fault(row, f"this row is named {down!r}, and its column {across!r}")
    names = np.array(side, object) if side else np.arange(1, len(table) + 1)
    weights = read_weights(table, list(range(extra, table.width)))
    return Network(names, sparse.coo_array(weights), matrix=True)


def read_npy(path: Path, hints: Hints) -> Data:
    try:
        # Mapped, so that a false size in the header is an error and not an allocation.
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OverflowError, SyntaxError, TokenError, TypeError) as error:
        raise InputError(f"it is not a .npy file of numbers: {error}") from None
    return from_array(np.array(array[:, None] if array.ndim == 1 else array), hints)


def from_array(array: NDArray[Any], hints: Hints) -> Data:
    """Points, an adjacency matrix, or rows of source, target and perhaps weight."""
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.size:
        raise InputError(f"it holds {array.dtype} of shape {array.shape}, not a table of numbers")
    for row, _ in np.argwhere(~np.isfinite(array))[:1]:
        raise InputError(f"row {row} holds NaN or infinity")
    height, width = array.shape
    if height == width and not (hints.kind or hints.likely) and (array >= 0).all():
        raise InputError(
            'a square array may be points or a graph; say `kind="points"` or `kind="matrix"`'
        )
    graph = "matrix" if height == width else "edges"
    kind = hints.kind or (graph if hints.likely == "edges" else "points")
    if kind == "points":
        values = array if array.dtype == np.float32 else array.astype(np.float64)
        return Points(np.arange(height), values, tuple(f"column {c}" for c in range(width)))
    for row, _ in np.argwhere(array < 0)[:1]:
        raise InputError(f"row {row} holds a negative number, which a graph cannot")
    if kind == graph == "matrix":
        return Network(np.arange(height), sparse.coo_array(array.astype(np.float64)), matrix=True)
    ends = array[:, :2]
    if kind == "edges" and width in (2, 3) and ((ends % 1 == 0) & (ends < 2.0**53)).all():
        names, ends = np.unique(ends.astype(np.int64), return_inverse=True)
        return network(names, ends, array[:, 2].astype(np.float64) if width == 3 else None)
    raise InputError(f"an array of shape {array.shape} with these values cannot be read as {kind}")
