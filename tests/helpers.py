"""What several test files share."""

import os
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from hypothesis import strategies as st

ROOT = Path(__file__).parents[1]
T = 1.7e9  # the size of a timestamp
seeds = st.integers(0, 2**32 - 1)

BEST_WSS = [684.00, 247.02, 157.82, 118.77, 91.46, 78.39, 66.69]
NEAREST_CLASS_CURVE = [
    95, 95, 93, 94, 92, 95, 93, 93, 92, 92, 92, 92, 91, 93, 93,
    92, 90, 93, 93, 92, 93, 93, 91, 89, 90, 91, 89, 90, 91, 92,
]  # fmt: skip


def column(*values):
    return np.array(values, dtype=float)[:, None]


def penguins():
    """The bill and flipper lengths of the birds that have both, and their species."""
    names = ["bill_length_mm", "flipper_length_mm"]
    birds = pd.read_csv(ROOT / "data" / "penguins.csv").dropna(subset=names)
    return birds[names].to_numpy(), birds.species.to_numpy()


def run(*command, cwd=None, **env):
    return subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=os.environ | env,
        capture_output=True,
        encoding="utf-8",
    )


def byhand(*arguments, cwd=None, **env):
    return run(sys.executable, "-m", "byhand", *arguments, cwd=cwd, **env)


def edit_notebook(path, old, new):
    notebook = nbformat.read(path, as_version=4)
    (cell,) = [cell for cell in notebook.cells if old in cell.source]
    cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, path)


def snapshot(folder):
    """Every file's content, caches aside."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def keep_complete_rows(project):
    path = project / "data" / "penguins.csv"
    pd.read_csv(path).dropna().to_csv(path, index=False)
