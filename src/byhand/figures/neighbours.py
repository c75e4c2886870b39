"""Figures of nearest neighbours in the plane."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from byhand.arrays import Labels, Points, Values
from byhand.figures import style
from byhand.figures.frames import FRAME_DPI, Frame, pixels
from byhand.figures.plane import spiral
from byhand.figures.style import GREY, INK, name_axes, panels, picture, scatter
from byhand.prose import counted

Boundary = Callable[[Values], Values]
AXES = ("x₁", "x₂")
CLASSES = ("class 0", "class 1")


def lattice(X: Points, side: int = 130) -> Points:
    """A side-by-side grid of points over X, to ask a classifier about."""
    margin = 0.04 * np.ptp(X, axis=0)
    ticks = np.linspace(X.min(axis=0) - margin, X.max(axis=0) + margin, side)
    return np.stack(np.meshgrid(*ticks.T), axis=-1).reshape(-1, 2)


def draw_boundary(ax: Axes, boundary: Boundary) -> None:
    limits = ax.get_xlim(), ax.get_ylim()
    x = np.linspace(*limits[0], 400)
    ax.plot(x, boundary(x), color=INK, lw=1, ls="--", label="true boundary")
    ax.set(xlim=limits[0], ylim=limits[1])


@picture
def samples(sets: Mapping[str, tuple[Points, Labels]], boundary: Boundary) -> Figure:
    """Labelled samples with the boundary that made them."""
    figure, axes = panels(len(sets), height=3.3, share=True)
    for ax, (title, (X, y)) in zip(axes, sets.items(), strict=True):
        scatter(ax, X, y, CLASSES, size=22)
        ax.set_title(title)
    for ax in axes:
        draw_boundary(ax, boundary)
    return style.labelled(figure, AXES)


class Regions(NamedTuple):
    """What a classifier says on a lattice, under some points, a few of them ringed."""

    grid: Points
    on_grid: Labels
    X: Points
    y: Labels
    ringed: np.ndarray | None = None
    boundary: Boundary | None = None

    def draw(
        self, ax: Axes, ring_name: str, classes: Sequence[str], size: float
    ) -> None:
        side = round(len(self.grid) ** 0.5)
        x1, x2 = self.grid.T.reshape(2, side, side)
        for group in np.unique(self.on_grid):
            inside = np.reshape(self.on_grid == group, (side, side)) * 1.0
            colours = [style.colour(group)]
            ax.contourf(x1, x2, inside, [0.5, 1.5], colors=colours, alpha=0.2)
        scatter(ax, self.X, self.y, classes, size)
        if self.ringed is not None:
            style.ring(ax, self.X[self.ringed], ring_name, 4 * size)
        if self.boundary:
            draw_boundary(ax, self.boundary)


@picture
def regions(
    cases: Mapping[str, Regions],
    ring_name: str = "wrong",
    classes: Sequence[str] = CLASSES,
    axis_names: Sequence[str] = AXES,
) -> Figure:
    """Titled panels of decision regions, shaded by the predicted class."""
    columns = 3 if len(cases) % 3 == 0 else 2
    height = {1: 4.6, 2: 3.5, 3: 3}.get(len(cases), 3.1)
    figure, axes = panels(len(cases), columns, height, share=True)
    for ax, (title, case) in zip(axes, cases.items(), strict=True):
        case.draw(ax, ring_name, classes, size=15 if len(case.X) <= 300 else 6)
        ax.set_title(title)
    return style.labelled(figure, axis_names)


def region_frames(by_k: Mapping[int, Regions], percent: Values) -> list[Frame]:
    """For every k, the regions beside that k's place on the accuracy curve."""
    drawn = []
    with style.styled():
        for (k, case), score in zip(by_k.items(), percent, strict=True):
            figure = Figure(figsize=(style.WIDTH, 4.7), dpi=FRAME_DPI)
            ax = figure.add_axes((0.11, 0.12, 0.52, 0.68))
            case.draw(ax, "wrong", CLASSES, size=20)
            name_axes(figure, [ax], AXES)
            figure.legend(loc="center", bbox_to_anchor=(0.5, 0.845), ncols=4)
            curve = figure.add_axes((0.73, 0.12, 0.24, 0.6))
            curve.plot(list(by_k), percent, color=GREY)
            curve.plot(k, score, "o", color=INK, markersize=8)
            curve.set_xlabel("Neighbours, k")
            curve.set_title("Correct (%)", fontweight="normal")
            wrong = counted(len(case.X[case.ringed]), "test point")
            caption = f"k = {k}: {score:.0f}% correct, {wrong} wrong"
            if k == 2 and 1 in by_k and np.array_equal(case.on_grid, by_k[1].on_grid):
                caption += ". The same as k = 1"
            # The player shows the caption as text, so the picture needs none.
            drawn.append(Frame(pixels(figure), caption))
    return drawn


@picture
def neighbourhood(
    X: Points, y: Labels, query: Values, voters: Points, axis_names: Sequence[str]
) -> Figure:
    """A close view of a query point, joined to the neighbours that vote."""
    figure, (ax,) = panels(height=3.3)
    names, groups = np.unique(y, return_inverse=True)
    votes = (X[:, None] == voters).all(axis=2).any(axis=1)
    radius = float(np.linalg.norm(voters - query, axis=1).max())
    # Fanning out must not carry a point across the circle.
    offsets = X + 0.22 * radius * spiral(X) - query
    lengths = np.linalg.norm(offsets, axis=1).clip(min=1e-300)
    kept = np.where(votes, lengths.clip(max=radius), lengths.clip(min=radius))
    X = query + offsets * (kept / lengths)[:, None]
    reach = (radius or 1) * np.array([3.4, 1.8])
    ax.add_patch(Circle(tuple(query), radius, fc="#f1f3f5", ec=GREY, ls="--", zorder=0))
    for voter in X[votes]:
        ax.plot(*np.array([query, voter]).T, color=GREY, lw=1, zorder=0.5)
    in_view = (abs(X - query) < 0.95 * reach).all(axis=1)
    scatter(ax, X[in_view], groups[in_view], list(names), size=50)
    style.ring(ax, X[votes], "voter", size=130)
    ax.scatter(
        query[0], query[1], marker="*", s=240, color=INK, ec="white", label="query"
    )
    ax.set_xlim(query[0] - reach[0], query[0] + reach[0])
    ax.set_ylim(query[1] - reach[1], query[1] + reach[1])
    ax.set_aspect("equal")
    return style.labelled(figure, axis_names)
