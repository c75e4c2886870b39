"""A value of 32 numbers, on which arithmetic happens all at once.

Numba vectorises only simple innermost loops. With this type a kernel works on 32 points
in the words that it would use for one, and LLVM picks the processor's widest
instructions. Each lane is rounded exactly as the lone number would be.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 32
ALL_BITS = 2**WIDTH - 1
INT32 = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def row_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    start = builder.mul(values[1], values[1].type(WIDTH))
    vector = context.get_value_type(Lanes(kind.dtype))
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous array with WIDTH columns."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(row_pointer(context, builder, signature, values), align=4)

    return Lanes(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(
            values[2], row_pointer(context, builder, signature, values), align=4
        )

    return types.none(array, types.intp, Lanes(array.dtype)), build


@intrinsic
def fill(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        blank = ir.VectorType(values[0].type, WIDTH)(ir.Undefined)
        first = builder.insert_element(blank, values[0], INT32(0))
        return pick(builder, first, blank, [0] * WIDTH)

    return Lanes(number)(number), build


def instruction(
    result: Callable[..., Any], emit: Callable[..., Any], arity: int
) -> Any:
    """A function that is one LLVM instruction, with the given type of result."""

    def typed(*kinds: Any) -> Any:
        return result(*kinds)(*kinds), lambda _, builder, __, v: emit(builder, *v)

    shapes = {
        1: lambda _, a: typed(a),
        2: lambda _, a, b: typed(a, b),
        3: lambda _, a, b, c: typed(a, b, c),
    }
    return intrinsic(shapes[arity])


def builtin(name: str, arity: int) -> Any:
    """One of LLVM's floating-point functions, lane by lane."""

    def emit(builder: Any, *values: Any) -> Any:
        vector = values[0].type
        size = 64 if vector.element == ir.DoubleType() else 32
        kind = ir.FunctionType(vector, [vector] * arity)
        full_name = f"llvm.{name}.v{WIDTH}f{size}"
        function = cgutils.get_or_insert_function(builder.module, kind, full_name)
        return builder.call(function, values)

    return instruction(last, emit, arity)


def define(symbol: Any, result: Callable[..., Any], emit: Callable[..., Any]) -> None:
    apply = instruction(result, emit, 2)

    def on_lanes(a: Any, b: Any) -> Any:
        return apply(a, b)

    @overload(symbol, inline="always")
    def choose(a: Any, b: Any) -> Any:
        return on_lanes if isinstance(a, Lanes) else None


def pick(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    order = [INT32(lane) for lane in lanes]
    return builder.shuffle_vector(
        first, second, ir.VectorType(INT32, len(order))(order)
    )


def shift_up(builder: Any, number: Any, vector: Any) -> Any:
    front = builder.insert_element(vector, number, INT32(0))
    return pick(builder, vector, front, [WIDTH, *range(WIDTH - 1)])


def halve_to_least(builder: Any, vector: Any) -> Any:
    while (half := vector.type.count // 2) > 0:
        a, b = (pick(builder, vector, vector, range(i, i + half)) for i in (0, half))
        vector = builder.select(builder.fcmp_ordered("<", a, b), a, b)
    return builder.extract_element(vector, INT32(0))


def last(*kinds: Any) -> Any:
    return kinds[-1]


define(operator.add, last, ir.IRBuilder.fadd)
define(operator.sub, last, ir.IRBuilder.fsub)
define(operator.mul, last, ir.IRBuilder.fmul)
define(
    operator.lt,
    lambda *_: Lanes(types.boolean),
    lambda b, x, y: b.fcmp_ordered("<", x, y),
)
define(operator.getitem, lambda lanes, _: lanes.dtype, ir.IRBuilder.extract_element)

sqrt, absolute, multiply_add = (
    builtin("sqrt", 1),
    builtin("fabs", 1),
    builtin("fmuladd", 3),
)
narrow = instruction(
    lambda _: Lanes(types.float32),
    lambda b, x: b.fptrunc(x, ir.VectorType(ir.FloatType(), WIDTH)),
    1,
)
least = instruction(lambda lanes: lanes.dtype, halve_to_least, 1)
push = instruction(last, shift_up, 2)  # a number into lane 0, and the others up one
where = instruction(last, ir.IRBuilder.select, 3)
# A comparison's lanes as the bits of an integer, and the place of its lowest set bit.
bits = instruction(
    lambda _: types.int64,
    lambda b, mask: b.zext(b.bitcast(mask, INT32), ir.IntType(64)),
    1,
)
lowest_bit = instruction(last, lambda b, number: b.cttz(number, cgutils.true_bit), 1)
