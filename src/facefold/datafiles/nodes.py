"""From the names at the ends of edges to node numbers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from facefold.datafiles.data import Names
from facefold.datafiles.numbers import Column, floats, matches

Numbered = tuple[Names, list[NDArray[np.int32]]]


def number_nodes(columns: Sequence[Column]) -> Numbered:
    """The distinct names in rising order, and each cell's place among them.

    Names are integers if all are plain whole numbers; 007 and 7 stay two names.
    """
    with ThreadPoolExecutor() as pool:
        integers = [ends for ends in pool.map(_plain_integers, columns) if ends is not None]
        if len(integers) == len(columns):
            return number_integers(integers)
        encoded = list(pool.map(_encoded, columns))

    joined = pc.dictionary_encode(pa.concat_arrays([column.dictionary for column in encoded]))
    names, places = _sorted_names(joined.dictionary)
    places = places.astype(np.int32)[np.asarray(joined.indices)]
    parts = np.split(places, np.cumsum([len(column.dictionary) for column in encoded[:-1]]))
    return names, [part[np.asarray(c.indices)] for part, c in zip(parts, encoded, strict=True)]


def number_integers(columns: Sequence[NDArray[Any]]) -> Numbered:
    largest = max(int(ends.max(initial=0)) for ends in columns)
    if largest > 4 * sum(map(len, columns)):
        names = np.unique(np.concatenate(columns))
        return names, [names.searchsorted(ends).astype(np.int32) for ends in columns]
    # Ids are seldom sparse, and a table of them is many times faster than sorting.
    used = np.zeros(largest + 1, bool)
    for ends in columns:
        used[ends] = True
    if used.all():
        return np.arange(largest + 1), [ends.astype(np.int32, copy=False) for ends in columns]
    places = np.cumsum(used, dtype=np.int32) - 1
    return np.flatnonzero(used), [places[ends] for ends in columns]


def _plain_integers(cells: Column) -> NDArray[Any] | None:
    for kind in (np.int32, np.int64):
        values, filled = np.empty(len(cells), kind), 0
        try:
            for chunk in cells.chunks:
                values[filled : filled + len(chunk)] = chunk.cast(pa.from_numpy_dtype(kind))
                filled += len(chunk)
                # The cast also takes 007, 0x1F and -0, which all sort before "1".
                if set(chunk.filter(pc.less(chunk, "1")).unique().to_pylist()) - {"0"}:
                    return None
        except pa.ArrowInvalid:
            continue
        return values
    return None


def _encoded(cells: Column) -> Column:
    return pc.dictionary_encode(cells.combine_chunks())


def _sorted_names(names: Column) -> tuple[Names, NDArray[np.intp]]:
    # Spreadsheets and NumPy write node 3 as 3.0 or 3.000e+00.
    if matches(names, r"^(0|[1-9]\d{0,14})(\.0*|(\.\d+)?[eE]\+?\d\d?)?$").all():
        values = floats(names)
        if (values < 1e15).all() and (values == values.round()).all():
            return np.unique(values.astype(np.int64), return_inverse=True)
    order = np.asarray(pc.sort_indices(names))
    return np.array(names.take(order).to_pylist(), object), order.argsort()
