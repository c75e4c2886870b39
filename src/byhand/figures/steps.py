"""The steps of Lloyd's algorithm, as frames and as a strip."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from byhand.arrays import Points
from byhand.figures import style
from byhand.figures.clusters import Clustering, draw_borders, draw_centroids
from byhand.figures.frames import FRAME_DPI, Frame, add_caption, pixels
from byhand.figures.repeats import dots
from byhand.prose import counted

MOST_FRAMES = 40


class Step(Clustering, Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def wss(self) -> float: ...


def switched(steps: Sequence[Step]) -> np.ndarray:
    """Which points changed cluster in the last of these steps."""
    return steps[-1].labels != steps[max(len(steps) - 2, 0)].labels


def describe(steps: Sequence[Step]) -> str:
    """What the last of these steps did."""
    step = steps[-1]
    if step.kind == "update":
        did = "centroids move to their means"
    elif len(steps) == 1:
        did = "points join the nearest centroid"
    else:
        moved = int(switched(steps).sum())
        did = f"{counted(moved, 'point')} moved" if moved else "no point moved"
    return f"Step {len(steps)}, {step.kind}: {did}. WSS {amount(step.wss)}"


def amount(wss: float) -> str:
    return f"{wss:,.1f}" if 10 <= wss < 1e7 else f"{wss:.3g}"


def draw_history(ax: Axes, X: Points, steps: Sequence[Step], size: float) -> None:
    """The centroids' trails, and rings round the points that have just moved."""
    style.ring(ax, X[switched(steps)], size=size * 1.9)
    for trail in np.stack([step.centroids[:, :2] for step in steps], axis=1):
        ax.plot(*trail.T, ".-", color=style.INK, lw=1.1, markersize=4, zorder=4)


def draw_step(ax: Axes, X: Points, steps: Sequence[Step], size: float = 15) -> None:
    style.scatter(ax, X, steps[-1].labels, size=size)
    draw_centroids(ax, steps[-1].centroids, size=size * 9)


def draw_descent(ax: Axes, steps: Sequence[Step], shown: int) -> None:
    wss = [step.wss for step in steps]
    ax.plot(range(1, shown + 1), wss[:shown], ".-", color=style.GREY)
    ax.plot(shown, wss[shown - 1], "o", color=style.INK, markersize=6)
    ax.set(xlim=(0, len(steps) + 1), ylim=(0, 1.05 * wss[0] or 1), xlabel="Step")
    ax.set_title("WSS", fontweight="normal")
    ax.ticklabel_format(axis="y", scilimits=(-2, 4))
    ax.yaxis.tick_right()
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "right"]].set_visible(False)
    ax.grid(axis="y")
    style.whole_ticks(ax, 3)


def stage() -> tuple[Figure, Axes]:
    """A frame and its main panel. The layout is fixed, so that nothing jitters."""
    figure = Figure(figsize=(style.WIDTH, 4.6), dpi=FRAME_DPI)
    FigureCanvasAgg(figure)
    return figure, figure.add_axes((0.14, 0.13, 0.56, 0.74))


def decorate(
    figure: Figure,
    X: Points,
    steps: Sequence[Step],
    shown: int,
    axis_names: Sequence[str],
    borders: bool = True,
) -> None:
    """Add trails, rings, borders, the WSS so far and a caption to step `shown`."""
    ax = figure.axes[0]
    draw_history(ax, X, steps[:shown], size=15)
    if borders:
        draw_borders(ax, steps[shown - 1].centroids)
    across, up = (style.shortened(name, 36) for name in axis_names[:2])
    ax.set(xlabel=across, ylabel=up)
    ax.locator_params(nbins=5)
    draw_descent(figure.add_axes((0.74, 0.13, 0.16, 0.62)), steps, shown)
    add_caption(figure, describe(steps[:shown]))


def scene(
    X: Points,
    steps: Sequence[Step],
    shown: int,
    axis_names: Sequence[str],
    borders: bool = True,
) -> Figure:
    """One step beside the WSS so far."""
    figure, ax = stage()
    draw_step(ax, X, steps[:shown])
    decorate(figure, X, steps, shown, axis_names, borders)
    return figure


still = style.picture(scene)


def filmed(steps: Sequence[Step]) -> list[int]:
    """The steps to show, counted from 1. A very long run skips to its end."""
    return [*range(1, min(len(steps), MOST_FRAMES)), len(steps)]


def captioned(images: Sequence[np.ndarray], steps: Sequence[Step]) -> list[Frame]:
    captions = [describe(steps[:shown]) for shown in filmed(steps)]
    return list(map(Frame, images, captions))


def frames(X: Points, steps: Sequence[Step], axis_names: Sequence[str]) -> list[Frame]:
    """Frames with no borders, which would mislead if X is a view of more columns."""
    with style.styled():
        scenes = (scene(X, steps, n, axis_names, borders=False) for n in filmed(steps))
        return captioned([pixels(figure) for figure in scenes], steps)


@style.picture
def strip(X: Points, steps: Sequence[Step], axis_names: Sequence[str]) -> Figure:
    """The first four steps, one from the middle, and the last."""
    X, last = dots(X), len(steps)
    picks = sorted({*range(1, min(last, 4) + 1), min(last, (last + 4) // 2), last})
    height = 2.6 if len(picks) > 3 else 3.2
    figure, axes = style.panels(len(picks), columns=3, height=height, share=True)
    for ax, shown in zip(axes, picks, strict=True):
        step = steps[shown - 1]
        draw_step(ax, X, steps[:shown], size=8)
        draw_history(ax, X, steps[:shown], size=8)
        draw_borders(ax, step.centroids)
        ax.set_title(f"{shown}: {step.kind}\nWSS {amount(step.wss)}")
    style.name_axes(figure, axes, axis_names)
    return figure
