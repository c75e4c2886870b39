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


def labelled(root, frame, noun):
    """The settings for one of scikit-learn's tables, whose classes are numbers."""
    frame.to_csv(root / f"{noun}.csv", index=False)
    return {"DATA": f"../{noun}.csv", "COLUMNS": list(frame)[:-1], "NOUN": noun}
