"""Figures of work saved and time taken."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter
from scipy.spatial import Voronoi

from byhand.arrays import Points, Values
from byhand.figures import style
from byhand.figures.style import FAINT, GREY, INK, RED, panels, picture

PALE = "#a9afb6"


@picture
def skipped(X: Points, often: np.ndarray, centroids: Points, shares: Values) -> Figure:
    """Which points are often measured, and the share that each round measures."""
    figure = Figure(figsize=(style.WIDTH, 7), layout="constrained")
    plane, rounds = figure.subplots(2, height_ratios=[3, 1])
    plane.scatter(*X[~often].T, s=7, color=PALE, lw=0, label="seldom measured")
    plane.scatter(*X[often].T, s=12, color=RED, lw=0, label="often measured")
    plane.plot(*centroids.T, "X", color=INK, mec="white", ms=10, label="centroid")
    # Far corners close the outer cells, so that every border has two ends.
    corners = X.mean(axis=0) + 99 * np.ptp(X) * np.array(
        [[1, 0], [0, 1], [-1, 0], [0, -1]]
    )
    cells = Voronoi(np.vstack([centroids, corners]))
    borders = [cells.vertices[ends] for ends in cells.ridge_vertices if -1 not in ends]
    plane.add_collection(LineCollection(borders, color=INK, lw=0.7), autolim=False)
    plane.set(xlabel="x₁", ylabel="x₂")
    plane.set_aspect("equal", adjustable="datalim")
    rounds.bar(range(1, len(shares) + 1), 100 * shares, color=GREY)
    rounds.set(xlabel="Round", ylabel="Measured (%)")
    style.whole_ticks(rounds)
    style.legend_above(figure, plane)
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
    ax.scatter(X[:, 0], X[:, 1], s=7, color=PALE, lw=0, label="skipped")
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


def speed_axes(rows: Sequence[str], row_height: float) -> tuple[Figure, Axes]:
    """Named rows, along which speed is a multiple of scikit-learn's."""
    figure, (ax,) = panels(height=1.2 + row_height * len(rows))
    ax.axvline(1, color=GREY, label="scikit-learn")
    ax.set_yticks(
        range(len(rows)), [row.replace(", ", "\n", 1) for row in rows], color=INK
    )
    ax.set(xscale="log", xlabel="Times as fast", ylim=(len(rows) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(axis="y")
    return figure, ax


@picture
def default_calls(calls: Sequence[str], ratios: Sequence[float]) -> Figure:
    """A dot for each race, on its call's row."""
    rows = list(dict.fromkeys(calls))
    figure, ax = speed_axes(rows, 0.45)
    heights = [rows.index(call) for call in calls]
    ax.plot(
        ratios, heights, "o", ms=8, alpha=0.6, color=style.colour(0), label="byhand"
    )
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    style.legend_above(figure, ax)
    return figure


@picture
def speedups(rows: Mapping[str, Mapping[str, float]]) -> Figure:
    """For each row, each contender's speed as a multiple of scikit-learn's."""
    figure, ax = speed_axes(list(rows), 0.5)
    for group, who in enumerate(("byhand", "faiss", "pykdtree")):
        marks = [(row[who], y) for y, row in enumerate(rows.values()) if who in row]
        if marks:
            look: dict = {"color": style.colour(group), "ms": 8, "label": who}
            ax.plot(*np.transpose(marks), style.marker(group), **look)
    style.legend_above(figure, ax)
    return figure
