"""Small tables for the tests, from the project's own penguins or made up."""

import csv
import io
import re

import numpy as np
import openpyxl
import pandas as pd
from numpy.random import default_rng

import byhand
from byhand.study.report import classify_report

from helpers import DATA

FEATURES = ["bill_length_mm", "flipper_length_mm", "body_mass_g"]
BIRDS = (
    pd.read_csv(DATA / "penguins.csv")
    .dropna()
    .groupby("species")
    .head(12)[["species", *FEATURES]]
    .astype({"flipper_length_mm": int, "body_mass_g": int})
    .reset_index(drop=True)
)
CLEAN = BIRDS.to_csv(index=False, lineterminator="\n")
LINES = CLEAN.splitlines()


def joined(*lines):
    return "\n".join(lines) + "\n"


def respelled(separator=",", **formats):
    """The table with some columns' values written by other functions."""
    changed = {name: BIRDS[name].map(write) for name, write in formats.items()}
    return BIRDS.assign(**changed).to_csv(
        index=False, sep=separator, lineterminator="\n"
    )


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(content)
    return content.getvalue()


def saved(folder, content, name="table.csv"):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    (folder / name).write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return folder / name


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def classify(frame, target="y", **settings):
    """Learning weights takes most of the time, so only their own tests ask for it."""
    return byhand.classify(frame, target, **{"weights": False} | settings)


def study(X, y, **settings):
    return classify(pd.DataFrame(X).add_prefix("x").assign(y=y), **settings).study


def findings(result):
    return re.sub("<[^>]*>", "", classify_report.findings(result).body())


def coin(n=600):
    rng = default_rng(0)
    return rng, pd.DataFrame({"x": rng.normal(size=n), "y": rng.integers(0, 2, n)})


def accuracy(frame, **settings):
    return classify(frame, **settings).summary()["accuracy"]


def visits(people, each, flipped, seed=0):
    """Near-equal rows for each subject, whose class is the toss of a coin."""
    rng = default_rng(seed)
    who = np.arange(each * people) // each
    X = rng.normal(size=(people, 4))[who] + rng.normal(0, 0.05, (len(who), 4))
    y = rng.integers(0, 2, people)[who] ^ (rng.random(len(who)) < flipped)
    return who, pd.DataFrame(X).add_prefix("x").assign(y=y)
