"""What a notebook that runs alone carries in place of the package's heavier parts."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd


def allow_imports() -> None:
    """The other chapters' functions are here already."""


def read_table(path: str | Path, columns: Sequence[str], **_: object) -> pd.DataFrame:
    """Columns of a plain CSV file, as text."""
    return pd.read_csv(path, usecols=list(columns), dtype=str)[list(columns)]
