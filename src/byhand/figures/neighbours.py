"""Figures of nearest neighbours in the plane."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from byhand.arrays import Labels, Points, Values
from byhand.figures import style
from byhand.figures.frames import FRAME_DPI, Frame, add_caption, pixels
from byhand.figures.repeats import spiral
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
    figure, axes = panels(len(sets), height=3.6, share=True)
    for ax, (title, (X, y)) in zip(axes, sets.items(), strict=True):
        scatter(ax, X, y, CLASSES, size=22)
        ax.set_title(title)
    for ax in axes:
        draw_boundary(ax, boundary)
    name_axes(figure, axes, AXES)
    style.legend_above(figure, axes[0])
    return figure


@dataclass(frozen=True)
class Regions:
    """What a classifier says on a lattice and on some points: a column for each k."""

    ks: Sequence[int]
    grid: Points
    on_grid: Labels
    X: Points
    y: Labels
    on_X: Labels
    boundary: Boundary | None = None

    def wrong(self, k: int) -> np.ndarray:
        return self.on_X[:, self.ks.index(k)] != self.y

    def same(self, k: int, other: int) -> bool:
        first, second = self.on_grid[:, [self.ks.index(k), self.ks.index(other)]].T
        return np.array_equal(first, second)

    def percent(self, k: int) -> float:
        return 100 * (1 - self.wrong(k).mean())

    def shade(self, ax: Axes, k: int) -> None:
        side = round(len(self.grid) ** 0.5)
        x1, x2 = self.grid.T.reshape(2, side, side)
        predicted = self.on_grid[:, self.ks.index(k)].reshape(side, side)
        for group in np.unique(predicted):
            inside, colours = (predicted == group) * 1.0, [style.colour(group)]
            ax.contourf(x1, x2, inside, [0.5, 1.5], colors=colours, alpha=0.2)

    def draw(self, ax: Axes, k: int, size: float) -> None:
        self.shade(ax, k)
        scatter(ax, self.X, self.y, size=size)
        style.ring(ax, self.X[self.wrong(k)], size=4 * size)
        if self.boundary:
            draw_boundary(ax, self.boundary)


@picture
def regions(
    result: Regions, ks: Sequence[int], axis_names: Sequence[str] = AXES
) -> Figure:
    """Decision regions for a few k, with the misclassified points ringed."""
    figure, axes = panels(len(ks), height=2.9 if len(ks) > 1 else 4.6, share=True)
    for ax, k in zip(axes, ks, strict=True):
        result.draw(ax, k, size=15)
        ax.set_title(f"k = {k}: {result.percent(k):.0f}% correct")
    name_axes(figure, axes, axis_names)
    return figure


@picture
def training_and_test(
    result: Regions,
    train: tuple[Points, Labels],
    flipped: np.ndarray,
    classes: Sequence[str],
    axis_names: Sequence[str],
) -> Figure:
    """One k's regions twice: under what it learned from, and under the test points."""
    (k,), (X, y) = result.ks, train
    figure, (learned, tested) = panels(2, height=4, share=True)
    result.shade(learned, k)
    scatter(learned, X, y, classes)
    x1, x2 = X[flipped].T
    learned.scatter(x1, x2, 60, marker="s", fc="none", ec=INK, label="label flipped")
    style.ring(learned, X[:0], "predicted wrongly")
    learned.set_title("Training set")
    result.draw(tested, k, size=15)
    tested.set_title(f"Test set: {result.percent(k):.0f}% correct")
    name_axes(figure, [learned, tested], axis_names)
    style.legend_above(figure, learned)
    return figure


def region_frames(result: Regions) -> list[Frame]:
    """For every k, the regions beside that k's place on the accuracy curve."""
    percent = [result.percent(k) for k in result.ks]
    drawn = []
    with style.styled():
        for k in result.ks:
            figure = Figure(figsize=(style.WIDTH, 4.4), dpi=FRAME_DPI)
            ax = figure.add_axes((0.11, 0.13, 0.52, 0.74))
            result.draw(ax, k, size=20)
            name_axes(figure, [ax], AXES)
            curve = figure.add_axes((0.73, 0.13, 0.24, 0.64))
            curve.plot(result.ks, percent, color=GREY)
            curve.plot(k, result.percent(k), "o", color=INK, markersize=8)
            curve.set_xlabel("Neighbours, k")
            curve.set_title("Correct (%)", fontweight="normal")
            wrong = counted(int(result.wrong(k).sum()), "test point")
            caption = f"k = {k}: {result.percent(k):.0f}% correct, {wrong} wrong"
            if k == 2 and 1 in result.ks and result.same(1, 2):
                caption += ". The same as k = 1"
            add_caption(figure, caption)
            drawn.append(Frame(pixels(figure), caption))
    return drawn


@picture
def neighbourhood(
    X: Points, y: Labels, query: Values, voters: Points, axis_names: Sequence[str]
) -> Figure:
    """A close view of a query point, joined to the neighbours that vote."""
    figure, (ax,) = panels(height=3.8)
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
    name_axes(figure, [ax], axis_names)
    style.legend_above(figure, ax)
    return figure
