"""What the pages ask of the code in their editors."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, wraps
from itertools import chain, islice
from types import FunctionType
from typing import Any

import numpy as np
from numpy.random import default_rng
from numpy.typing import NDArray

from byhand import practice
from byhand.arrays import Labels, Points, Values
from byhand.definitions import statements
from byhand.live.bridge import EDITOR, Fault, clock, in_editor
from byhand.practice.clashes import misplaced
from byhand.practice.marking import examine
from byhand.practice.slips import SHAPES, wrong_call, wrong_shape

CELLS, REGIONS = (48, 96, 192, 384), (32, 64, 128, 256)  # the sizes of their grids
BATCH = 1024  # queries in one answer, so that a drag need not wait long for its turn
Reply = dict[str, Any]
Work = dict[str, str]  # the code of each exercise
unfinished: list[Iterator[NDArray]] = []  # the decision regions' grids to come


class Names(dict[str, Any]):
    """What the reader's code defines."""

    def __call__(self, name: str, *arguments: Any) -> Any:
        if name not in self:
            raise NameError(f"the page calls {name}, which the code does not define")
        return self[name](*arguments)

    def run(self, code: str, filename: str) -> None:
        exec(compile(code, filename, "exec"), self)


def checked(name: str, function: FunctionType) -> Callable:
    """A result of the wrong shape would fail later, in a function that is right."""
    place = function.__code__.co_filename, function.__code__.co_firstlineno

    @wraps(function)
    def checking(*arguments: Any, **options: Any) -> Any:
        if fault := wrong_call(name, arguments):
            with suppress(Exception):  # unless the reader's version takes a point
                return function(*arguments, **options)
            raise Fault(fault)
        result = function(*arguments, **options)
        with suppress(TypeError):  # the reader calls it in a way of their own
            if fault := wrong_shape(SHAPES[name](*arguments), result):
                raise Fault(f"{name} {fault}", place)
        if name == "assign" and np.asarray(result).dtype.kind == "f":
            raise Fault("assign should return integers, but returned floats.", place)
        return result

    return checking


@lru_cache(maxsize=2)
def load(code: str) -> Names:
    """What the live page's code defines, with each result checked as it is returned."""
    names = Names()
    names.run(code, f"{EDITOR}code")
    for name in SHAPES:
        if isinstance(names.get(name), FunctionType):
            names[name] = checked(name, names[name])
    return names


def beside_border(grid: NDArray) -> NDArray[np.bool_]:
    beside = np.zeros(grid.shape, dtype=bool)
    for marks, labels in ((beside, grid), (beside.T, grid.T)):
        differs = labels[1:] != labels[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    return beside


def refine(
    classify: Callable, view: Values, points: Points, sizes: tuple[int, ...]
) -> Iterator[NDArray]:
    """Ever better grids over a square, given by its left, its bottom and its side.

    Only the cells beside a border or under a point are asked about anew.
    """
    corner, side = view[:2], view[2]
    grid: NDArray = np.zeros((sizes[0], sizes[0]), np.uint8)  # the lowest row first
    doubtful: NDArray = np.ones(grid.shape, dtype=bool)
    for size in sizes:
        if size > len(grid):
            doubtful = beside_border(grid).repeat(2, axis=0).repeat(2, axis=1)
            grid = grid.repeat(2, axis=0).repeat(2, axis=1)
        across, up = ((points - corner) / side * size).astype(int).clip(0, size - 1).T
        doubtful[up, across] = True
        cells = np.argwhere(doubtful)
        for first in range(0, len(cells), BATCH):
            batch = cells[first : first + BATCH]
            centres = corner + (batch[:, ::-1] + 0.5) * side / size
            grid[tuple(batch.T)] = classify(centres)
            yield grid


def encoded(grid: NDArray) -> Reply:
    return {"size": len(grid), "labels": base64.b64encode(grid.tobytes()).decode()}


def start(code: str, points: Points, k: int, method: str, seed: int) -> Points | None:
    enough = len(np.unique(points, axis=0)) >= k
    return load(code)(method, points, k, default_rng(seed)) if enough else None


def run(code: str, points: Points, start: Points, most: int | None) -> list[Reply]:
    """The steps of `lloyd`, or the first few. There are none if points are too few."""
    names, steps = load(code), list[Reply]()
    if len(np.unique(points, axis=0)) < len(start):
        return []
    for step in islice(names("lloyd", points, start.copy()), most):
        now = {"centroids": np.array(step.centroids), "labels": np.array(step.labels)}
        before = steps[-1] if steps else now | {"centroids": start}
        if not np.isfinite([step.wss, *now["centroids"].flat]).all():
            raise ValueError(f"a step holds NaN or infinity: the WSS is {step.wss}")
        changed = np.flatnonzero(now["labels"] != before["labels"])
        moved = (now["centroids"] != before["centroids"]).any(axis=1).sum()
        steps.append(step._asdict() | now | {"changed": changed, "moved": moved})
    if not steps:
        raise ValueError("lloyd yielded no step")
    return steps


def voronoi_cells(code: str, centroids: Points, view: Values) -> Reply:
    """What `assign` would say of every spot in the picture."""
    names = load(code)
    grids = refine(lambda at: names("assign", at, centroids), view, centroids, CELLS)
    return encoded([*grids][-1])


def outline(names: Names, query: NDArray, distance: float, most: float) -> NDArray:
    """The spots at a distance from the query: a circle, until distance is edited."""
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    reach = np.zeros((len(rays), 1))
    for step in most / 2 ** np.arange(1, 14):
        spots = query + (reach + step) * rays
        within = np.ravel(names("squared_distances", query[None], spots)) <= distance
        reach[within] += step
    return query + reach * rays


def one_vote(code: str, X: Points, y: Labels, k: int, query: Values) -> Reply:
    """Who votes on the query, how they vote, and who wins."""
    names = load(code)
    distances = np.ravel(names("squared_distances", query[None], X))
    kth = np.sort(distances)[k - 1]
    return {
        "voters": np.flatnonzero(distances <= kth),
        "votes": np.bincount(y[distances <= kth]),
        "winner": int(names("knn_predict", X, y, query[None], k)[0]),
        "outline": outline(names, query, kth, 4 * np.abs(X - query).max()),
    }


def accuracy(code: str, X: Points, y: Labels, k: int) -> float | None:
    """The leave-one-out percentage. With a point hidden, k others must remain."""
    return float(load(code)("leave_one_out", X, y, [k])[0]) if k < len(X) else None


def decision_regions(code: str, X: Points, y: Labels, k: int, view: Values) -> Any:
    """The decision regions, coarsely. `sharpen` gives the better grids that follow."""
    names = load(code)
    grids = refine(lambda at: names("knn_predict", X, y, at, k), view, X, REGIONS)
    unfinished[:] = [grids]
    return sharpen()


def sharpen() -> Reply | None:
    """The next grid of the last regions, or None when there is no better one."""
    return next(map(encoded, chain(*unfinished)), None)


def gather(preamble: str, work: Work) -> Names:
    """The exercises so far, in order. A broken earlier one matters only if used."""
    names = Names()
    names.run(preamble, "<preamble>")
    *earlier, last = work
    for name in earlier:
        with suppress(Exception):
            names.run(work[name], EDITOR + name)
    names.run(work[last], EDITOR + last)
    return names


def check(preamble: str, work: Work) -> Reply:
    """The verdict on the last exercise of the work."""
    names, name, found = gather(preamble, work), list(work)[-1], list[Any]()
    if name not in names:
        raise NameError(f"the function must be called {name}")
    for editor, code in work.items():
        with suppress(SyntaxError):
            compile(code, editor, "exec")  # or it would be read as IPython's
            found += statements(code, editor)
    # Each call has the whole time, since a right answer may be slow over a thousand.
    verdict = misplaced(name, found) or examine(name, names[name], clock.renew)
    return verdict._asdict() | in_editor(verdict.place)


def finale(preamble: str, work: Work, chapter: str, points: Points, k: int) -> Reply:
    yours, ours = gather(preamble, work), Names()
    ours.run(chapter, "<chapter>")  # no editor, so a slow loop is always the reader's
    fit, summary = practice.finale(yours, ours["kmeans"], points, k, default_rng(0))
    return {"centroids": fit.centroids, "labels": fit.labels, "summary": summary}
