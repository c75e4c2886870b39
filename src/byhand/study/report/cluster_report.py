"""What the report says about a clustering."""

import numpy as np
from scipy.spatial.distance import cdist

from byhand.arrays import Indices, Points
from byhand.estimators.kmeans import KMeans
from byhand.figures import choosing, clusters, frames, steps
from byhand.figures.clusters import Step
from byhand.figures.plane import Plane
from byhand.figures.style import shortened
from byhand.progress import tell
from byhand.prose import Prose, grid, say, table
from byhand.study.clustering import Assignment, Clustering
from byhand.study.clustering.groups import means
from byhand.study.clustering.k_criteria import RESAMPLES, STABLE, USUAL
from byhand.study.clustering.profiles import crosstabs, most_telling, traits
from byhand.study.report.cluster_findings import descriptions, findings, other_ks
from byhand.study.report.sections import (
    MOST_LISTED,
    Exhibit,
    Section,
    bullets,
    names,
    only,
    the_data,
)

PLOTTED_ROWS = 1500
MOST_ROUNDS = 12  # of the animation
CROSSTABS, LEVELS = 6, 12  # tables shown, and rows in each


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


def drawn(study: Clustering, Z: Points) -> Points:
    """One or two features go back to their own units. More stay as prepared."""
    prepared, d = study.prepared, Z.shape[1]
    if d > 2 or prepared.one_hot:
        return Z
    plain = study.unwhitened(Z)
    base = [np.log(10) if j in prepared.offsets else 1 for j in range(d)]
    return (plain * prepared.spread + prepared.centre) / base @ np.eye(d, 2)


def animation(study: Clustering, plane: Plane, rows: Indices) -> Exhibit:
    tell("Drawing the animation")
    Z, labels = study.Z[rows], study.labels[rows]
    run = lloyd_steps(Z, Z[np.unique(labels, return_index=True)[1]])
    run = [s._replace(centroids=plane(drawn(study, s.centroids))) for s in run]
    film = steps.frames(plane.dots, run, plane.names)
    return Exhibit(
        frames.gif(film),
        f"K-Means from a random row of each cluster. After {len(run)} steps, "
        f"{np.mean(run[-1].labels == labels):.0%} of the rows are in their final one.",
        "Points change colour and centroids move by turns; the WSS falls.",
        frames.player("Step", {"": film}, autoplay=True),
    )


def pictures(study: Clustering) -> Section:
    rows = study.sample(study.order[:PLOTTED_ROWS])
    points, logged = drawn(study, study.Z[rows]), study.prepared.offsets
    if study.Z.shape[1] == 1:  # or they would all lie on one line
        points[:, 1] = 2 * rows / rows.max() - 1
    axes = [
        shortened(trait.name) + only(j in logged, " (log 10)")
        for j, trait in enumerate(traits(study)[:2])
    ]
    plane = Plane(points, [*axes, "Row (relative position)"][:2])
    sampled = f"The figures show a seeded sample of {len(rows):,} rows."
    centroids = plane(drawn(study, study.model.cluster_centers_))
    text = say(f"{plane.remark} {only(len(rows) < len(study.Z), sampled)}")
    scatter = Exhibit(
        clusters.numbered(plane.dots, study.labels[rows], centroids, plane.names),
        "The rows by cluster. The numbers stand on the centroids.",
        "Scatter plot of the rows, coloured by cluster.",
    )
    film = [animation(study, plane, rows)] if study.k > 1 else []
    return Section("The clusters", [text, scatter, *film])


def curve(values: dict[int, float], name: str, k: int, caption: str) -> Exhibit:
    ring = only(k in values, " The ring marks the k that we take.")
    alt = f"Line chart of the {name} against the number of clusters."
    return Exhibit(choosing.curve(values, name, k), caption + ring, alt)


def choice(study: Clustering) -> Section:
    scores = study.scores
    sampled = f"These scores are for a sample of {scores.rows:,} rows."
    asked = "Some k are scored only because of the one that you asked for."
    text = say(
        f"""To find **dense regions**, we cut the rows into many small pieces, and merge
        neighbours unless the rows thin out between them. If {USUAL:.0%} of resamples
        give one number of regions, and K-Means can follow them, that is k.""",
        f"""Otherwise a sharp **elbow** decides: a k after which the within-cluster sum
        of squares (WSS) falls much more slowly. Failing that, the mean **silhouette**
        does. It is near 1 for rows deep inside their clusters, and near 0 for rows on a
        border. {only(scores.rows < len(study.Z), sampled)}
        {only(scores.wss.keys() - scores.candidates, asked)}""",
    )
    each = scores.silhouette.items()
    rows = [(k, steps.amount(scores.wss[k]), f"{score:.3f}") for k, score in each]
    parts: list[Prose | Exhibit] = [text]
    parts.append(curve(scores.wss, "WSS", study.k, "The elbow plot."))
    if rows:
        caption = "The mean silhouette at each k."
        parts.append(curve(scores.silhouette, "Silhouette", study.k, caption))
        parts.append(grid(["k", "WSS", "Silhouette"], rows))
    return Section("How many clusters?", parts)


def profile_table(study: Clustering) -> Prose:
    every, top = traits(study), most_telling(study)[:MOST_LISTED]
    members = {f"Cluster {c + 1}": study.labels == c for c in range(study.k)}
    members["All"] = study.labels >= 0
    rows = [[every[j].title, *map(every[j].shown, members.values())] for j in top]
    return grid(["Feature", *members], rows)


def profiles(study: Clustering) -> Section:
    cut = only(study.Z.shape[1] > MOST_LISTED, f"The table stops after {MOST_LISTED}.")
    text = say(f"""Each cluster's medians, in the table's own units, or its share of a
        value. The features that differ most come first. {cut}""")
    return Section("Profiles", [text, profile_table(study)])


def alternative(study: Clustering) -> Section:
    opening = say(f"`k={study.k}` makes this the result. The table is as in Profiles.")
    title = f"Another division: k = {study.k}"
    return Section(
        title, [opening, bullets(*descriptions(study)), profile_table(study)]
    )


def categories(study: Clustering) -> list[Section]:
    parts: list[Prose | Exhibit] = []
    for name, strength, counts in crosstabs(study)[:CROSSTABS]:
        cut = only(len(counts) > LEVELS, f"Its {LEVELS} commonest values:")
        counts = counts.loc[counts.sum(axis=1).nlargest(LEVELS).index]
        parts.append(say(f"{names([name])}: Cramér's V is {strength:.2f}. {cut}"))
        parts.append(table(counts.add_prefix("Cluster ").rename_axis(name)))
    return [Section("Left-out categories", parts)] if parts else []


def stability(study: Clustering) -> Section:
    if study.k == 1:
        return Section("Stability", [say("One cluster leaves nothing to resample.")])
    columns = {
        "Cluster": range(1, study.k + 1),
        "Mean silhouette": [f"{s:.2f}" for s in means(study.silhouettes, study.labels)],
        "Overlap": [f"{overlap:.2f}" for overlap in study.stability],
    }
    estimated = "Each row's silhouette is measured against a seeded sample."
    text = f"""Would other rows from the same source give the same clusters? {RESAMPLES}
        times we drew a sample with replacement and clustered it again. A cluster's
        **overlap** is the rows that it shares with its best match, over the rows in
        either. We call it stable from a mean of {STABLE}. A stable cluster need not be
        a separate one: a long cloud is cut in the same place every time."""
    opening = say(text, only(study.batches > 1, estimated))
    return Section("Stability", [opening, table(columns)])


def sections(study: Clustering, new: Assignment | None = None) -> list[Section]:
    return [
        findings(study, new),
        the_data(study.data, study.standardise),
        pictures(study),
        profiles(study),
        *categories(study),
        *(alternative(study.at(k)) for k in other_ks(study)),
        choice(study),
        stability(study),
    ]
