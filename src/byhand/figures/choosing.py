"""Figures for choosing the number of clusters."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from byhand.arrays import Labels, Values
from byhand.figures import style
from byhand.figures.style import BLUE, GREY, INK, panels, picture

Curve = Mapping[int, float]


def draw_curve(ax: Axes, curve: Curve, name: str, chosen: int | None = None) -> None:
    ax.plot(list(curve), list(curve.values()), "o-", color=BLUE, label="By hand")
    if chosen is not None and chosen in curve:
        style.ring(ax, np.array([[chosen, curve[chosen]]]), size=170)
    ax.set(xlabel="Number of clusters, k", ylabel=name)
    ax.grid(axis="y")
    style.whole_ticks(ax)


@picture
def curve(
    ours: Curve, name: str, chosen: int | None = None, theirs: Curve | None = None
) -> Figure:
    """A score against k, from zero, with scikit-learn's values on top if given."""
    figure, (ax,) = panels(height=3)
    draw_curve(ax, ours, name, chosen)
    ax.set_ylim(min(0, *ours.values()), 1.12 * max(ours.values()))
    if theirs:
        points = list(theirs), list(theirs.values())
        ax.plot(*points, "x", color=style.RED, markersize=8, label="scikit-learn")
        ax.legend()
    return figure


@picture
def elbows(curves: Mapping[str, Curve]) -> Figure:
    """WSS curves of several data sets, each as a share of its value at k = 1."""
    figure, (ax,) = panels(height=3)
    for group, (name, wss) in enumerate(curves.items()):
        share = [100 * value / wss[1] for value in wss.values()]
        look = {"color": style.colour(group), "marker": style.marker(group)}
        ax.plot(list(wss), share, label=name, **look)  # type: ignore[arg-type]
    ax.set(xlabel="Number of clusters, k", ylabel="WSS (% of that at k = 1)")
    ax.set_ylim(bottom=0)
    ax.grid(axis="y")
    ax.legend()
    style.whole_ticks(ax)
    return figure


@picture
def gaps(cases: Mapping[str, tuple[Curve, Curve, int]]) -> Figure:
    """For each data set: the gap, its standard error, and the k that it picks."""
    figure, axes = panels(len(cases), height=3, share=True)
    for ax, (title, (gap, error, chosen)) in zip(axes, cases.items(), strict=True):
        draw_curve(ax, gap, "Gap (log WSS ratio)", chosen)
        bars = list(error.values())
        ax.errorbar(list(gap), list(gap.values()), bars, fmt="none", color=BLUE)
        ax.axhline(0, color=GREY, lw=0.8)
        ax.set_title(title)
        ax.label_outer()
    return figure


@picture
def silhouettes(cases: Mapping[int, tuple[Values, Labels]]) -> Figure:
    """For each k, every point's silhouette, sorted within its cluster."""
    figure, axes = panels(len(cases), columns=3, height=2.3, share=True)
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
        ax.axvline(scores.mean(), color=INK, ls="--", lw=1)
        ax.set(title=f"k = {k}: mean {scores.mean():.3f}", yticks=[])
        ax.spines["left"].set_visible(False)
    style.name_axes(figure, axes, ["Silhouette", "Points, by cluster"])
    return figure
