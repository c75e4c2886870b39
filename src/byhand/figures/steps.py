"""Draws the steps of Lloyd's algorithm, as the frames of a film and as a strip."""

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
SHORT_RUN = 20  # steps


def is_smooth(run: Sequence[Step]) -> bool:
    """Say whether no empty cluster was refilled, which looks like a random jump."""
    return all(
        np.array_equal(before.centroids, step.centroids)
        for before, step in pairwise(run)
        if step.kind == "assign"
    )


def renumbered(run: Sequence[Any]) -> list[Any]:
    """Number the clusters so that they end from left to right, as the result's do."""
    order = run[-1].centroids[:, 0].argsort()
    new_number = order.argsort()
    return [
        step._replace(centroids=step.centroids[order], labels=new_number[step.labels])
        for step in run
    ]


def worth_watching(runs: Sequence[Sequence[Any]]) -> list[Any]:
    """Of the runs that end lowest, pick a short one that is not over at once."""
    lowest = min(run[-1].wss for run in runs)

    def merit(run: Sequence[Step]) -> tuple[bool, bool, bool, float]:
        """Return what makes a run good to watch, the most important first."""
        ends_low = run[-1].wss <= 1.01 * lowest
        is_short = len(run) < SHORT_RUN
        first_steps = run[:4]
        return is_smooth(run), ends_low, is_short, first_steps[-1].wss

    return renumbered(max(runs, key=merit))


def switched(steps: Sequence[Step]) -> np.ndarray:
    """Mark the points that changed cluster in the last of these steps."""
    before = steps[-2] if len(steps) > 1 else steps[-1]
    return steps[-1].labels != before.labels


def describe(steps: Sequence[Step]) -> str:
    """Say what the last of these steps did."""
    step = steps[-1]
    moved = int(switched(steps).sum())
    if step.kind == "update":
        did = "centroids move to their means"
    elif len(steps) == 1:
        did = "points join the nearest centroid"
    elif moved:
        did = f"{counted(moved, 'point')} changed cluster"
    else:
        did = "no point changed cluster"
    return f"Step {len(steps)}, {step.kind}: {did}. WSS {amount(step.wss)}"


def amount(wss: float) -> str:
    """Write a WSS briefly enough for a panel's title."""
    if 1e5 <= wss < 1e7:
        return f"{wss:,.0f}"
    return f"{wss:,.1f}" if 10 <= wss < 1e5 else f"{wss:.3g}"


def draw_history(ax: Axes, plane: Plane, steps: Sequence[Step], size: float) -> None:
    """Draw the centroids' paths, and circle the points that changed cluster."""
    add_centroid_key(ax)
    places = np.stack([plane(step.centroids) for step in steps])  # step, centroid, axis
    paths = ax.plot(
        places[:, :, 0], places[:, :, 1], ".-", c=style.INK, lw=1.1, zorder=4
    )
    paths[0].set_label("its path")
    style.ring(ax, plane.dots[switched(steps)], "changed cluster", size * 1.9)


def draw_step(ax: Axes, plane: Plane, step: Step, size: float = 15) -> None:
    """Draw the points and the centroids of one step."""
    style.scatter(ax, plane.dots, step.labels, size=size)
    draw_centroids(ax, plane(step.centroids), size=size * 9)


def draw_descent(ax: Axes, steps: Sequence[Step], shown: int) -> None:
    """Draw the WSS as far as the step that is shown, on axes that fit the whole run."""
    wss = [step.wss for step in steps]
    ax.plot(range(1, shown + 1), wss[:shown], ".-", color=style.GREY)
    ax.plot(shown, wss[shown - 1], "o", color=style.INK, markersize=6)
    top = 1.05 * wss[0] if wss[0] > 0 else 1
    ax.set(xlim=(0, len(steps) + 1), ylim=(0, top), xlabel="Step")
    ax.set_title("WSS", fontweight="normal")
    ax.ticklabel_format(axis="y", scilimits=(-2, 4))
    ax.yaxis.tick_right()
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "right"]].set_visible(False)
    ax.grid(axis="y")
    style.whole_ticks(ax, 3)


def stage() -> tuple[Figure, Axes]:
    """Make a frame and its main panel. The layout is fixed, so that nothing jitters."""
    figure = Figure(figsize=(style.WIDTH, 4.9), dpi=FRAME_DPI)
    figure.set_layout_engine("none")
    return figure, figure.add_axes((0.14, 0.12, 0.56, 0.68))


def annotate(figure: Figure, plane: Plane, steps: Sequence[Step], shown: int) -> None:
    """Add paths, borders, a legend, the WSS so far and a caption to a drawn step."""
    ax = figure.axes[0]
    draw_history(ax, plane, steps[:shown], size=15)
    if not plane.is_projection:
        draw_borders(ax, steps[shown - 1].centroids)
    ax.set_xlabel(style.shortened(plane.names[0], 36), parse_math=False)
    ax.set_ylabel(style.shortened(plane.names[1], 36), parse_math=False)
    ax.locator_params(nbins=5)
    figure.legend(loc="center", bbox_to_anchor=(0.5, 0.845), ncols=4)
    draw_descent(figure.add_axes((0.74, 0.12, 0.16, 0.6)), steps, shown)
    caption = describe(steps[:shown]).replace(". ", "\n")
    figure.text(0.03, 1 - CAPTION_BAND / 2, caption, fontweight="bold", va="center")


def scene(plane: Plane, steps: Sequence[Step], shown: int) -> Figure:
    """Draw one step, counted from 1, beside the WSS so far."""
    figure, ax = stage()
    draw_step(ax, plane, steps[shown - 1])
    annotate(figure, plane, steps, shown)
    return figure


still = style.picture(scene)


def filmed(steps: Sequence[Step]) -> list[int]:
    """List the steps to show, counted from 1. A very long run skips to its end."""
    before_last = range(1, min(len(steps), MOST_FRAMES))
    return [*before_last, len(steps)]


def captioned(images: Sequence[np.ndarray], steps: Sequence[Step]) -> list[Frame]:
    """Pair the picture of each filmed step with its caption."""
    return [
        Frame(image, describe(steps[:shown]))
        for image, shown in zip(images, filmed(steps), strict=True)
    ]


def film(plane: Plane, steps: Sequence[Step]) -> list[Frame]:
    """Draw a frame for each step of a run."""
    with style.styled():
        images = [pixels(scene(plane, steps, shown)) for shown in filmed(steps)]
    return captioned(images, steps)


def frames(X: Points, steps: Sequence[Step], axis_names: Sequence[str]) -> list[Frame]:
    """Film a run that is already projected, where borders would mislead."""
    plane = Plane(X, axis_names)
    plane.is_projection = True
    return film(plane, steps)


@style.picture
def strip(plane: Plane, steps: Sequence[Step]) -> Figure:
    """Draw the first three steps and the last, in a grid."""
    picks = sorted({*range(1, len(steps))[:3], len(steps)})
    figure, axes = style.panels(len(picks), height=2.9, share=True)
    for ax, shown in zip(axes, picks, strict=True):
        step = steps[shown - 1]
        draw_step(ax, plane, step, size=11)
        draw_history(ax, plane, steps[:shown], size=11)
        draw_borders(ax, step.centroids)
        ax.set(title=f"{shown}: {step.kind}, WSS {amount(step.wss)}", aspect="equal")
        ax.set(xticks=[], yticks=[])  # which leaves the points more room
        ax.set_anchor("W")  # so that a long title has the rest of its half of the page
    return style.labelled(figure, plane.names)
