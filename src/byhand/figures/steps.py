"""The steps of Lloyd's algorithm, as frames and as a strip."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from byhand.arrays import Points
from byhand.figures import style
from byhand.figures.clusters import Clustering, draw_centroids
from byhand.figures.frames import Frame, capture
from byhand.prose import counted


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


def draw_step(ax: Axes, X: Points, steps: Sequence[Step], size: float = 15) -> None:
    """The state after the last of these steps, with the centroids' trails."""
    style.scatter(ax, X, steps[-1].labels, size=size)
    style.ring(ax, X[switched(steps)], size=size * 1.9)
    for trail in np.stack([step.centroids[:, :2] for step in steps], axis=1):
        ax.plot(*trail.T, ".-", color=style.INK, lw=1.1, markersize=4, zorder=4)
    draw_centroids(ax, steps[-1].centroids, size=size * 9)


def draw_descent(ax: Axes, steps: Sequence[Step], shown: int) -> None:
    wss = [step.wss for step in steps]
    ax.plot(range(1, shown + 1), wss[:shown], ".-", color=style.GREY)
    ax.plot(shown, wss[shown - 1], "o", color=style.INK, markersize=6)
    ax.set(xlim=(0, len(steps) + 1), ylim=(0, 1.05 * wss[0] or 1), xlabel="Step")
    ax.set_title("WSS", fontweight="normal")
    ax.ticklabel_format(axis="y", scilimits=(-3, 4))
    ax.yaxis.tick_right()
    ax.spines[["left", "right"]].set_visible(False)
    ax.grid(axis="y")
    style.whole_ticks(ax, 4)


def scene(
    X: Points, steps: Sequence[Step], shown: int, axis_names: Sequence[str]
) -> Figure:
    """One step beside the WSS so far. The layout is fixed, so that nothing jitters."""
    figure = Figure(figsize=(style.WIDTH, 4.2))
    ax = figure.add_axes((0.11, 0.12, 0.57, 0.78))
    draw_step(ax, X, steps[:shown])
    style.name_axes(figure, [ax], axis_names)
    draw_descent(figure.add_axes((0.72, 0.12, 0.2, 0.7)), steps, shown)
    return figure


def frames(X: Points, steps: Sequence[Step], axis_names: Sequence[str]) -> list[Frame]:
    """One frame for each step."""
    with style.styled():
        return [
            capture(scene(X, steps, shown, axis_names), describe(steps[:shown]))
            for shown in range(1, len(steps) + 1)
        ]


@style.picture
def still(
    X: Points, steps: Sequence[Step], shown: int, axis_names: Sequence[str]
) -> Figure:
    """One step, as a picture of its own."""
    figure = scene(X, steps, shown, axis_names)
    figure.suptitle(describe(steps[:shown]), fontsize=10, fontweight="bold")
    return figure


@style.picture
def strip(X: Points, steps: Sequence[Step], axis_names: Sequence[str]) -> Figure:
    """The first four steps, one from the middle, and the last."""
    last = len(steps)
    picks = sorted({*range(1, min(last, 4) + 1), min(last, (last + 4) // 2), last})
    figure, axes = style.panels(len(picks), columns=3, height=2.45, share=True)
    for ax, shown in zip(axes, picks, strict=True):
        step = steps[shown - 1]
        draw_step(ax, X, steps[:shown], size=8)
        ax.set_title(f"Step {shown}: {step.kind}\nWSS {amount(step.wss)}", fontsize=9)
    style.name_axes(figure, axes, axis_names)
    return figure
