"""SIMD: a vector of WIDTH numbers, or lanes, on which arithmetic happens all at once.

Numba vectorises only simple innermost loops. With this type, a kernel works on many
points with the code that it would use for one. Each lane rounds as a lone number would.

Vectors have the operators + - * / and <. A comparison gives a *mask*, which is a vector
of booleans. A *half vector* has HALF lanes. A kernel calls each `@instruction` below
without its first argument, the builder.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from .kernels import WIDTH, instruction

HALF = WIDTH // 2
ALL_LANES = (1 << WIDTH) - 1  # what `bits` gives for a mask that is true in every lane
INT32 = ir.IntType(32)
INT64 = ir.IntType(64)
DOUBLE = ir.DoubleType()
ZERO = DOUBLE(0)


class Vector(types.Type):
    """The type that Numba gives to a vector."""

    def __init__(self, dtype: Any, lanes: int = WIDTH) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@extending.register_model(Vector)
class VectorModel(extending.models.PrimitiveModel):
    """Tells Numba to hold a Vector as one of LLVM's own vectors."""

    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


MASK = Vector(types.boolean)
HALF_VECTOR = Vector(types.float64, HALF)


def same_type(first: Any, *_others: Any) -> Any:
    """Give a result the type of the first argument."""
    return first


def define_operator(symbol: Any, returns: Callable, emit: Callable) -> None:
    """Teach Numba an operator between two vectors."""

    # Numba's inlined `overload` is shorter, but makes it drop stores that are needed.
    @extending.type_callable(symbol)
    def type_operator(_context: Any) -> Callable:
        return lambda left, right: returns(left) if isinstance(left, Vector) else None

    @extending.lower_builtin(symbol, Vector, Vector)
    def build(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        return emit(builder, *operands)


def emit_less(builder: Any, left: Any, right: Any) -> Any:
    """Compare two vectors of floats. A lane that holds NaN gives false."""
    return builder.fcmp_ordered("<", left, right)


define_operator(operator.add, same_type, ir.IRBuilder.fadd)
define_operator(operator.sub, same_type, ir.IRBuilder.fsub)
define_operator(operator.mul, same_type, ir.IRBuilder.fmul)
define_operator(operator.truediv, same_type, ir.IRBuilder.fdiv)
define_operator(operator.lt, lambda _: MASK, emit_less)


# Steps that the instructions share.


def llvm_call(
    builder: Any, name: str, *values: Any, returns: Any = None, **flags: Any
) -> Any:
    """Call one of LLVM's own functions. By default it returns the last value's type."""
    argument_types = [value.type for value in values]
    function_type = ir.FunctionType(returns or values[-1].type, argument_types)
    # Any unused suffix will do, since LLVM replaces it with the one for these types.
    unique_name = builder.module.get_unique_name(f"llvm.{name}")
    function = ir.Function(builder.module, function_type, unique_name)
    return builder.call(function, values, **flags)


def shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    """Pick lanes from two vectors. The second's are numbered on from the first's."""
    picks = ir.VectorType(INT32, len(lanes))(lanes)
    return builder.shuffle_vector(first, second, picks)


def broadcast(builder: Any, number: Any, lanes: int) -> Any:
    """Copy a number into this many lanes."""
    blank = ir.VectorType(number.type, lanes)(ir.Undefined)
    first_lane_set = builder.insert_element(blank, number, INT32(0))
    return shuffle(builder, first_lane_set, blank, [0] * lanes)


def convert(builder: Any, vector: Any, element: Any) -> Any:
    """Change a vector's numbers to float32 or to float64, as `element` says."""
    change = builder.fpext if element == DOUBLE else builder.fptrunc
    return change(vector, ir.VectorType(element, vector.type.count))


def address(builder: Any, array: Any, start: Any, lanes: int) -> Any:
    """Point to this many numbers of the flattened array, from number `start` on."""
    vector_type = ir.VectorType(array.data.type.pointee, lanes)
    first_number = builder.gep(array.data, [start])
    return builder.bitcast(first_number, vector_type.as_pointer())


def row_address(builder: Any, array: Any, row: Any) -> Any:
    """Point to a row of the array, taken as rows of WIDTH numbers."""
    return builder.gep(address(builder, array, INT64(0), WIDTH), [row])


def read(builder: Any, pointer: Any) -> Any:
    """Load a vector from memory that may be aligned only as a float32 is."""
    return builder.load(pointer, align=4)


# Making, loading and storing vectors. No load or store checks its bounds.


@instruction(returns=lambda number: Vector(number))
def fill(builder: Any, number: Any) -> Any:
    """Return a vector with this number in every lane."""
    return broadcast(builder, number, WIDTH)


@instruction(returns=lambda array, row: Vector(array.dtype))
def load(builder: Any, array: Any, row: Any) -> Any:
    """Return a row of the array, taken as rows of WIDTH numbers."""
    return read(builder, row_address(builder, array, row))


@instruction(returns=types.none)
def store(builder: Any, array: Any, row: Any, vector: Any) -> None:
    """Write a vector to the place from which `load` would read it."""
    builder.store(vector, row_address(builder, array, row), align=4)


@instruction(returns=HALF_VECTOR)
def fill_half(builder: Any, number: Any) -> Any:
    """Return a half vector with this float64 in every lane."""
    return broadcast(builder, number, HALF)


@instruction(returns=HALF_VECTOR)
def load_half(builder: Any, array: Any, start: Any) -> Any:
    """Return HALF numbers of a flattened float64 array, from number `start` on."""
    return read(builder, address(builder, array, start, HALF))


@instruction(returns=types.none)
def store_half(builder: Any, array: Any, start: Any, vector: Any) -> None:
    """Write a half vector to the place from which `load_half` would read it."""
    builder.store(vector, address(builder, array, start, HALF), align=4)


@instruction(returns=HALF_VECTOR)
def load_padded(builder: Any, row: Any, start: Any, padding: Any = ZERO) -> Any:
    """Return HALF numbers of a row as float64, with `padding` beyond the row's end."""
    pointer = address(builder, row, start, HALF)
    remaining = builder.sub(row.nitems, start)
    lane_numbers = ir.VectorType(INT64, HALF)(list(range(HALF)))
    inside = builder.icmp_signed("<", lane_numbers, broadcast(builder, remaining, HALF))
    padding = builder.fptrunc(padding, row.data.type.pointee)
    padding = broadcast(builder, padding, HALF)
    result = cgutils.alloca_once(builder, padding.type)
    # A masked load is slow on some processors, so only the row's end gets one.
    is_short = builder.icmp_signed("<", remaining, INT64(HALF))
    with builder.if_else(is_short) as (if_short, if_whole):
        with if_whole:
            builder.store(read(builder, pointer), result)
        with if_short:
            arguments = [pointer, INT32(4), inside, padding]
            builder.store(llvm_call(builder, "masked.load", *arguments), result)
    return convert(builder, builder.load(result), DOUBLE)


# Arithmetic, lane by lane.


@instruction(returns=Vector(types.float64))
def widen(builder: Any, vector: Any) -> Any:
    """Change a vector from float32 to float64."""
    return convert(builder, vector, DOUBLE)


@instruction(returns=same_type)
def sqrt(builder: Any, vector: Any) -> Any:
    """Return each lane's square root."""
    return llvm_call(builder, "sqrt", vector)


@instruction(returns=same_type)
def absolute(builder: Any, vector: Any) -> Any:
    """Return each lane's absolute value."""
    return llvm_call(builder, "fabs", vector)


@instruction(returns=same_type)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    """Return `a` in the lanes where it is less than `b`, and `b` in the others."""
    return builder.select(emit_less(builder, a, b), a, b)


@instruction(returns=same_type)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c in the fastest way, which rounds either once or twice."""
    return llvm_call(builder, "fmuladd", a, b, c)


@instruction(returns=same_type)
def add_square(builder: Any, total: Any, vector: Any) -> Any:
    """Return total + vector², which rounds as `multiply_add` does."""
    return llvm_call(builder, "fmuladd", vector, vector, total)


@instruction(returns=same_type)
def fused_multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c, rounded only once, even on a processor where that is slow."""
    return llvm_call(builder, "fma", a, b, c)


@instruction(returns=lambda mask, a, b: a)
def where(builder: Any, mask: Any, a: Any, b: Any) -> Any:
    """Return `a` in the lanes where the mask is true, and `b` in the others."""
    return builder.select(mask, a, b)


@instruction(returns=MASK)
def less_unsigned(builder: Any, a: Any, b: Any) -> Any:
    """Return a < b for vectors of unsigned integers. The operator is for floats."""
    return builder.icmp_unsigned("<", a, b)


# From a vector to one number.


@instruction(returns=types.float64)
def sum_of_lanes(builder: Any, vector: Any) -> Any:
    """Add up the lanes of a float64 vector, in whatever order is fastest."""
    name = "vector.reduce.fadd"
    return llvm_call(builder, name, ZERO, vector, returns=DOUBLE, fastmath=["reassoc"])


@instruction(returns=lambda vector: vector.dtype)
def least_of_lanes(builder: Any, vector: Any) -> Any:
    """Return the least number in a vector."""
    return llvm_call(builder, "vector.reduce.fmin", vector, returns=vector.type.element)


# A set of lanes is an integer, in which bit i stands for lane i. To visit each in turn:
#
#     while lanes:
#         lane = lowest_bit(lanes)
#         lanes = without_lowest_bit(lanes)


@instruction(returns=types.int64)
def bits(builder: Any, mask: Any) -> Any:
    """Return the set of lanes in which the mask is true."""
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), INT64)


@instruction(returns=types.int64)
def first_lanes(builder: Any, count: Any) -> Any:
    """Return the set of the first `count` lanes, or of all if there are fewer."""
    count = llvm_call(builder, "smin", count, INT64(WIDTH))
    return builder.sub(builder.shl(INT64(1), count), INT64(1))


@instruction(returns=types.int64)
def lowest_bit(builder: Any, lanes: Any) -> Any:
    """Return the first member of a set that is not empty."""
    return builder.cttz(lanes, cgutils.true_bit)


@instruction(returns=types.int64)
def without_lowest_bit(builder: Any, lanes: Any) -> Any:
    """Return the set without its first member."""
    return builder.and_(lanes, builder.sub(lanes, INT64(1)))


@instruction(returns=types.int64)
def count_bits(builder: Any, lanes: Any) -> Any:
    """Return the size of the set."""
    return builder.ctpop(lanes)
