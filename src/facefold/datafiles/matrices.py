"""Matrices: Matrix Market, NumPy's .npy, and square tables."""

import io
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold.datafiles.data import Data, Names, Network, Points
from facefold.datafiles.edges import network, read_weights
from facefold.datafiles.hints import Hints
from facefold.datafiles.layout import Layout
from facefold.datafiles.nodes import number_integers
from facefold.datafiles.numbers import first_where, read_numbers
from facefold.datafiles.rows import BLANKS, Row, head
from facefold.datafiles.table import Table, split_table
from facefold.errors import InputError
from facefold.records import Notify

MAX_DECLARED_NODES = 100_000_000
"""A Matrix Market file of a few bytes can declare any number."""


def read_matrix_market(text: str, hints: Hints, notify: Notify) -> Data:
    """SciPy reads the header. Its reader of entries takes 0,5 for 0, so those go as a table."""
    from scipy.io import mminfo

    sample = head(text, BLANKS)
    if not sample:
        raise InputError("no line gives the matrix's size")
    size = sample[0]
    banner = text[: text.index("\n")]
    try:
        header = io.BytesIO(f"{banner}\n{' '.join(size.cells)}\n".encode())
        height, width, declared, form, field, symmetry = mminfo(header)
    except (ValueError, OverflowError) as error:
        cause = str(error).split(": ", 1)[-1]
        line = size.line if banner.startswith("%%MatrixMarket") and "header" not in cause else 1
        raise InputError(f"line {line} is not as Matrix Market has it: {cause}") from None
    if field == "complex" or symmetry not in ("general", "symmetric"):
        raise InputError(f"line 1: a {field} {symmetry} matrix has no weights that a graph can use")
    if min(height, width) < 1 or max(height, width) > MAX_DECLARED_NODES:
        raise InputError(f"line {size.line}: the size must be from 1 to {MAX_DECLARED_NODES:,}")
    if height != width and (form == "coordinate" or symmetry == "symmetric"):
        raise InputError(f"line {size.line}: a graph's matrix is square, not {height} x {width}")
    if len(sample) == 1:
        if declared or form == "array":
            raise InputError(f"no entries follow line {size.line}")
        return network(np.arange(1, height + 1), [np.empty(0, np.int32)] * 2)
    cells = 1 if form == "array" else 2 if field == "pattern" else 3
    table = split_table(text, BLANKS, Layout(sample[1], None, cells, list(range(cells))))
    if form == "array":
        return from_array(_dense_entries(table, size, (height, width), symmetry, hints), hints)

    ends = [_indices(table, column, height) for column in (0, 1)]
    weights = read_weights(table, [2], hints)[0] if cells == 3 else np.ones(len(table))
    one_sided = (ends[0] < ends[1]).all() or (ends[0] > ends[1]).all()
    if symmetry == "general" and declared == 2 * len(table) and one_sided:
        notify(
            f"line {size.line} declares {declared:,} entries and {len(table):,} follow, all on one "
            "side of the diagonal: each is taken for an edge both ways"
        )
        symmetry = "symmetric"
    elif declared != len(table):
        raise _miscounted(size, declared, table)
    if symmetry == "symmetric":
        apart = ends[0] != ends[1]
        ends = [np.append(ends[0], ends[1][apart]), np.append(ends[1], ends[0][apart])]
        weights = np.append(weights, weights[apart])
    return network(np.arange(1, height + 1), ends, weights)


def _miscounted(size: Row, declared: int, table: Table) -> InputError:
    return InputError(f"line {size.line} declares {declared:,} entries, but {len(table):,} follow")


def _indices(table: Table, column: int, nodes: int) -> NDArray[np.int32]:
    values = read_numbers(table, [column], "point")[0]
    row = first_where((values < 1) | (values > nodes) | (values != values.round()))
    if row is not None:
        raise table.fault(row, f"{table.cell(row, column)} is not a node from 1 to {nodes}")
    return values.astype(np.int32) - 1


def _dense_entries(
    table: Table, size: Row, shape: tuple[int, int], symmetry: str, hints: Hints
) -> NDArray[np.float64]:
    """Listed column by column; if symmetric, only from the diagonal down."""
    height, width = shape
    declared = height * width if symmetry == "general" else height * (height + 1) // 2
    if declared != len(table):
        raise _miscounted(size, declared, table)
    values = read_numbers(table, [0], hints.decimal)[0]
    if symmetry == "general":
        return values.reshape(width, height).T
    matrix = np.empty(shape)
    matrix[np.triu_indices(height)] = matrix.T[np.triu_indices(height)] = values
    return matrix


def read_square(table: Table, hints: Hints) -> Network:
    """An adjacency matrix, with or without the nodes' names along its top and side."""
    extra = len(table.columns) - len(table)
    if extra not in (0, 1):
        raise InputError(f"a graph's matrix is square, not {len(table)} x {len(table.columns)}")
    matrix = np.column_stack(read_weights(table, range(extra, len(table.columns)), hints))
    top = (table.layout.header or [])[extra:]
    side = table.columns[0].to_pylist() if extra else top
    for row, (across, down) in enumerate(zip(top, side, strict=False)):
        if across != down:
            raise table.fault(row, f"this row is named {down!r}, and its column {across!r}")
    return _graph_of(matrix, np.array(side, object) if side else np.arange(1, len(table) + 1))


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
    if (row := first_where(~np.isfinite(array).all(axis=1))) is not None:
        raise InputError(f"row {row} holds NaN or infinity")
    kind = hints.kind or _kind_of(array, hints)
    if kind == "points":
        values = array if array.dtype == np.float32 else array.astype(np.float64)
        columns = tuple(f"column {column}" for column in range(array.shape[1]))
        return Points(np.arange(len(array)), values, columns)
    if (row := first_where((array < 0).any(axis=1))) is not None:
        raise InputError(f"row {row} holds a negative number, which a graph cannot")
    if kind == "matrix" and array.shape[0] == array.shape[1]:
        return _graph_of(array.astype(np.float64), np.arange(len(array)))
    ends = array[:, :2]
    if kind == "edges" and array.shape[1] in (2, 3) and ((ends % 1 == 0) & (ends < 2.0**53)).all():
        weights = array[:, 2].astype(np.float64) if array.shape[1] == 3 else None
        return network(*number_integers(list(ends.T.astype(np.int64))), weights)
    raise InputError(f"an array of shape {array.shape} with these values cannot be read as {kind}")


def _kind_of(array: NDArray[Any], hints: Hints) -> str:
    square = array.shape[0] == array.shape[1]
    if hints.likely == "edges":
        return "matrix" if square else "edges"
    if square and not hints.likely and (array >= 0).all():
        raise InputError("a square array may be points or a graph; say --as points or --as matrix")
    return "points"


def _graph_of(matrix: NDArray[np.float64], names: Names) -> Network:
    return Network(names, sparse.coo_array(matrix))
