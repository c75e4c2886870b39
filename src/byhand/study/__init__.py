"""The reports on a user's own table: `byhand cluster` and `byhand classify`.

`api.py` runs a study from Python, and `command.py` runs one from the command line.
`clustering/` and `classification/` compute the results, and `report/` presents them.

This file imports nothing heavy, so that --help answers at once.
"""

from importlib import import_module
from types import ModuleType

from byhand.study.options import COMMANDS, add_options

__all__ = ["COMMANDS", "add_options"]


def __getattr__(name: str) -> ModuleType:
    """Find the two report modules here too, since stored notebooks import them so."""
    if name not in ("classify_report", "cluster_report"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"byhand.study.report.{name}")
