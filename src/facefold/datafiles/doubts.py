"""Rows and names in an edge list that may not be what they seem."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from facefold.datafiles.data import Names
from facefold.datafiles.numbers import looks_numeric
from facefold.datafiles.table import Table

Ends = Sequence[NDArray[np.int32]]

_FEW = 2
_HEADER_OR_NOT = "say which with --header or --no-header"
_IF_MEANT = "if that is meant, say --exact-names"


def starts_with_counts(table: Table, names: Names, ends: Ends) -> bool:
    """Whether the first row gives the numbers of nodes and edges, as many published lists do."""
    first = [int(column[0]) for column in ends]
    nodes, edges = (str(names[node]) for node in first)
    if len(table) < 3 or edges != str(len(table) - 1) or not nodes.isdecimal() or len(nodes) > 18:
        return False
    only_there = [node for node in first if not _recurs(node, ends)]
    others = np.delete(names, only_there)
    if int(nodes) == len(others) and (only_there or len(table) > 100):
        return True
    if int(nodes) == len(others) or (names.dtype != object and int(nodes) >= others[-1]):
        raise table.fault(
            0, f"'{nodes} {edges}' may be an edge, or count the nodes and edges; {_HEADER_OR_NOT}"
        )
    return False


def refuse_a_possible_header(table: Table, names: Names, ends: Ends) -> None:
    """Among named nodes, only recurring shows that the first row's names are nodes too."""
    first = [int(column[0]) for column in ends]
    if names.dtype != object or table.layout.numeric or looks_numeric(names[first[0]]):
        return
    if len(table) + len(table.columns) > 3 and not any(_recurs(node, ends) for node in first):
        line = " ".join(table.layout.first.cells)
        raise table.fault(
            0,
            f"{line!r} may be an edge or the columns' names; {_HEADER_OR_NOT}, "
            "or for a list of names say --as words",
        )


def refuse_slips(table: Table, names: Names, ends: Ends) -> None:
    """A total, a word among numbers, or a second spelling. Many of one sort are no slip."""
    if names.dtype != object:
        return
    if sum((column == ends[0][-1]).sum() for column in ends) == 1:
        table.refuse_totals(names[ends[0][-1]])
    texts = pa.array(names, pa.string())
    strays = np.flatnonzero(~np.asarray(pc.ascii_is_decimal(texts)))
    if 0 < len(strays) <= _FEW and len(names) > 2 * len(strays) + 1:
        cause = f"{names[strays[0]]!r} is not a whole number, as the other nodes are"
        raise table.fault(_first_row(strays[0], ends), f"{cause}; {_IF_MEANT}")

    loose = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(texts, "NFKC")), ".")
    spellings = np.asarray(pc.dictionary_encode(loose).indices)
    shared = np.flatnonzero(np.bincount(spellings) > 1)
    if 0 < len(shared) <= _FEW:
        twins = np.flatnonzero(spellings == shared[0])[:2]
        row = max(_first_row(node, ends) for node in twins)
        cause = f"{names[twins[0]]!r} and {names[twins[1]]!r} would be two nodes"
        raise table.fault(row, f"{cause}; {_IF_MEANT}")


def _recurs(node: int, ends: Ends) -> bool:
    return any((column[1:] == node).any() for column in ends)


def _first_row(node: int, ends: Ends) -> int:
    return int(((ends[0] == node) | (ends[1] == node)).argmax())
