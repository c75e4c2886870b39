"""How the kernels are compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit

# No fastmath: it would change which points tie. No reference counting (`_nrt`): threads
# would fight over the counts of shared arrays. So kernels cannot allocate.
OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
SOURCES = sorted(Path(__file__).parent.glob("*.py"))
EDITION = zlib.crc32(b"".join(path.read_bytes() for path in SOURCES))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk if there is a place for it."""
    # Numba would notice a change to the kernel's own file, but not to its helpers'.
    function.__qualname__ += f"_{EDITION:x}"
    compiled = njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # no writable folder
        compiled.enable_caching()
    return compiled


def helper(function: Callable[..., Any]) -> Any:
    """Compile into the kernels that call it."""
    return njit(**OPTIONS, forceinline=True, no_cpython_wrapper=True)(function)
