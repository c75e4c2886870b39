"""What the thread pool needs from the processor, the system and Python's C API.

All of it is for kernels to call.
"""

import ctypes
import os
from typing import Any

from llvmlite import binding, ir
from numba import extending, int32, int64, typeof, types
from numba.core import cgutils

from .kernels import helper, instruction
from .simd import INT64

# A piece function takes the address of its arguments, a start and a stop. It returns
# flags, or FAILED if it raised an exception.
PIECE_FUNCTION = ir.FunctionType(INT64, [INT64, INT64, INT64])
FAILED = -1


def emit_atomic(builder: Any, operation: str, row: Any, field: Any, value: Any) -> Any:
    """Change row[field] in one step. All threads see such steps in the same order."""
    pointer = builder.gep(row.data, [field])
    return builder.atomic_rmw(operation, pointer, value, "seq_cst")


@instruction(returns=int64)
def atomic_add(builder: Any, row: Any, field: Any, value: Any) -> Any:
    """Add to row[field], and return what it held before."""
    return emit_atomic(builder, "add", row, field, value)


@instruction(returns=int64)
def atomic_or(builder: Any, row: Any, field: Any, value: Any) -> Any:
    """Set these bits in row[field], and return what it held before."""
    return emit_atomic(builder, "or", row, field, value)


@instruction(returns=int64)
def atomic_swap(builder: Any, row: Any, field: Any, value: Any) -> Any:
    """Replace row[field], and return what it held before."""
    return emit_atomic(builder, "xchg", row, field, value)


@instruction(returns=int64)
def atomic_read(builder: Any, row: Any, field: Any) -> Any:
    """Return row[field], in order with the other atomic steps."""
    return emit_atomic(builder, "add", row, field, INT64(0))


def address_of_yield() -> int | None:
    """Find the system call by which a thread offers its core to another."""
    if os.name == "nt":
        function = ctypes.CDLL("kernel32").SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value


binding.add_symbol("byhand_yield", address_of_yield())
yield_core = types.ExternalFunction("byhand_yield", int32())

# Python's own locks work on every system, and need no GIL.
new_lock = types.ExternalFunction("PyThread_allocate_lock", int64())
acquire = types.ExternalFunction("PyThread_acquire_lock", int32(int64, int32))
release = types.ExternalFunction("PyThread_release_lock", types.void(int64))
WAIT = 1  # tells `acquire` to sleep until the lock is free

take_gil = types.ExternalFunction("PyGILState_Ensure", int32())
drop_gil = types.ExternalFunction("PyGILState_Release", types.void(int32))
check_signals = types.ExternalFunction("PyErr_CheckSignals", int32())


@helper
def interrupted() -> bool:
    """Run Python's signal handlers, and say whether one raised, as Ctrl-C's does."""
    gil = take_gil()
    raised = check_signals() != 0
    drop_gil(gil)
    return raised


@extending.intrinsic
def raise_if(_typing: Any, _was_interrupted: Any) -> Any:
    """Leave the kernel with the exception that `interrupted` found, if it found one."""

    def build(context: Any, builder: Any, _signature: Any, given: Any) -> None:
        with builder.if_then(given[0]):
            context.call_conv.return_exc(builder)

    return types.none(types.boolean), build


@instruction(returns=int64)
def call_piece(builder: Any, code: Any, arguments: Any, start: Any, stop: Any) -> Any:
    """Call the piece function at the address `code`, and return its flags."""
    function = builder.inttoptr(code, PIECE_FUNCTION.as_pointer())
    return builder.call(function, [arguments, start, stop])


def emit_piece_function(context: Any, module: Any, compiled: Any, pointer: Any) -> Any:
    """Wrap a compiled work(start, stop, ...) as a piece function.

    `pointer` is the LLVM type of the address of the tuple of its other arguments.
    """
    function = ir.Function(module, PIECE_FUNCTION, f"c{compiled.fndesc.mangled_name}")
    function.linkage = "internal"
    builder = ir.IRBuilder(function.append_basic_block())
    address, start, stop = function.args
    packed = builder.load(builder.inttoptr(address, pointer))
    arguments = [start, stop, *cgutils.unpack_tuple(builder, packed)]
    status, flags = context.call_internal_no_propagate(
        builder, compiled.fndesc, compiled.signature, arguments
    )
    if flags.type != INT64:  # The work returns nothing.
        flags = INT64(0)
    builder.ret(builder.select(status.is_error, INT64(FAILED), flags))
    context.add_linking_libs([compiled.library])
    return function


def entry_point(work: Any) -> Any:
    """Make the instruction by which a kernel hands `work` to other threads.

    The instruction takes a tuple of arguments, and copies it to the kernel's stack. It
    returns two addresses: that of a piece function for `work`, and that of the copy.
    """

    def typed(typing: Any, arguments: Any) -> Any:
        # Asking for the type of this call makes Numba compile it.
        signature = typeof(work).get_call_type(typing, (int64, int64, *arguments), {})
        compiled = work.overloads[signature.args]

        def build(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            copy = cgutils.alloca_once_value(builder, given[0])
            function = emit_piece_function(context, builder.module, compiled, copy.type)
            addresses = [builder.ptrtoint(place, INT64) for place in (function, copy)]
            return cgutils.pack_array(builder, addresses)

        return types.UniTuple(int64, 2)(arguments), build

    return extending.intrinsic(typed)
