"""The cells of analysis.ipynb. The commands run these very cells."""

from typing import Any

INTRODUCTION = """\
# The analysis behind the report

Change a setting in the first cell and run all the cells again. That changes this
notebook alone; the command writes `report.html` and the CSV files.

To dig further: `data.X` holds the rows in use and `data.features` their names, and
{more}."""

MORE = {
    "cluster": "`study.model` is the `byhand.KMeans` fitted to `study.Z`",
    "classify": "`study.train` and `study.test` are row numbers in it",
}

SET_UP = {
    "cluster": """\
from numpy.random import default_rng

from byhand.study import cluster_report as report
from byhand.study.clustering import Clustering
from byhand.study.sections import the_data
from byhand.tables.selection import select
from byhand.tables.table import load_table

table = load_table(FILE, SHEET, DECIMAL, HEADER)
data = select(table, FEATURES)
study = Clustering(data, K, STANDARDISE, default_rng(SEED))""",
    "classify": """\
from numpy.random import default_rng

from byhand.study import classify_report as report
from byhand.study.classification import Classification, Prediction
from byhand.study.sections import the_data
from byhand.tables.selection import select
from byhand.tables.table import load_table

table = load_table(FILE, SHEET, DECIMAL, HEADER)
data = select(table, FEATURES, TARGET)
study = Classification(data, K, STANDARDISE, default_rng(SEED))
new = PREDICT and Prediction(study, load_table(PREDICT, like=table))""",
}

OPENING = [
    "report.findings(study)",
    "the_data(data, STANDARDISE)",
    "report.choice(study)",
]
SECTIONS = {
    "cluster": [
        *OPENING,
        "report.pictures(study)",
        "report.profiles(study)",
        "report.stability(study)",
    ],
    "classify": [*OPENING, "report.mistakes(study)", "new and report.predictions(new)"],
}

HINTS = {
    "FEATURES": "a list of names, or None for every measurement",
    "K": "None lets the data choose",
    "DECIMAL": '"point" or "comma", if the file leaves it open',
}


def introduction(command: str) -> str:
    return INTRODUCTION.format(more=MORE[command])


def settings_cell(settings: dict[str, Any]) -> str:
    lines = (
        f"{name} = {value!r}" + (f"  # {HINTS[name]}" if name in HINTS else "")
        for name, value in settings.items()
    )
    # Quarto would expand a shortcode even inside a string.
    return "\n".join(lines).replace("{{<", r"{\x7b<")
