"""Makes the files that live.html and practice.html load."""

import ast
import json
from pathlib import Path
from typing import Any

import numpy as np

from byhand.definitions import Definition, in_notebook, program
from byhand.figures.style import COLOURS, GREY
from byhand.live import datasets
from byhand.live.datasets import Opening
from byhand.live.page_modules import page_modules
from byhand.live.runtime import store
from byhand.practice.exercises import EXERCISES
from byhand.progress import tell

STATIC = Path(__file__).with_name("static")
CHAPTERS = "kmeans", "knn"
# Each piece of code holds these names from the chapters, and all that they use.
CLUSTERING = "lloyd", "assign", "random_start", "plus_plus_start"
VOTING = "squared_distances", "knn_predict", "leave_one_out"
PREAMBLE = "np", "Generator", "Points", "Values", "Labels"


def imports_a_chapter(statement: Definition) -> bool:
    """Say whether a statement is of the form `from kmeans import ...`."""
    node = statement.node
    return isinstance(node, ast.ImportFrom) and node.module in CHAPTERS


def chapter_statements(root: Path) -> list[Definition]:
    """Return the statements of the project's chapters, as if they were one notebook."""
    by_source: dict[str, Definition] = {}  # so that a repeated import stands once
    for name in CHAPTERS:
        path = root / "notebooks" / f"{name}.ipynb"
        if not path.is_file():
            continue
        for statement in in_notebook(path):
            if not imports_a_chapter(statement):
                by_source[statement.source] = statement
    return list(by_source.values())


def poster(points: list[list[float]]) -> str:
    """Draw the points as an SVG image, which shows until the scripts have started."""
    middle = (np.min(points, axis=0) + np.max(points, axis=0)) / 2
    centred = np.array(points) - middle
    reach = np.abs(centred).max() or 1
    pixels = 300 + centred * [270, -270] / reach  # in SVG, y grows downwards
    dots = "".join(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4"/>' for x, y in pixels)
    size = 'width="600" height="600" viewBox="0 0 600 600"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} fill="{GREY}">{dots}</svg>'


def exercises() -> list[dict[str, str]]:
    """Return what the practice page shows of each exercise."""
    return [
        {
            "name": exercise.name,
            "task": exercise.task,
            "hint": exercise.hint,
            "starter": exercise.starter,
        }
        for exercise in EXERCISES.values()
    ]


def contents(root: Path, opening: Opening | None) -> dict[str, Any]:
    """Return the code, points and words that the scripts know as `Live.data`."""
    statements = chapter_statements(root)
    return {
        "kmeans": {
            "code": program(statements, CLUSTERING),
            "datasets": datasets.for_clustering(opening),
        },
        "knn": {
            "code": program(statements, VOTING),
            "datasets": datasets.for_voting(root / "notebooks" / "knn.ipynb"),
        },
        "practice": {
            "preamble": program(statements, PREAMBLE),
            "chapter": program(statements, ["kmeans"]),
            "exercises": exercises(),
        },
        "colours": COLOURS,
        "mostPoints": datasets.MOST_POINTS,
        "worker": (STATIC / "worker.mjs").read_text("utf-8"),
        "modules": page_modules(),
    }


def joined_scripts() -> bytes:
    """Join the pages' scripts into one, so that no page has to list them."""
    first = STATIC / "common.js"  # the others add to what it defines
    others = sorted(set(STATIC.glob("[!.]*.js")) - {first})
    return b"\n".join(path.read_bytes() for path in [first, *others])


def assets(root: Path, opening: Opening | None) -> dict[str, bytes]:
    """Return the pages' files for the project at `root`, by their paths in the site.

    Without an `opening`, the pages open on made-up points.
    """
    runtime = store.files()
    if not runtime:
        tell("The live pages lack their Python. To add it: python -m byhand.live")
    data = contents(root, opening)
    data["fetched"] = bool(runtime)
    first_points = data["kmeans"]["datasets"][0]["points"]
    files = {
        "live.js": joined_scripts(),
        "live.css": (STATIC / "live.css").read_bytes(),
        "data.js": f"Live.data = {json.dumps(data)};\n".encode(),
        "opening.svg": poster(first_points).encode(),
    }
    for name, content in runtime.items():
        files[f"runtime/{name}"] = content
    return {f"live/{name}": content for name, content in files.items()}
