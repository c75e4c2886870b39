"""What the report says about a clustering."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from byhand.arrays import Indices, Points
from byhand.estimators.kmeans import KMeans
from byhand.figures import choosing, clusters, frames, steps
from byhand.figures.plane import Plane
from byhand.figures.style import shortened
from byhand.progress import tell
from byhand.prose import Prose, counted, grid, say, table
from byhand.study.clustering import Assignment, Clustering
from byhand.study.clustering.groups import means
from byhand.study.clustering.k_criteria import RESAMPLES, STABLE, sample_size
from byhand.study.clustering.profiles import (
    Crosstab,
    crosstabs,
    most_telling,
    standing,
    traits,
)
from byhand.study.report import cluster_findings as words
from byhand.study.report.cluster_findings import findings
from byhand.study.sections import (
    MOST_LISTED,
    Exhibit,
    Section,
    bullets,
    names,
    only,
    the_data,
)

PLOTTED_ROWS = 1500
STARTS, MOST_ROUNDS = 10, 12
PROFILED = 12  # rows of a short profile, and of its figure
CROSSTABS, LEVELS = 6, 12  # tables shown, and rows in each


class Step(NamedTuple):
    kind: str
    centroids: Points
    labels: Indices
    wss: float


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
    """One from a random start, which ends as well as any."""
    rng, distinct = np.random.default_rng(study.seed), np.unique(Z, axis=0)
    starts = (rng.choice(distinct, study.k, replace=False) for _ in range(STARTS))
    best = steps.worth_watching([lloyd_steps(Z, start) for start in starts])
    # Start again in the order that colours its clusters like the final ones.
    final = study.model.transform(best[-1].centroids)
    return lloyd_steps(Z, best[0].centroids[linear_sum_assignment(final.T**2)[1]])


def drawn(study: Clustering, Z: Points) -> Points:
    """One or two features go back to their own units. More stay as prepared."""
    prepared, d = study.prepared, Z.shape[1]
    if d > 2 or prepared.one_hot:
        return Z
    plain = Z @ np.linalg.inv(study.whitened(np.eye(d)))
    base = [np.log(10) if j in prepared.offsets else 1 for j in range(d)]
    return (plain * prepared.spread + prepared.centre) / base @ np.eye(d, 2)


def animation(study: Clustering, plane: Plane, rows: Indices) -> list[Prose | Exhibit]:
    tell("Drawing the animation")
    run = best_run(study, study.Z[rows])
    run = [s._replace(centroids=plane(drawn(study, s.centroids))) for s in run]
    film = steps.frames(plane.dots, run, plane.names)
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
    points, logged = drawn(study, study.Z[rows]), study.prepared.offsets
    if study.Z.shape[1] == 1:  # or they would all lie on one line
        points[:, 1] = 2 * rows / rows.max() - 1
    axes = [
        shortened(trait.name) + only(j in logged, " (log 10)")
        for j, trait in enumerate(traits(study)[:2])
    ]
    plane = Plane(points, [*axes, "Row (relative position)"][:2])
    sampled = f"""The figures show a seeded sample of {len(rows):,} rows; every row has
        its cluster in `result.rows`."""
    centroids = plane(drawn(study, study.model.cluster_centers_))
    return Section(
        "The clusters" if study.k > 1 else "The rows",
        [
            say(f"{plane.remark} {only(len(rows) < len(study.Z), sampled)}"),
            Exhibit(
                clusters.numbered(
                    plane.dots, study.labels[rows], centroids, plane.names
                ),
                "The rows by cluster. The numbers stand on the centroids.",
                "Scatter plot of the rows, coloured by cluster.",
            ),
            *(animation(study, plane, rows) if study.k > 1 else []),
        ],
    )


def choice(study: Clustering) -> Section:
    scores, k = study.scores, study.k
    sampled = f"""The scores below are for {len(scores.Z):,} of the {len(study.Z):,}
        rows: no outliers, and of a long table a seeded sample."""
    parts: list[Prose | Exhibit] = [
        say(
            f"""Groups are separate where the rows thin out between them. To find such
            **valleys**, we cut the rows into many small pieces, and merge neighbours
            unless one lies between. We repeat that on resamples of the rows, each with
            a seed of its own. {words.patches(study)} {words.rule(study)}""",
            f"""{only(len(scores.Z) < len(study.Z), sampled)} The within-cluster sum of
            squares (WSS) always falls as k grows. An **elbow**, after which it falls
            slowly, hints at a k. Even noise has one, so only a sharp one counts.""",
        ),
        Exhibit(
            choosing.curve(scores.wss, "WSS", k),
            "The elbow plot. The ring marks the k that we take.",
            "Line chart of the within-cluster sum of squares against k.",
        ),
    ]
    if not scores.silhouette:
        return Section("How many clusters?", parts)
    rows = [
        (k, steps.amount(scores.wss[k]), f"{score:.3f}", f"{scores.stability[k]:.2f}")
        for k, score in scores.silhouette.items()
    ]
    parts += [
        say(f"""A row's **silhouette** is near 1 deep inside its cluster, near 0 on a
            border, and negative if another cluster is closer. A division is **stable**
            if, on resampled rows, even its weakest cluster comes back with an overlap
            of {STABLE} or more."""),
        Exhibit(
            choosing.curve(scores.silhouette, "Mean silhouette", k),
            "The mean silhouette. The ring marks the k that we take.",
            "Line chart of the mean silhouette against k.",
        ),
        grid(["k", "WSS", "Silhouette", "Least overlap"], rows),
    ]
    return Section("How many clusters?", parts)


def headings(study: Clustering) -> list[str]:
    return [f"Cluster {c + 1}" for c in range(study.k)]


def medians(study: Clustering, most: int) -> Prose:
    every, labels = traits(study), study.labels
    members = [*(labels == c for c in range(study.k)), labels >= 0]
    shown = (every[j] for j in most_telling(study)[:most])
    sizes = ["(number of rows)", *(f"{rows.sum():,}" for rows in members)]
    rows = [[trait.title, *map(trait.shown, members)] for trait in shown]
    return grid(["Feature", *headings(study), "All"], [sizes, *rows])


def profiles(study: Clustering) -> Section:
    cut = only(study.Z.shape[1] > MOST_LISTED, f"The table stops after {MOST_LISTED}.")
    text = say(f"""Each cluster's medians, in the table's own units, or its share of a
        value. The features that differ most come first. {cut}""")
    every, top = traits(study), most_telling(study)[:PROFILED]
    figure = Exhibit(
        clusters.profile(standing(study)[:, top], [every[j].title for j in top]),
        "How far each cluster's mean lies from the mean of all rows.",
        "Dot plot with a row for each feature and a mark for each cluster.",
    )
    return Section("Profiles", [text, medians(study, MOST_LISTED), figure])


def alternative(study: Clustering) -> Section:
    parts = [bullets(*words.descriptions(study)), medians(study, PROFILED)]
    opening = say(f"`k={study.k}` makes this the result.")
    return Section(f"Another division: k = {study.k}", [opening, *parts])


def categories(study: Clustering, tables: list[Crosstab]) -> Section:
    rest = [crosstab.name for crosstab in tables[CROSSTABS:]]
    opening = f"""These columns had no part in the clustering, and yet go with it.
        **Cramér's V**, less what chance would give, runs from 0 for no link to 1 where
        one tells the other. {only(rest, f"Weaker, and not shown: {names(rest)}.")}"""
    parts: list[Prose | Exhibit] = [say(opening)]
    for name, levels, counts, strength in tables[:CROSSTABS]:
        shown = np.argsort(-counts.sum(axis=0), kind="stable")[:LEVELS]
        rows = [[levels[i], *(f"{n:,}" for n in counts[:, i])] for i in shown]
        cut = only(len(levels) > LEVELS, f"Its {LEVELS} commonest values:")
        parts.append(say(f"{names([name])}: V = {strength:.2f}. {cut}"))
        parts.append(grid([name, *headings(study)], rows))
    return Section("Left-out categories", parts)


def stability(study: Clustering) -> Section:
    if study.k == 1:
        return Section("Stability", [say("One cluster leaves nothing to resample.")])
    scores, most = study.silhouettes, sample_size(study.Z)
    columns = {
        "Cluster": range(1, study.k + 1),
        "Rows": [f"{size:,}" for size in study.sizes],
        "Mean silhouette": [f"{s:.2f}" for s in means(scores, study.labels)],
        "Overlap": [f"{overlap:.2f}" for overlap in study.stability],
    }
    sampled = only(most < len(study.Z), f", from a seeded sample of about {most:,},")
    estimated = f"""Each row's silhouette is measured against a seeded sample of about
        {counted(len(study.Z) // study.batches, "row")}."""
    text = say(
        f"""Would other rows from the same source give the same clusters? {RESAMPLES}
        times we drew rows with replacement{sampled} and clustered them again. A
        cluster's **overlap** is the rows that it shares with its best match, over the
        rows in either. We call it stable from a mean of {STABLE}.
        {words.steadiness(study)} A stable cluster need not be a separate one: a long
        cloud is cut in the same place every time.""",
        f"""Over all the rows, the WSS is {steps.amount(study.model.inertia_)} and the
        mean silhouette is {scores.mean():.3f}. {only(study.batches > 1, estimated)}""",
    )
    return Section("Stability", [text, table(columns)])


def sections(study: Clustering, new: Assignment | None = None) -> list[Section]:
    linked = crosstabs(study)
    return [
        findings(study, new),
        the_data(study.data, study.standardise),
        pictures(study),
        profiles(study),
        *([categories(study, linked)] if linked else []),
        *(alternative(study.at(k)) for k in words.other_ks(study)),
        choice(study),
        stability(study),
    ]
