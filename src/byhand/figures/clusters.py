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
    """Add a centroid to the legend, in white, since each has its cluster's colour."""
    ax.scatter([], [], s=90, c="white", marker="X", edgecolors=INK, label="centroid")


def draw_centroids(ax: Axes, centroids: Points, size: float = 130) -> None:
    """Draw each centroid as a cross in its cluster's colour."""
    x, y = centroids.T
    colours = [style.colour(group) for group in range(len(centroids))]
    ax.scatter(x, y, s=size, c=colours, marker="X", edgecolors=INK, zorder=5)


def draw_borders(ax: Axes, centroids: Points) -> None:
    """Draw the edges of the Voronoi cells, if the centroids have just two columns.

    With more columns the picture is a projection, in which no line is a true border.
    """
    if centroids.shape[1] != 2:
        return
    # An outer edge runs to infinity. Four points far out of sight give it an end.
    diagonal = np.hypot(np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim()))
    far_points = 10 * diagonal * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    middle = centroids.mean(axis=0)
    diagram = Voronoi(np.vstack([centroids - middle, far_points]))

    between_centroids = diagram.ridge_points.max(axis=1) < len(centroids)
    ends = np.array(diagram.ridge_vertices)[between_centroids]
    edges = list(middle + diagram.vertices[ends])
    lines = LineCollection(edges, colors=style.GREY, linewidths=1, label="border")
    ax.add_collection(lines, autolim=False)


def matched(fit: Step, model: Step) -> tuple[Labels, Points]:
    """Return the fit's labels and centroids, renumbered to be like the model's."""
    distances = ((fit.centroids[:, None] - model.centroids) ** 2).sum(axis=2)
    _, partner = linear_sum_assignment(distances)
    return partner[fit.labels], fit.centroids[partner.argsort()]


@picture
def side_by_side(plane: Plane, fits: Mapping[str, Step]) -> Figure:
    """Draw a panel for each clustering of the same points, in matching colours."""
    figure, axes = panels(len(fits), height=3.2, share=True)
    model = list(fits.values())[-1]
    cross_size = 130 if len(model.centroids) < 6 else 45
    for ax, (title, fit) in zip(axes, fits.items(), strict=True):
        labels, centroids = matched(fit, model)
        scatter(ax, plane.dots, labels)
        draw_centroids(ax, plane(centroids), cross_size)
        ax.set_title(title)
    add_centroid_key(axes[0])
    return style.labelled(figure, plane.names)


@picture
def cells(plane: Plane, fit: Step) -> Figure:
    """Draw the clusters, with their centroids and the borders between them."""
    figure, (ax,) = panels(height=4.1)
    ax.set_aspect("equal", "datalim")
    names = [f"cluster {number}" for number in range(len(fit.centroids))]
    scatter(ax, plane.dots, fit.labels, names, size=20)
    draw_centroids(ax, plane(fit.centroids), size=150)
    add_centroid_key(ax)
    draw_borders(ax, fit.centroids)
    return style.labelled(figure, plane.names)


@picture
def shapes(
    cases: Mapping[str, tuple[Points, Labels]], fits: Mapping[str, Step]
) -> Figure:
    """Draw each named data set twice: by its true groups, and below by its clusters."""
    count = len(cases)
    figure, axes = panels(2 * count, columns=count, height=1.9)
    for column, (name, (X, groups)) in enumerate(cases.items()):
        above = axes[column]
        above.set_title(name, loc="center")
        scatter(above, X, groups + 2, size=10)  # in colours that the clusters lack
        below = axes[count + column]
        scatter(below, X, fits[name].labels, size=10)
        draw_centroids(below, fits[name].centroids, size=80)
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
    """Draw one clustering, with each cluster's number, from 1, on its centroid."""
    figure, (ax,) = panels(height=4.2)
    scatter(ax, X, labels, size=18 if len(X) < 500 else 9)
    for group, (x, y) in enumerate(centroids):
        badge = BADGE | {"ec": style.colour(group)}
        ax.text(
            x, y, str(group + 1), ha="center", va="center", weight="bold", bbox=badge
        )
    name_axes(figure, [ax], axis_names)
    return figure
