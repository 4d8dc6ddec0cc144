"""Edge lists and adjacency lists."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from facefold.datafiles.data import Names, Network
from facefold.datafiles.hints import Hints
from facefold.datafiles.layout import edge_ends, plain_name
from facefold.datafiles.nodes import number_nodes
from facefold.datafiles.numbers import first_where, looks_numeric, read_numbers
from facefold.datafiles.rows import rows
from facefold.datafiles.table import Table
from facefold.errors import InputError
from facefold.records import Notify

_LENGTH = re.compile("dist|length|cost")
_WEIGHT = re.compile("(edge)?(weight|w$|value|count|strength|score|similarity|affinity)")
_HEADER_OR_NOT = "say which with --header or --no-header"


def network(
    names: Names,
    ends: Sequence[NDArray[np.int32]],
    weights: NDArray[np.float64] | None = None,
    *,
    lengths: bool = False,
) -> Network:
    weights = np.ones(len(ends[0])) if weights is None else weights
    return Network(names, sparse.coo_array((weights, tuple(ends)), (len(names),) * 2), lengths)


def read_edges(table: Table, hints: Hints, notify: Notify) -> Network:
    """A source and a target in each row, and perhaps a weight."""
    source, target, *weight = used = _edge_columns(table, hints)
    names, ends = number_nodes([table.columns[source], table.columns[target]])
    if names[0] == "":
        row = int(np.minimum(*ends).argmin())
        raise table.fault(row, "an edge takes a source and a target, and one is missing")
    if hints.header is None and not table.layout.header and _heads_the_rest(table, names, ends):
        notify(f"line {table.layout.first.line} is taken for the counts of nodes and edges")
        table = table.without_first_row()
        names, ends = number_nodes([table.columns[source], table.columns[target]])
    if not hints.columns:
        _refuse_a_stray_name(table, names, ends)
    table.note_unused(used, notify)
    if not weight:
        return network(names, ends)
    lengths = _LENGTH.match(plain_name(table.name(weight[0]))) is not None
    return network(names, ends, read_weights(table, weight, hints)[0], lengths=lengths)


def read_weights(table: Table, columns: Sequence[int], hints: Hints) -> list[NDArray[np.float64]]:
    weights = read_numbers(table, columns, hints.decimal)
    for column, values in zip(columns, weights, strict=True):
        if (row := first_where(values < 0)) is not None:
            raise table.fault(row, f"the weight {table.cell(row, column)} is negative")
    return weights


def read_adjacency(text: str, separator: str) -> Network:
    """In each row a node, and then the nodes that it links to."""
    lists = [[cell for cell in row.cells if cell] for row in rows(text, separator)]
    if not lists:
        raise InputError("it holds only separators")
    sources = [cells[0].removesuffix(":") or cells[0] for cells in lists]
    targets = [cell for cells in lists for cell in cells[1:]]
    columns = [pa.chunked_array([cells], pa.string()) for cells in (sources, targets)]
    names, ends = number_nodes(columns)
    return network(names, [ends[0].repeat([len(cells) - 1 for cells in lists]), ends[1]])


def _edge_columns(table: Table, hints: Hints) -> list[int]:
    if hints.columns:
        if len(hints.columns) not in (2, 3):
            raise InputError("--columns takes a source, a target and perhaps a weight")
        return table.choose(hints.columns)
    if len(table.columns) < 2:
        raise table.fault(0, "an edge takes a source and a target, and this row has one value")
    header = table.layout.header
    if not header:
        if len(table.columns) > 2 and table.cell(0, 2).startswith("{'"):
            raise table.fault(
                0, "NetworkX's attributes cannot be read; save with write_weighted_edgelist"
            )
        return [0, 1, 2] if 2 in table.layout.numeric else [0, 1]
    names = [plain_name(name) for name in header]
    # pandas and R put the rows' numbers first, in a column without a name.
    ends = edge_ends(header) or ((1, 2) if len(names) > 2 and not names[0] else (0, 1))
    weights = [
        column
        for column, name in enumerate(names)
        if column not in ends and (_WEIGHT.match(name) or _LENGTH.match(name))
    ]
    return [*ends, *weights[:1]]


def _heads_the_rest(table: Table, names: Names, ends: Sequence[NDArray[np.int32]]) -> bool:
    """Whether the first row counts the others. Refuses one that may as well be a header."""
    if len(table) < 3:
        return False
    first = [int(column[0]) for column in ends]
    if names.dtype != object and names[first[1]] != len(table) - 1:
        return False
    elsewhere = [any((column[1:] == node).any() for column in ends) for node in first]
    line = " ".join(table.layout.first.cells)
    if names.dtype == object and not looks_numeric(names[first[0]]):
        if any(elsewhere) or 2 in table.layout.numeric:
            return False
        raise table.fault(0, f"{line!r} may be an edge or the columns' names; {_HEADER_OR_NOT}")
    if str(names[first[1]]) != str(len(table) - 1) or not str(names[first[0]]).isdecimal():
        return False
    others = np.delete(names, [n for n, seen in zip(first, elsewhere, strict=True) if not seen])
    declared = int(names[first[0]])
    if declared == len(others) and (len(table) > 100 or not all(elsewhere)):
        return True
    if declared == len(others) or (names.dtype != object and declared >= others[-1]):
        raise table.fault(
            0, f"{line!r} may be an edge, or a header that counts nodes and edges; {_HEADER_OR_NOT}"
        )
    return False


def _refuse_a_stray_name(table: Table, names: Names, ends: Sequence[NDArray[np.int32]]) -> None:
    """Among numbered nodes, a "Total" or an "n/a" is no node."""
    if names.dtype != object:
        return
    if sum((column == ends[0][-1]).sum() for column in ends) == 1:
        table.refuse_totals(names[ends[0][-1]])
    strays = [node for node, name in enumerate(names) if not name.isdecimal()]
    if 0 < len(strays) <= 2 and len(names) > 2 * len(strays) + 1:
        row = first_where(np.isin(ends, strays).any(axis=0)) or 0
        name = next(names[column[row]] for column in ends if column[row] in strays)
        raise table.fault(
            row,
            f"{name!r} is not a whole number as the other nodes are; "
            "if it is a node, name the columns, as in --columns 1,2",
        )
