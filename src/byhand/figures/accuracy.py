"""Figures of how often a classifier is right."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from byhand.arrays import Values
from byhand.figures import style
from byhand.figures.style import INK, panels, picture


@picture
def against_k(
    ks: Sequence[int],
    percents: Mapping[str, Values],
    ringed: Sequence[int] = (),
    yardstick: Values | None = None,
) -> Figure:
    """Percent correct against k. Rings mark values of k on the first curve."""
    figure, (ax,) = panels(height=3.2)
    for group, (name, percent) in enumerate(percents.items()):
        ax.plot(
            ks, percent, label=name, color=style.colour(group),
            marker=style.marker(group), ls="-" if group == 0 else "--",
        )  # fmt: skip
    if yardstick is not None:
        ax.plot(ks, yardstick, "x", color=INK, markersize=7, label="scikit-learn")
    first = np.column_stack([ks, next(iter(percents.values()))])
    style.ring(ax, first[np.isin(ks, ringed)], size=150)
    ax.set(xlabel="Number of neighbours, k", ylabel="Correct (%)")
    ax.margins(y=0.1)
    ax.grid(axis="y")
    style.whole_ticks(ax)
    if len(percents) > 1:
        style.legend_above(figure, ax)
    return figure


@picture
def flattery(errors: Mapping[str, Values]) -> Figure:
    """For each way to choose k, reported minus real accuracy over many draws."""
    figure, axes = panels(len(errors), columns=1, height=1.8, share=True)
    bins = np.histogram_bin_edges(np.concatenate(list(errors.values())), 18).tolist()
    for group, (ax, title) in enumerate(zip(axes, errors, strict=True)):
        mean = errors[title].mean()
        ax.hist(errors[title], bins, color=style.colour(group), ec="white")
        ax.axvline(0, color=style.GREY, lw=1)
        ax.axvline(mean, color=INK, ls="--")
        ax.set(title=f"{title}: mean {mean:+.1f}", ylabel="Draws")
    axes[-1].set_xlabel("Reported minus real accuracy (percentage points)")
    return figure


@picture
def tally(percents: Values) -> Figure:
    """How many splits gave each score."""
    figure, (ax,) = panels(height=2.7)
    scores, counts = np.unique(percents.round(1), return_counts=True)
    bars = ax.bar([f"{s:g}" for s in scores], counts, color=style.BLUE, width=0.7)
    ax.bar_label(bars, padding=2)
    ax.set(xlabel="Test flowers correct (%)", ylabel="Splits")
    ax.margins(y=0.12)
    return figure
