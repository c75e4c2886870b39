"""Instructions that read scattered rows of X, and turn them into columns.

They work on HALF rows by BLOCK columns at a time, which fit in the SIMD registers.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .kernels import instruction
from .simd import HALF, INT32, INT64, Vector, address, convert, llvm_call, read, shuffle

BLOCK = 8


@instruction(returns=types.UniTuple(types.int64, HALF))
def row_starts(builder: Any, X: Any, rows: Any, first: Any) -> Any:
    """Return where each of rows[first : first + HALF] starts in the flattened X.

    If the rows run out, the last one is repeated.
    """
    last = builder.sub(rows.nitems, INT64(1))
    features = builder.extract_value(X.shape, 1)
    starts = []
    for lane in range(HALF):
        place = llvm_call(builder, "smin", builder.add(first, INT64(lane)), last)
        row = builder.load(builder.gep(rows.data, [place]))
        starts.append(builder.mul(builder.zext(row, INT64), features))
    return cgutils.pack_array(builder, starts)


@instruction(returns=types.none)
def prefetch(builder: Any, array: Any, place: Any) -> None:
    """Ask the processor to start fetching this number of the flattened array."""
    pointer = builder.gep(array.data, [place])
    for_reading = INT32(0)
    into_l2_cache = INT32(2)
    as_data = INT32(1)
    arguments = [pointer, for_reading, into_l2_cache, as_data]
    llvm_call(builder, "prefetch", *arguments, returns=ir.VoidType())


def transposed(builder: Any, rows: list) -> list:
    """Turn HALF vectors of BLOCK lanes into BLOCK vectors of HALF lanes.

    To transpose a square, swap its two off-diagonal quarters. Then do the same inside
    each quarter, and so on down to single numbers.
    """
    if HALF > BLOCK:  # The rows make two squares, so put these side by side.
        pairs = zip(rows[:BLOCK], rows[BLOCK:], strict=True)
        rows = [shuffle(builder, *pair, list(range(HALF))) for pair in pairs]
    for size in (4, 2, 1):
        upper_lanes = [j - size + HALF if j & size else j for j in range(HALF)]
        lower_lanes = [j + size for j in upper_lanes]
        upper_rows = [i for i in range(BLOCK) if not i & size]
        for i in upper_rows:
            upper = rows[i]
            lower = rows[i + size]
            rows[i] = shuffle(builder, upper, lower, upper_lanes)
            rows[i + size] = shuffle(builder, upper, lower, lower_lanes)
    return rows


def columns_type(_X: Any, _starts: Any, _j: Any, _origin: Any, like: Any) -> Any:
    """Return the Numba type of what `columns` gives."""
    return types.UniTuple(Vector(like.dtype, HALF), BLOCK)


@instruction(returns=columns_type)
def columns(builder: Any, X: Any, starts: Any, j: Any, origin: Any, like: Any) -> Any:
    """Return columns j to j + BLOCK of X - origin, for the rows with these starts.

    The subtraction is in the origin's precision, and the result in that of `like`.
    """
    shift = read(builder, address(builder, origin, j, BLOCK))
    rows = []
    for start in cgutils.unpack_tuple(builder, starts):
        row = read(builder, address(builder, X, builder.add(start, j), BLOCK))
        row = builder.fsub(convert(builder, row, shift.type.element), shift)
        rows.append(convert(builder, row, like.data.type.pointee))
    return cgutils.pack_array(builder, transposed(builder, rows))
