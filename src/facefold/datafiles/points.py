"""Tables of measurements."""

import numpy as np

from facefold.datafiles.data import Points
from facefold.datafiles.hints import Hints
from facefold.datafiles.layout import plain_name
from facefold.datafiles.numbers import read_numbers
from facefold.datafiles.table import Table
from facefold.errors import InputError
from facefold.records import Notify

_NAMING = ("name", "id", "index", "", "unnamed0")
_CLASSIFYING = ("label", "class", "cluster", "group", "target")


def read_points(table: Table, hints: Hints, notify: Notify) -> Points:
    """The columns of numbers, but for ids and known classes, and a name for each row."""
    titles = dict(enumerate(map(plain_name, table.layout.header or ())))
    measured = table.choose(hints.columns) or [
        column
        for column in table.layout.numeric
        if titles.get(column) not in _NAMING + _CLASSIFYING
    ]
    if not measured:
        raise InputError("it has no column of measurements; choose some with --columns")
    others = [column for column in range(len(table.columns)) if column not in measured]
    naming = [column for name in _NAMING for column in others if titles.get(column) == name]
    naming = [column for column in naming if table.cell(0, column)]
    naming += [column for column in others if _names_each_row(table, column)]
    if others and others[0] == 0:
        table.refuse_totals(table.cell(len(table) - 1, 0))
    values = np.column_stack(read_numbers(table, measured, hints.decimal))
    if not hints.columns:
        table.note_unused(measured + naming[:1], notify)
    if naming:
        names = np.array(table.columns[naming[0]].to_pylist(), object)
    else:
        names = np.arange(1, len(table) + 1)
    return Points(names, values, tuple(table.name(c) or table.title(c) for c in measured))


def _names_each_row(table: Table, column: int) -> bool:
    distinct = len(table.columns[column].unique())
    return column not in table.layout.numeric and 2 * distinct > len(table)
