"""The decorators that compile a function with Numba. README.md compares them."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from llvmlite import binding
from numba import config, extending, njit, types
from numba.core import cgutils

OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in SOURCES))


def vector_width() -> int:
    """Return how many float64 numbers fill four of the processor's SIMD registers.

    A wider vector would push the kernels' sums out of the registers and into memory.
    """
    features = config.CPU_FEATURES  # set only if Numba compiles for another processor
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    return 32 if "+avx512f" in features else 16


WIDTH = vector_width()


def compile_and_cache(function: Callable, allocates: bool) -> Any:
    """Compile on first use, and keep the result on disk if there is a place for it."""
    # Numba's cache notices a change to the kernel's own file, but not to its helpers'
    # files. So the name that it is cached under depends on all of them.
    function.__qualname__ += f"_{CHECKSUM:x}_{WIDTH}"
    # `_nrt` is private to Numba, which is why pyproject.toml caps Numba's version.
    compiled = njit(**OPTIONS, _nrt=allocates)(function)
    with suppress(RuntimeError):  # Numba found no folder that it can write to.
        compiled.enable_caching()
    return compiled


def kernel(function: Callable) -> Any:
    """Compile a function that makes no arrays, and so need not count references."""
    return compile_and_cache(function, allocates=False)


def allocating(function: Callable) -> Any:
    """Compile a function that makes arrays. Counting references slows its loops."""
    return compile_and_cache(function, allocates=True)


def helper(function: Callable) -> Any:
    """Compile a function into each kernel that calls it. Python cannot call it."""
    decorator = njit(**OPTIONS, _nrt=False, forceinline=True, no_cpython_wrapper=True)
    return decorator(function)


def instruction(returns: Any) -> Callable[[Callable], Any]:
    """Make a function for kernels out of one that writes LLVM instructions.

    The decorated function runs while a kernel compiles. It gets an LLVM builder, and
    then the arguments that the kernel passes. `returns` is the Numba type of the
    result, or a function that finds it from the types of the arguments.
    """

    def decorate(emit: Callable) -> Any:
        def typed(_typing: Any, *kinds: Any) -> Any:
            def build(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
                values = cgutils.unpack_tuple(builder, given[0])
                for i, kind in enumerate(kinds):
                    if isinstance(kind, types.Array):
                        # This gives an array its `data`, `shape` and `nitems`.
                        array_structure = context.make_array(kind)
                        values[i] = array_structure(context, builder, values[i])
                return emit(builder, *values)

            result = returns if isinstance(returns, types.Type) else returns(*kinds)
            signature = result(types.StarArgTuple(kinds))
            return signature, build

        return extending.intrinsic(typed)

    return decorate
