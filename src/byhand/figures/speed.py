"""Figures of work saved and time taken."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FormatStrFormatter

from byhand.arrays import Points, Values
from byhand.figures import style
from byhand.figures.style import FAINT, GREY, INK, RED, panels, picture


@picture
def skipped(X: Points, measured: Sequence[np.ndarray], shown: int) -> Figure:
    """Which points one round measured, and how many every round did."""
    figure, (plane, rounds) = panels(2)
    due = measured[shown - 1]
    plane.scatter(X[~due, 0], X[~due, 1], s=4, color=FAINT, lw=0)
    plane.scatter(X[due, 0], X[due, 1], s=5, color=RED, lw=0)
    plane.set(title=f"Measured in round {shown}", xlabel="x₁", ylabel="x₂")
    percent = [100 * mask.mean() for mask in measured]
    rounds.bar(range(1, len(measured) + 1), percent, color=RED)
    rounds.set(title="Every round", xlabel="Round", ylabel="Points measured (%)")
    style.whole_ticks(rounds, 5)
    return figure


@picture
def visited(
    X: Points, leaves: Sequence[Any], seen: Sequence[Any], query: Values, found: Points
) -> Figure:
    """A tree's leaves as boxes, with those that one search opened."""
    figure, (ax,) = panels(height=4.2)
    for leaf in leaves:
        width, height = leaf.high - leaf.low
        ax.add_patch(Rectangle(leaf.low, width, height, fc="none", ec=FAINT, lw=0.7))
    rows = np.concatenate([leaf.rows for leaf in seen])
    ax.scatter(X[:, 0], X[:, 1], s=7, color="#a9afb6", lw=0, label="skipped")
    ax.scatter(X[rows, 0], X[rows, 1], s=18, color=RED, lw=0, label="measured")
    style.ring(ax, found, "nearest", size=80)
    ax.scatter(
        query[0], query[1], marker="*", s=170, color=INK, ec="white", label="query"
    )
    reach = np.ptp(X, axis=0).max() * np.array([0.11, 0.063])
    ax.set_xlim(query[0] - reach[0], query[0] + reach[0])
    ax.set_ylim(query[1] - reach[1], query[1] + reach[1])
    ax.set(aspect="equal", xlabel="x₁", ylabel="x₂")
    style.legend_above(figure, ax)
    return figure


@picture
def speedups(rows: Mapping[str, Mapping[str, float]]) -> Figure:
    """For each row, each contender's speed as a multiple of scikit-learn's."""
    figure, (ax,) = panels(height=1 + 0.42 * len(rows))
    for group, who in enumerate(("byhand", "faiss", "pykdtree")):
        marks = [(row[who], y) for y, row in enumerate(rows.values()) if who in row]
        if marks:
            look: dict[str, Any] = {
                "color": style.colour(group),
                "marker": style.marker(group),
            }
            ax.plot(*np.transpose(marks), ls="", markersize=7, label=who, **look)
    for y, row in enumerate(rows.values()):
        ax.annotate(
            f"{row['byhand']:.3g}",
            (row["byhand"], y),
            (6, 4),
            textcoords="offset points",
            size=9,
        )
    ax.axvline(1, color=GREY, label="scikit-learn")
    ax.set_yticks(
        range(len(rows)), [name.replace(", ", "\n", 1) for name in rows], color=INK
    )
    ax.set(
        xscale="log",
        xlabel="Times as fast as scikit-learn",
        ylim=(len(rows) - 0.5, -0.7),
    )
    ax.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    ax.margins(x=0.12)
    ax.grid(axis="y")
    style.legend_above(figure, ax)
    return figure
