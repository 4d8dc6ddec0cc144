"""Machine instructions that Numba has no name for, and helpers to write such in LLVM code."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _intrinsic

I32, I64 = ir.IntType(32), ir.IntType(64)


def data_of(context: Any, builder: Any, kinds: Any, arrays: Any) -> list[Any]:
    """Pointers to the first items of Numba arrays."""
    pairs = zip(kinds, arrays, strict=True)
    return [context.make_array(kind)(context, builder, array).data for kind, array in pairs]


def load(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer()), align=1)


def store(builder: Any, value: Any, pointer: Any, index: Any) -> None:
    address = builder.bitcast(builder.gep(pointer, [index]), value.type.as_pointer())
    builder.store(value, address, align=1)


def spread(builder: Any, value: Any, width: int) -> Any:
    """A vector with `value` in every lane."""
    vector = builder.insert_element(ir.VectorType(value.type, width)(None), value, I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(I32, width)(None))


def call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    """Emits a call of one of LLVM's own functions."""
    signature = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts to load `array.flat[index]` into the cache. An index out of range is harmless."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        (data,) = data_of(context, builder, [array], args[:1])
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
