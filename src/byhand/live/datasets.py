"""The sets of points that the live page offers."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from markdown_it.common.utils import unescapeAll
from numpy.random import Generator, RandomState, default_rng
from numpy.typing import NDArray
from sklearn.datasets import make_blobs, make_circles

from byhand.chapters import Chapter
from byhand.prose import Noun

# With no more points than these, Python answers while a finger still moves.
SAMPLE = 1000
MOST_POINTS = 1200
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
    """Return a data set as the scripts read it. `more` adds or replaces fields."""
    fields = {
        "name": name,
        "points": points.tolist(),
        "labels": [int(label) for label in labels],
        "axes": ["x₁", "x₂"],
        "noun": ["point", "points"],
        "total": len(points),
    }
    return fields | more


def blobs(centres: list, width: Any, each: int) -> tuple[NDArray, NDArray]:
    """Return `each` Gaussian points round every centre, and their labels."""
    sizes = [each] * len(centres)
    return make_blobs(sizes, centers=centres, cluster_std=width, random_state=0)


def rings(n: int) -> tuple[NDArray, NDArray]:
    """Return n points on two rings, one inside the other, and their labels."""
    return make_circles(n, noise=0.05, factor=0.4, random_state=0)


def chapter_dataset(opening: Opening, rng: Generator) -> Dataset:
    """Return the K-Means chapter's points, or a sample if there are many."""
    X = np.array(opening.points, dtype=float)
    rows = np.sort(rng.permutation(len(X))[:SAMPLE])
    noun = Noun(opening.noun)
    return dataset(
        "The chapter’s data",
        X[rows],
        start=opening.start,
        total=len(X),
        axes=opening.axis_names,
        noun=[unescapeAll(noun.one), unescapeAll(noun.many)],  # these are Markdown
    )


def for_clustering(opening: Opening | None) -> list[Dataset]:
    """Return the data sets for K-Means. The chapter's comes first, if there is one."""
    rng = default_rng(0)
    six_groups, _ = blobs(PAIRS, width=0.22, each=40)
    circles, _ = rings(300)
    across = rng.uniform(-3, 3, 300)
    up = rng.normal([-1, 1] * 150, 0.2)
    stripes = np.column_stack([across, up])
    unequal, _ = blobs([[-1, 0], [2, 0]], width=[1.1, 0.15], each=150)
    made_up = [
        dataset("Six groups", six_groups, start=PAIRS),  # kmeans.js uses this name
        dataset("Rings", circles, start=circles[:2].tolist()),
        dataset("Stripes", stripes, start=stripes[:2].tolist()),
        dataset("Unequal widths", unequal, start=unequal[:2].tolist()),
        dataset("Blank", np.empty((0, 2)), start=[[-1, -1], [0, 1], [1, -1]]),
    ]
    if not opening:
        return made_up
    return [chapter_dataset(opening, rng), *made_up]


def for_voting(notebook: Path) -> list[Dataset]:
    """Return the data sets for KNN. The chapter's comes first, if it has `wiggly`."""
    centres = [[-1.2, -0.8], [0, 1.2], [1.2, -0.8]]
    made_up = [
        dataset("Three classes", *blobs(centres, width=0.8, each=40)),
        dataset("Rings", *rings(100)),
        dataset("Blank", np.empty((0, 2))),
    ]
    if not notebook.is_file():
        return made_up
    chapter = Chapter(notebook)
    if not hasattr(chapter, "wiggly"):
        return made_up
    X, y = chapter.wiggly(100, RandomState(42))
    return [dataset("Wiggly boundary", X[:, :2], y), *made_up]
