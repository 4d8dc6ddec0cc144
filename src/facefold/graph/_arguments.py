"""Checks of plain arguments, with messages that name the argument."""

import math
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from facefold.errors import InputError

Array = NDArray[Any]

MAX_BUILT_EDGES = 250_000_000


def number(value: Any, name: str, *, most: float = math.inf) -> float:
    """`value` as a float from 0 to `most`."""
    if not isinstance(value, Real) or not 0 <= float(value) <= most:
        allowed = "of 0 or more" if most == math.inf else f"from 0 to {most:g}"
        raise InputError(f"{name} must be a number {allowed}, not {value!r}")
    return float(value)


def whole(value: Any, name: str, *, least: int = 0) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}")
    return int(value)


def one_of(value: Any, name: str, literal: Any) -> None:
    if value not in get_args(literal):
        choices = " or ".join(map(repr, get_args(literal)))
        raise InputError(f"{name} must be {choices}, not {value!r}")


def real_array(values: Any, name: str) -> Array:
    """`values` as an array of booleans, integers or floats; no copy if it is one already."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries; fill them first")
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def float_array(values: Any, name: str) -> Array:
    """`values` in single precision if they came so, else in double."""
    array = real_array(values, name)
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def frozen(array: Array, dtype: Any = None) -> Array:
    """A contiguous read-only view: no kernel can alter it, and one compiled version serves all."""
    view: Array = np.require(array, dtype, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view


def check_edge_count(edges: int, remedy: str) -> None:
    """Refuses to build a graph that would fill the memory of a large computer."""
    if edges > MAX_BUILT_EDGES:
        raise InputError(
            f"the graph would have {edges:,} edges or more, and the limit is "
            f"{MAX_BUILT_EDGES:,}; {remedy}"
        )


def one_per_node(array: Array, name: str, nodes: int) -> Array:
    if array.shape != (nodes,):
        raise InputError(f"{name} must have one entry for each of {nodes} nodes, not {array.shape}")
    return array
