"""Where a file lies, and whether it may be published.

A file's name is its path from the project's folder, with forward slashes.
"""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePath, PureWindowsPath

from pathspec import GitIgnoreSpec


def name_of(root: PurePath, path: PurePath) -> str:
    """Links are not followed. A file on another drive keeps its whole path."""
    if path.anchor.lower() != root.anchor.lower():
        return path.as_posix()
    base = next(
        folder for folder in (root, *root.parents) if path.is_relative_to(folder)
    )
    return "../" * len(root.relative_to(base).parts) + path.relative_to(base).as_posix()


def is_absolute(name: str) -> bool:
    return bool(PureWindowsPath(name).anchor)  # which knows both systems' forms


def is_inside(name: str) -> bool:
    return not name.startswith("../") and not is_absolute(name)


def aliases(root: Path, name: str) -> set[str]:
    """Its name as given, and that of the file that any links lead to."""
    return {name, name_of(root.resolve(), Path(os.path.realpath(root / name)))}


def is_hidden(root: Path, name: str) -> bool:
    parts = (part for alias in aliases(root, name) for part in alias.split("/"))
    return any(part.startswith(".") and part != ".." for part in parts)


def rules_in(folder: Path) -> GitIgnoreSpec:
    files = folder / ".git" / "info" / "exclude", folder / ".gitignore"
    texts = (f.read_text("utf-8-sig", "replace") for f in files if f.is_file())
    # On Windows and macOS a cell can open `secret.csv` as `Secret.csv`.
    return GitIgnoreSpec.from_lines("\n".join(texts).lower().splitlines())


def private(root: Path, names: Iterable[str]) -> set[str]:
    """Those that lie outside the project, or that a .gitignore lists."""
    root, rules = root.resolve(), cache(rules_in)
    top = next((f for f in (root, *root.parents) if (f / ".git").exists()), root)

    def is_listed(path: Path, top: Path) -> bool:
        """The nearest rule that speaks of the path decides."""
        for folder in (f for f in path.parents if f.is_relative_to(top)):
            name = name_of(folder, path).lower() + ("/" if path.is_dir() else "")
            if (verdict := rules(folder).check_file(name).include) is not None:
                return verdict
        return False

    if is_listed(root / "_quarto.yml", top):  # a repository that ignores the project
        top = root

    def is_private(name: str) -> bool:
        steps = [Path(name), *Path(name).parents[:-1]]
        return not is_inside(name) or any(is_listed(root / s, top) for s in steps)

    return {name for name in names if any(map(is_private, aliases(root, name)))}
