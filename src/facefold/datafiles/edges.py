"""Edge lists and adjacency lists."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from facefold.datafiles import doubts
from facefold.datafiles.data import Names, Network
from facefold.datafiles.hints import Hints
from facefold.datafiles.layout import edge_ends, plain_name
from facefold.datafiles.nodes import number_nodes
from facefold.datafiles.numbers import first_where, read_numbers
from facefold.datafiles.rows import rows
from facefold.datafiles.table import Table
from facefold.errors import InputError
from facefold.records import Notify

_LENGTH = re.compile("dist|length|cost")
_WEIGHT = re.compile("(edge)?(weight|w$|value|count|strength|score|similarity|affinity)")
_NO_WEIGHT = re.compile("time|date|year|type|label|^ts$|^key$|^index$|id$|^$")


def network(
    names: Names,
    ends: Sequence[NDArray[np.int32]],
    weights: NDArray[np.float64] | None = None,
    *,
    lengths: bool = False,
) -> Network:
    weights = np.broadcast_to(1.0, len(ends[0])) if weights is None else weights
    return Network(names, sparse.coo_array((weights, tuple(ends)), (len(names),) * 2), lengths)


def read_edges(table: Table, hints: Hints, notify: Notify) -> Network:
    """A source and a target in each row, and perhaps a weight."""
    source, target, *weight = used = _edge_columns(table, hints)
    names, ends = number_nodes([table.columns[source], table.columns[target]])
    if names[0] == "":
        row = int(np.minimum(*ends).argmin())
        raise table.fault(row, "an edge takes a source and a target, and one is missing")
    arrows = table.has_arrows()
    if hints.header is None and not table.layout.header and not arrows:
        doubts.refuse_a_possible_header(table, names, ends)
    unsaid = hints.header is None and not edge_ends(table.layout.header) and not arrows
    if unsaid and doubts.starts_with_counts(table, names, ends):
        notify(f"line {table.layout.first.line} is taken for the counts of nodes and edges")
        table = table.without_first_row()
        names, ends = number_nodes([table.columns[source], table.columns[target]])
    if not hints.exact_names:
        doubts.refuse_slips(table, names, ends)
    table.note_unused(used + [1] * arrows, notify)
    if not weight:
        return network(names, ends)
    notify(f"the weights are in {table.title(weight[0])}")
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
    if table.has_arrows():
        return [0, 2, 3] if 3 in table.layout.numeric else [0, 2]
    header = table.layout.header
    if not header:
        if table.has_attributes():
            raise table.fault(
                0, "NetworkX's attributes cannot be read; save with write_weighted_edgelist"
            )
        return [0, 1, 2] if 2 in table.layout.numeric else [0, 1]
    names = [plain_name(name) for name in header]
    # pandas and R put the rows' numbers first, in a column without a name.
    ends = edge_ends(header) or ((1, 2) if len(names) > 2 and not names[0] else (0, 1))
    others = [column for column in range(len(names)) if column not in ends]
    weights = [c for c in others if _WEIGHT.match(names[c]) or _LENGTH.match(names[c])]
    numbers = [c for c in others if c in table.layout.numeric and not _NO_WEIGHT.search(names[c])]
    weights = weights or (numbers if len(numbers) == 1 else [])
    return [*ends, *weights[:1]]
