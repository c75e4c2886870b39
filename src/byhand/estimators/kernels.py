"""How kernels are compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from numba import extending, njit, types
from numba.core import cgutils

OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in SOURCES))


def kernel(function: Callable, allocates: bool = False) -> Any:
    """Compile on first use, and keep the result on disk if there is a place for it."""
    # Numba would notice a change to the kernel's own file, but not to its helpers'.
    function.__qualname__ += f"_{CHECKSUM:x}"
    # To allocate, a kernel must count references, which slows its loops.
    # `_nrt` is private to Numba, which is why pyproject.toml caps Numba's version.
    compiled = njit(**OPTIONS, _nrt=allocates)(function)
    with suppress(RuntimeError):  # no writable folder
        compiled.enable_caching()
    return compiled


allocating = partial(kernel, allocates=True)
# A helper is compiled into the kernels that call it.
helper: Any = njit(**OPTIONS, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def instruction(result: Callable, emit: Callable) -> Any:
    """A function for kernels. `result` gives its type, and `emit` writes its LLVM."""

    def typed(_: Any, *kinds: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
            values = cgutils.unpack_tuple(builder, given[0])
            for i, kind in enumerate(kinds):
                if isinstance(kind, types.Array):
                    values[i] = context.make_array(kind)(context, builder, values[i])
            return emit(builder, *values)

        return result(*kinds)(types.StarArgTuple(kinds)), build

    return extending.intrinsic(typed)
