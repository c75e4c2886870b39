"""The report's picture of the clusters, and its animation."""

from typing import NamedTuple

import numpy as np

from byhand.arrays import Points
from byhand.figures import clusters, frames, steps
from byhand.figures.style import shortened
from byhand.progress import tell
from byhand.prose import Prose, say
from byhand.study.clustering import Clustering
from byhand.study.sections import Exhibit, Section, only


class View(NamedTuple):
    """How the features are laid on a page."""

    centre: Points
    axes: Points
    names: list[str]
    remark: str

    def __call__(self, Z: Points) -> Points:
        return (Z - self.centre) @ self.axes


def view_of(study: Clustering) -> View:
    Z, X = study.Z[study.plotted], study.data.X
    d = Z.shape[1]
    if d <= 2:  # back in their own units
        spread = X.std(axis=0) if study.standardise else np.ones(d)
        centre = -X.mean(axis=0) / spread * study.standardise
        labels = [*map(shortened, study.data.features), "Row (relative position)"]
        axes = np.eye(d, 2) * spread[:, None]
        if (stretch := study.whitening) is not None:
            centre, axes = centre @ stretch, np.linalg.solve(stretch, axes)
        return View(centre, axes, labels, "")
    _, spreads, axes = np.linalg.svd(Z - Z.mean(axis=0), full_matrices=False)
    shares = spreads**2 / (spreads**2).sum()
    labels = [f"Component {i + 1} ({shares[i]:.0%} of variance)" for i in (0, 1)]
    remark = f"""The {d} features are projected on their first two principal components,
        which hold {shares[:2].sum():.0%} of the variance. Clusters that overlap here
        may be apart in the rest."""
    return View(Z.mean(axis=0), axes[:2].T, labels, remark)


def animation(study: Clustering, view: View, points: Points) -> list[Prose | Exhibit]:
    tell("Drawing the animation")
    run = [step._replace(centroids=view(step.centroids)) for step in study.steps]
    film = steps.frames(points, run, view.names)
    alike = np.mean(run[-1].labels == study.labels[study.plotted])
    return [
        say(f"""Here is K-Means on those rows from a random start. After {len(run)}
            steps, {alike:.0%} of them are in their final cluster.
            {only(study.whitening is not None, "Its WSS is that after whitening.")}"""),
        Exhibit(
            frames.gif(film),
            "Rows join the nearest centroid, then each centroid moves to their mean.",
            "Points change colour and centroids move by turns; the WSS falls.",
            frames.player("Step", {"": film}, autoplay=True),
        ),
    ]


def pictures(study: Clustering) -> Section:
    view, rows = view_of(study), study.plotted
    points = view(study.Z[rows])
    if study.Z.shape[1] == 1:  # or they would all lie on one line
        points[:, 1] = 2 * rows / rows.max() - 1
    sampled = f"""The figures show a seeded sample of {len(rows):,} rows; every row has
        its cluster in `rows.csv`."""
    centroids = view(study.model.cluster_centers_)
    return Section(
        "The clusters" if study.k > 1 else "The rows",
        [
            say(f"{view.remark} {only(len(rows) < len(study.Z), sampled)}"),
            Exhibit(
                clusters.numbered(points, study.labels[rows], centroids, view.names),
                "The rows by cluster. The numbers stand on the centroids.",
                "Scatter plot of the rows, coloured by cluster.",
            ),
            *(animation(study, view, points) if study.k > 1 else []),
        ],
    )
