"""SIMD: a vector of WIDTH numbers, or lanes, on which arithmetic happens all at once.

Numba vectorises only simple innermost loops. With this type a kernel works on many
points in the words that it would use for one. Each lane rounds as a lone number would.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils

from .kernels import instruction

# Four registers of float64. A wider vector would spill the kernels' sums to memory.
WIDTH = 32 if binding.get_host_cpu_features().get("avx512f") else 16
HALF, BLOCK = WIDTH // 2, 8  # rows and columns that are transposed within the registers
INT32, INT64, DOUBLE = ir.IntType(32), ir.IntType(64), ir.DoubleType()
ZERO, COUNTING = DOUBLE(0), ir.VectorType(INT64, HALF)([*range(HALF)])


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int = WIDTH) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@extending.register_model(Vector)
class VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def overload_operator(symbol: Any, result: Callable, emit: Callable) -> None:
    # Not by an inlined `overload`, after which Numba drops stores that it thinks dead.
    extending.type_callable(symbol)(
        lambda _: lambda a, b: result(a) if isinstance(a, Vector) else None
    )
    extending.lower_builtin(symbol, Vector, Vector)(lambda _, b, __, v: emit(b, *v))


def llvm_call(name: str, b: Any, *values: Any, result: Any = None, **flags: Any) -> Any:
    kind = ir.FunctionType(result or values[-1].type, [value.type for value in values])
    name = b.module.get_unique_name(f"llvm.{name}")  # LLVM adds the type's suffix
    return b.call(ir.Function(b.module, kind, name), values, **flags)


def shuffle(b: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return b.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))


def convert(builder: Any, vector: Any, element: Any) -> Any:
    change = builder.fpext if element == DOUBLE else builder.fptrunc
    return change(vector, ir.VectorType(element, vector.type.count))


def address(builder: Any, array: Any, at: Any, lanes: int) -> Any:
    """In the flattened array. `at` counts whole vectors or, if shorter, numbers."""
    vector = ir.VectorType(array.data.type.pointee, lanes).as_pointer()
    if lanes < WIDTH:
        return builder.bitcast(builder.gep(array.data, [at]), vector)
    return builder.gep(builder.bitcast(array.data, vector), [at])


def emit_fill(builder: Any, number: Any, lanes: int = WIDTH) -> Any:
    blank = ir.VectorType(number.type, lanes)(ir.Undefined)
    first = builder.insert_element(blank, number, INT32(0))
    return shuffle(builder, first, blank, [0] * lanes)


def emit_load(builder: Any, array: Any, index: Any, lanes: int = WIDTH) -> Any:
    return builder.load(address(builder, array, index, lanes), align=4)


def emit_part(b: Any, row: Any, j: Any, filler: Any = ZERO) -> Any:
    """HALF numbers from the j-th, as float64. The filler stands in past the end."""
    place, left = address(b, row, j, HALF), b.sub(row.nitems, j)
    mask = b.icmp_signed("<", COUNTING, emit_fill(b, left, HALF))
    rest = emit_fill(b, b.fptrunc(filler, row.data.type.pointee), HALF)
    part = cgutils.alloca_once(b, rest.type)
    with b.if_else(b.icmp_signed("<", left, INT64(HALF))) as (short, whole):
        with whole:  # apart, since some processors have no masked load
            b.store(b.load(place, align=4), part)
        with short:
            b.store(llvm_call("masked.load", b, place, INT32(4), mask, rest), part)
    return convert(b, b.load(part), DOUBLE)


def emit_total(b: Any, vector: Any) -> Any:
    any_order = {"result": DOUBLE, "fastmath": ["reassoc"]}
    return llvm_call("vector.reduce.fadd", b, ZERO, vector, **any_order)


def emit_store(builder: Any, array: Any, index: Any, vector: Any) -> None:
    builder.store(vector, address(builder, array, index, vector.type.count), align=4)


def emit_starts(builder: Any, X: Any, rows: Any, first: Any) -> Any:
    """Where HALF of these rows start in X. The last row stands in for any beyond it."""
    last, d = builder.sub(rows.nitems, INT64(1)), builder.extract_value(X.shape, 1)
    places = [builder.add(first, INT64(i)) for i in range(HALF)]
    places = [llvm_call("smin", builder, place, last) for place in places]
    ids = [builder.load(builder.gep(rows.data, [place])) for place in places]
    starts = [builder.mul(builder.zext(row, INT64), d) for row in ids]
    return cgutils.pack_array(builder, starts)


def emit_prefetch(builder: Any, array: Any, at: Any) -> None:
    hint = builder.gep(array.data, [at]), *map(INT32, (0, 2, 1))  # read, L2, data
    llvm_call("prefetch", builder, *hint, result=ir.VoidType())


def transposed(builder: Any, rows: list) -> list:
    """Swap a block's off-diagonal quarters, then those of each quarter, and so on."""
    if HALF > BLOCK:  # two blocks side by side
        pairs = zip(rows[:BLOCK], rows[BLOCK:], strict=True)
        rows = [shuffle(builder, *pair, [*range(HALF)]) for pair in pairs]
    for step in 4, 2, 1:
        low = [j - step + HALF if j & step else j for j in range(HALF)]
        for i in (i for i in range(BLOCK) if not i & step):
            pair = rows[i], rows[i + step]
            rows[i] = shuffle(builder, *pair, low)
            rows[i + step] = shuffle(builder, *pair, [j + step for j in low])
    return rows


def emit_columns(b: Any, X: Any, starts: Any, j: Any, origin: Any, like: Any) -> Any:
    """BLOCK columns of X from the j-th, less the origin, in the type of `like`."""
    shift, rows = emit_load(b, origin, j, BLOCK), []
    for start in cgutils.unpack_tuple(b, starts):
        row = convert(b, emit_load(b, X, b.add(start, j), BLOCK), shift.type.element)
        rows.append(convert(b, b.fsub(row, shift), like.data.type.pointee))
    return cgutils.pack_array(b, transposed(b, rows))


MASK, HALF_VECTOR = Vector(types.boolean), Vector(types.float64, HALF)
overload_operator(operator.add, lambda x: x, ir.IRBuilder.fadd)
overload_operator(operator.sub, lambda x: x, ir.IRBuilder.fsub)
overload_operator(operator.mul, lambda x: x, ir.IRBuilder.fmul)
overload_operator(operator.truediv, lambda x: x, ir.IRBuilder.fdiv)
overload_operator(operator.lt, lambda x: MASK, lambda b, *v: b.fcmp_ordered("<", *v))
fill = instruction(lambda number: Vector(number), emit_fill)
load = instruction(lambda array, index: Vector(array.dtype), emit_load)
store = instruction(lambda array, index, vector: types.none, emit_store)
fill_half = instruction(lambda _: HALF_VECTOR, partial(emit_fill, lanes=HALF))
part = instruction(lambda *_: HALF_VECTOR, emit_part)
load_half = instruction(lambda *_: HALF_VECTOR, partial(emit_load, lanes=HALF))
total = instruction(lambda x: x.dtype, emit_total)
row_starts = instruction(lambda *_: types.UniTuple(types.int64, HALF), emit_starts)
prefetch = instruction(lambda array, at: types.none, emit_prefetch)
columns = instruction(
    lambda *given: types.UniTuple(Vector(given[-1].dtype, HALF), BLOCK), emit_columns
)
widen = instruction(lambda x: Vector(types.float64), partial(convert, element=DOUBLE))
sqrt = instruction(lambda x: x, partial(llvm_call, "sqrt"))
absolute = instruction(lambda x: x, partial(llvm_call, "fabs"))
multiply_add = instruction(lambda x, y, z: x, partial(llvm_call, "fmuladd"))
where = instruction(lambda mask, x, y: x, ir.IRBuilder.select)
bits = instruction(  # a comparison's lanes, as the bits of an integer
    lambda mask: types.int64,
    lambda b, mask: b.zext(b.bitcast(mask, ir.IntType(WIDTH)), INT64),
)
least = instruction(
    lambda x: x.dtype,
    lambda b, x: llvm_call("vector.reduce.fmin", b, x, result=x.type.element),
)
lowest_bit = instruction(lambda n: n, lambda b, n: b.cttz(n, cgutils.true_bit))
count_bits = instruction(lambda n: n, ir.IRBuilder.ctpop)
lower = instruction(lambda x, y: MASK, lambda b, x, y: b.icmp_unsigned("<", x, y))
