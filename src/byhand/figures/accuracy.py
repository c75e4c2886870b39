"""Figures of how often a classifier is right."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, LogLocator
from numpy.typing import ArrayLike

from byhand.arrays import Values
from byhand.figures import style
from byhand.figures.style import INK, panels, picture


@picture
def against_k(
    ks: Sequence[float],
    percents: Mapping[str, ArrayLike],
    ringed: Sequence[int] = (),
    yardstick: Values | None = None,
    level: tuple[str, float] | None = None,
    log: bool = False,
    xlabel: str = "Number of neighbours, k",
    ylabel: str = "Correct (%)",
    ring_name: str = "chosen",
) -> Figure:
    """Percentages against k, or another quantity.

    Rings mark places on the first curve. `level` is a named horizontal line.
    """
    figure, (ax,) = panels(height=2.8)
    for group, (name, percent) in enumerate(percents.items()):
        ax.plot(
            ks, percent, label=name, color=style.colour(group),
            marker=style.marker(group), ls="-" if group == 0 else "--",
        )  # fmt: skip
    if yardstick is not None:
        ax.plot(ks, yardstick, "x", color=INK, markersize=7, label="scikit-learn")
    if level:
        ax.axhline(level[1], color=INK, ls=":", label=level[0])
    if len(ringed):
        first = np.column_stack([ks, next(iter(percents.values()))])
        style.ring(ax, first[np.isin(ks, ringed)], ring_name, size=150)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.margins(y=0.1)
    ax.grid(axis="y")
    if log:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(
            FixedLocator(ks) if len(ks) <= 10 else LogLocator(subs=(1, 3))
        )
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.minorticks_off()
    else:
        style.whole_ticks(ax)
    style.legend_above(figure, ax)
    return figure


@picture
def selection_bias(errors: Mapping[str, Values]) -> Figure:
    """For each way to choose k, reported minus real accuracy over many repeats."""
    figure, axes = panels(len(errors), columns=1, height=1.9, share=True)
    bins = np.histogram_bin_edges(np.concatenate(list(errors.values())), 18).tolist()
    for group, (ax, title) in enumerate(zip(axes, errors, strict=True)):
        mean = errors[title].mean()
        ax.hist(errors[title], bins, color=style.colour(group), ec="white")
        ax.axvline(0, color=style.GREY, lw=1)
        ax.axvline(mean, color=INK, ls="--", label="mean")
        ax.set(title=f"{title}: mean {mean:+.1f}", ylabel="Repeats")
    axes[-1].set_xlabel("Reported minus real accuracy (percentage points)")
    style.legend_above(figure, axes[0])
    return figure


@picture
def tally(percents: Values) -> Figure:
    """How many splits gave each score."""
    figure, (ax,) = panels(height=2.3)
    scores, counts = np.unique(percents.round(1), return_counts=True)
    bars = ax.bar(
        scores, counts, 0.7 * np.diff(scores).min(initial=4), color=style.BLUE
    )
    if len(scores) <= 8:
        ax.bar_label(bars, padding=2)
        ax.set_xticks(scores, [f"{score:g}" for score in scores])
    ax.set(xlabel="Test score (%)", ylabel="Splits")
    ax.margins(y=0.12)
    return figure


@picture
def confusion(counts: np.ndarray, classes: Sequence[str]) -> Figure:
    """Counts by true and predicted class, shaded by their share of the true class."""
    labels, places = [style.shortened(name) for name in classes], range(len(classes))
    slanted = max(map(len, labels)) * len(labels) > 40
    figure, (ax,) = panels(height=min(6.4, 1 + 0.42 * len(classes) + slanted))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1.15, aspect="auto")
    size = min(
        style.TYPE, 380 / len(classes) / len(f"{counts.max():,}"), 150 / len(classes)
    )
    for (row, column), count in np.ndenumerate(counts):
        ink = "white" if shares[row, column] > 0.65 else INK if count else style.GREY
        ax.text(
            column, row, f"{count:,}", ha="center", va="center", color=ink, size=size
        )
    ax.set_yticks(places, labels, color=INK)
    slant = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    )
    ax.set_xticks(places, labels, color=INK, **slant)  # type: ignore[arg-type]
    ax.set(xlabel="Predicted class", ylabel="True class")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return figure
