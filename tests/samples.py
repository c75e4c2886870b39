"""Small tables for the tests, made from the project's own penguins."""

import csv
import io

import openpyxl
import pandas as pd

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
