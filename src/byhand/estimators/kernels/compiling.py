"""How the kernels are compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit

# No fastmath: it would change which points tie. No reference counting (`_nrt`): threads
# would fight over the counts of shared arrays. So kernels cannot allocate.
# That option is private to Numba, which is why pyproject.toml caps Numba's version.
OPTIONS = {
    "fastmath": False,
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
EDITION = zlib.crc32(b"".join(path.read_bytes() for path in SOURCES))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk if there is a place for it."""
    # Numba would notice a change to the kernel's own file, but not to its helpers'.
    function.__qualname__ += f"_{EDITION:x}"
    compiled = njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # no writable folder
        compiled.enable_caching()
    return compiled


def helper(function: Callable[..., Any], **options: Any) -> Any:
    """Compile into the kernels that call it."""
    options |= {"forceinline": True, "no_cpython_wrapper": True}
    return njit(**OPTIONS | options)(function)


def unordered(function: Callable[..., Any]) -> Any:
    """A helper whose sums may be regrouped for SIMD. It must not decide a tie."""
    return helper(function, fastmath={"reassoc"})
