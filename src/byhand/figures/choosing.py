"""Figures for choosing the number of clusters."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from byhand.arrays import Labels, Values
from byhand.figures import style
from byhand.figures.style import BLUE, GREY, INK, RED, panels, picture

Curve = Mapping[int, float]
K_AXIS = "Number of clusters, k"


def draw_curve(ax: Axes, curve: Curve, chosen: int | None, ring_name: str) -> None:
    ks = range(min(curve), max(curve) + 1)  # no line crosses one that was not measured
    ax.plot(ks, [curve.get(k, np.nan) for k in ks], "o-", color=BLUE)
    if chosen is not None and chosen in curve:
        style.ring(ax, np.array([[chosen, curve[chosen]]]), ring_name, size=170)
    ax.grid(axis="y")
    style.whole_ticks(ax, 8)


def draw_theirs(ax: Axes, theirs: Curve) -> None:
    ax.plot(list(theirs), list(theirs.values()), "x", c=RED, ms=8, label="scikit-learn")


@picture
def curve(
    ours: Curve, name: str, chosen: int | None = None, theirs: Curve | None = None
) -> Figure:
    """A score against k, from zero, with scikit-learn's values on top if given."""
    figure, (ax,) = panels(height=2.5)
    draw_curve(ax, ours, chosen, f"k = {chosen}")
    ax.set(xlabel=K_AXIS, ylabel=name)
    ax.set_ylim(min(0, *ours.values()), 1.15 * max(ours.values()))
    if theirs:
        draw_theirs(ax, theirs)
    if theirs or chosen in ours:
        style.legend_above(figure, ax)
    return figure


@picture
def elbows(cases: Mapping[str, tuple[Curve, int]], theirs: Curve) -> Figure:
    """Each curve under its chord, with its elbow. `theirs` goes on the first."""
    figure, axes = panels(len(cases), height=3)
    for ax, (title, (heights, chosen)) in zip(axes, cases.items(), strict=True):
        ks, values = list(heights), list(heights.values())
        chord = np.linspace(values[0], values[-1], len(ks))
        ax.plot(ks, chord, color=GREY, ls="--", lw=1, label="chord")
        ax.vlines(ks, values, chord, color=GREY, lw=1)
        draw_curve(ax, heights, chosen, "farthest below it")
        ax.set_title(f"{title}: elbow at {chosen}")
    draw_theirs(axes[0], theirs)
    axes[0].set_ylim(bottom=0)
    figure.supxlabel(K_AXIS)
    style.legend_above(figure, axes[0])
    return figure


@picture
def gaps(cases: Mapping[str, tuple[Curve, Curve, int]]) -> Figure:
    """For each data set: the gap, its standard error, and the k that it picks."""
    figure, axes = panels(len(cases), height=3, share=True)
    for ax, (title, (gap, error, chosen)) in zip(axes, cases.items(), strict=True):
        draw_curve(ax, gap, chosen, "its choice")
        points, bars = (list(gap), list(gap.values())), list(error.values())
        ax.errorbar(*points, bars, fmt="none", color=BLUE, label="one standard error")
        ax.axhline(0, color=GREY, lw=0.8)
        ax.set_title(title)
    return style.labelled(figure, [K_AXIS, "Gap (log WSS ratio)"])


@picture
def silhouettes(cases: Mapping[int, tuple[Values, Labels]]) -> Figure:
    """For each k, every point's silhouette, sorted within its cluster."""
    figure, axes = panels(len(cases), columns=3, height=2.6, share=True)
    for ax, (k, (scores, labels)) in zip(axes, cases.items(), strict=True):
        top = 0.0
        for group in np.unique(labels):
            widths = np.sort(scores[labels == group])[::-1]
            rows = top - np.arange(len(widths) + 1)
            ax.stairs(
                widths[::-1], rows[::-1], orientation="horizontal", fill=True,
                color=style.colour(group),
            )  # fmt: skip
            top = rows[-1] - len(scores) / 70
        ax.axvline(scores.mean(), color=INK, ls="--", lw=1, label="mean")
        ax.set(title=f"k = {k}: {scores.mean():.3f}", yticks=[])
        ax.spines["left"].set_visible(False)
    return style.labelled(figure, ["Silhouette", "Points, by cluster"])
