"""Finds the modules of byhand that the pages need, by following imports.

The pages have NumPy and the standard library alone. So a module that they need must
import anything else inside a function, where it is not followed.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).parents[2]  # the folder that holds the package
FIRST = "byhand.live.jobs"


def file_of(module: str) -> Path | None:
    """Return the file of a module or package of byhand, or None for any other name."""
    parts = module.split(".")
    if parts[0] != "byhand":
        return None
    path = SOURCE.joinpath(*parts)
    for candidate in (path.with_suffix(".py"), path / "__init__.py"):
        if candidate.is_file():
            return candidate
    return None


def imported_by(path: Path) -> Iterator[str]:
    """Yield the name of each module that the file imports at its top level."""
    for statement in ast.parse(path.read_bytes()).body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                # `from a import b` needs a's own file only if b is no module. A folder
                # without its __init__.py still imports, as a namespace package.
                submodule = f"{statement.module}.{alias.name}"
                yield submodule if file_of(submodule) else str(statement.module)


def page_modules() -> dict[str, str]:
    """Return the text of each file that the pages' Python needs, by its path."""
    found: set[Path] = set()
    waiting = [FIRST]
    while waiting:
        path = file_of(waiting.pop())
        if path and path not in found:
            found.add(path)
            waiting.extend(imported_by(path))
    # A module may read a file of its own name, as exercises.py reads exercises.toml.
    files = [file for path in found for file in path.parent.glob(f"{path.stem}.*")]
    return {
        file.relative_to(SOURCE).as_posix(): file.read_text("utf-8")
        for file in sorted(files)
        if file.suffix in (".py", ".toml")
    }
