"""Which of a project's files may not be published."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from byhand.errors import UserError


def check_ignore(root: Path, names: Iterable[str], *options: str) -> set[str] | None:
    """The names that git ignores, or None if it cannot tell."""
    done = subprocess.run(
        ["git", *options, "check-ignore", "-z", "--stdin"],
        cwd=root,
        input=b"\0".join(os.fsencode(f"./{name}") for name in names),
        capture_output=True,
    )
    found = {os.fsdecode(name[2:]) for name in done.stdout.split(b"\0")}
    return found if done.returncode <= 1 else None


def ignored(root: Path, names: set[str]) -> set[str]:
    if not shutil.which("git"):
        return set()
    found = check_ignore(root, {*names, "_quarto.yml"})
    if found is None or "_quarto.yml" in found:
        # No repository, or one that ignores the whole project. Its .gitignore counts.
        with tempfile.TemporaryDirectory() as empty:
            subprocess.run(["git", "init", "-q", "--bare", empty], capture_output=True)
            found = check_ignore(root, names, f"--git-dir={empty}", "--work-tree=.")
    if found is None:
        raise UserError("`git check-ignore` fails here, so private files are unknown.")
    return found


def private(root: Path, names: Iterable[str]) -> set[str]:
    """The files that git ignores, or that lie outside the project, through any link."""
    root = root.resolve()
    real = {name: (root / name).resolve() for name in names}
    # Git answers for a link itself, but not for a path that goes through one.
    aliases = {
        name: {
            path.relative_to(root).as_posix()
            for path in (target, (root / name).parent.resolve() / Path(name).name)
            if path.is_relative_to(root)
        }
        for name, target in real.items()
        if target.is_relative_to(root)
    }
    hidden = ignored(root, set().union(*aliases.values()))
    return {name for name in real if name not in aliases or aliases[name] & hidden}
