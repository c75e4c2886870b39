"""Runs in Pyodide, at set-up. Rewrites its two archives so that the pages start sooner.

Most of a start would go on compiling the same modules every time.
"""

import importlib
import py_compile
import re
import sys
from pathlib import Path
from zipfile import ZipFile, ZipInfo

USED = "numpy.random numpy.typing numpy.ma json pkgutil statistics symtable"
UNUSED = re.compile(r"/(tests|include|f2py|_examples|licenses)/|\.(pyi|pxd|a)$|/$")


def bytecode(name: str, source: bytes) -> bytes:
    Path("/tmp/module.py").write_bytes(source)
    mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(
        "/tmp/module.py", "/tmp/module.pyc", name, doraise=True, invalidation_mode=mode
    )
    return Path("/tmp/module.pyc").read_bytes()


def rewrite(archive: str, loaded: set[str]) -> None:
    """Bytecode in place of each loaded module. The page inflates faster than Python."""
    with ZipFile(archive) as old:
        files = {n: old.read(n) for n in old.namelist() if not UNUSED.search(n)}
    with ZipFile(archive, "w") as new:
        for name, content in files.items():
            module = name.removesuffix(".py").removesuffix("/__init__")
            if module.replace("/", ".") in loaded:
                name, content = f"{name}c", bytecode(name, content)
            new.writestr(ZipInfo(name), content)


if __name__ == "__main__":
    for used in USED.split():
        importlib.import_module(used)
    for archive in ("python_stdlib.zip", "numpy.zip"):
        rewrite(archive, set(sys.modules))
