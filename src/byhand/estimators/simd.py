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

# Four registers of float64. A wider vector would spill the kernels' sums to memory.
WIDTH = 32 if binding.get_host_cpu_features().get("avx512f") else 16
BLOCK = 8  # the side of a square that can be transposed within the registers
INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int = WIDTH) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@extending.register_model(Vector)
class VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def instruction(result: Callable, emit: Callable) -> Any:
    """A function for kernels. `result` gives its type, and `emit` writes its LLVM."""

    def typed(*kinds: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
            first, *rest = values
            if isinstance(kinds[0], types.Array):
                first = context.make_array(kinds[0])(context, builder, first)
            return emit(builder, first, *rest)

        return result(*kinds)(*kinds), build

    # Numba reads the number of arguments from the signature.
    forms: tuple = lambda _, a: typed(a), lambda _, a, b: typed(a, b)
    forms += (lambda _, a, b, c: typed(a, b, c),)
    return extending.intrinsic(forms[result.__code__.co_argcount - 1])


def overload_operator(symbol: Any, result: Callable, emit: Callable) -> None:
    # Not by an inlined `overload`, after which Numba drops stores that it thinks dead.
    extending.type_callable(symbol)(
        lambda _: lambda a, b: result(a) if isinstance(a, Vector) else None
    )
    extending.lower_builtin(symbol, Vector, Vector)(lambda _, b, __, v: emit(b, *v))


def llvm_call(name: str, builder: Any, *values: Any, result: Any = None) -> Any:
    kind = ir.FunctionType(result or values[-1].type, [value.type for value in values])
    name = builder.module.get_unique_name(f"llvm.{name}")  # LLVM adds the type's suffix
    return builder.call(ir.Function(builder.module, kind, name), values)


def shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    order = ir.VectorType(INT32, len(lanes))(lanes)
    return builder.shuffle_vector(first, second, order)


def address(builder: Any, array: Any, at: Any, lanes: int) -> Any:
    """In the flattened array. `at` counts whole vectors or, for a block, numbers."""
    vector = ir.VectorType(array.data.type.pointee, lanes).as_pointer()
    if lanes == BLOCK:
        return builder.bitcast(builder.gep(array.data, [at]), vector)
    return builder.gep(builder.bitcast(array.data, vector), [at])


def emit_fill(builder: Any, number: Any) -> Any:
    blank = ir.VectorType(number.type, WIDTH)(ir.Undefined)
    first = builder.insert_element(blank, number, INT32(0))
    return shuffle(builder, first, blank, [0] * WIDTH)


def emit_load(builder: Any, array: Any, index: Any, lanes: int = WIDTH) -> Any:
    return builder.load(address(builder, array, index, lanes), align=4)


def emit_store(builder: Any, array: Any, index: Any, vector: Any) -> None:
    """float64 is rounded, if the array holds float32."""
    place = address(builder, array, index, vector.type.count)
    builder.store(builder.fptrunc(vector, place.type.pointee), place, align=4)


def emit_prefetch(builder: Any, array: Any, at: Any) -> None:
    hint = builder.gep(array.data, [at]), *map(INT32, (0, 2, 1))  # read, L2, data
    llvm_call("prefetch", builder, *hint, result=ir.VoidType())


def emit_transpose(builder: Any, tile: Any, at: Any) -> None:
    """Swap a block's off-diagonal quarters, then those of each quarter, and so on."""
    places = [builder.add(at, at.type(i * WIDTH)) for i in range(BLOCK)]
    rows = [emit_load_block(builder, tile, place) for place in places]
    for step in 4, 2, 1:
        low = [j - step + BLOCK if j & step else j for j in range(BLOCK)]
        for i in (i for i in range(BLOCK) if not i & step):
            pair = rows[i], rows[i + step]
            rows[i] = shuffle(builder, *pair, low)
            rows[i + step] = shuffle(builder, *pair, [j + step for j in low])
    for place, row in zip(places, rows, strict=True):
        emit_store(builder, tile, place, row)


emit_load_block = partial(emit_load, lanes=BLOCK)
MASK = Vector(types.boolean)
overload_operator(operator.add, lambda x: x, ir.IRBuilder.fadd)
overload_operator(operator.sub, lambda x: x, ir.IRBuilder.fsub)
overload_operator(operator.mul, lambda x: x, ir.IRBuilder.fmul)
overload_operator(operator.lt, lambda x: MASK, lambda b, *v: b.fcmp_ordered("<", *v))
fill = instruction(lambda number: Vector(number), emit_fill)
load = instruction(lambda array, index: Vector(array.dtype), emit_load)
load_block = instruction(lambda x, at: Vector(x.dtype, BLOCK), emit_load_block)
store = instruction(lambda array, index, vector: types.none, emit_store)
prefetch = instruction(lambda array, at: types.none, emit_prefetch)
transpose = instruction(lambda tile, at: types.none, emit_transpose)
widen = instruction(
    lambda x: Vector(types.float64, x.lanes),
    lambda b, x: b.fpext(x, ir.VectorType(ir.DoubleType(), x.type.count)),
)
sqrt = instruction(lambda x: x, partial(llvm_call, "sqrt"))
absolute = instruction(lambda x: x, partial(llvm_call, "fabs"))
multiply_add = instruction(lambda x, y, z: x, partial(llvm_call, "fmuladd"))
where = instruction(lambda mask, x, y: x, ir.IRBuilder.select)
bits = instruction(  # a comparison's lanes, as the bits of an integer
    lambda mask: types.int64,
    lambda b, mask: b.zext(b.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64)),
)
least = instruction(
    lambda x: x.dtype,
    lambda b, x: llvm_call("vector.reduce.fmin", b, x, result=x.type.element),
)
lowest_bit = instruction(lambda n: n, lambda b, n: b.cttz(n, cgutils.true_bit))
