"""Edge lists and adjacency lists."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold.datafiles.data import Names, Network
from facefold.datafiles.hints import Hints
from facefold.datafiles.layout import looks_numeric, rows
from facefold.datafiles.table import Cells, Table, edge_ends, name_words, plain_name
from facefold.datafiles.text import comment_or_row
from facefold.errors import InputError
from facefold.records import Notify

_ARROWS = ("->", "-->", "=>", "→", "-", "--")
_HEADER_OR_NOT = "say which with `header=True` or `header=False`"
_IF_MEANT = "if that is meant, say `exact_names=True`"
_FEW_SLIPS = 2
# These match whole words of a column's name: a district is no distance, and a country no count.
_LENGTH = r"(edge ?)?(dist|distance|length|cost)s?\b"
_WEIGHT = rf"(edge ?)?(weight|w|value|count|strength|score|similarity|affinity)s?\b|{_LENGTH}"
_UNIT = "(( in)? (m|km|cm|mm|mi|miles|meters|metres|kg|usd|eur))?"
_NO_WEIGHT = (
    r"(time|stamp|date|years?|type|label)\b|\b(user|edge|row)?id\b|^(ts|key|index|unnamed|)$"
)
# Spreadsheets and NumPy write node 3 as 3.0 or 3.000e+00.
_SPELLED_INTEGER = re.compile(r"(0|[1-9][0-9]{0,14})(\.0*|(\.\d+)?[eE]\+?(0?\d|1[0-4]))?")


def network(
    names: Names, ends: NDArray[Any], weights: Any = None, lengths: bool = False
) -> Network:
    """`ends` has a row for each edge, with the places of its two nodes in `names`."""
    weights = np.ones(len(ends)) if weights is None else weights.ravel()
    places = tuple(ends.T.astype(np.int32))
    return Network(names, sparse.coo_array((weights, places), (len(names),) * 2), lengths)


def number_nodes(cells: Cells) -> tuple[Names, NDArray[Any]]:
    """The distinct names in rising order, and each cell's place among them.

    Names are integers if all are whole numbers; 007 and 7 stay two names.
    """
    with suppress(ValueError, OverflowError):
        whole = cells.astype(np.int64)
        digits = (10 ** np.arange(1, 19)).searchsorted(whole, "right") + 1
        if (np.strings.str_len(cells) == digits).all():  # Not so with 007, +7 or -7.
            if whole.max() > 4 * whole.size:
                return np.unique(whole, return_inverse=True)
            used = np.zeros(whole.max() + 1, bool)  # Much quicker than sorting them.
            used[whole] = True
            return np.flatnonzero(used), (used.cumsum(dtype=np.int32) - 1)[whole]
    seen: dict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(seen.__getitem__, cells.flat), np.int32).reshape(cells.shape)
    names = np.array(list(seen), object)
    if all(_SPELLED_INTEGER.fullmatch(name) and float(name).is_integer() for name in seen):
        names = names.astype(float).astype(np.int64)
    names, places = np.unique(names, return_inverse=True)
    return names, places[codes]


def read_adjacency(text: str, comments: dict[int, str], separator: str, hints: Hints) -> Network:
    """In each row a node, and then the nodes that it links to."""
    lists = [[cell for cell in cells if cell] for _, cells in rows(text, separator)]
    if not lists:
        raise InputError("it holds only separators")
    sources = [cells[0].removesuffix(":") or cells[0] for cells in lists]
    targets = [cell for cells in lists for cell in cells[1:]]
    names, nodes = number_nodes(np.array(sources + targets, np.dtypes.StringDType()))
    known = set(names) if hints.comments is None else set()
    for line, comment in comments.items():
        [(_, cells)] = rows(comment + "\n", separator, strict=False)
        if cells[0].strip("#%") and known & {cells[0].removesuffix(":"), *cells}:
            raise comment_or_row(line, cells[0])
    starts = nodes[: len(lists)].repeat([len(cells) - 1 for cells in lists])
    return network(names, np.column_stack([starts, nodes[len(lists) :]]))


def read_edges(table: Table, notify: Notify) -> Network:
    """A source and a target in each row, and perhaps a weight."""
    source, target, *weight = used = _edge_columns(table)
    names, ends = number_nodes(table.cells[:, [source, target]])
    arrows = has_arrows(table)
    if names[0] == "":
        raise table.fault(
            ends.argmin() // 2, "an edge takes a source and a target, and one is missing"
        )
    unsaid = table.hints.header is None and not edge_ends(table.header) and not arrows
    if unsaid and _starts_with_counts(table, names, ends):
        notify(f"line {table.lines[0]} is taken for the counts of nodes and edges")
        kept, ends = np.unique(ends[1:], return_inverse=True)
        table, names = table.select(slice(1, None)), names[kept]
    if names.dtype == object:
        if unsaid and not table.header and not table.numeric:
            _refuse_a_possible_header(table, ends)
        if not table.hints.exact_names:
            table.refuse_totals([source, target])
            _refuse_slips(table, names, ends)
    table.note_unused(used + [1] * arrows, notify)
    if not weight:
        return network(names, ends)
    notify(f"the weights are in {table.title(weight[0])}")
    lengths = bool(table.header and re.match(_LENGTH, name_words(table.header[weight[0]])))
    return network(names, ends, read_weights(table, weight), lengths)


def read_weights(table: Table, columns: Sequence[int]) -> NDArray[np.float64]:
    weights = table.numbers(columns)
    for row, place in np.argwhere(weights < 0)[:1]:
        raise table.fault(row, f"the weight {table.cells[row, columns[place]]} is negative")
    return weights


def has_arrows(table: Table) -> bool:
    """Whether the rows are edges written as `A -> B`."""
    starts_so = table.width > 2 and table.cells[0, 1] in _ARROWS
    return starts_so and bool((table.cells[:, 1] == table.cells[0, 1]).all())


def _edge_columns(table: Table) -> list[int]:
    if chosen := table.chosen():
        if len(chosen) not in (2, 3):
            raise InputError("`columns=...` takes a source, a target and perhaps a weight")
        return chosen
    if table.width < 2:
        raise table.fault(0, "an edge takes a source and a target, and this row has one value")
    if has_arrows(table) or not table.header:
        ends = [0, 1 + has_arrows(table)]
        return ends + [column for column in table.numeric if column == ends[1] + 1]
    # pandas and R put the rows' numbers first, in a column without a name.
    indexed = table.width > 2 and not plain_name(table.header[0])
    ends = edge_ends(table.header) or ([1, 2] if indexed else [0, 1])
    others = {c: name_words(name) for c, name in enumerate(table.header) if c not in ends}
    numbers = [c for c in others if c in table.numeric and not re.search(_NO_WEIGHT, others[c])]
    called = [c for c in others if re.fullmatch(rf"({_WEIGHT}){_UNIT}", others[c])]
    # Among several columns of numbers, `call count` or `cost center` is reason to ask.
    hinted = len(numbers) == 1 or any(re.search(rf"\b({_WEIGHT})", others[c]) for c in numbers)
    weights = [c for c in called if others[c] == "weight"] or called or numbers * hinted
    if len(weights) > 1:
        titles = " or ".join(map(table.title, weights[:5]))
        raise InputError(f"the weights may be in {titles}; say which with `columns=...`")
    return ends + weights


def _starts_with_counts(table: Table, names: Names, ends: NDArray[Any]) -> bool:
    """Whether the first row gives the numbers of nodes and edges, as many published lists do."""
    nodes, edges = map(str, names[ends[0]])
    if len(table) < 3 or edges != str(len(table) - 1) or not re.fullmatch(r"\d{1,18}", nodes):
        return False
    others = names[np.unique(ends[1:])]
    if int(nodes) == len(others) and (len(others) < len(names) or len(table) > 100):
        return True
    if int(nodes) == len(others) or (names.dtype != object and int(nodes) >= others[-1]):
        cause = f"'{nodes} {edges}' may be an edge, or count the nodes and edges"
        raise table.fault(0, f"{cause}; {_HEADER_OR_NOT}")
    return False


def _refuse_a_possible_header(table: Table, ends: NDArray[Any]) -> None:
    """Among named nodes, only recurring shows that the first row's names are nodes too."""
    first = table.cells[0]
    if (
        len(table) + table.width > 3
        and not looks_numeric(first[0])
        and not np.isin(ends[1:], ends[0]).any()
    ):
        raise table.fault(
            0,
            f"{' '.join(first)!r} may be an edge or the columns' names; {_HEADER_OR_NOT}, "
            'or for a list of names say `kind="words"`',
        )


def _refuse_slips(table: Table, names: Names, ends: NDArray[Any]) -> None:
    """A word among numbers, or a second spelling. Many of one sort are no slip."""
    strays = [node for node, name in enumerate(names) if not name.isdecimal()]
    if 0 < len(strays) <= _FEW_SLIPS and len(names) > 2 * len(strays) + 1:
        cause = f"{names[strays[0]]!r} is not a whole number, as the other nodes are"
        raise table.fault((ends == strays[0]).argmax() // 2, f"{cause}; {_IF_MEANT}")
    loose = list(map(_loosely, names))
    shared = [name for name, times in Counter(loose).items() if times > 1]
    if 0 < len(shared) <= _FEW_SLIPS:
        twins = [node for node, name in enumerate(loose) if name == shared[0]][:2]
        cause = f"{names[twins[0]]!r} and {names[twins[1]]!r} would be two nodes"
        row = max((ends == node).argmax() // 2 for node in twins)
        raise table.fault(row, f"{cause}; {_IF_MEANT}")


def _loosely(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).lower().rstrip(".")
    return plain.replace("\u2019", "'").replace("\u2013", "-")
