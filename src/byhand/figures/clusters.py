"""Scatter plots of clusterings."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from byhand.arrays import Labels, Points
from byhand.figures import style
from byhand.figures.repeats import dots
from byhand.figures.style import INK, name_axes, panels, picture, scatter


class Clustering(Protocol):
    @property
    def labels(self) -> Labels: ...
    @property
    def centroids(self) -> Points: ...


def draw_centroids(ax: Axes, centroids: Points, size: float = 130) -> None:
    x, y = centroids[:, :2].T
    colours = [style.colour(group) for group in range(len(centroids))]
    ax.scatter(x, y, s=size, c=colours, marker="X", edgecolors=INK, zorder=5)


def draw_borders(ax: Axes, centroids: Points) -> None:
    """The edges of the Voronoi cells. With more columns, no line shows them truly."""
    if centroids.shape[1] != 2:
        return
    reach = 10 * np.hypot(np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim()))
    edges = []
    for i, j in combinations(range(len(centroids)), 2):
        a, b, others = centroids[i], centroids[j], np.delete(centroids, [i, j], axis=0)
        middle, along = (a + b) / 2, np.array([a[1] - b[1], b[0] - a[0]])
        along /= np.hypot(*along) or 1
        # middle + t * along is nearer to a than to another while slope * t <= room.
        slope = 2 * (others - a) @ along
        room = ((others - middle) ** 2).sum(axis=1) - ((a - middle) ** 2).sum()
        ends = room / np.where(slope == 0, 1e-12, slope)
        first = ends[slope < 0].max(initial=-reach)
        last = ends[slope >= 0].min(initial=reach)
        if first < last:
            edges.append([middle + first * along, middle + last * along])
    lines = LineCollection(edges, colors=style.GREY, linewidths=1, label="border")
    ax.add_collection(lines, autolim=False)


@picture
def unlabelled(X: Points, axis_names: Sequence[str]) -> Figure:
    """The data as the algorithm meets it."""
    X = dots(X)
    figure, (ax,) = panels(height=3.6)
    ax.scatter(X[:, 0], X[:, 1], s=16, color=style.GREY, edgecolors="white", lw=0.3)
    name_axes(figure, [ax], axis_names)
    return figure


@picture
def side_by_side(
    X: Points, clusterings: Mapping[str, Clustering], axis_names: Sequence[str]
) -> Figure:
    """One titled panel for each clustering of the same points."""
    figure, axes = panels(len(clusterings), height=3.5, share=True)
    for ax, (title, clustering) in zip(axes, clusterings.items(), strict=True):
        scatter(ax, dots(X), clustering.labels)
        draw_centroids(ax, clustering.centroids)
        ax.set_title(title)
    name_axes(figure, axes, axis_names)
    return figure


@picture
def cells(
    X: Points,
    fit: Clustering,
    axis_names: Sequence[str],
    truth: Labels | None = None,
    strays: np.ndarray | None = None,
) -> Figure:
    """Centroids and borders, over points styled by cluster or else by true class."""
    X = dots(X)
    figure, (ax,) = panels(height=4.6)
    if truth is None:
        scatter(ax, X, fit.labels, size=20)
    else:
        names, groups = np.unique(truth, return_inverse=True)
        # In the order of their usual clusters, so that the colours correspond.
        homes = [np.bincount(fit.labels[truth == name]).argmax() for name in names]
        order = np.argsort(homes, kind="stable")
        # Matplotlib leaves a name that starts with _ out of the legend.
        shown = [f" {name}" if name[:1] == "_" else name for name in names[order]]
        scatter(ax, X, order.argsort()[groups], shown, size=20)
    if strays is not None and strays.any():
        style.ring(ax, X[strays], "stray", size=70)
    x, y = fit.centroids[:, :2].T
    ax.scatter(x, y, s=150, c=INK, marker="X", ec="white", zorder=5, label="centroid")
    draw_borders(ax, fit.centroids)
    name_axes(figure, [ax], axis_names)
    style.legend_above(figure, ax)
    return figure


@picture
def shapes(
    cases: Mapping[str, tuple[Points, Clustering]], truths: Sequence[Labels]
) -> Figure:
    """Made-up data sets to scale: their true groups, over their clusters."""
    count = len(cases)
    figure, axes = panels(2 * count, columns=count, height=1.9)
    for i, (title, (X, clustering)) in enumerate(cases.items()):
        above, below = axes[i], axes[count + i]
        above.set_title(title, loc="center")
        scatter(above, X, truths[i] + 2, size=10)
        scatter(below, X, clustering.labels, size=10)
        draw_centroids(below, clustering.centroids, size=80)
    for ax in axes:
        ax.set_aspect("equal", adjustable="datalim")
        ax.set_axis_off()
    return figure


@picture
def numbered(
    X: Points, labels: Labels, centroids: Points, axis_names: Sequence[str]
) -> Figure:
    """One clustering, with each cluster's number, from 1, on its centroid."""
    figure, (ax,) = panels(height=4.2)
    scatter(ax, X, labels, size=18 if len(X) < 500 else 9)
    for group, (x, y) in enumerate(centroids):
        badge = {
            "boxstyle": "circle",
            "fc": "white",
            "ec": style.colour(group),
            "lw": 2,
        }
        ax.text(
            x, y, str(group + 1), ha="center", va="center", weight="bold", bbox=badge
        )
    name_axes(figure, [ax], axis_names)
    return figure


@picture
def profile(standing: Points, features: Sequence[str]) -> Figure:
    """Each cluster's mean of each feature, in standard deviations from the overall."""
    legend_rows = -(-len(standing) // 10) if len(standing) <= 20 else 0
    figure, (ax,) = panels(height=1.1 + 0.25 * legend_rows + 0.32 * len(features))
    rows = range(len(features))
    for group, means in enumerate(standing):
        ax.plot(
            means, rows, style.marker(group), color=style.colour(group), markersize=8,
            label=f"{group + 1}",
        )  # fmt: skip
    ax.axvline(0, color=style.GREY, lw=1, zorder=0)
    ax.set_yticks(rows, [style.shortened(name) for name in features], color=INK)
    ax.set(xlabel="Standard deviations from the mean", ylim=(len(features) - 0.5, -0.5))
    ax.grid(axis="y")
    if legend_rows:
        figure.legend(
            title="Cluster",
            loc="outside upper center",
            ncols=10,
            columnspacing=0.5,
            handletextpad=0,
        )
    return figure
