"""Rewrites Pyodide's two archives with bytecode, so that the pages start sooner.

Without it, most of every start would go on compiling the same modules. This file runs
once, at set-up, inside Pyodide.
"""

import importlib
import py_compile
import re
import sys
from pathlib import Path
from zipfile import ZipFile, ZipInfo

# The pages import these at every start.
USED = "numpy.random numpy.typing numpy.ma json pkgutil statistics symtable"
UNUSED = re.compile(r"/(tests|include|f2py|_examples|licenses)/|\.(pyi|pxd|a)$|/$")


def bytecode(name: str, source: bytes) -> bytes:
    """Compile a module to a .pyc file that Python will load without its source."""
    Path("/tmp/module.py").write_bytes(source)
    mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(
        "/tmp/module.py", "/tmp/module.pyc", name, doraise=True, invalidation_mode=mode
    )
    return Path("/tmp/module.pyc").read_bytes()


def rewrite(archive: str, loaded: set[str]) -> None:
    """Drop an archive's unused files, and put bytecode in place of loaded modules."""
    with ZipFile(archive) as old:
        names = [name for name in old.namelist() if not UNUSED.search(name)]
        files = {name: old.read(name) for name in names}
    # The new archive is not compressed. It is gzipped as a whole later, since the
    # browser decompresses faster than Python does.
    with ZipFile(archive, "w") as new:
        for name, content in files.items():
            module = name.removesuffix(".py").removesuffix("/__init__")
            if module.replace("/", ".") in loaded:
                new.writestr(ZipInfo(f"{name}c"), bytecode(name, content))
            else:
                new.writestr(ZipInfo(name), content)


if __name__ == "__main__":
    for used in USED.split():
        importlib.import_module(used)
    for archive in ("python_stdlib.zip", "numpy.zip"):
        rewrite(archive, set(sys.modules))
