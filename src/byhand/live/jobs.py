"""What the pages ask of the code in their editors. A script names a job to run it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, wraps
from itertools import islice
from types import FunctionType
from typing import Any

import numpy as np
from numpy.random import default_rng
from numpy.typing import NDArray

from byhand import practice
from byhand.arrays import Labels, Points, Values
from byhand.definitions import Definition, statements
from byhand.live.bridge import EDITOR, Fault, clock, in_editor
from byhand.live.grids import encoded, refine
from byhand.practice.clashes import misplaced
from byhand.practice.marking import examine
from byhand.practice.slips import SHAPES, wrong_call, wrong_shape

# The number of cells along a side of each grid, from the first to the finest.
CELL_SIZES = (48, 96, 192, 384)
REGION_SIZES = (32, 64, 128, 256)
Reply = dict[str, Any]
Work = dict[str, str]  # the code of each exercise
grids_to_come: Iterator[NDArray] = iter(())  # of the last decision regions


class Names(dict[str, Any]):
    """The names that the reader's code defines, with their values."""

    def call(self, name: str, *arguments: Any) -> Any:
        """Call one of the functions, or say that it is missing."""
        if name not in self:
            raise NameError(f"the page calls {name}, which the code does not define")
        return self[name](*arguments)

    def run(self, code: str, filename: str) -> None:
        """Run some code, and add what it defines."""
        exec(compile(code, filename, "exec"), self)


def checked(name: str, function: FunctionType) -> Callable:
    """Wrap a function so that a wrong call of it, or a wrong result, is named at once.

    Otherwise the error would come later, from a function that is right.
    """
    place = (function.__code__.co_filename, function.__code__.co_firstlineno)

    @wraps(function)
    def checking(*arguments: Any, **options: Any) -> Any:
        fault = wrong_call(name, arguments)
        if fault:
            # The call is no mistake if the reader's own version can take it.
            with suppress(Exception):
                return function(*arguments, **options)
            raise Fault(fault)
        result = function(*arguments, **options)
        # The expected shape is unknown if the reader passes other arguments.
        with suppress(TypeError):
            fault = wrong_shape(SHAPES[name](*arguments), result)
            if fault:
                raise Fault(f"{name} {fault}", place)
        if name == "assign" and np.asarray(result).dtype.kind == "f":
            raise Fault("assign should return integers, but returned floats.", place)
        return result

    return checking


@lru_cache(maxsize=2)
def load(code: str) -> Names:
    """Run the live page's code, and return its names, with the functions checked."""
    names = Names()
    names.run(code, f"{EDITOR}code")
    for name in SHAPES:
        if isinstance(names.get(name), FunctionType):
            names[name] = checked(name, names[name])
    return names


def start(code: str, points: Points, k: int, method: str, seed: int) -> Points | None:
    """Draw k centroids by the function named `method`, if there are enough points."""
    if len(np.unique(points, axis=0)) < k:
        return None
    return load(code).call(method, points, k, default_rng(seed))


def describe_step(step: Any, start: Points, before: Reply | None) -> Reply:
    """Return a step, with the rows that `changed` and how many centroids `moved`."""
    # These are copies, since the reader's code may go on to change its arrays.
    centroids = np.array(step.centroids)
    labels = np.array(step.labels)
    if not np.isfinite(step.wss) or not np.isfinite(centroids).all():
        raise ValueError(f"a step holds NaN or infinity: the WSS is {step.wss}")
    old_centroids = before["centroids"] if before else start
    old_labels = before["labels"] if before else labels
    return {
        "kind": step.kind,
        "wss": step.wss,
        "centroids": centroids,
        "labels": labels,
        "changed": np.flatnonzero(labels != old_labels),
        "moved": (centroids != old_centroids).any(axis=1).sum(),
    }


def run(code: str, points: Points, start: Points, most: int | None) -> list[Reply]:
    """Return the steps of `lloyd`, up to `most`, or none if the points are too few."""
    names = load(code)
    if len(np.unique(points, axis=0)) < len(start):
        return []
    steps: list[Reply] = []
    for step in islice(names.call("lloyd", points, start.copy()), most):
        before = steps[-1] if steps else None
        steps.append(describe_step(step, start, before))
    if not steps:
        raise ValueError("lloyd yielded no step")
    return steps


def voronoi_cells(code: str, centroids: Points, view: Values) -> Reply:
    """Return what `assign` would say of every spot in the picture."""
    names = load(code)

    def classify(spots: Points) -> Labels:
        return names.call("assign", spots, centroids)

    grids = list(refine(classify, view, centroids, CELL_SIZES))
    return encoded(grids[-1])


def distances_from(names: Names, query: Values, points: Points) -> Values:
    """Return the squared distance to each point, as the reader's code measures it."""
    return np.ravel(names.call("squared_distances", query[None], points))


def outline(names: Names, query: Values, distance: float, most: float) -> Points:
    """Return the spots at a distance from the query: a circle, unless it is edited.

    Each is found by bisection along a ray, no farther out than `most`.
    """
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    reach = np.zeros((len(rays), 1))
    for step in most / 2 ** np.arange(1, 14):
        spots = query + (reach + step) * rays
        within = distances_from(names, query, spots) <= distance
        reach[within] += step
    return query + reach * rays


def one_vote(code: str, X: Points, y: Labels, k: int, query: Values) -> Reply:
    """Return who votes on the query, how they vote, and who wins."""
    names = load(code)
    distances = distances_from(names, query, X)
    kth_distance = np.sort(distances)[k - 1]
    voters = np.flatnonzero(distances <= kth_distance)
    predictions = names.call("knn_predict", X, y, query[None], k)
    beyond_all_points = 4 * np.abs(X - query).max()
    return {
        "voters": voters,
        "votes": np.bincount(y[voters]),
        "winner": int(predictions[0]),
        "outline": outline(names, query, kth_distance, beyond_all_points),
    }


def accuracy(code: str, X: Points, y: Labels, k: int) -> float | None:
    """Return the leave-one-out percentage, or None if hiding a point leaves under k."""
    if k >= len(X):
        return None
    percentages = load(code).call("leave_one_out", X, y, [k])
    return float(percentages[0])


def decision_regions(code: str, X: Points, y: Labels, k: int, view: Values) -> Any:
    """Return the decision regions, coarsely. `sharpen` gives the better grids."""
    global grids_to_come
    names = load(code)

    def classify(spots: Points) -> Labels:
        return names.call("knn_predict", X, y, spots, k)

    grids_to_come = refine(classify, view, X, REGION_SIZES)
    return sharpen()


def sharpen() -> Reply | None:
    """Return the next grid of the last regions, or None if there is no better one."""
    grid = next(grids_to_come, None)
    return None if grid is None else encoded(grid)


def gather(preamble: str, work: Work) -> Names:
    """Run the answers in order. A broken earlier one matters only if it is used."""
    names = Names()
    names.run(preamble, "<preamble>")
    *earlier, last = work
    for name in earlier:
        with suppress(Exception):
            names.run(work[name], EDITOR + name)
    names.run(work[last], EDITOR + last)
    return names


def check(preamble: str, work: Work) -> Reply:
    """Return the verdict on the last exercise of the work."""
    names = gather(preamble, work)
    name = list(work)[-1]
    if name not in names:
        raise NameError(f"the function must be called {name}")
    found: list[Definition] = []
    for editor, code in work.items():
        with suppress(SyntaxError):
            # Given bad syntax, `statements` would import IPython, which the page lacks.
            compile(code, editor, "exec")
            found += statements(code, editor)
    # The clock starts again at each call, since a check may make a thousand of them.
    verdict = misplaced(name, found) or examine(name, names[name], clock.renew)
    return verdict._asdict() | in_editor(verdict.place)


def finale(preamble: str, work: Work, chapter: str, points: Points, k: int) -> Reply:
    """Run the chapter's `kmeans` on the learner's functions, and return its result."""
    yours = gather(preamble, work)
    ours = Names()
    # The clock ignores a file of this name, so it never blames the chapter's loops.
    ours.run(chapter, "<chapter>")
    fit, summary = practice.finale(yours, ours["kmeans"], points, k, default_rng(0))
    return {"centroids": fit.centroids, "labels": fit.labels, "summary": summary}
