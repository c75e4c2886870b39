"""Builds the two pages that run Python, and nothing else of the site."""

import shutil
from functools import cache

import yaml
from numpy.random import default_rng

from byhand.live import Opening

import kmeans
from helpers import PROJECT, configure, penguins, run

PAGES = "live.qmd", "practice.qmd"


@cache
def opening():
    """The penguins, from a random start that takes a while to reach the best WSS."""
    X, rng = kmeans.standardise(penguins()[0]), default_rng(0)
    while True:
        start = kmeans.random_start(X, 3, rng)
        steps = list(kmeans.lloyd(X, start))
        if len(steps) > 8 and round(steps[-1].wss, 2) == 157.82:
            axes = ["Bill length (standardised)", "Flipper length (standardised)"]
            return Opening(X.tolist(), start.tolist(), axes, "penguin")


def render(root):
    """The pages as plain `quarto render` makes them, and what it printed."""
    shutil.copytree(PROJECT / "style", root / "style", dirs_exist_ok=True)
    (root / "notebooks").mkdir(exist_ok=True)  # where the filters look for chapters
    for name in (*PAGES, "_quarto.yml", "cover.txt"):
        shutil.copyfile(PROJECT / name, root / name)
    project = yaml.safe_load((root / "_quarto.yml").read_bytes())["project"]
    configure(root, project=project | {"render": list(PAGES)})
    done = run("quarto", "render", "--log-level", "warning", cwd=root)
    assert done.returncode == 0, done.stderr
    return done.stderr
