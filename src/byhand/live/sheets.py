"""The sets of points that the live page offers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from markdown_it.common.utils import unescapeAll
from numpy.random import Generator, RandomState, default_rng
from numpy.typing import NDArray

from byhand.definitions import Definition, program
from byhand.prose import Noun

SAMPLE, MOST_POINTS = 1000, 1200  # so that Python answers while a finger still moves
Sheet = dict[str, Any]


class Opening(NamedTuple):
    """What the pages open on: the chapter's points and its good start, in a plane."""

    points: list[list[float]]
    start: list[list[float]]
    axis_names: list[str]
    noun: str  # an irregular plural follows a slash: mouse/mice


def sheet(name: str, points: NDArray, **more: Any) -> Sheet:
    plain = {"axes": ["x₁", "x₂"], "noun": ["point", "points"], "total": len(points)}
    return {"name": name, "points": points.tolist()} | plain | more


def chapter_sheet(opening: Opening, rng: Generator) -> Sheet:
    points, noun = np.array(opening.points, dtype=float), Noun(opening.noun)
    rows = np.sort(rng.permutation(len(points))[:SAMPLE])
    return sheet(
        "The chapter’s data",
        points[rows],
        start=opening.start,
        axes=opening.axis_names,
        noun=[unescapeAll(noun.one), unescapeAll(noun.many)],
        total=len(points),
    )


def blobs(centres: list[list[float]], widths: Any, n: int, rng: Generator) -> NDArray:
    """n points round each centre, one group after another."""
    noise = rng.normal(size=(len(centres), n, 2)) * np.reshape(widths, (-1, 1, 1))
    return (np.array(centres)[:, None] + noise).reshape(-1, 2)


def rings(n: int, rng: Generator) -> NDArray:
    angle = rng.uniform(0, 2 * np.pi, 2 * n)
    radius = np.repeat([1, 2.5], n) + rng.normal(0, 0.12, 2 * n)
    return np.c_[radius * np.cos(angle), radius * np.sin(angle)]


def stripes(n: int, rng: Generator) -> NDArray:
    heights = np.repeat([-1, 1], n) + rng.normal(0, 0.2, 2 * n)
    return np.c_[rng.uniform(-3, 3, 2 * n), heights]


def for_clustering(opening: Opening | None) -> list[Sheet]:
    rng = default_rng(0)
    corners: list[list[float]] = [[-2, -1.8], [-1.8, 2], [0, 0], [2, -2], [2.2, 1.6]]
    made_up = {
        "Five groups": (blobs(corners, 0.35, 50, rng), 5),
        "Rings": (rings(150, rng), 2),
        "Stripes": (stripes(150, rng), 2),
        "Unequal widths": (blobs([[-1, 0], [2, 0]], [1.1, 0.15], 150, rng), 2),
    }
    sheets = [
        sheet(name, points, start=rng.permutation(points)[:k].tolist())
        for name, (points, k) in made_up.items()
    ]
    sheets.append(sheet("Blank", np.empty((0, 2)), start=[[-1, -1], [0, 1], [1, -1]]))
    return [chapter_sheet(opening, rng), *sheets] if opening else sheets


def wiggly_sheet(definitions: Sequence[Definition]) -> list[Sheet]:
    """The KNN chapter's training set, unless its author has taken `wiggly` out."""
    names: dict[str, Any] = {}
    exec(program(definitions, ["wiggly"]), names)
    if "wiggly" not in names:
        return []
    X, y = names["wiggly"](100, RandomState(42))
    return [sheet("Wiggly boundary", X[:, :2], labels=y.astype(int).tolist())]


def for_voting(definitions: Sequence[Definition]) -> list[Sheet]:
    rng = default_rng(0)
    made_up = {
        "Three classes": (
            blobs([[-1.2, -0.8], [0, 1.2], [1.2, -0.8]], 0.8, 40, rng),
            3,
        ),
        "Rings": (rings(50, rng), 2),
        "Blank": (np.empty((0, 2)), 1),
    }
    return wiggly_sheet(definitions) + [
        sheet(name, X, labels=np.repeat(range(classes), len(X) // classes).tolist())
        for name, (X, classes) in made_up.items()
    ]
