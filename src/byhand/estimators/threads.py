"""Serial kernels, run on pieces of the rows by ordinary threads.

Numba's own parallel layers abort after a fork or when two threads call in. These
threads belong to one call, and no result depends on how the rows are cut up.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from joblib import cpu_count

CORES = cpu_count()
WORTH_A_THREAD = 1_000_000  # coordinate differences; less is done before a thread wakes


def thread_count() -> int:
    """All cores, unless limited as scikit-learn's would be, in joblib's workers too."""
    for name in "NUMBA_NUM_THREADS", "OMP_NUM_THREADS":
        if os.environ.get(name, "").isdigit():
            return max(1, int(os.environ[name]))
    return CORES


class Crew:
    """The calling thread and some helpers, if the job's `cost` is worth them."""

    def __init__(self, cost: float) -> None:
        self.size = int(max(1, min(thread_count(), cost // WORTH_A_THREAD)))
        self.pool = ThreadPoolExecutor(self.size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown()

    def share(self, work: Callable[[int, int], Any], n: int, piece: int = 0) -> list:
        """The results of work(start, stop) over pieces of range(n), in order."""
        piece = piece or -(-n // self.size)
        results = [None] * -(-n // piece)
        queue = list(range(len(results)))

        def drain() -> None:
            try:
                while True:
                    try:
                        i = queue.pop()
                    except IndexError:
                        return
                    results[i] = work(i * piece, min(n, (i + 1) * piece))
            finally:
                queue.clear()  # after Ctrl-C or an error, the others stop too

        helpers = [self.pool.submit(drain) for _ in range(self.size - 1)]
        drain()
        for job in helpers:
            job.result()
        return results
