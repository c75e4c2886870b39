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
    """Return a square grid that covers X, with `side` points along each edge."""
    margin = 0.04 * np.ptp(X, axis=0)
    low = X.min(axis=0) - margin
    high = X.max(axis=0) + margin
    across = np.linspace(low[0], high[0], side)
    up = np.linspace(low[1], high[1], side)
    x1, x2 = np.meshgrid(across, up)
    return np.column_stack([x1.ravel(), x2.ravel()])


def draw_boundary(ax: Axes, boundary: Boundary) -> None:
    """Draw the true boundary across the panel, and leave its limits as they were."""
    left, right = ax.get_xlim()
    bottom, top = ax.get_ylim()
    x = np.linspace(left, right, 400)
    ax.plot(x, boundary(x), color=INK, lw=1, ls="--", label="true boundary")
    ax.set(xlim=(left, right), ylim=(bottom, top))


class Regions(NamedTuple):
    """A classifier's decision regions, and the points to draw on top of them."""

    grid: Points  # from `lattice`
    on_grid: Labels  # the predicted class of each point of the grid
    X: Points
    y: Labels
    ringed: np.ndarray | None = None  # true for the rows of X that get a ring
    boundary: Boundary | None = None

    def draw(
        self, ax: Axes, ring_name: str, classes: Sequence[str], size: float
    ) -> None:
        """Shade the regions in one panel, and draw the points over them."""
        side = round(len(self.grid) ** 0.5)
        x1, x2 = self.grid.T.reshape(2, side, side)
        for group in np.unique(self.on_grid):
            inside = np.reshape(self.on_grid == group, (side, side)).astype(float)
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
    """Draw titled panels of decision regions, shaded by the predicted class."""
    columns = 3 if len(cases) % 3 == 0 else 2
    height = {1: 4.6, 2: 3.5, 3: 3}.get(len(cases), 3.1)  # of a row, in inches
    figure, axes = panels(len(cases), columns, height, share=True)
    for ax, (title, case) in zip(axes, cases.items(), strict=True):
        case.draw(ax, ring_name, classes, size=15 if len(case.X) <= 300 else 6)
        ax.set_title(title)
    return style.labelled(figure, axis_names)


def region_stage(ks: Sequence[int], percent: Values) -> tuple[Figure, Axes, Axes]:
    """Return a figure with an empty panel for the regions, and the accuracy curve."""
    # The layout is fixed, so that nothing jumps from one frame to the next.
    figure = Figure(figsize=(style.WIDTH, 4.7), dpi=FRAME_DPI)
    ax = figure.add_axes((0.11, 0.12, 0.52, 0.68))
    name_axes(figure, [ax], AXES)
    curve = figure.add_axes((0.73, 0.12, 0.24, 0.6))
    curve.plot(ks, percent, color=GREY)
    curve.set_xlabel("Neighbours, k")
    curve.set_title("Correct (%)", fontweight="normal")
    return figure, ax, curve


def region_caption(by_k: Mapping[int, Regions], k: int, score: float) -> str:
    """Say how the classifier did at this k. The player shows it under the frame."""
    case = by_k[k]
    wrong = counted(len(case.X[case.ringed]), "test point")
    caption = f"k = {k}: {score:.0f}% correct, {wrong} wrong"
    if k == 2 and 1 in by_k and np.array_equal(case.on_grid, by_k[1].on_grid):
        caption += ". The same as k = 1"
    return caption


def region_frames(by_k: Mapping[int, Regions], percent: Values) -> list[Frame]:
    """Draw the regions at every k, beside that k's place on the accuracy curve."""
    film = []
    with style.styled():
        # Making axes is slow, so all the frames share one figure.
        figure, ax, curve = region_stage(list(by_k), percent)
        for k, score in zip(by_k, percent, strict=True):
            by_k[k].draw(ax, "wrong", CLASSES, size=20)
            (dot,) = curve.plot(k, score, "o", color=INK, markersize=8)
            if not figure.legends:
                figure.legend(loc="center", bbox_to_anchor=(0.5, 0.845), ncols=4)
            film.append(Frame(pixels(figure), region_caption(by_k, k, score)))
            for artist in [*ax.collections, *ax.lines, dot]:
                artist.remove()
    return film


def fanned_out(X: Points, query: Values, is_voter: np.ndarray, radius: float) -> Points:
    """Set equal rows apart, but keep voters inside the circle and the rest outside."""
    offsets = X + 0.22 * radius * spiral(X) - query
    lengths = np.linalg.norm(offsets, axis=1)
    lengths = lengths.clip(min=1e-300)  # a point may lie on the query itself
    allowed = np.where(is_voter, lengths.clip(max=radius), lengths.clip(min=radius))
    return query + offsets * (allowed / lengths)[:, None]


@picture
def neighbourhood(
    X: Points, y: Labels, query: Values, voters: Points, axis_names: Sequence[str]
) -> Figure:
    """Draw a close view of a query point, joined to the neighbours that vote."""
    is_voter = (X[:, None] == voters).all(axis=2).any(axis=1)
    radius = float(np.linalg.norm(voters - query, axis=1).max())
    dots = fanned_out(X, query, is_voter, radius)
    reach = (radius or 1) * np.array([3.4, 1.8])  # half the view's width and height
    in_view = (abs(dots - query) < 0.95 * reach).all(axis=1)
    names, groups = np.unique(y, return_inverse=True)
    x1, x2 = query

    figure, (ax,) = panels(height=3.3)
    ax.add_patch(Circle((x1, x2), radius, fc="#f1f3f5", ec=GREY, ls="--", zorder=0))
    for voter in dots[is_voter]:
        ax.plot([x1, voter[0]], [x2, voter[1]], color=GREY, lw=1, zorder=0.5)
    scatter(ax, dots[in_view], groups[in_view], list(names), size=50)
    style.ring(ax, dots[is_voter], "voter", size=130)
    ax.scatter(x1, x2, marker="*", s=240, color=INK, ec="white", label="query")
    ax.set_xlim(x1 - reach[0], x1 + reach[0])
    ax.set_ylim(x2 - reach[1], x2 + reach[1])
    ax.set_aspect("equal")
    return style.labelled(figure, axis_names)
