"""The thread pool, which shares out a kernel's loop in pieces.

Python's own pool takes 100 µs to pass the GIL around, and Numba's pools abort after a
fork, or when two threads call in. Our workers stay in compiled code. Like OpenMP's,
they spin for a moment after each job, and then sleep.

Who owns each field
-------------------
A pool is an array of integers. Row 0 describes the job, and each other row belongs to
one worker. The thread that posts a job is its *leader*, and works on it too.

    BUSY        A caller becomes the leader by swapping this from 0 to 1, and only the
                leader sets it back. A caller that finds 1 does its job alone.
    CODE, ARGUMENTS, LENGTH, PIECES
                The leader writes these before it posts the job. A worker reads them
                only while it holds a claim on a piece.
    UNCLAIMED   The leader posts the job by setting this to the number of pieces. Any
                thread subtracts 1, and holds a claim if the value was above 0.
    FRONT, BACK The next piece from either end. With a claim, the leader steps FRONT
                up, and a worker steps BACK down. They cannot hand out a piece twice,
                since there are only as many claims as pieces.
    FLAGS       Each piece adds its bits. The leader reads them at the end.
    UNFINISHED  A thread subtracts 1 as the last act of a piece. The leader stays until
                this is 0, so the job and its arguments outlive every claim.
    ASLEEP      Only its worker sets this to 1. The worker or a leader swaps it to 0.
    LOCK        The worker makes this lock and holds it. It sleeps by acquiring the lock
                a second time, and a leader wakes it by releasing the lock.

A late worker may push UNCLAIMED below 0, which does no harm, as the next job overwrites
it. If the next job is already posted, the worker holds a proper claim on that one.

Why no wake-up is lost
----------------------
The worker sets ASLEEP, and then reads UNCLAIMED. The leader sets UNCLAIMED, and then
swaps ASLEEP to 0. These steps are atomic, and all threads see them in one order. So
either the worker sees the job, or the leader sees that it is asleep, or both.

If both, each swaps ASLEEP to 0, and only one gets the 1. If the worker gets it, nobody
touches the lock. If the leader gets it, the leader releases the lock once and the
worker acquires it once, in either order. So no release is left over for a later sleep.

The leader never waits for a worker to wake: it takes every piece that nobody claims.
"""

import os
from collections.abc import Callable
from functools import cache
from threading import Thread
from types import FunctionType
from typing import Any

import numpy as np
from joblib import cpu_count
from numba import typeof
from threadpoolctl import ThreadpoolController

from ..arrays import Indices
from . import native
from .kernels import allocating, helper, kernel
from .native import atomic_add, atomic_or, atomic_read, atomic_swap, call_piece

CORES = cpu_count()
SHORTEST_PIECE = 15_000  # in cycles; a shorter one takes longer to hand over than to do
LONGEST_PIECE = 50_000_000  # in cycles; Ctrl-C must wait for the end of a piece
SPINS = 2000  # how often an idle worker looks for a job: about half a millisecond
ROW_LENGTH = 16  # two cache lines, which keeps the threads' fields apart

# The fields of the job's row, and those of a worker's row.
BUSY, CODE, ARGUMENTS, LENGTH, PIECES = range(5)
FRONT, BACK, UNCLAIMED, UNFINISHED, FLAGS = range(5, 10)
ASLEEP, LOCK = range(2)


@helper
def run_piece(job: Indices, end: int) -> bool:
    """Claim and run the next piece from the FRONT or BACK. Say whether there was one.

    The leader always starts from the front, so that in a series of jobs each thread
    tends to meet the rows that are already in its cache.
    """
    # A plain look comes first, since a spinning worker's writes would slow the others.
    if job[UNCLAIMED] <= 0:
        return False
    if atomic_add(job, UNCLAIMED, -1) <= 0:
        return False
    step = 1 if end == FRONT else -1
    piece = atomic_add(job, end, step)
    start = piece * job[LENGTH] // job[PIECES]
    stop = (piece + 1) * job[LENGTH] // job[PIECES]
    flags = call_piece(job[CODE], job[ARGUMENTS], start, stop)
    atomic_or(job, FLAGS, flags)
    atomic_add(job, UNFINISHED, -1)
    return True


@kernel
def serve(job: Indices, worker: Indices) -> None:
    """Run pieces for as long as the process lives, and sleep when there are none."""
    worker[LOCK] = native.new_lock()
    native.acquire(worker[LOCK], native.WAIT)
    spins = 0
    while True:
        if run_piece(job, BACK):
            spins = 0
        elif spins < SPINS:
            spins += 1
            native.yield_core()
        else:
            spins = 0
            atomic_swap(worker, ASLEEP, 1)
            job_has_come = atomic_read(job, UNCLAIMED) > 0
            if job_has_come and atomic_swap(worker, ASLEEP, 0) == 1:
                continue  # No leader saw the flag, so none will release the lock.
            native.acquire(worker[LOCK], native.WAIT)


@kernel
def lead(pool: Indices, code: int, arguments: int, length: int, cycles: float) -> int:
    """Post a job, take part in it, and return its flags once all of it is done."""
    job = pool[0]
    too_short_to_share = cycles < 2 * SHORTEST_PIECE
    if too_short_to_share or atomic_swap(job, BUSY, 1) == 1:
        return call_piece(code, arguments, 0, length)

    # A few pieces for each worker even out the load. A long job needs more, for Ctrl-C.
    workers = len(pool) - 1
    wanted = 1 + 3 * workers + cycles / LONGEST_PIECE
    pieces = min(length, int(min(wanted, cycles / SHORTEST_PIECE)))
    job[CODE] = code
    job[ARGUMENTS] = arguments
    job[LENGTH] = length
    job[PIECES] = pieces
    job[FRONT] = 0
    job[BACK] = pieces - 1
    job[UNFINISHED] = pieces
    job[FLAGS] = 0
    atomic_swap(job, UNCLAIMED, pieces)  # This posts the job.
    for worker in pool[1:pieces]:
        if atomic_swap(worker, ASLEEP, 0) == 1:
            native.release(worker[LOCK])

    interrupted = False
    while not interrupted and run_piece(job, FRONT):
        if cycles > LONGEST_PIECE:
            interrupted = native.interrupted()
    # After Ctrl-C some pieces are left. Withdraw them, and count them as finished.
    withdrawn = max(0, atomic_swap(job, UNCLAIMED, 0))
    atomic_add(job, UNFINISHED, -withdrawn)

    spins = 0
    while atomic_read(job, UNFINISHED) > 0:
        spins += 1
        # Yield only late, as a busy machine takes long to give the core back.
        if spins > 4 * SPINS:
            native.yield_core()
    flags = job[FLAGS]
    atomic_swap(job, BUSY, 0)  # This frees the pool, so it must come before any raise.
    native.raise_if(interrupted)
    return flags


def parallel(function: Callable) -> Any:
    """Turn function(start, stop, ...) into a kernel(pool, length, cycles, ...).

    The kernel covers range(length) in pieces, on the pool's threads. `cycles` is a
    rough count of the processor cycles that all of it takes. If the pieces return
    integers, the kernel returns their bitwise or. The function's name must differ from
    that of every other parallel function, since Numba's cache goes by it.
    """

    def shared(pool: Indices, length: int, cycles: float, *arguments: Any) -> int:
        code, copy = addresses(arguments)  # type: ignore[name-defined] # noqa: F821
        flags = lead(pool, code, copy, length, cycles)
        if flags == native.FAILED:  # The only thing that a piece can fail at is memory.
            raise MemoryError
        return flags

    # Numba would not find a closure in its cache. So each function gets its own copy of
    # `shared`, for which `addresses` is a global name.
    names = globals() | {"addresses": native.entry_point(allocating(function))}
    own_copy = FunctionType(shared.__code__, names)
    own_copy.__qualname__ = f"shared_{function.__name__}"
    return kernel(own_copy)


@cache
def new_pool(process_id: int, threads: int) -> Indices:
    """Start a pool of this size, once in each process: a fork inherits no threads."""
    pool = np.zeros((threads, ROW_LENGTH), np.int64)
    job = pool[0]
    for worker in pool[1:]:
        # If the worker compiled this itself, a fork could copy Numba's lock while held.
        serve.compile((typeof(job), typeof(worker)))
        Thread(target=serve, args=(job, worker), name="byhand", daemon=True).start()
    return pool


@cache
def openmp_runtimes() -> list:
    """Find the OpenMP libraries, which is where `threadpool_limits` leaves a limit."""
    return ThreadpoolController().select(user_api="openmp").lib_controllers


def thread_setting(name: str, default: int) -> int:
    """Read a number of threads from an environment variable."""
    value = os.environ.get(name, "")
    return max(1, int(value)) if value.isdigit() else default


def pool_for(cycles: float) -> Indices:
    """Return the pool for a job of this size, with as many threads as are allowed."""
    if cycles < 3 * SHORTEST_PIECE:
        return new_pool(0, 1)  # It has no workers, so it serves in any process.
    usual = thread_setting("OMP_NUM_THREADS", CORES)
    threads = thread_setting("NUMBA_NUM_THREADS", usual)
    for runtime in openmp_runtimes():
        limit = runtime.num_threads
        if limit < usual:  # Someone has lowered it, as `threadpool_limits` does.
            threads = min(threads, limit)
    return new_pool(os.getpid(), threads)


def share(work: Any, length: int, cycles: float, *arguments: Any) -> Any:
    """Call a `parallel` kernel from Python, on the pool that suits its size."""
    return work(pool_for(cycles), length, float(cycles), *arguments)
