"""Figures for choosing the number of clusters."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from byhand.arrays import Labels, Values
from byhand.figures import style
from byhand.figures.style import BLUE, GREY, INK, RED, panels, picture

Curve = Mapping[int, float]


def draw_curve(ax: Axes, curve: Curve, name: str, chosen: int | None = None) -> None:
    ax.plot(list(curve), list(curve.values()), "o-", color=BLUE, label="By hand")
    if chosen is not None and chosen in curve:
        style.ring(ax, np.array([[chosen, curve[chosen]]]), size=170)
    ax.set(xlabel="Number of clusters, k", ylabel=name)
    ax.grid(axis="y")
    style.whole_ticks(ax, 8)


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
        ax.plot(*points, "x", color=RED, markersize=8, label="scikit-learn")
        ax.legend()
    return figure


@picture
def elbow(wss: Curve, chosen: int, theirs: Curve) -> Figure:
    """The usual plot, beside the log plot on which the rule measures its drop."""
    figure, (plain, logged) = panels(2, height=3.5)
    ks, values = list(wss), np.array(list(wss.values()))
    draw_curve(plain, wss, "")
    plain.plot(ks, list(theirs.values()), "x", color=RED, ms=8, label="scikit-learn")
    plain.set(title="WSS", xlabel="", ylim=(0, None))
    plain.legend()
    logs = np.log(values)
    line, at = np.linspace(logs[0], logs[-1], len(ks)), ks.index(chosen)
    draw_curve(logged, dict(zip(ks, logs, strict=True)), "", chosen)
    logged.plot(ks, line, color=GREY, ls="--", lw=1)
    logged.vlines(ks, logs, line, color=GREY, lw=1)
    logged.vlines(chosen, logs[at], line[at], color=RED, lw=3)
    logged.set(title="log WSS", xlabel="")
    figure.supxlabel("Number of clusters, k")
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
        ax.set(title=title, xlabel="")
        ax.label_outer()
    figure.supxlabel("Number of clusters, k")
    return figure


@picture
def alarms(rises: Values) -> Figure:
    """How far the gap rose from k = 1 to 2 on noise, and the bar to clear."""
    figure, (ax,) = panels(height=2.7)
    bins = np.arange(np.floor(rises.min()), np.ceil(rises.max()) + 1, 0.5).tolist()
    ax.hist(rises[rises <= 1], bins, color=BLUE, ec="white", label="says 1: right")
    ax.hist(rises[rises > 1], bins, color=RED, ec="white", label="false alarm")
    ax.axvline(1, color=INK, ls="--")
    ax.set(xlabel="Gap(2) − Gap(1), in standard errors", ylabel="Samples")
    ax.locator_params(axis="y", integer=True, nbins=4)
    style.legend_above(figure, ax)
    return figure


@picture
def silhouettes(cases: Mapping[int, tuple[Values, Labels]]) -> Figure:
    """For each k, every point's silhouette, sorted within its cluster."""
    figure, axes = panels(len(cases), columns=3, height=3, share=True)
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
        ax.set(title=f"k = {k}: {scores.mean():.3f}", yticks=[])
        ax.spines["left"].set_visible(False)
    style.name_axes(figure, axes, ["Silhouette", "Points, by cluster"])
    return figure
