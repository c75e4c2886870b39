"""SIMD: a vector of WIDTH numbers, or lanes, on which arithmetic happens all at once.

Numba vectorises only simple innermost loops. With this type a kernel works on many points
in the words that it would use for one, and LLVM picks the processor's widest
instructions. Each lane is rounded exactly as the lone number would be.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

# Four registers of float64. A wider vector would spill the kernels' sums to memory.
WIDTH = 32 if binding.get_host_cpu_features().get("avx512f") else 16
BLOCK = 8  # the side of the squares that `transpose_block` turns over
INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, WIDTH))


def row_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    start = builder.mul(values[1], values[1].type(WIDTH))
    vector = context.get_value_type(Vector(kind.dtype))
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous array with WIDTH columns."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(row_pointer(context, builder, signature, values), align=4)

    return Vector(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(
            values[2], row_pointer(context, builder, signature, values), align=4
        )

    return types.none(array, types.intp, Vector(array.dtype)), build


@intrinsic
def fill(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        blank = ir.VectorType(values[0].type, WIDTH)(ir.Undefined)
        first = builder.insert_element(blank, values[0], INT32(0))
        return shuffle(builder, first, blank, [0] * WIDTH)

    return Vector(number)(number), build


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

    def on_vectors(a: Any, b: Any) -> Any:
        return apply(a, b)

    @overload(symbol, inline="always")
    def choose(a: Any, b: Any) -> Any:
        return on_vectors if isinstance(a, Vector) else None


def shuffle(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    order = [INT32(lane) for lane in lanes]
    return builder.shuffle_vector(
        first, second, ir.VectorType(INT32, len(order))(order)
    )


def resize(builder: Any, vector: Any, element: Any) -> Any:
    """The vector as float32 or float64."""
    convert = builder.fpext if element == ir.DoubleType() else builder.fptrunc
    return convert(vector, ir.VectorType(element, vector.type.count))


@intrinsic
def transpose_block(
    typing: Any, X: Any, rows: Any, origin: Any, tile: Any, j: Any, lane: Any
) -> Any:
    """tile[j + a, lane + b] = X[rows[lane + b], j + a] - origin[j + a], a and b < BLOCK.

    Past the end of `rows`, its last one stands in.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds, (j, lane) = signature.args, values[4:]
        arrays = [
            context.make_array(kinds[i])(context, builder, values[i]) for i in range(4)
        ]

        def address(which: int, *index: Any, count: int = BLOCK) -> Any:
            at = cgutils.get_item_pointer(
                context, builder, kinds[which], arrays[which], index
            )
            element = context.get_value_type(kinds[which].dtype)
            return (
                builder.bitcast(at, ir.VectorType(element, count).as_pointer())
                if count
                else at
            )

        shift, block = builder.load(address(2, j), align=4), []
        for b in range(BLOCK):
            at = builder.add(lane, j.type(b))
            end = builder.sub(arrays[1].nitems, j.type(1))
            at = builder.select(builder.icmp_signed("<", at, end), at, end)
            row = builder.zext(builder.load(address(1, at, count=0)), j.type)
            x = resize(
                builder, builder.load(address(0, row, j), align=4), shift.type.element
            )
            block.append(
                resize(
                    builder, builder.fsub(x, shift), context.get_value_type(tile.dtype)
                )
            )
        for a, column in enumerate(transposed(builder, block)):
            builder.store(column, address(3, builder.add(j, j.type(a)), lane), align=4)

    return types.none(X, rows, origin, tile, types.intp, types.intp), build


def transposed(builder: Any, block: list) -> list:
    """Swap the off-diagonal quarters of the square, then of each quarter, and so on."""
    for step in 4, 2, 1:
        low = [i - step + BLOCK if i & step else i for i in range(BLOCK)]
        high = [i + step for i in low]
        block = [
            shuffle(
                builder, block[i & ~step], block[i | step], high if i & step else low
            )
            for i in range(BLOCK)
        ]
    return block


def last(*kinds: Any) -> Any:
    return kinds[-1]


def mask(*_: Any) -> Any:
    return Vector(types.boolean)


define(operator.add, last, ir.IRBuilder.fadd)
define(operator.sub, last, ir.IRBuilder.fsub)
define(operator.mul, last, ir.IRBuilder.fmul)
define(operator.lt, mask, lambda b, x, y: b.fcmp_ordered("<", x, y))

sqrt = builtin("sqrt", 1)
absolute = builtin("fabs", 1)
multiply_add = builtin("fmuladd", 3)
where = instruction(last, ir.IRBuilder.select, 3)
widen = instruction(
    lambda _: Vector(types.float64), lambda b, x: resize(b, x, ir.DoubleType()), 1
)
# A comparison's lanes as the bits of an integer, and the place of its lowest set bit.
bits = instruction(
    lambda _: types.int64,
    lambda b, mask: b.zext(b.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64)),
    1,
)
lowest_bit = instruction(last, lambda b, number: b.cttz(number, cgutils.true_bit), 1)
