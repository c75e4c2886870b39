"""The options, declared once for Python, the command line and analysis.ipynb.

This file imports nothing heavy, so that --help answers at once.
"""

import argparse
import csv
import os
from collections.abc import Callable
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

COMMANDS = {
    "cluster": "report on the clusters in your own table",
    "classify": "report on how well KNN predicts one of its columns",
}
REQUIRED = ...  # in place of a default


class Kind(NamedTuple):
    """A kind of value: how Python's is checked, and how argparse reads one."""

    description: str
    fits: Callable[[Any], bool]
    metavar: str = "NAME"
    parse: Callable[[str], Any] = str


class Option(NamedTuple):
    kind: Kind
    help: str  # for True or False, of the flag that reverses the default
    default: Any = None
    only_for: str = ""  # a command


def is_table(value: object) -> bool:
    from pandas import DataFrame

    return isinstance(value, str | os.PathLike | DataFrame)


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def column_names(text: str) -> list[str]:
    cells = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True))
    return [name.strip() for name in cells if name.strip()]


def yes_or_no(text: str) -> bool:
    return bool(["no", "yes"].index(text))


TABLE = Kind("a file's path or a DataFrame", is_table, "FILE", os.path.expanduser)
COLUMN = Kind("a column's name", lambda v: isinstance(v, str) or is_whole(v), "COLUMN")
COLUMNS = Kind("a list of names", lambda v: isinstance(v, list), "A,B", column_names)
WHOLE = Kind("a whole number", is_whole, "N", int)
SEED = Kind("a whole number from 0 up", lambda v: is_whole(v) and v >= 0, "N", int)
FLAG = Kind("True or False", lambda v: isinstance(v, bool))
ANSWER = FLAG._replace(metavar="{yes,no}", parse=yes_or_no)
NAME = Kind("a name", lambda v: isinstance(v, str))
MARK = Kind("point or comma", lambda v: str(v) in ("point", "comma"), "{point,comma}")

OPTIONS = {
    "table": Option(TABLE, "a CSV, TSV or xlsx table", REQUIRED),
    "target": Option(COLUMN, "the column of classes", REQUIRED, only_for="classify"),
    "predict": Option(TABLE, "a table of new rows to label"),
    "features": Option(COLUMNS, "the columns to use; default: all that describe a row"),
    "exclude": Option(COLUMNS, "columns to leave out"),
    "k": Option(WHOLE, "how many clusters or neighbours; default: the data chooses"),
    "standardise": Option(FLAG, "keep the features in their own units", True),
    "log": Option(FLAG, "keep skewed amounts off the log scale", True, "cluster"),
    "keep_extremes": Option(FLAG, "take -999 and outliers as they stand", False),
    "weights": Option(FLAG, "let all features count alike", True, "classify"),
    "subject": Option(COLUMN, "whose row it is, such as a patient", None, "classify"),
    "seed": Option(SEED, "for every random choice; default: 0", 0),
    "sheet": Option(NAME, "default: the first sheet that holds a table"),
    "decimal": Option(MARK, "the decimal mark, if the file leaves it open"),
    "header": Option(ANSWER, "whether the table's first row names its columns"),
    "encoding": Option(NAME, "such as cp1251, if the file is not Unicode"),
}


def options_of(command: str) -> dict[str, Option]:
    return {name: o for name, o in OPTIONS.items() if o.only_for in ("", command)}


def flag(name: str) -> str:
    prefix = "--no-" if OPTIONS[name].default is True else "--"
    return prefix + name.replace("_", "-")


def add_options(parser: argparse.ArgumentParser, command: str) -> None:
    add = parser.add_argument
    for name, (kind, text, default, _) in options_of(command).items():
        typed: dict[str, Any] = {"metavar": kind.metavar, "type": kind.parse}
        if name == "table":
            add(name, help=text, **typed)
        elif kind is FLAG:
            spellings = dict.fromkeys([flag(name), flag(name).replace("ise", "ize")])
            action = "store_false" if default else "store_true"
            add(*spellings, dest=name, action=action, help=text)
        else:
            needed = default is REQUIRED
            add(flag(name), help=text, default=default, required=needed, **typed)
    add("--out", metavar="DIR", type=Path, help=f"default: NAME-{command}")
    add("--json", action="store_true", help="print the summary and write nothing")
