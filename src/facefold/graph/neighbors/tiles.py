"""The innermost loop, written as LLVM vector code: ROWS codes against a panel of LANES codes.

Numba's vectoriser cannot keep a tile of sums in registers or pick the 8-bit dot product. Every
variant below computes the same integers; they differ in speed alone.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen

from facefold.graph._intrinsics import I32, I64, call, data_of, intrinsic, load, spread, store

_TARGET = numba.config.CPU_FEATURES
_FEATURES = set((codegen.get_host_cpu_features() if _TARGET is None else _TARGET).split(","))
_WIDTH, _VECTORS = (16, 4) if "+avx512bw" in _FEATURES else (8, 2)
_VNNI = ("+avx512vnni" if _WIDTH == 16 else "+avxvnni") in _FEATURES

ROWS = 4
LANES = _WIDTH * _VECTORS
LANE_FLIP = 0x80808080 if _VNNI else 0
"""VNNI multiplies unsigned bytes by signed ones, so it wants a panel's codes raised by 128."""
HISTORY_STEP = 32
PADDING = 16
"""Vectors and codes are filled up with zeros to a multiple of this length."""

# The columns of a point's facts, which are also the rows of a panel's facts.
STEP, NORM, ERROR, REACH, CODE_SUM, FACTS = 0, 1, 2, 3, 4, 8

_INTS = ir.VectorType(I32, _WIDTH)
_FLOATS = ir.VectorType(ir.FloatType(), _WIDTH)
_BYTES = ir.VectorType(ir.IntType(8), 4 * _WIDTH)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * _WIDTH)


_spread = partial(spread, width=_WIDTH)


def _add_pairs(builder: Any, vector: Any) -> Any:
    half = vector.type.count // 2
    picks = (ir.VectorType(I32, half)(list(range(odd, 2 * half, 2))) for odd in (0, 1))
    return builder.add(*(builder.shuffle_vector(vector, vector, pick) for pick in picks))


def _add_products(builder: Any, total: Any, lanes: Any, row: Any) -> Any:
    """Adds to each 32-bit sum the four products of the bytes in its place."""
    bits = 32 * _WIDTH
    if _VNNI:
        factors = (builder.bitcast(side, _BYTES) for side in (lanes, row))
        return call(builder, f"llvm.x86.avx512.vpdpbusd.{bits}", _INTS, total, *factors)
    if "+avx2" in _FEATURES:
        name = "llvm.x86.avx512.pmaddw.d.512" if bits == 512 else "llvm.x86.avx2.pmadd.wd"
        for shift in (0, 8):  # the odd bytes, then the even ones
            raised = (
                builder.shl(builder.bitcast(s, _SHORTS), _SHORTS(shift)) for s in (lanes, row)
            )
            factors = (builder.ashr(side, _SHORTS(8)) for side in raised)
            total = builder.add(total, call(builder, name, _INTS, *factors))
        return total
    wide = ir.VectorType(ir.IntType(16), 4 * _WIDTH)
    products = builder.mul(*(builder.sext(builder.bitcast(s, _BYTES), wide) for s in (lanes, row)))
    pairs = builder.sext(_add_pairs(builder, products), ir.VectorType(I32, 2 * _WIDTH))
    return builder.add(total, _add_pairs(builder, pairs))


class _Tile:
    """Emits the code for the rows `ids[first : first + ROWS]`; past the end, the last repeats."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        first, *values = args
        ids, codes, facts, panel, lane_facts, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[1:], values, strict=True)
        )
        self.panel, self.lane_facts, self.out = panel.data, lane_facts.data, out.data
        self.words = builder.extract_value(codes.shape, 1)
        last = builder.sub(ids.nitems, I64(1))
        self.places, self.codes, self.facts = [], [], []
        for row in range(ROWS):
            place = call(builder, "llvm.smin.i64", I64, builder.add(first, I64(row)), last)
            point = builder.zext(load(builder, ids.data, place, I32), I64)
            self.places.append(place)
            self.codes.append(builder.gep(codes.data, [builder.mul(point, self.words)]))
            self.facts.append(builder.gep(facts.data, [builder.mul(point, I64(FACTS))]))

    def row_fact(self, row: int, fact: int, kind: Any = _FLOATS) -> Any:
        return _spread(self.builder, load(self.builder, self.facts[row], I64(fact), kind.element))

    def lane_fact(self, vector: int, fact: int) -> Any:
        return load(self.builder, self.lane_facts, I64(fact * LANES + vector * _WIDTH), _FLOATS)

    def squares(self) -> Iterator[tuple[int, int, Any]]:
        """(row, vector, the squared distances between that row's code and those lanes' codes)."""
        builder = self.builder
        for (row, vector), total in self._dots().items():
            dots = builder.sitofp(builder.load(total), _FLOATS)
            dots = builder.fmul(dots, self.lane_fact(vector, STEP))
            norms = builder.fadd(self.row_fact(row, NORM), self.lane_fact(vector, NORM))
            factor = builder.fmul(self.row_fact(row, STEP), _FLOATS(-2.0))
            yield (
                row,
                vector,
                call(builder, f"llvm.fmuladd.v{_WIDTH}f32", _FLOATS, dots, factor, norms),
            )

    def _dots(self) -> dict[tuple[int, int], Any]:
        builder, totals = self.builder, {}
        for row in range(ROWS):
            start = builder.mul(self.row_fact(row, CODE_SUM, _INTS), _INTS(-128 if _VNNI else 0))
            for vector in range(_VECTORS):
                totals[row, vector] = cgutils.alloca_once_value(builder, start)
        with cgutils.for_range(builder, self.words) as loop:
            line = builder.gep(self.panel, [builder.mul(loop.index, I64(LANES))])
            lanes = [load(builder, line, I64(v * _WIDTH), _INTS) for v in range(_VECTORS)]
            rows = [_spread(builder, load(builder, c, loop.index, I32)) for c in self.codes]
            for (row, vector), total in totals.items():
                added = _add_products(builder, builder.load(total), lanes[vector], rows[row])
                builder.store(added, total)
        return totals


@intrinsic
def mark_near(
    _: Any, first: Any, ids: Any, codes: Any, facts: Any, panel: Any, lane_facts: Any, masks: Any
) -> Any:
    """Sets bit `lane` of `masks[row]` where either point may be in the other's reach."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        tile = _Tile(context, builder, signature, args)
        bits = [I64(0)] * ROWS
        for row, vector, square in tile.squares():
            one = builder.fadd(tile.lane_fact(vector, REACH), tile.row_fact(row, ERROR))
            other = builder.fadd(tile.row_fact(row, REACH), tile.lane_fact(vector, ERROR))
            reach = builder.select(builder.fcmp_ordered(">", one, other), one, other)
            near = builder.fcmp_ordered("<=", square, builder.fmul(reach, reach))
            near = builder.zext(builder.bitcast(near, ir.IntType(_WIDTH)), I64)
            bits[row] = builder.or_(bits[row], builder.shl(near, I64(vector * _WIDTH)))
        for row in range(ROWS):
            store(builder, bits[row], tile.out, I64(row))

    return types.void(types.int64, ids, codes, facts, panel, lane_facts, masks), emit


@intrinsic
def keep_closest(
    _: Any, first: Any, ids: Any, codes: Any, facts: Any, panel: Any, lane_facts: Any, places: Any
) -> Any:
    """Where a row beats a lane's squared REACH, lowers that and notes the row in `places`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        tile = _Tile(context, builder, signature, args)
        best = [tile.lane_fact(vector, REACH) for vector in range(_VECTORS)]
        where = [load(builder, tile.out, I64(v * _WIDTH), _INTS) for v in range(_VECTORS)]
        for row, vector, square in tile.squares():
            closer = builder.fcmp_ordered("<", square, best[vector])
            place = _spread(builder, builder.trunc(tile.places[row], I32))
            best[vector] = builder.select(closer, square, best[vector])
            where[vector] = builder.select(closer, place, where[vector])
        for vector in range(_VECTORS):
            store(builder, best[vector], tile.lane_facts, I64(REACH * LANES + vector * _WIDTH))
            store(builder, where[vector], tile.out, I64(vector * _WIDTH))

    return types.void(types.int64, ids, codes, facts, panel, lane_facts, places), emit


@intrinsic
def shared_cells(_: Any, history: Any, one: Any, other: Any) -> Any:
    """A bit for each of the HISTORY_STEP entries from two flat positions: equal and not zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (data,) = data_of(context, builder, [history], args[:1])
        kind = ir.VectorType(ir.IntType(16), HISTORY_STEP)
        a, b = (load(builder, data, position, kind) for position in args[1:])
        same = builder.and_(
            builder.icmp_unsigned("==", a, b), builder.icmp_unsigned("!=", a, kind(None))
        )
        return builder.bitcast(same, ir.IntType(HISTORY_STEP))

    return types.uint32(history, types.int64, types.int64), emit


@intrinsic
def squared_distance(_: Any, a: Any, i: Any, a_scale: Any, b: Any, j: Any, b_scale: Any) -> Any:
    """|a[i] * a_scale - b[j] * b_scale|**2: the same bits either way round, and 0 for equals."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        real, name = args[2].type, f"v{_WIDTH}f{a.dtype.bitwidth}"
        kind = ir.VectorType(real, _WIDTH)
        arrays = [context.make_array(a)(context, builder, args[at]) for at in (0, 3)]
        size = builder.extract_value(arrays[0].shape, 1)
        rows = [
            builder.gep(x.data, [builder.mul(n, size)])
            for x, n in zip(arrays, args[1::3], strict=True)
        ]
        scales = [_spread(builder, scale) for scale in args[2::3]]
        total = cgutils.alloca_once_value(builder, kind(None))
        with cgutils.for_range_slice(builder, I64(0), size, I64(_WIDTH)) as (at, _):
            sides = (load(builder, row, at, kind) for row in rows)
            gap = builder.fsub(*(builder.fmul(*pair) for pair in zip(sides, scales, strict=True)))
            builder.store(builder.fadd(builder.load(total), builder.fmul(gap, gap)), total)
        result = call(
            builder, f"llvm.vector.reduce.fadd.{name}", real, real(0), builder.load(total)
        )
        result.fastmath.add("reassoc")
        return result

    return a.dtype(a, types.int64, a.dtype, b, types.int64, a.dtype), emit
