"""How kernels are compiled, and the thread pool that runs them on pieces of the rows.

Each kernel is serial: Numba's own parallel layers abort after a fork, or when two
threads call in.
"""

import os
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from joblib import cpu_count
from numba import njit
from threadpoolctl import ThreadpoolController

# No reference counting, over which threads would fight; so kernels cannot allocate.
# `_nrt` is private to Numba, which is why pyproject.toml caps Numba's version.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in SOURCES))
CORES = cpu_count()
WORTH_A_THREAD = 400_000  # in processor cycles; less is done before a thread wakes
LONGEST_PIECE = 1_000_000_000  # Ctrl-C is noticed only between pieces


def kernel(function: Callable) -> Any:
    """Compile on first use, and keep the result on disk if there is a place for it."""
    # Numba would notice a change to the kernel's own file, but not to its helpers'.
    function.__qualname__ += f"_{CHECKSUM:x}"
    compiled = njit(**OPTIONS, no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no writable folder
        compiled.enable_caching()
    return compiled


def helper(function: Callable, fastmath: Any = False) -> Any:
    """Compile into the kernels that call it. `fastmath` can change which points tie."""
    inner = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(**OPTIONS, **inner, fastmath=fastmath)(function)


@cache
def thread_pool(process: int) -> tuple[ThreadPoolExecutor, list]:
    """One for each process, with the OpenMP runtimes that `threadpool_limits` sets."""
    openmp = ThreadpoolController().select(user_api="openmp").lib_controllers
    return ThreadPoolExecutor(max(CORES, 8), "byhand"), openmp


def setting(name: str, default: int) -> int:
    value = os.environ.get(name, "")
    return max(1, int(value)) if value.isdigit() else default


def parallel_map(work: Callable, n: int, cycles: float, most: int = 2**16) -> list:
    """The results of work(start, stop), in order, over pieces of range(n)."""
    if cycles < 2 * WORTH_A_THREAD and n <= most:
        return [work(0, n)]
    (pool, openmp), usual = thread_pool(os.getpid()), setting("OMP_NUM_THREADS", CORES)
    limits = [runtime.num_threads for runtime in openmp if runtime.num_threads < usual]
    worth = 1 + int(cycles // WORTH_A_THREAD)
    threads = min(setting("NUMBA_NUM_THREADS", usual), worth, n, *limits)
    each = 1 + int(max((n - 1) / most, cycles / LONGEST_PIECE) / threads)
    count = min(n, each * threads)
    results, queue = [None] * count, [-1] * threads + list(range(count))

    def drain() -> None:
        try:
            for i in iter(queue.pop, -1):
                results[i] = work(i * n // count, (i + 1) * n // count)
        finally:
            queue[:] = [-1] * threads  # after Ctrl-C or an error, the others stop too

    jobs = [pool.submit(drain) for _ in range(threads - 1)]
    drain()
    for job in jobs:
        if not job.cancel():
            job.result()
    return results
