"""Tables that a student might bring, as settings for the chapters."""

import re

import pandas as pd
from numpy.random import default_rng

SHIPPED = re.compile(r"(?i)penguin|palmer|bird|species|flipper|\biris|flower|petal")


def geyser(root):
    """The settings for an unlabelled table with semicolons and decimal commas."""
    rng = default_rng(0)
    long = rng.random(272) < 0.64
    columns = {
        "eruptions": rng.normal(2 + 2.3 * long, 0.3).round(2),
        "waiting": rng.normal(54 + 26 * long, 6).round(),
    }
    pd.DataFrame(columns).to_csv(root / "geyser.csv", sep=";", decimal=",")
    table = {"DATA": "../geyser.csv", "COLUMNS": list(columns), "NOUN": "eruption"}
    return table | {"K": 2, "SPECIES": None}


def fruit(root):
    """The settings for a short table, with columns in two units and one rare class."""
    rng = default_rng(0)
    kinds = {  # how many, their mass and their width
        "apple": (20, 170, 7.5),
        "lemon": (15, 150, 6),
        "mandarin": (5, 80, 5),
        "quince": (1, 400, 10),
    }
    rows = []
    for kind, (count, mass, width) in kinds.items():
        for _ in range(count):
            rows.append([rng.normal(mass, 12), rng.normal(width, 0.2), kind])
    frame = pd.DataFrame(rows, columns=["mass", "width", "kind"]).round(1)
    frame.to_csv(root / "fruit.csv", index=False)
    return {
        "DATA": "../fruit.csv",
        "COLUMNS": ["mass", "width"],
        "TARGET": "kind",
        "NOUN": "fruit/fruit",
        "STANDARDISE": True,
        "KS": range(1, 41),
        "SPLITS": 3,
    }


def labelled(root, frame, noun):
    """The settings for one of scikit-learn's tables, whose classes are numbers."""
    frame.to_csv(root / f"{noun}.csv", index=False)
    return {"DATA": f"../{noun}.csv", "COLUMNS": list(frame)[:-1], "NOUN": noun}
