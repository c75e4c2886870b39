"""Scatter plots of clusterings."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.optimize import linear_sum_assignment
from scipy.spatial import Voronoi

from byhand.arrays import Labels, Points
from byhand.figures import style
from byhand.figures.plane import Plane
from byhand.figures.style import INK, name_axes, panels, picture, scatter

BADGE = {"boxstyle": "circle", "fc": "white", "lw": 2}


class Step(NamedTuple):
    """A state of Lloyd's algorithm, with the fields of the chapter's own Step."""

    kind: str
    centroids: Points
    labels: Labels
    wss: float


def add_centroid_key(ax: Axes) -> None:
    """In white, since each centroid has its cluster's colour."""
    ax.scatter([], [], s=90, c="white", marker="X", edgecolors=INK, label="centroid")


def draw_centroids(ax: Axes, centroids: Points, size: float = 130) -> None:
    x, y = centroids.T
    colours = [style.colour(group) for group in range(len(centroids))]
    ax.scatter(x, y, s=size, c=colours, marker="X", edgecolors=INK, zorder=5)


def draw_borders(ax: Axes, centroids: Points) -> None:
    """The edges of the Voronoi cells. In a projection, no line shows them truly."""
    if centroids.shape[1] != 2:
        return
    reach = 10 * np.hypot(np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim()))
    # Four points far out of sight give every edge two ends.
    middle, far = centroids.mean(axis=0), reach * np.vstack([np.eye(2), -np.eye(2)])
    cells = Voronoi(np.vstack([centroids - middle, far]))
    between = cells.ridge_points.max(axis=1) < len(centroids)
    edges = list(middle + cells.vertices[np.array(cells.ridge_vertices)[between]])
    lines = LineCollection(edges, colors=style.GREY, linewidths=1, label="border")
    ax.add_collection(lines, autolim=False)


def matched(fit: Step, model: Step) -> tuple[Labels, Points]:
    """The fit's labels and centroids, with its clusters numbered like the model's."""
    apart = ((fit.centroids[:, None] - model.centroids) ** 2).sum(axis=2)
    _, partner = linear_sum_assignment(apart)
    return partner[fit.labels], fit.centroids[partner.argsort()]


@picture
def data(plane: Plane, classes: Labels | None = None) -> Figure:
    """The rows in grey, or styled by their classes."""
    figure, (ax,) = panels(height=2.8)
    ax.set_aspect("equal")  # so that what looks near is near
    if classes is None:
        x, y = plane.dots.T
        ax.scatter(x, y, s=16, c=style.GREY, edgecolors="white", lw=0.3)
    else:
        names, groups = np.unique(classes, return_inverse=True)
        scatter(ax, plane.dots, groups, list(names), size=20)
        style.legend_above(figure, ax)
    name_axes(figure, [ax], plane.names)
    return figure


@picture
def side_by_side(plane: Plane, fits: Mapping[str, Step]) -> Figure:
    """A titled panel for each clustering of the same points, in matching colours."""
    figure, axes = panels(len(fits), height=3.2, share=True)
    *_, model = fits.values()
    for ax, (title, fit) in zip(axes, fits.items(), strict=True):
        labels, centroids = matched(fit, model)
        scatter(ax, plane.dots, labels)
        draw_centroids(ax, plane(centroids), 130 if len(centroids) < 6 else 45)
        ax.set_title(title)
    add_centroid_key(axes[0])
    return style.labelled(figure, plane.names)


@picture
def cells(
    plane: Plane,
    fit: Step,
    truth: Labels | None = None,
    outnumbered: np.ndarray | None = None,
) -> Figure:
    """Centroids and borders, over points styled by cluster or else by true class."""
    figure, (ax,) = panels(height=4.2)
    ax.set_aspect("equal", "datalim")
    if truth is None:
        scatter(ax, plane.dots, fit.labels, size=20)
    else:
        names, groups = np.unique(truth, return_inverse=True)
        # In the order of their usual clusters, so that the colours correspond.
        homes = [np.bincount(fit.labels[truth == name]).argmax() for name in names]
        order = np.argsort(homes, kind="stable")
        scatter(ax, plane.dots, order.argsort()[groups], list(names[order]), size=20)
    if outnumbered is not None and outnumbered.any():
        style.ring(ax, plane.dots[outnumbered], "outnumbered", size=70)
    x, y = plane(fit.centroids).T
    ax.scatter(x, y, s=150, c=INK, marker="X", ec="white", zorder=5, label="centroid")
    draw_borders(ax, fit.centroids)
    return style.labelled(figure, plane.names)


@picture
def shapes(
    cases: Mapping[str, tuple[Points, Step]], truths: Sequence[Labels]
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
        ax.set(xticks=[], yticks=[], frame_on=False)
    axes[0].set_ylabel("True groups")
    axes[count].set_ylabel("K-Means")
    return figure


@picture
def numbered(
    X: Points, labels: Labels, centroids: Points, axis_names: Sequence[str]
) -> Figure:
    """One clustering, with each cluster's number, from 1, on its centroid."""
    figure, (ax,) = panels(height=4.2)
    scatter(ax, X, labels, size=18 if len(X) < 500 else 9)
    for group, (x, y) in enumerate(centroids):
        badge = BADGE | {"ec": style.colour(group)}
        ax.text(
            x, y, str(group + 1), ha="center", va="center", weight="bold", bbox=badge
        )
    name_axes(figure, [ax], axis_names)
    return figure
