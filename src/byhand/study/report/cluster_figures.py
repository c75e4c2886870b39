"""Draws a clustering for its report: the scatter plot and the animation."""

import numpy as np
from scipy.spatial.distance import cdist

from byhand.arrays import Indices, Points
from byhand.estimators.kmeans import KMeans
from byhand.figures import clusters, frames, steps
from byhand.figures.clusters import Step
from byhand.figures.plane import Plane
from byhand.figures.style import shortened
from byhand.progress import tell
from byhand.study.clustering import Clustering
from byhand.study.clustering.profiles import traits
from byhand.study.report.sections import Exhibit, only

MOST_ROUNDS = 12  # of the animation


def lloyd_steps(Z: Points, centroids: Points) -> list[Step]:
    """Run the estimator one round at a time, and return its assign and update steps."""

    def step(kind: str, centroids: Points, labels: Indices) -> Step:
        wss = ((Z - centroids[labels]) ** 2).sum()
        return Step(kind, centroids, labels, wss)

    labels = cdist(Z, centroids).argmin(axis=1)
    run = [step("assign", centroids, labels)]
    for _ in range(MOST_ROUNDS):
        model = KMeans(len(centroids), init=centroids, max_iter=1, tol=0).fit(Z)
        centroids = model.cluster_centers_
        run.append(step("update", centroids, labels))
        run.append(step("assign", centroids, model.labels_))
        if np.array_equal(model.labels_, labels):
            break
        labels = model.labels_
    return run


def drawn(study: Clustering, Z: Points) -> Points:
    """Return rows as they are drawn. One or two features go back to their own units."""
    prepared = study.prepared
    features = Z.shape[1]
    if features > 2 or prepared.one_hot:
        return Z
    values = study.unwhitened(Z) * prepared.spread + prepared.centre
    points = np.zeros((len(Z), 2))
    for j in range(features):
        is_logged = (
            j in prepared.offsets
        )  # Such an axis is read more easily in base 10.
        points[:, j] = values[:, j] / np.log(10) if is_logged else values[:, j]
    return points


def plane_for(study: Clustering, rows: Indices) -> Plane:
    """Return the plane in which these rows are drawn."""
    points = drawn(study, study.Z[rows])
    axes = [
        shortened(trait.name) + only(j in study.prepared.offsets, " (log 10)")
        for j, trait in enumerate(traits(study)[:2])
    ]
    if study.Z.shape[1] == 1:
        # The rows would all lie on one line, so their order spreads them out.
        points[:, 1] = 2 * rows / rows.max() - 1
        axes.append("Row (relative position)")
    return Plane(points, axes)


def scatter(study: Clustering, plane: Plane, rows: Indices) -> Exhibit:
    """Draw these rows in the colours of their clusters."""
    centroids = plane(drawn(study, study.model.cluster_centers_))
    return Exhibit(
        clusters.numbered(plane.dots, study.labels[rows], centroids, plane.names),
        "The rows by cluster. The numbers stand on the centroids.",
        "Scatter plot of the rows, coloured by cluster.",
    )


def animation(study: Clustering, plane: Plane, rows: Indices) -> Exhibit:
    """Animate K-Means on these rows, starting from one row of each cluster."""
    tell("Drawing the animation")
    Z = study.Z[rows]
    labels = study.labels[rows]
    _, first_of_each = np.unique(labels, return_index=True)
    run = [
        step._replace(centroids=plane(drawn(study, step.centroids)))
        for step in lloyd_steps(Z, Z[first_of_each])
    ]
    film = steps.frames(plane.dots, run, plane.names)
    arrived = np.mean(run[-1].labels == labels)
    return Exhibit(
        frames.gif(film),
        f"K-Means from a random row of each cluster. After {len(run)} steps, "
        f"{arrived:.0%} of the rows are in their final one.",
        "Points change colour and centroids move by turns; the WSS falls.",
        frames.player("Step", {"": film}, autoplay=True),
    )
