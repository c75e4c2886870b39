"""The steps of Lloyd's algorithm, as frames and as a strip."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from byhand.arrays import Points
from byhand.figures import style
from byhand.figures.clusters import Step, add_centroid_key, draw_borders, draw_centroids
from byhand.figures.frames import CAPTION_BAND, FRAME_DPI, Frame, pixels
from byhand.figures.plane import Plane
from byhand.prose import counted

MOST_FRAMES = 40


def worth_watching(runs: Sequence[Sequence[Any]]) -> list[Any]:
    """Of the runs that end lowest, a short one that is not over in its first steps.

    Its clusters end numbered from left to right, to wear the colours of the result.
    """
    lowest = min(run[-1].wss for run in runs)

    def merit(run: Sequence[Step]) -> tuple[bool, bool, bool, float]:
        # The refilling of an empty cluster would look like a centroid's random jump.
        smooth = all(
            np.array_equal(before.centroids, step.centroids)
            for before, step in pairwise(run)
            if step.kind == "assign"
        )
        return smooth, run[-1].wss <= 1.01 * lowest, len(run) < 20, run[:4][-1].wss

    chosen = max(runs, key=merit)
    order = chosen[-1].centroids[:, 0].argsort()
    return [
        step._replace(
            centroids=step.centroids[order], labels=order.argsort()[step.labels]
        )
        for step in chosen
    ]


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


def draw_history(ax: Axes, plane: Plane, steps: Sequence[Step], size: float) -> None:
    """The centroids' trails, and rings round the points that have just moved."""
    add_centroid_key(ax)
    trails = np.stack([plane(step.centroids) for step in steps])
    paths = ax.plot(*trails.transpose(2, 0, 1), ".-", c=style.INK, lw=1.1, zorder=4)
    paths[0].set_label("its path")
    style.ring(ax, plane.dots[switched(steps)], "changed cluster", size * 1.9)


def draw_step(ax: Axes, plane: Plane, step: Step, size: float = 15) -> None:
    style.scatter(ax, plane.dots, step.labels, size=size)
    draw_centroids(ax, plane(step.centroids), size=size * 9)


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
    figure = Figure(figsize=(style.WIDTH, 4.9), dpi=FRAME_DPI)
    return figure, figure.add_axes((0.14, 0.12, 0.56, 0.68))


def annotate(figure: Figure, plane: Plane, steps: Sequence[Step], shown: int) -> Figure:
    """Add trails, rings, borders, a key, the WSS so far and a caption to one step."""
    ax = figure.axes[0]
    draw_history(ax, plane, steps[:shown], size=15)
    if not plane.is_projection:
        draw_borders(ax, steps[shown - 1].centroids)
    across, up = (style.shortened(name, 36) for name in plane.names[:2])
    ax.set(xlabel=across, ylabel=up)
    ax.locator_params(nbins=5)
    figure.legend(loc="center", bbox_to_anchor=(0.5, 0.845), ncols=4)
    draw_descent(figure.add_axes((0.74, 0.12, 0.16, 0.6)), steps, shown)
    caption = describe(steps[:shown]).replace(". ", "\n")
    figure.text(0.03, 1 - CAPTION_BAND / 2, caption, fontweight="bold", va="center")
    return figure


def scene(plane: Plane, steps: Sequence[Step], shown: int) -> Figure:
    """One step beside the WSS so far."""
    figure, ax = stage()
    draw_step(ax, plane, steps[shown - 1])
    return annotate(figure, plane, steps, shown)


still = style.picture(scene)


def filmed(steps: Sequence[Step]) -> list[int]:
    """The steps to show, counted from 1. A very long run skips to its end."""
    return [*range(1, min(len(steps), MOST_FRAMES)), len(steps)]


def captioned(images: Sequence[np.ndarray], steps: Sequence[Step]) -> list[Frame]:
    captions = [describe(steps[:shown]) for shown in filmed(steps)]
    return list(map(Frame, images, captions))


def film(plane: Plane, steps: Sequence[Step]) -> list[Frame]:
    with style.styled():
        scenes = (scene(plane, steps, shown) for shown in filmed(steps))
        return captioned([pixels(figure) for figure in scenes], steps)


def frames(X: Points, steps: Sequence[Step], axis_names: Sequence[str]) -> list[Frame]:
    """The film of a run that is already projected, where borders would mislead."""
    plane = Plane(X, axis_names)
    plane.is_projection = True
    return film(plane, steps)


@style.picture
def strip(plane: Plane, steps: Sequence[Step]) -> Figure:
    """The first four steps, one from the middle, and the last."""
    last = len(steps)
    picks = sorted({*range(1, min(last, 4) + 1), min(last, (last + 4) // 2), last})
    figure, axes = style.panels(len(picks), height=2.4, share=True)
    for ax, shown in zip(axes, picks, strict=True):
        step = steps[shown - 1]
        draw_step(ax, plane, step, size=11)
        draw_history(ax, plane, steps[:shown], size=11)
        draw_borders(ax, step.centroids)
        ax.set(title=f"{shown}: {step.kind}, WSS {amount(step.wss)}", aspect="equal")
    return style.labelled(figure, plane.names)
