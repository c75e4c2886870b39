"""The facts about a file that make it private: where it lies, and what ignores it.

A file's name is its path from the project's folder, with forward slashes.
"""

import os
from collections.abc import Iterable
from pathlib import Path, PurePath, PureWindowsPath

from pathspec import GitIgnoreSpec


def name_of(root: PurePath, path: PurePath) -> str:
    """Name a file without following links. One on another drive keeps its path."""
    if path.anchor.lower() != root.anchor.lower():
        return path.as_posix()
    common = root
    steps_up = ""
    while not path.is_relative_to(common):
        common = common.parent
        steps_up += "../"
    return steps_up + path.relative_to(common).as_posix()


def is_absolute(name: str) -> bool:
    """Tell whether a name is a whole path, in the form of any operating system."""
    return bool(PureWindowsPath(name).anchor)


def is_inside(name: str) -> bool:
    """Tell whether a name, as it is written, stays inside the project."""
    return not name.startswith("../") and not is_absolute(name)


def aliases(root: Path, name: str) -> set[str]:
    """Return a file's name as given, and that of the file that any links lead to."""
    target = Path(os.path.realpath(root / name))
    return {name, name_of(root.resolve(), target)}


def is_outside(root: Path, name: str) -> bool:
    """Tell whether a file, or what it links to, lies outside the project."""
    return not all(is_inside(alias) for alias in aliases(root, name))


def is_hidden(root: Path, name: str) -> bool:
    """Tell whether the name of a file, or of a folder above it, starts with a dot."""
    for alias in aliases(root, name):
        for part in alias.split("/"):
            if part.startswith(".") and part != "..":
                return True
    return False


class IgnoreRules:
    """The .gitignore files that bear on a project. They count without git, too."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.rules: dict[Path, GitIgnoreSpec] = {}
        folders = [self.root, *self.root.parents]
        repositories = [folder for folder in folders if (folder / ".git").exists()]
        self.top = repositories[0] if repositories else self.root
        # A repository that ignores the whole project has no say over its files.
        if self.lists(self.root / "_quarto.yml"):
            self.top = self.root

    def rules_in(self, folder: Path) -> GitIgnoreSpec:
        """Read the rules of one folder, once."""
        if folder not in self.rules:
            lines = []
            for file in (folder / ".git" / "info" / "exclude", folder / ".gitignore"):
                if file.is_file():
                    # On Windows and macOS a cell can open `secret.csv` as `Secret.csv`.
                    text = file.read_text("utf-8-sig", "replace").lower()
                    lines += text.splitlines()
            self.rules[folder] = GitIgnoreSpec.from_lines(lines)
        return self.rules[folder]

    def lists(self, path: Path) -> bool:
        """Tell whether the nearest rule that speaks of this very path ignores it."""
        for folder in path.parents:
            if not folder.is_relative_to(self.top):
                break
            name = name_of(folder, path).lower()
            if path.is_dir():
                name += "/"
            verdict = self.rules_in(folder).check_file(name).include
            if verdict is not None:
                return verdict
        return False

    def ignore(self, name: str) -> bool:
        """Tell whether a file, a folder above it or what it links to is ignored."""
        for alias in filter(is_inside, aliases(self.root, name)):
            path = Path(alias)
            steps = [path, *path.parents[:-1]]
            if any(self.lists(self.root / step) for step in steps):
                return True
        return False


def private(root: Path, names: Iterable[str]) -> set[str]:
    """Pick the files that lie outside the project, or that a .gitignore lists."""
    rules = IgnoreRules(root)
    return {name for name in names if is_outside(root, name) or rules.ignore(name)}
