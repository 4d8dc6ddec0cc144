"""Counting one node's votes in vector registers, as LLVM code that any CPU can run.

A ballot is a label in `names` and a weight in `values`. `names` and `totals` must have room up to
the next multiple of `WIDTH` past `count`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from facefold.graph._intrinsics import I32, I64, call, data_of, intrinsic, load, spread, store

WIDTH = 16
BLANK = 2**31 - 1
"""A name that cannot be elected."""

_NAMES = ir.VectorType(I32, WIDTH)
_WIDE = ir.VectorType(I64, WIDTH)
_VOTES = ir.VectorType(ir.DoubleType(), WIDTH)


@intrinsic
def tally(_: Any, names: Any, values: Any, totals: Any, count: Any) -> Any:
    """Sets `totals[i]` to the sum of the values of all ballots that name what ballot i does.

    That is quadratic, and still faster than a hash table for up to some dozens of ballots.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        names, values, totals = data_of(context, builder, signature.args[:3], args[:3])
        with cgutils.for_range_slice(builder, I64(0), args[3], I64(WIDTH)) as (first, _):
            mine = load(builder, names, first, _NAMES)
            total = cgutils.alloca_once_value(builder, _VOTES(None))
            with cgutils.for_range(builder, args[3]) as loop:
                name = spread(builder, load(builder, names, loop.index, I32), WIDTH)
                value = builder.load(builder.gep(values, [loop.index]))
                value = spread(builder, builder.fpext(value, _VOTES.element), WIDTH)
                before, same = builder.load(total), builder.icmp_unsigned("==", mine, name)
                builder.store(builder.select(same, builder.fadd(before, value), before), total)
            store(builder, builder.load(total), totals, first)

    return types.void(names, values, totals, types.int64), emit


@intrinsic
def elect(_: Any, names: Any, totals: Any, count: Any, own: Any, chance: Any) -> Any:
    """The name with the largest total above 0, or else `own`.

    Among equals `own` wins, and otherwise the one whose hash with `chance` is highest, which does
    not depend on the order of the ballots.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        names, totals = data_of(context, builder, signature.args[:2], args[:2])
        count, own, chance = args[2:]

        def votes_from(first: Any) -> Any:
            left = spread(builder, builder.trunc(builder.sub(count, first), I32), WIDTH)
            there = builder.icmp_signed("<", _NAMES(list(range(WIDTH))), left)
            valid = builder.icmp_unsigned("!=", load(builder, names, first, _NAMES), _NAMES(BLANK))
            there = builder.and_(there, valid)
            # Floats that are not negative order as their bits do.
            return builder.select(there, load(builder, totals, first, _WIDE), _WIDE(None))

        def raise_to(best: Any, candidates: Any) -> None:
            top = call(builder, f"llvm.vector.reduce.umax.v{WIDTH}i64", I64, candidates)
            builder.store(call(builder, "llvm.umax.i64", I64, builder.load(best), top), best)

        most = cgutils.alloca_once_value(builder, I64(1))
        with cgutils.for_range_slice(builder, I64(0), count, I64(WIDTH)) as (first, _):
            raise_to(most, votes_from(first))
        winner = cgutils.alloca_once_value(builder, builder.zext(own, I64))
        with cgutils.for_range_slice(builder, I64(0), count, I64(WIDTH)) as (first, _):
            name = load(builder, names, first, _NAMES)
            draw = builder.add(name, spread(builder, chance, WIDTH))
            for factor in (0x7FEB352D, 0x2C1B3C6D):
                draw = builder.mul(
                    builder.xor(draw, builder.lshr(draw, _NAMES(15))), _NAMES(factor)
                )
            draw = builder.or_(builder.lshr(draw, _NAMES(1)), _NAMES(1))
            is_own = builder.icmp_unsigned("==", name, spread(builder, own, WIDTH))
            draw = builder.zext(builder.select(is_own, _NAMES(-1), draw), _WIDE)
            ticket = builder.or_(builder.shl(draw, _WIDE(32)), builder.zext(name, _WIDE))
            bar = spread(builder, builder.load(most), WIDTH)
            leads = builder.icmp_unsigned("==", votes_from(first), bar)
            raise_to(winner, builder.select(leads, ticket, _WIDE(None)))
        return builder.trunc(builder.load(winner), I32)

    return types.uint32(names, totals, types.int64, types.uint32, types.uint32), emit
