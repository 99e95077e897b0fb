"""Lets a Numba loop over scattered vectors ask for the coming ones early.

Such loops spend three quarters of their time waiting for memory, and Numba has no prefetch.
"""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from slatehouse.arrays import Floats, Ints

STEPS_AHEAD = 12
CACHE_LINE_BYTES = 64


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        number, pointer = ir.IntType(32), ir.PointerType(ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        # For reading, into every level of the data cache.
        builder.call(function, [builder.inttoptr(arguments[0], pointer), *map(number, (0, 3, 1))])

    return types.void(types.intp), generate


@njit(cache=True, nogil=True, inline="always")
def prefetch(vectors: Floats, rows: Ints, step: int) -> None:
    """For a loop that is now at `vectors[rows[step]]`."""
    row = rows[min(step + STEPS_AHEAD, len(rows) - 1)]
    start = types.intp(vectors.ctypes.data) + row * vectors.strides[0]
    for offset in range(0, vectors.strides[0] + CACHE_LINE_BYTES - 1, CACHE_LINE_BYTES):
        _prefetch(start + offset)  # type: ignore[call-arg]
