"""Finds the helpers and the libraries that a learner's function uses."""

import dis
import inspect
import sys
from collections.abc import Callable, Collection, Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

# The modules that would do an exercise for the learner, and what to call them.
READY_MADE = {
    "sklearn": "scikit-learn",
    "scipy": "SciPy",
    "byhand.estimators": "byhand's estimators",
    "byhand.practice": "byhand's checks",
}


def names_in(code: CodeType, operation: str) -> Iterator[str]:
    """Yield the name in each such bytecode operation, in inner functions too."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == operation:
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant, operation)


def global_names(function: FunctionType) -> list[str]:
    """List the global names that a function reads."""
    return list(names_in(function.__code__, "LOAD_GLOBAL"))


def module_of(thing: Any) -> str:
    """Name the module that a thing is, or that it comes from."""
    if isinstance(thing, ModuleType):
        return thing.__name__
    return str(getattr(thing, "__module__", ""))


def is_learners(thing: Any) -> bool:
    """Say whether a thing is a function that belongs to no library."""
    if not isinstance(thing, FunctionType):
        return False
    package = module_of(thing).partition(".")[0]
    if package == "byhand" or package in sys.stdlib_module_names:
        return False
    return not any(
        folder in thing.__code__.co_filename
        for folder in ("site-packages", "dist-packages")
    )


def used_by(thing: Any, ignored: Collection[str]) -> list[Any]:
    """List what a function, a class or a wrapper refers to directly."""
    if isinstance(thing, partial):
        return [thing.func]
    if isinstance(thing, type):
        return [method for method in vars(thing).values() if is_learners(method)]
    if not is_learners(thing):
        return [inspect.unwrap(thing)] if callable(thing) else []
    names = [name for name in global_names(thing) if name not in ignored]
    enclosed = inspect.getclosurevars(thing).nonlocals.values()
    defaults = thing.__defaults__ or ()
    return [*map(thing.__globals__.get, names), *enclosed, *defaults]


def reached(function: Callable, ignored: Collection[str] = ()) -> list[Any]:
    """List a function and all that it uses, directly or through helpers."""
    found: list[Any] = [function]
    for thing in found:  # The list grows as the loop goes through it.
        for other in used_by(thing, ignored):
            if not any(other is known for known in found):
                found.append(other)
    return found


def with_helpers(function: Callable) -> list[FunctionType]:
    """List a learner's function and the functions of theirs that it uses."""
    return [thing for thing in reached(function) if is_learners(thing)]


def ready_made(function: Callable, ignored: Collection[str]) -> str:
    """Name the library of READY_MADE that a function uses, if there is one."""
    things = reached(function, ignored)
    modules = [module_of(thing) for thing in things]
    for helper in filter(is_learners, things):
        modules += names_in(helper.__code__, "IMPORT_NAME")
    return library_of(modules)


def library_of(modules: Collection[str]) -> str:
    """Name the library of READY_MADE that one of some modules belongs to, if any."""
    for package, library in READY_MADE.items():
        if any(f"{module}.".startswith(f"{package}.") for module in modules):
            return library
    return ""
