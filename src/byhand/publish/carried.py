"""Makes the code and data below available to the cells that follow."""

import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

Names = dict[str, Any]


def register(name: str, module: ModuleType) -> None:
    """Let `import name` find this module."""
    sys.modules[name] = module
    package, _, last = name.rpartition(".")
    if package:
        setattr(sys.modules[package], last, module)


def carried(name: str) -> Callable[[Callable[[], Names]], None]:
    """Make a module out of the names that a function defines."""

    def decorate(body: Callable[[], Names]) -> None:
        module = ModuleType(name)
        vars(module).update(body())
        register(name, module)

    return decorate


def unpack(name: str, text: str) -> None:
    """Write a data file, unless it is there already."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if not Path(name).exists():
        Path(name).write_bytes(text.encode())
