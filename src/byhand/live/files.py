"""Everything that the two pages load, ready to be written into the site."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from byhand.figures.style import COLOURS, GREY
from byhand.live import borrowing, runtime, sheets
from byhand.practice.exercises import EXERCISES
from byhand.progress import tell

PACKAGE = Path(__file__).parents[1]
IN_PAGE = "live/page/*.py", "practice/*.py"  # these use NumPy alone
CLUSTERING = "lloyd", "assign", "random_start", "plus_plus_start"
VOTING = "knn_predict", "sort_neighbours", "leave_one_out"
PREAMBLE = "np", "Generator", "Points", "Values", "Labels"


def poster(points: list[list[float]]) -> str:
    """The points as an image, for when no script has run, or none can."""
    X = np.array(points) - (np.min(points, axis=0) + np.max(points, axis=0)) / 2
    spots = 300 + X * [270, -270] / (np.abs(X).max() or 1)
    dots = "".join(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4"/>' for x, y in spots)
    size = 'width="600" height="600" viewBox="0 0 600 600"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} fill="{GREY}">{dots}</svg>'


def contents(root: Path, opening: sheets.Opening | None) -> dict[str, Any]:
    """What the scripts know as `Live.data`."""
    definitions = borrowing.chapter_definitions(root)

    def lab(names: tuple[str, ...], offered: list[sheets.Sheet]) -> dict[str, Any]:
        code = borrowing.program(definitions, names)
        return {"code": code, "edits": borrowing.suggestions(code), "sheets": offered}

    modules = [path for pattern in IN_PAGE for path in sorted(PACKAGE.glob(pattern))]
    return {
        "kmeans": lab(CLUSTERING, sheets.for_clustering(opening)),
        "knn": lab(VOTING, sheets.for_voting(definitions)),
        "practice": {
            "preamble": borrowing.program(definitions, PREAMBLE),
            "chapter": borrowing.program(definitions, ["kmeans"]),
            "exercises": [exercise.as_shown() for exercise in EXERCISES.values()],
        },
        "colours": COLOURS,
        "mostPoints": sheets.MOST_POINTS,
        "worker": (root / "style" / "live" / "worker.mjs").read_text("utf-8"),
        "modules": {
            path.relative_to(PACKAGE.parent).as_posix(): path.read_text("utf-8")
            for path in modules
        },
    }


def assets(root: Path, opening: sheets.Opening | None) -> dict[str, bytes]:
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
    files["opening.svg"] = poster(data["kmeans"]["sheets"][0]["points"]).encode()
    files |= {f"runtime/{name}": content for name, content in fetched.items()}
    return {f"live/{name}": content for name, content in files.items()}
