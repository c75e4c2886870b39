"""What each option accepts, and how the command line spells it.

The defaults are in the signatures of `cluster` and `classify`, in api.py. This file
imports nothing heavy, so that --help answers at once.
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


class Kind(NamedTuple):
    """A kind of value: how one from Python is checked, and how a typed one is read."""

    description: str
    fits: Callable[[Any], bool]
    metavar: str = "NAME"
    parse: Callable[[str], Any] = str


class Option(NamedTuple):
    """A keyword argument of `cluster` or `classify`, and so a flag of the command."""

    kind: Kind
    help: str
    only_for: str | None = None  # the command, if the other one lacks this option


def is_table(value: object) -> bool:
    """Say whether the value is a path or a DataFrame."""
    from pandas import DataFrame

    return isinstance(value, str | os.PathLike | DataFrame)


def is_whole(value: object) -> bool:
    """Say whether the value is a whole number. True and False are not."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_boolean(value: object) -> bool:
    """Say whether the value is True or False."""
    return isinstance(value, bool)


def column_names(text: str) -> list[str]:
    """Split typed names at commas. A name that holds a comma stands in quotes."""
    reader = csv.reader([text.replace("\n", " ")], skipinitialspace=True)
    return [name.strip() for name in next(reader) if name.strip()]


def yes_or_no(text: str) -> bool:
    """Read a typed answer."""
    if text not in ("yes", "no"):
        raise ValueError(text)  # argparse words the message.
    return text == "yes"


TABLE = Kind("a file's path or a DataFrame", is_table, "FILE", os.path.expanduser)
COLUMN = Kind("a column's name", lambda v: isinstance(v, str) or is_whole(v), "COLUMN")
COLUMNS = Kind("a list of names", lambda v: isinstance(v, list), "A,B", column_names)
WHOLE = Kind("a whole number", is_whole, "N", int)
SEED = Kind("a whole number from 0 up", lambda v: is_whole(v) and v >= 0, "N", int)
NAME = Kind("a name", lambda v: isinstance(v, str))
MARK = Kind("point or comma", lambda v: str(v) in ("point", "comma"), "{point,comma}")
ANSWER = Kind("True or False", is_boolean, "{yes,no}", yes_or_no)
# These two take no value on the command line. The flag of the first starts with --no-.
TURNS_OFF = Kind("True or False", is_boolean)
TURNS_ON = Kind("True or False", is_boolean)

OPTIONS = {
    "table": Option(TABLE, "a CSV, TSV or xlsx table"),
    "target": Option(COLUMN, "the column of classes", only_for="classify"),
    "predict": Option(TABLE, "a table of new rows to label"),
    "features": Option(COLUMNS, "the columns to use; default: all that describe a row"),
    "exclude": Option(COLUMNS, "columns to leave out"),
    "k": Option(WHOLE, "how many clusters or neighbours; default: the data chooses"),
    "standardise": Option(TURNS_OFF, "keep the features in their own units"),
    "log": Option(TURNS_OFF, "keep skewed amounts off the log scale", "cluster"),
    "keep_extremes": Option(TURNS_ON, "take -999 and outliers as they stand"),
    "weights": Option(TURNS_OFF, "let all features count alike", "classify"),
    "subject": Option(COLUMN, "whose row it is, such as a patient", "classify"),
    "seed": Option(SEED, "for every random choice; default: 0"),
    "sheet": Option(NAME, "default: the first sheet that holds a table"),
    "decimal": Option(MARK, "the decimal mark, if the file leaves it open"),
    "header": Option(ANSWER, "whether the table's first row names its columns"),
    "encoding": Option(NAME, "such as cp1251, if the file is not Unicode"),
}


def is_switch(name: str) -> bool:
    """Say whether the option's flag stands alone, with no value after it."""
    kind = OPTIONS[name].kind
    return kind is TURNS_OFF or kind is TURNS_ON


def flag(name: str) -> str:
    """Spell an option for the command line: `log` is --no-log."""
    prefix = "--no-" if OPTIONS[name].kind is TURNS_OFF else "--"
    return prefix + name.replace("_", "-")


def add_option(parser: argparse.ArgumentParser, name: str) -> None:
    """Add one option. If it is not typed, the parsed arguments do not have it."""
    option = OPTIONS[name]
    settings: dict[str, Any] = {"help": option.help, "default": argparse.SUPPRESS}
    if is_switch(name):
        settings["action"] = "store_true" if option.kind is TURNS_ON else "store_false"
    else:
        settings["metavar"] = option.kind.metavar
        settings["type"] = option.kind.parse

    if name == "table":
        parser.add_argument(name, **settings)
    elif name == "standardise":
        parser.add_argument(flag(name), "--no-standardize", dest=name, **settings)
    else:
        parser.add_argument(
            flag(name), dest=name, required=name == "target", **settings
        )


def add_options(parser: argparse.ArgumentParser, command: str) -> None:
    """Add all the options of `cluster` or `classify` to that command's parser."""
    for name, option in OPTIONS.items():
        if option.only_for in (None, command):
            add_option(parser, name)
    parser.add_argument(
        "--out", metavar="DIR", type=Path, help=f"default: NAME-{command}"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the summary and write nothing"
    )
