"""The sets of points that the live page offers."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from markdown_it.common.utils import unescapeAll
from numpy.random import RandomState, default_rng
from numpy.typing import NDArray
from sklearn.datasets import make_blobs, make_circles

from byhand.chapters import Chapter
from byhand.prose import Noun

SAMPLE, MOST_POINTS = 1000, 1200  # so that Python answers while a finger still moves
# Three pairs of groups. A pair that starts with one centroid seldom wins a second.
PAIRS = [[-2.4, 2], [-1, 2.2], [2.2, 1.9], [2.4, 0.5], [-1, -2.2], [0.4, -2.4]]
Dataset = dict[str, Any]


class Opening(NamedTuple):
    """What the pages open on: the chapter's points and its good start, in a plane."""

    points: list[list[float]]
    start: list[list[float]]
    axis_names: list[str]
    noun: str  # an irregular plural follows a slash: mouse/mice


def dataset(name: str, points: NDArray, labels: Any = (), **more: Any) -> Dataset:
    plain = {"axes": ["x₁", "x₂"], "noun": ["point", "points"], "total": len(points)}
    values = {"points": points.tolist(), "labels": [*map(int, labels)]}
    return {"name": name} | values | plain | more


def blobs(centres: list, width: Any, each: int) -> tuple[NDArray, NDArray]:
    sizes = [each] * len(centres)
    return make_blobs(sizes, centers=centres, cluster_std=width, random_state=0)


def rings(n: int) -> tuple[NDArray, NDArray]:
    return make_circles(n, noise=0.05, factor=0.4, random_state=0)


def for_clustering(opening: Opening | None) -> list[Dataset]:
    rng = default_rng(0)
    stripes = np.c_[rng.uniform(-3, 3, 300), rng.normal([-1, 1] * 150, 0.2)]
    unequal, _ = blobs([[-1, 0], [2, 0]], [1.1, 0.15], 150)
    hard = {"Rings": rings(300)[0], "Stripes": stripes, "Unequal widths": unequal}
    made_up = [
        dataset("Six groups", blobs(PAIRS, 0.22, 40)[0], start=PAIRS),
        *(dataset(name, X, start=X[:2].tolist()) for name, X in hard.items()),
        dataset("Blank", np.empty((0, 2)), start=[[-1, -1], [0, 1], [1, -1]]),
    ]
    if not opening:
        return made_up
    X, noun = np.array(opening.points, dtype=float), Noun(opening.noun)
    rows = np.sort(rng.permutation(len(X))[:SAMPLE])
    words = {
        "axes": opening.axis_names,
        "noun": [*map(unescapeAll, [noun.one, noun.many])],
    }
    own = dataset("The chapter’s data", X[rows], start=opening.start, total=len(X))
    return [own | words, *made_up]


def for_voting(notebook: Path) -> list[Dataset]:
    """The KNN chapter's training set comes first, unless `wiggly` was taken out."""
    made_up = [
        dataset(
            "Three classes", *blobs([[-1.2, -0.8], [0, 1.2], [1.2, -0.8]], 0.8, 40)
        ),
        dataset("Rings", *rings(100)),
        dataset("Blank", np.empty((0, 2))),
    ]
    if not notebook.is_file() or not hasattr(chapter := Chapter(notebook), "wiggly"):
        return made_up
    X, y = chapter.wiggly(100, RandomState(42))
    return [dataset("Wiggly boundary", X[:, :2], y), *made_up]
