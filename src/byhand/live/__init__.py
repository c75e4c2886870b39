"""The files of live.html and practice.html, the pages that run Python."""

import ast
import json
from pathlib import Path
from typing import Any

import numpy as np

from byhand.definitions import Definition, in_notebook, program
from byhand.figures.style import COLOURS, GREY
from byhand.live import datasets, runtime
from byhand.live.datasets import Opening
from byhand.practice.exercises import EXERCISES
from byhand.progress import tell

PACKAGE = Path(__file__).parents[1]
# These modules run in the page, and so use NumPy alone.
IN_PAGE = """arrays definitions live/bridge live/jobs practice/__init__ practice/marking
    practice/properties practice/slips practice/clustering practice/voting"""
CHAPTERS = "kmeans", "knn"
CLUSTERING = "lloyd", "assign", "random_start", "plus_plus_start"
VOTING = "squared_distances", "knn_predict", "leave_one_out"
PREAMBLE = "np", "Generator", "Points", "Values", "Labels"


def chapter_statements(root: Path) -> list[Definition]:
    """Those of the chapters that the project has kept, as if in one notebook."""
    paths = [path for name in CHAPTERS for path in root.glob(f"notebooks/{name}.ipynb")]
    own = {
        d.source: d
        for path in paths
        for d in in_notebook(path)
        if not (isinstance(d.node, ast.ImportFrom) and d.node.module in CHAPTERS)
    }
    return list(own.values())


def poster(points: list[list[float]]) -> str:
    """The points as an image, for when no script has run, or none can."""
    X = np.array(points) - (np.min(points, axis=0) + np.max(points, axis=0)) / 2
    spots = 300 + X * [270, -270] / (np.abs(X).max() or 1)
    dots = "".join(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4"/>' for x, y in spots)
    size = 'width="600" height="600" viewBox="0 0 600 600"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} fill="{GREY}">{dots}</svg>'


def contents(root: Path, opening: Opening | None) -> dict[str, Any]:
    """What the scripts know as `Live.data`."""
    statements = chapter_statements(root)
    clusters = datasets.for_clustering(opening)
    classes = datasets.for_voting(root / "notebooks" / "knn.ipynb")
    shown = "name", "task", "hint", "starter"
    return {
        "kmeans": {"code": program(statements, CLUSTERING), "datasets": clusters},
        "knn": {"code": program(statements, VOTING), "datasets": classes},
        "practice": {
            "preamble": program(statements, PREAMBLE),
            "chapter": program(statements, ["kmeans"]),
            "exercises": [
                {k: getattr(e, k) for k in shown} for e in EXERCISES.values()
            ],
        },
        "colours": COLOURS,
        "mostPoints": datasets.MOST_POINTS,
        "worker": (root / "style" / "live" / "worker.mjs").read_text("utf-8"),
        "modules": {
            f"byhand/{name}.py": (PACKAGE / f"{name}.py").read_text("utf-8")
            for name in IN_PAGE.split()
        },
    }


def assets(root: Path, opening: Opening | None) -> dict[str, bytes]:
    """The files by their paths in the site. With no opening, the points are made up."""
    fetched = runtime.files()
    if not fetched:
        tell("The live pages lack their Python. To add it: python -m byhand.live")
    data = contents(root, opening)
    data["fetched"] = bool(fetched)
    style = root / "style" / "live"
    own = sorted([*style.glob("[!.]*.js"), *style.glob("[!.]*.css")])
    files = {path.name: path.read_bytes() for path in own}
    files["data.js"] = f"Live.data = {json.dumps(data)};\n".encode()
    files["opening.svg"] = poster(data["kmeans"]["datasets"][0]["points"]).encode()
    files |= {f"runtime/{name}": content for name, content in fetched.items()}
    return {f"live/{name}": content for name, content in files.items()}
