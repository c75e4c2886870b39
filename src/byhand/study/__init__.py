"""The report on a user's own table: it joins tables, estimators and figures.

This file declares the options, for Python, the command line and analysis.ipynb alike.
It imports nothing heavy, so that --help answers at once.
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
    argument: dict[str, Any]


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


def is_name(value: object) -> bool:
    """A DataFrame's columns may be named by numbers."""
    return isinstance(value, str) or is_whole(value)


def column_names(text: str) -> list[str]:
    cells = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True))
    return [name.strip() for name in cells if name.strip()]


def yes_or_no(text: str) -> bool:
    if text not in ("yes", "no"):
        raise argparse.ArgumentTypeError(f"{text!r} is neither yes nor no")
    return text == "yes"


TABLE = Kind(
    "a file's path or a DataFrame",
    is_table,
    {"metavar": "FILE", "type": os.path.expanduser},
)
COLUMN = Kind("the name of a column in the table", is_name, {"metavar": "COLUMN"})
COLUMNS = Kind(
    "a list of column names",
    lambda value: isinstance(value, list) and all(map(is_name, value)),
    {"metavar": "A,B", "type": column_names},
)
WHOLE = Kind("a whole number", is_whole, {"metavar": "N", "type": int})
NATURAL = Kind(
    "a whole number from 0 up",
    lambda value: is_whole(value) and value >= 0,
    WHOLE.argument,
)
FLAG = Kind("True or False", lambda value: isinstance(value, bool), {})
ANSWER = FLAG._replace(argument={"metavar": "{yes,no}", "type": yes_or_no})
NAME = Kind("a name", lambda value: isinstance(value, str), {"metavar": "NAME"})
MARK = Kind(
    '"point" or "comma"',
    lambda value: str(value) in ("point", "comma"),
    {"choices": ["point", "comma"]},
)

OPTIONS = {
    "table": Option(TABLE, "a CSV, TSV or xlsx table", REQUIRED),
    "target": Option(COLUMN, "the column of classes", REQUIRED, only_for="classify"),
    "predict": Option(TABLE, "a table of new rows to label"),
    "features": Option(COLUMNS, "the columns to use; default: all that describe a row"),
    "exclude": Option(COLUMNS, "columns to leave out"),
    "k": Option(WHOLE, "how many clusters or neighbours; default: the data chooses"),
    "standardise": Option(FLAG, "keep the features in their own units", True),
    "log": Option(FLAG, "keep skewed amounts off the log scale", True, "cluster"),
    "keep_extremes": Option(
        FLAG, "take codes such as -999, and outliers, as they stand", False
    ),
    "weights": Option(FLAG, "let all features count alike", True, only_for="classify"),
    "subject": Option(
        COLUMN,
        "whose row it is, such as a patient; default: any identifier that repeats",
        only_for="classify",
    ),
    "seed": Option(NATURAL, "for every random choice; default: 0", 0),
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
    for name, (kind, text, default, _) in options_of(command).items():
        if name == "table":
            parser.add_argument(name, help=text, **kind.argument)
        elif kind is FLAG:
            spellings = dict.fromkeys([flag(name), flag(name).replace("ise", "ize")])
            action = "store_false" if default else "store_true"
            parser.add_argument(*spellings, dest=name, action=action, help=text)
        else:
            given = {"default": default, "required": default is REQUIRED}
            parser.add_argument(flag(name), help=text, **given, **kind.argument)
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        help="default: named after the file and the command",
    )
    parser.add_argument(
        "--json", action="store_true", help="print the summary and write nothing"
    )
