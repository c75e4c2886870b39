"""A thread pool that runs serial kernels on pieces of the rows.

Numba's own parallel layers abort after a fork or when two threads call in, and ordinary
threads do not. No result depends on how the rows are cut up.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

CORES = cpu_count()
# A job's `cost` is a rough count of processor cycles.
WORTH_A_THREAD = 400_000  # less is done before a thread wakes
LONGEST_PIECE = 300_000_000  # Ctrl-C is noticed only between pieces


@cache
def thread_pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(max(CORES, 8), "byhand")


@cache
def openmp() -> list:
    """scikit-learn's OpenMP runtime, on which `threadpool_limits` sets its limit."""
    return ThreadpoolController().select(user_api="openmp").lib_controllers


def setting(name: str, default: int) -> int:
    value = os.environ.get(name, "")
    return max(1, int(value)) if value.isdigit() else default


def thread_count() -> int:
    """All cores, unless the environment or `threadpool_limits` allows fewer."""
    usual = setting("OMP_NUM_THREADS", CORES)
    limits = [runtime.num_threads for runtime in openmp()]
    return min([setting("NUMBA_NUM_THREADS", usual), *(n for n in limits if n < usual)])


def share(
    work: Callable[[int, int], Any],
    n: int,
    cost: float,
    most: int = 2**16,
    least: int = 1,
) -> list:
    """The results of work(start, stop) in order, over pieces of `least` to `most` rows."""
    threads = int(cost // WORTH_A_THREAD)
    if threads < 2 and n <= most:
        return [work(0, n)]
    threads = max(1, min(threads, thread_count()))
    most = min(most, max(least, int(n * LONGEST_PIECE / cost)))
    count = min(n, -(-n // (most * threads)) * threads)  # as many for each thread
    results, queue = [None] * count, list(range(count))

    def drain() -> None:
        try:
            while True:
                i = -1
                with suppress(IndexError):
                    i = queue.pop()
                if i < 0:
                    return
                results[i] = work(i * n // count, (i + 1) * n // count)
        finally:
            queue.clear()  # after Ctrl-C or an error, the other threads stop too

    jobs = [thread_pool(os.getpid()).submit(drain) for _ in range(threads - 1)]
    drain()
    for job in jobs:
        if not job.cancel():
            job.result()
    return results
