"""The report's picture of the clusters, and its animation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from byhand.arrays import Indices, Points
from byhand.estimators.kmeans import KMeans
from byhand.figures import clusters, frames, steps
from byhand.figures.style import shortened
from byhand.progress import tell
from byhand.prose import Prose, say
from byhand.study.clustering import Clustering
from byhand.study.sections import Exhibit, Section, only

PLOTTED_ROWS = 1500
STARTS, MOST_ROUNDS = 10, 12


class Step(NamedTuple):
    kind: str
    centroids: Points
    labels: Indices
    wss: float


class View(NamedTuple):
    """How the prepared columns are laid on a page."""

    place: Callable[[Points], Points]
    names: list[str]
    remark: str = ""


def lloyd_steps(Z: Points, centroids: Points) -> list[Step]:
    """The estimator's run, one round at a time, as assign and update steps."""
    run = [("assign", centroids, cdist(Z, centroids).argmin(axis=1))]
    for _ in range(MOST_ROUNDS):
        _, centroids, labels = run[-1]
        model = KMeans(len(centroids), init=centroids, max_iter=1, tol=0).fit(Z)
        run.append(("update", model.cluster_centers_, labels))
        run.append(("assign", model.cluster_centers_, model.labels_))
        if np.array_equal(model.labels_, labels):
            break
    return [Step(kind, c, own, ((Z - c[own]) ** 2).sum()) for kind, c, own in run]


def best_run(study: Clustering, Z: Points) -> list[Step]:
    """Of the random starts that end best, the one that has furthest to go."""
    rng, distinct = np.random.default_rng(study.seed), np.unique(Z, axis=0)
    starts = (rng.choice(distinct, study.k, replace=False) for _ in range(STARTS))
    runs = (lloyd_steps(Z, start) for start in starts)
    best = min(runs, key=lambda run: (float(f"{run[-1].wss:.3g}"), -run[0].wss))
    # Start again in the order that colours its clusters like the final ones.
    final = study.model.transform(best[-1].centroids)
    return lloyd_steps(Z, best[0].centroids[linear_sum_assignment(final.T**2)[1]])


def view_of(study: Clustering, Z: Points) -> View:
    prepared, d = study.prepared, Z.shape[1]
    if d == 1 or (d == 2 and not prepared.one_hot):  # back in their own units
        axes = (
            np.linalg.solve(study.whitened(np.eye(d)), np.eye(d, 2)) * prepared.spread
        )
        scale = np.where(np.isin(range(d), list(prepared.offsets)), np.log(10), 1)
        labels = [
            shortened(name) + only(j in prepared.offsets, " (log 10)")
            for j, name in enumerate(study.data.features)
        ]
        return View(
            lambda A: (A @ axes + prepared.centre) / scale * (np.arange(2) < d),
            [*labels, "Row (relative position)"],
        )
    centre = Z.mean(axis=0)
    _, spreads, axes = np.linalg.svd(Z - centre, full_matrices=False)
    shares = spreads**2 / (spreads**2).sum()
    labels = [f"Component {i + 1} ({shares[i]:.0%} of variance)" for i in (0, 1)]
    remark = f"""The prepared columns are projected on their first two principal
        components, which hold {shares[:2].sum():.0%} of the variance. Clusters that
        overlap here may be apart in the rest."""
    return View(lambda A: (A - centre) @ axes[:2].T, labels, remark)


def animation(
    study: Clustering, view: View, rows: Indices, points: Points
) -> list[Prose | Exhibit]:
    tell("Drawing the animation")
    run = best_run(study, study.Z[rows])
    run = [step._replace(centroids=view.place(step.centroids)) for step in run]
    film = steps.frames(points, run, view.names)
    alike = np.mean(run[-1].labels == study.labels[rows])
    return [
        say(f"""Here is K-Means on those rows from a random start. After {len(run)}
            steps, {alike:.0%} of them are in their final cluster."""),
        Exhibit(
            frames.gif(film),
            "Rows join the nearest centroid, then each centroid moves to their mean.",
            "Points change colour and centroids move by turns; the WSS falls.",
            frames.player("Step", {"": film}, autoplay=True),
        ),
    ]


def pictures(study: Clustering) -> Section:
    rows = study.sample(study.order, PLOTTED_ROWS)
    view = view_of(study, study.Z[rows])
    points = view.place(study.Z[rows])
    if study.Z.shape[1] == 1:  # or they would all lie on one line
        points[:, 1] = 2 * rows / rows.max() - 1
    sampled = f"""The figures show a seeded sample of {len(rows):,} rows; every row has
        its cluster in `result.rows`."""
    centroids = view.place(study.model.cluster_centers_)
    return Section(
        "The clusters" if study.k > 1 else "The rows",
        [
            say(f"{view.remark} {only(len(rows) < len(study.Z), sampled)}"),
            Exhibit(
                clusters.numbered(points, study.labels[rows], centroids, view.names),
                "The rows by cluster. The numbers stand on the centroids.",
                "Scatter plot of the rows, coloured by cluster.",
            ),
            *(animation(study, view, rows, points) if study.k > 1 else []),
        ],
    )
