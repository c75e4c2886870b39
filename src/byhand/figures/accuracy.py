"""Figures of how often a classifier is right."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from byhand.figures import style
from byhand.figures.style import GREY, INK, panels, picture

# The room for a confusion matrix's counts, in points of type size. Divided among the
# classes, and across among the digits too, it gives the largest type that fits a cell.
ROOM_ACROSS = 380
ROOM_DOWN = 150
MOST_LEVEL_LETTERS = 40  # more than this across the matrix, and the names are slanted


@picture
def against_k(
    ks: Sequence[float], percents: Mapping[str, ArrayLike], ringed: Sequence[int] = ()
) -> Figure:
    """Draw named curves of accuracy against k, and circle some k on the first."""
    figure, (ax,) = panels(height=2.8)
    for group, (name, percent) in enumerate(percents.items()):
        ax.plot(
            ks,
            percent,
            label=name,
            color=style.colour(group),
            marker=style.marker(group),
            linestyle="-" if group == 0 else "--",
        )
    if len(ringed):
        first_curve = np.column_stack([ks, next(iter(percents.values()))])
        style.ring(ax, first_curve[np.isin(ks, ringed)], "chosen", size=150)
    ax.set(xlabel="Number of neighbours, k", ylabel="Correct (%)")
    ax.margins(y=0.1)
    ax.grid(axis="y")
    style.whole_ticks(ax)
    style.legend_above(figure, ax)
    return figure


def write_counts(ax: Axes, counts: np.ndarray, shares: np.ndarray) -> None:
    """Write each count in its cell, in a colour that shows on the cell's shade."""
    digits = len(f"{counts.max():,}")
    size = min(style.TYPE, ROOM_ACROSS / len(counts) / digits, ROOM_DOWN / len(counts))
    for (row, column), count in np.ndenumerate(counts):
        if shares[row, column] > 0.65:
            ink = "white"
        elif count > 0:
            ink = INK
        else:
            ink = GREY
        ax.text(
            column, row, f"{count:,}", ha="center", va="center", color=ink, size=size
        )


@picture
def confusion(counts: np.ndarray, classes: Sequence[str]) -> Figure:
    """Draw counts by true and predicted class, shaded by their share of the row."""
    labels = [style.shortened(name) for name in classes]
    longest = max(len(label) for label in labels)
    is_slanted = longest * len(labels) > MOST_LEVEL_LETTERS
    room_for_names = 2 if is_slanted else 1  # inches
    height = min(style.WIDTH, room_for_names + 0.42 * len(labels))
    figure, (ax,) = panels(height=height)

    class_sizes = counts.sum(axis=1, keepdims=True)
    shares = counts / np.maximum(class_sizes, 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1.15, aspect="auto")
    write_counts(ax, counts, shares)

    places = range(len(labels))
    ax.set_yticks(places, labels, color=INK)
    ax.set_xticks(places, labels, color=INK)
    if is_slanted:
        for label in ax.get_xticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")
    ax.set(xlabel="Predicted class", ylabel="True class")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return figure
