"""What the estimators share. This file says how their kernels are compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit

# No reference counting, over which threads would fight; so kernels cannot allocate.
# `_nrt` is private to Numba, which is why pyproject.toml caps Numba's version.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
EDITION = zlib.crc32(b"".join(path.read_bytes() for path in SOURCES))


def kernel(function: Callable) -> Any:
    """Compile on first use, and keep the result on disk if there is a place for it."""
    # Numba would notice a change to the kernel's own file, but not to its helpers'.
    function.__qualname__ += f"_{EDITION:x}"
    compiled = njit(**OPTIONS, no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no writable folder
        compiled.enable_caching()
    return compiled


def helper(function: Callable, fastmath: Any = False) -> Any:
    """Compile into the kernels that call it. `fastmath` can change which points tie."""
    inner = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(**OPTIONS, **inner, fastmath=fastmath)(function)
