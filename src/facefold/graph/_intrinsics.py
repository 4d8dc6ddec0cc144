"""Single machine instructions that Numba has no name for."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _intrinsic

I32 = ir.IntType(32)


def call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    """Emits a call of one of LLVM's own functions."""
    signature = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts to load `array.flat[index]` into the cache. An index out of range is harmless."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.gep(data, [context.cast(builder, args[1], index, types.int64)])
        address = builder.bitcast(address, cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))

    return types.void(array, index), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a 64-bit word."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(word), emit
