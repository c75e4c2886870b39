"""Scatter plots of clusterings."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from byhand.arrays import Labels, Points
from byhand.figures import style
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


@picture
def unlabelled(X: Points, axis_names: Sequence[str]) -> Figure:
    """The data as the algorithm meets it."""
    figure, (ax,) = panels(height=3.6)
    ax.scatter(X[:, 0], X[:, 1], s=16, color=style.GREY, edgecolors="white", lw=0.3)
    name_axes(figure, [ax], axis_names)
    return figure


@picture
def side_by_side(
    X: Points, clusterings: Mapping[str, Clustering], axis_names: Sequence[str]
) -> Figure:
    """One titled panel for each clustering of the same points."""
    figure, axes = panels(len(clusterings), share=True)
    for ax, (title, clustering) in zip(axes, clusterings.items(), strict=True):
        scatter(ax, X, clustering.labels)
        draw_centroids(ax, clustering.centroids)
        ax.set_title(title)
    name_axes(figure, axes, axis_names)
    return figure


@picture
def against_truth(
    X: Points, truth: Labels, guess: Labels, axis_names: Sequence[str]
) -> Figure:
    """Points by their true class, ringed where the guess differs."""
    figure, (ax,) = panels(height=4)
    names, groups = np.unique(truth, return_inverse=True)
    # Left to right, as clusters are numbered, so that the colours correspond.
    order = np.argsort([X[truth == name, 0].mean() for name in names])
    scatter(ax, X, order.argsort()[groups], list(names[order]), size=20)
    style.ring(ax, X[truth != guess], "in another species' cluster", size=70)
    name_axes(figure, [ax], axis_names)
    style.legend_above(figure, ax)
    return figure


@picture
def shapes(cases: Mapping[str, tuple[Points, Clustering]]) -> Figure:
    """A row of made-up data sets, to scale and without units."""
    figure, axes = panels(len(cases), columns=len(cases), height=2.3)
    for ax, (title, (X, clustering)) in zip(axes, cases.items(), strict=True):
        scatter(ax, X, clustering.labels, size=10)
        draw_centroids(ax, clustering.centroids, size=80)
        ax.set_aspect("equal", adjustable="datalim")
        ax.set_title(title, loc="center")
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
