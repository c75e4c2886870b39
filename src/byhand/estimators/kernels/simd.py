"""SIMD: a vector of WIDTH numbers, or lanes, on which arithmetic happens all at once.

Numba vectorises only simple innermost loops. With this type a kernel works on many
points in the words that it would use for one. Each lane rounds as a lone number would.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

# Four registers of float64. A wider vector would spill the kernels' sums to memory.
WIDTH = 32 if binding.get_host_cpu_features().get("avx512f") else 16
INT32, DOUBLES = ir.IntType(32), ir.VectorType(ir.DoubleType(), WIDTH)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, WIDTH))


def instruction(result: Callable, emit: Callable) -> Any:
    """A function for kernels. `result` gives its type, and `emit` writes its LLVM."""

    def typed(*kinds: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
            if isinstance(kinds[0], types.Array):  # it stands for its rows of WIDTH
                data = context.make_array(kinds[0])(context, builder, values[0]).data
                rows = context.get_value_type(Vector(kinds[0].dtype)).as_pointer()
                values = builder.bitcast(data, rows), *values[1:]
            return emit(builder, *values)

        return result(*kinds)(*kinds), build

    # Numba reads the number of arguments from the signature.
    forms: tuple = lambda _, a: typed(a), lambda _, a, b: typed(a, b)
    forms += (lambda _, a, b, c: typed(a, b, c),)
    return intrinsic(forms[result.__code__.co_argcount - 1])


def overload_operator(symbol: Any, result: Callable, emit: Callable) -> None:
    apply = instruction(result, emit)
    overload(symbol, inline="always")(
        lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Vector) else None
    )


def llvm_call(name: str, builder: Any, *values: Any) -> Any:
    vector = values[0].type
    name = f"llvm.{name}.v{WIDTH}{vector.element.intrinsic_name}"
    kind = ir.FunctionType(vector, [vector] * len(values))
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, values)


def shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, WIDTH)(lanes))


def emit_fill(builder: Any, number: Any) -> Any:
    blank = ir.VectorType(number.type, WIDTH)(ir.Undefined)
    first = builder.insert_element(blank, number, INT32(0))
    return shuffle(builder, first, blank, [0] * WIDTH)


def emit_load(builder: Any, rows: Any, row: Any) -> Any:
    return builder.load(builder.gep(rows, [row]), align=4)


def emit_store(builder: Any, rows: Any, row: Any, vector: Any) -> None:
    """float64 is rounded, if the array holds float32."""
    vector = builder.fptrunc(vector, rows.type.pointee)
    builder.store(vector, builder.gep(rows, [row]), align=4)


def emit_transpose(builder: Any, square: Any) -> None:
    """Swap the off-diagonal quarters, then those of each quarter, and so on."""
    rows, step = [emit_load(builder, square, INT32(i)) for i in range(WIDTH)], WIDTH
    while step := step // 2:
        low = [j - step + WIDTH if j & step else j for j in range(WIDTH)]
        for i in (i for i in range(WIDTH) if not i & step):
            pair = rows[i], rows[i + step]
            rows[i] = shuffle(builder, *pair, low)
            rows[i + step] = shuffle(builder, *pair, [j + step for j in low])
    for i, row in enumerate(rows):
        emit_store(builder, square, INT32(i), row)


MASK = Vector(types.boolean)
overload_operator(operator.add, lambda x, y: x, ir.IRBuilder.fadd)
overload_operator(operator.sub, lambda x, y: x, ir.IRBuilder.fsub)
overload_operator(operator.mul, lambda x, y: x, ir.IRBuilder.fmul)
overload_operator(operator.lt, lambda x, y: MASK, lambda b, *v: b.fcmp_ordered("<", *v))
fill = instruction(lambda number: Vector(number), emit_fill)
load = instruction(lambda array, row: Vector(array.dtype), emit_load)
store = instruction(lambda array, row, vector: types.none, emit_store)
transpose = instruction(lambda array: types.none, emit_transpose)
widen = instruction(lambda x: Vector(types.float64), lambda b, x: b.fpext(x, DOUBLES))
sqrt = instruction(lambda x: x, partial(llvm_call, "sqrt"))
absolute = instruction(lambda x: x, partial(llvm_call, "fabs"))
multiply_add = instruction(lambda x, y, z: x, partial(llvm_call, "fmuladd"))
where = instruction(lambda mask, x, y: x, ir.IRBuilder.select)
bits = instruction(  # a comparison's lanes, as the bits of an integer
    lambda mask: types.int64,
    lambda b, mask: b.zext(b.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64)),
)
lowest_bit = instruction(lambda n: n, lambda b, n: b.cttz(n, cgutils.true_bit))
