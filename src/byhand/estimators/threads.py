"""The thread pool, which shares out a kernel's loop in pieces.

Python's own pool takes 100 µs to pass the GIL around, and Numba's abort after a fork,
or when two threads call in. These workers stay in compiled code. As OpenMP's do, they
spin for a moment after each job, and then sleep.
"""

import ctypes
import os
from collections.abc import Callable
from functools import cache
from threading import Thread
from types import FunctionType
from typing import Any

import numpy as np
from joblib import cpu_count
from llvmlite import binding, ir
from numba import extending, int32, int64, typeof, types
from numba.core import cgutils
from threadpoolctl import ThreadpoolController

from ..arrays import Indices
from .kernels import allocating, helper, instruction, kernel
from .simd import INT64

CORES = cpu_count()
SHORTEST_PIECE, LONGEST_PIECE = 15_000, 50_000_000  # cycles; Ctrl-C waits for a piece
SPINS = 2000  # about half a millisecond
# A pool is an array. Its first row describes the job, and each other row a worker.
BUSY, CODE, ARGUMENTS, N, PIECES, FRONT, BACK, UNCLAIMED, UNFINISHED, FLAGS = range(10)
ASLEEP, LOCK = range(2)
PIECE = ir.FunctionType(INT64, [INT64] * 3)  # (arguments, start, stop) -> flags


def atomic(operation: str) -> Any:
    """An instruction that changes a number in an array, and returns what it was."""

    def emit(b: Any, row: Any, at: Any, value: Any) -> Any:
        return b.atomic_rmw(operation, b.gep(row.data, [at]), value, "seq_cst")

    return instruction(lambda *_: int64, emit)


add, swap, set_bits = atomic("add"), atomic("xchg"), atomic("or")
call = instruction(
    lambda *_: int64, lambda b, f, *x: b.call(b.inttoptr(f, PIECE.as_pointer()), x)
)
SYSTEM = ctypes.CDLL("kernel32" if os.name == "nt" else None)
YIELD = SYSTEM.SwitchToThread if os.name == "nt" else SYSTEM.sched_yield
binding.add_symbol("byhand_yield", ctypes.cast(YIELD, ctypes.c_void_p).value)
yield_core = types.ExternalFunction("byhand_yield", int32())
new_lock = types.ExternalFunction("PyThread_allocate_lock", int64())
acquire = types.ExternalFunction("PyThread_acquire_lock", int32(int64, int32))
release = types.ExternalFunction("PyThread_release_lock", types.void(int64))
take_gil = types.ExternalFunction("PyGILState_Ensure", int32())
drop_gil = types.ExternalFunction("PyGILState_Release", types.void(int32))
check_signals = types.ExternalFunction("PyErr_CheckSignals", int32())


@extending.intrinsic
def raise_if(_: Any, pending: Any) -> Any:
    """Pass on the exception that a signal's handler has raised."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        with builder.if_then(given[0]):
            context.call_conv.return_exc(builder)

    return types.none(types.boolean), build


@helper
def run_piece(job: Indices, end: int) -> bool:
    """The caller takes the front ones, so that threads meet the same rows each time."""
    if job[UNCLAIMED] <= 0 or add(job, UNCLAIMED, -1) <= 0:
        return False
    piece, n, pieces = add(job, end, 1 if end == FRONT else -1), job[N], job[PIECES]
    ends = piece * n // pieces, (piece + 1) * n // pieces
    set_bits(job, FLAGS, call(job[CODE], job[ARGUMENTS], *ends))
    add(job, UNFINISHED, -1)
    return True


@kernel
def serve(job: Indices, worker: Indices) -> None:
    worker[LOCK], idle = new_lock(), 0
    acquire(worker[LOCK], 1)
    while True:
        idle = 0 if run_piece(job, BACK) else idle + 1
        if idle > SPINS:
            swap(worker, ASLEEP, 1)  # then look again, lest a job came in between
            if add(job, UNCLAIMED, 0) <= 0 or not swap(worker, ASLEEP, 0):
                acquire(worker[LOCK], 1)
            idle = 0
        elif idle:
            yield_core()


@kernel
def lead(pool: Indices, work: tuple[int, int], n: int, cycles: float) -> int:
    """Post the job and take part in it. If the workers are in use, do it alone."""
    job, most = pool[0], 3 * len(pool) - 2 + cycles / LONGEST_PIECE
    if cycles < 2 * SHORTEST_PIECE or swap(job, BUSY, 1):
        return call(*work, 0, n)
    pieces, stopped, spins = min(n, int(min(most, cycles / SHORTEST_PIECE))), False, 0
    job[CODE], job[ARGUMENTS], job[N], job[PIECES] = *work, n, pieces
    job[FRONT], job[BACK], job[UNFINISHED], job[FLAGS] = 0, pieces - 1, pieces, 0
    swap(job, UNCLAIMED, pieces)
    for worker in pool[1:pieces]:
        if swap(worker, ASLEEP, 0):
            release(worker[LOCK])
    while not stopped and run_piece(job, FRONT):
        if cycles > LONGEST_PIECE:  # Python notices Ctrl-C only if it is asked
            state, stopped = take_gil(), check_signals() != 0
            drop_gil(state)
    add(job, UNFINISHED, -max(0, swap(job, UNCLAIMED, 0)))
    while add(job, UNFINISHED, 0):
        spins += 1
        if spins > 4 * SPINS:  # not sooner: on a busy machine the core is long gone
            yield_core()
    flags = job[FLAGS]
    swap(job, BUSY, 0), raise_if(stopped)
    return flags


def entry_point(work: Any) -> Any:
    """An instruction for the addresses of a PIECE function, and of its arguments."""

    def typed(typing: Any, arguments: Any) -> Any:
        signature = typeof(work).get_call_type(typing, (int64, int64, *arguments), {})
        compiled = work.overloads[signature.args]

        def build(context: Any, outer: Any, _: Any, given: Any) -> Any:
            slot = cgutils.alloca_once_value(outer, given[0])
            piece = ir.Function(outer.module, PIECE, f"c{compiled.fndesc.mangled_name}")
            piece.linkage, b = "internal", ir.IRBuilder(piece.append_basic_block())
            rest = cgutils.unpack_tuple(b, b.load(b.inttoptr(piece.args[0], slot.type)))
            status, flags = context.call_internal_no_propagate(
                b, compiled.fndesc, signature, [*piece.args[1:], *rest]
            )
            flags = flags if flags.type == INT64 else INT64(0)
            b.ret(b.select(status.is_error, INT64(-1), flags))
            context.add_linking_libs([compiled.library])
            both = outer.ptrtoint(piece, INT64), outer.ptrtoint(slot, INT64)
            return cgutils.pack_array(outer, both)

        return types.UniTuple(int64, 2)(arguments), build

    return extending.intrinsic(typed)


def parallel(function: Callable) -> Any:
    """From function(start, stop, ...), make a kernel (pool, n, cycles, ...).

    That covers range(n) in pieces, and joins the bits of any integers that they return.
    """

    def shared(pool: Indices, n: int, cycles: float, *arguments: Any) -> int:
        flags = lead(pool, addresses(arguments), n, cycles)  # type: ignore[name-defined] # noqa: F821
        if flags < 0:
            raise MemoryError
        return flags

    # As a global, since Numba would not find a closure's kernel in its cache.
    names = globals() | {"addresses": entry_point(allocating(function))}
    copy = FunctionType(shared.__code__, names)
    copy.__qualname__ = f"shared_{function.__name__}"
    return kernel(copy)


@cache
def new_pool(process: int, threads: int) -> Indices:
    pool = np.zeros((threads, 16), np.int64)
    for worker in pool[1:]:
        serve.compile((typeof(worker),) * 2)  # here, lest a fork find Numba locked
        Thread(target=serve, args=(pool[0], worker), name="byhand", daemon=True).start()
    return pool


@cache
def openmp() -> list:
    """The runtimes that `threadpool_limits` sets."""
    return ThreadpoolController().select(user_api="openmp").lib_controllers


def setting(name: str, default: int) -> int:
    value = os.environ.get(name, "")
    return max(1, int(value)) if value.isdigit() else default


def pool_for(cycles: float) -> Indices:
    if cycles < 3 * SHORTEST_PIECE:
        return new_pool(0, 1)
    usual = setting("OMP_NUM_THREADS", CORES)
    limits = [n for runtime in openmp() if (n := runtime.num_threads) < usual]
    return new_pool(os.getpid(), min([setting("NUMBA_NUM_THREADS", usual), *limits]))


def share(work: Any, n: int, cycles: float, *arguments: Any) -> Any:
    """Call a `parallel` kernel from Python."""
    return work(pool_for(cycles), n, float(cycles), *arguments)
