"""Figures for choosing the number of clusters."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from byhand.arrays import Labels, Values
from byhand.figures import style
from byhand.figures.style import BLUE, INK, panels, picture

Curve = Mapping[int, float]


def draw_curve(ax: Axes, scores: Curve) -> None:
    """Draw a score against k, with a break wherever a k was not measured."""
    ks = range(min(scores), max(scores) + 1)
    ax.plot(ks, [scores.get(k, np.nan) for k in ks], "o-", color=BLUE)
    ax.grid(axis="y")
    style.whole_ticks(ax, 8)


@picture
def curve(scores: Curve, name: str, chosen: int | None = None) -> Figure:
    """Draw a score against k on an axis from zero, and circle the chosen k."""
    figure, (ax,) = panels(height=2.5)
    draw_curve(ax, scores)
    ax.set(xlabel="Number of clusters, k", ylabel=name)
    ax.set_ylim(min(0, *scores.values()), 1.15 * max(scores.values()))
    if chosen is not None and chosen in scores:
        style.ring(ax, np.array([[chosen, scores[chosen]]]), f"k = {chosen}", size=170)
        style.legend_above(figure, ax)
    return figure


def draw_silhouettes(ax: Axes, scores: Values, labels: Labels) -> None:
    """Draw a bar for each point, cluster under cluster, with the longest on top."""
    gap = len(scores) / 70  # between two clusters, in bars
    top = 0.0
    for group in np.unique(labels):
        lengths = np.sort(scores[labels == group])
        bottom = top - len(lengths)
        edges = bottom + np.arange(len(lengths) + 1)
        colour = style.colour(group)
        ax.stairs(lengths, edges, orientation="horizontal", fill=True, color=colour)
        top = bottom - gap


@picture
def silhouettes(cases: Mapping[int, tuple[Values, Labels]]) -> Figure:
    """Draw a panel for each k, from its points' silhouettes and labels."""
    figure, axes = panels(len(cases), columns=3, height=2.3, share=True)
    for ax, (k, (scores, labels)) in zip(axes, cases.items(), strict=True):
        draw_silhouettes(ax, scores, labels)
        ax.axvline(scores.mean(), color=INK, ls="--", lw=1, label="mean")
        ax.set(title=f"k = {k}: {scores.mean():.3f}", yticks=[])
        ax.spines["left"].set_visible(False)
    return style.labelled(figure, ["Silhouette", "Points, by cluster"])
