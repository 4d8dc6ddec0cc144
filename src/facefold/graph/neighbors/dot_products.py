"""The search's innermost loop: the dot products of ROWS codes with a panel of LANES codes.

`_by_loops` says what it computes. `_by_instructions` computes the same, and is the one piece of
facefold that is written in LLVM's language, through `numba.extending` and `llvmlite.ir`. Processors
multiply and add four bytes in one step, but Numba does not choose that instruction and BLAS has no
integers: see "Why one loop is written by hand" in docs/performance-methods.md for what they cost.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.extending import intrinsic

from facefold.graph._arguments import Array
from facefold.graph._compiling import helper

_INSTRUCTIONS = {  # By the feature that has it: LLVM's name, and the sums in a register.
    "+avx512vnni": ("llvm.x86.avx512.vpdpbusd.512", 16),
    "+avx512bw": ("llvm.x86.avx512.pmaddw.d.512", 16),
    "+avxvnni": ("llvm.x86.avx512.vpdpbusd.256", 8),
    "+avx2": ("llvm.x86.avx2.pmadd.wd", 8),
    "+dotprod": ("llvm.aarch64.neon.sdot.v4i32.v16i8", 4),
}


def _features() -> list[str]:
    """Those of the processor that Numba compiles for, which its documented settings can change."""
    listed = numba.config.CPU_FEATURES
    if listed is None:
        try:
            listed = binding.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot list them on every system.
            listed = ""
        name = numba.config.CPU_NAME or binding.get_host_cpu_name()
        if name.startswith(("apple-m", "neoverse-", "oryon-")):
            listed += ",+dotprod"  # These ARM families all have it, and LLVM does not list it.
    return [one for one in listed.split(",") if numba.config.ENABLE_AVX or "avx" not in one]


_FEATURES = _features()
_INSTRUCTION, _WIDTH = next((_INSTRUCTIONS[f] for f in _INSTRUCTIONS if f in _FEATURES), ("", 4))
_REGISTERS = 2 if _WIDTH == 8 else 4  # for each row; AVX2 has only 16 in all

ROWS, LANES = 4, 64
RAISE = 128 if "vpdpbusd" in _INSTRUCTION else 0
"""What a panel's bytes must be raised by, for the instruction that takes them as unsigned."""

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_SUMS = ir.VectorType(_I32, _WIDTH)


@helper
def _by_loops(codes: Array, points: Any, starts: Any, panel: Array, dots: Array) -> None:
    """`dots[row, lane] = starts[row] + codes[points[row]] @ panel[:, lane]`, byte by byte."""
    for row in range(ROWS):
        for lane in range(LANES):
            dots[row, lane] = starts[row]
        for word in range(len(panel)):
            ours = codes[points[row], word]
            for lane in range(panel.shape[1]):
                for shift in range(0, 32, 8):
                    dots[row, lane] += np.int8(ours >> shift) * np.int8(panel[word, lane] >> shift)


@helper
def _by_instructions(codes: Array, points: Any, starts: Any, panel: Array, dots: Array) -> None:
    _tile(codes.ctypes.data, points, starts, panel.ctypes.data, len(panel), dots.ctypes.data)


dot_products = _by_instructions if _INSTRUCTION else _by_loops


@intrinsic  # type: ignore[untyped-decorator]
def _tile(_: Any, codes: Any, points: Any, starts: Any, panel: Any, words: Any, dots: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        _emit_tile(builder, *args)

    return numba.void(codes, points, starts, panel, words, dots), emit


def _emit_tile(
    builder: Any, codes: Any, points: Any, starts: Any, panel: Any, words: Any, dots: Any
) -> None:
    """`_by_loops` with the words outermost, to keep the sums in registers. Arrays are addresses."""

    def at(address: Any, word: Any, kind: Any) -> Any:
        return builder.inttoptr(builder.add(address, builder.shl(word, _I64(2))), kind.as_pointer())

    def spread(value: Any) -> Any:
        first = builder.insert_element(_SUMS(None), value, _I32(0))
        return builder.shuffle_vector(first, first, _SUMS(None))

    rows = [builder.mul(builder.extract_value(points, row), words) for row in range(ROWS)]
    initial = [spread(builder.extract_value(starts, row)) for row in range(ROWS)]
    for first in range(0, LANES, _REGISTERS * _WIDTH):
        lanes = range(first, first + _REGISTERS * _WIDTH, _WIDTH)
        before = builder.block
        loop, after = builder.append_basic_block(), builder.append_basic_block()
        builder.branch(loop)
        builder.position_at_end(loop)
        word = builder.phi(_I64)
        sums = {(row, lane): builder.phi(_SUMS) for row in range(ROWS) for lane in lanes}
        line, totals = builder.mul(word, _I64(LANES)), {}
        for (row, lane), total in sums.items():
            theirs = builder.load(at(panel, builder.add(line, _I64(lane)), _SUMS), align=4)
            ours = spread(builder.load(at(codes, builder.add(rows[row], word), _I32)))
            totals[row * LANES + lane] = added = _add_products(builder, total, theirs, ours)
            total.add_incoming(initial[row], before)
            total.add_incoming(added, loop)
        following = builder.add(word, _I64(1))
        word.add_incoming(_I64(0), before)
        word.add_incoming(following, loop)
        builder.cbranch(builder.icmp_signed("<", following, words), loop, after)
        builder.position_at_end(after)
        for place, total in totals.items():
            builder.store(total, at(dots, _I64(place), _SUMS), align=4)


def _add_products(builder: Any, total: Any, *factors: Any) -> Any:
    """Adds to each 32-bit sum the four products of the bytes in its place."""

    def call(*args: Any) -> Any:
        signature = ir.FunctionType(_SUMS, [arg.type for arg in args])
        return builder.call(builder.module.declare_intrinsic(_INSTRUCTION, fnty=signature), args)

    if "pmadd" not in _INSTRUCTION:
        signed_bytes = ir.VectorType(ir.IntType(8), 4 * _WIDTH)
        return call(total, *(builder.bitcast(factor, signed_bytes) for factor in factors))
    shorts = ir.VectorType(ir.IntType(16), 2 * _WIDTH)
    for shift in (0, 8):  # This one multiplies 16 bits: the odd bytes, then the even ones.
        raised = (builder.shl(builder.bitcast(f, shorts), shorts(shift)) for f in factors)
        total = builder.add(total, call(*(builder.ashr(side, shorts(8)) for side in raised)))
    return total
