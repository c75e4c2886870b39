"""Calls Quarto."""

import os
import shutil
import subprocess
from pathlib import Path

from byhand.errors import UserError

GET_QUARTO = (
    "Install it from https://quarto.org/docs/get-started/, or run `make report`, which "
    "brings its own. If it came with a conda environment, activate that first."
)


def call(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    program = shutil.which("quarto")
    if not program:
        raise UserError(f"Quarto is not on the PATH. {GET_QUARTO}")
    return subprocess.run(
        [program, *arguments],
        cwd=folder,
        env=os.environ | {"BYHAND_DOWNLOADS": "1", "NO_COLOR": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def require(folder: Path) -> None:
    if call(folder, "pandoc", "--version").returncode:
        raise UserError(
            f"Quarto is on the PATH but does not start. {GET_QUARTO} Conda's Quarto "
            "also fails if its own path has a space, unless `make` set it up."
        )


def render(folder: Path, *arguments: str) -> list[str]:
    """Render, and return Quarto's warnings."""
    done = call(folder, "render", *arguments, "--log-level", "warning")
    log = done.stdout.partition("Stack trace:")[0].strip()
    if done.returncode:
        raise UserError(
            f"Quarto failed:\n{log}\nThe notebooks and the last site are as they were."
        )
    return [line for line in log.splitlines() if "WARN" in line]
