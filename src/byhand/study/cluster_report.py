"""What the report says about a clustering."""

from typing import NamedTuple

import numpy as np

from byhand.arrays import Points
from byhand.figures import choosing, clusters, frames, steps
from byhand.figures.style import shortened
from byhand.prose import Prose, counted, grid, listed, say
from byhand.study import judges
from byhand.study.clustering import RESAMPLES, Clustering, progress
from byhand.study.sections import (
    MOST_LISTED,
    Exhibit,
    Section,
    bullets,
    in_brief,
    names,
)

STABLE = 0.75  # a mean overlap below this is called unstable
FEW_ROWS = 20
PROFILED = 12  # features in the profile's figure


def verdict(study: Clustering) -> str:
    evidence = study.evidence
    if evidence.k > 1:
        return """**The data shows clusters**: it is tighter than a featureless cloud of
            its shape, and the rows thin out between groups."""
    why = f"""At no k from 2 to {max(evidence.wss)} is it clearly tighter than a
        featureless cloud of its shape."""
    if evidence.convincing:
        why = f"""It is uneven, as skewed data or outliers would make it, but at the
            best k, {evidence.favourite}, the rows do not clearly thin out between
            groups."""
    if evidence.rows < FEW_ROWS:
        return "**The data shows no clusters**, but there are too few rows to tell."
    cut = "The groups below may be mere slices of one cloud." * (study.k > 1)
    return f"**The data shows no clusters.** {why} {cut}"


def rule(study: Clustering) -> str:
    k, picks = study.k, study.evidence.picks
    if study.asked_k:
        return f"""We take **k = {k}** because you asked for it. Our rule would take
            {study.evidence.k}."""
    if k == 1:
        return f"""We take **k = 1**, as no clusters show. To divide the rows all the
            same, pass `--k {picks["silhouette"]}`, which has the best silhouette."""
    backers = [f"the {judge}" for judge, pick in picks.items() if pick == k]
    why = (
        f"on which {listed(backers)} agree"
        if len(backers) > 1
        else "the silhouette's choice, as no two criteria agree"
    )
    return f"We take **k = {k}**, {why}."


def opinions(study: Clustering) -> str:
    evidence = study.evidence
    if len(set(evidence.picks.values())) == 1:
        agreed = f"All three criteria give k = {evidence.favourite}."
        return agreed * bool(study.asked_k or study.k == 1)  # else the rule has said so
    each = listed(f"the {judge} gives {k}" for judge, k in evidence.picks.items())
    return f"The criteria disagree: {each}."


def steadiness(study: Clustering) -> str:
    shaky = np.flatnonzero(study.stability < STABLE) + 1
    if not len(shaky):
        return "Every cluster is stable under resampling."
    return (
        f"Unstable under resampling: cluster{'s' * (len(shaky) > 1)} {listed(shaky)}."
    )


def mere_categories(study: Clustering) -> str:
    X, features = study.data.X, study.data.features
    spans = np.max(
        [np.ptp(X[study.labels == c], axis=0) for c in range(study.k)], axis=0
    )
    fixed = [name for name, span in zip(features, spans, strict=True) if span == 0]
    text = f"""No cluster mixes different values of {names(fixed)}. If that is a
        category written as a number, the clusters only repeat it: leave it out with
        `--features`."""
    return text * (0 < len(fixed) < len(features))


def findings(study: Clustering) -> Section:
    lines = [verdict(study), rule(study)]
    if study.silhouettes is not None:
        lines += [
            opinions(study),
            f"""The clusters hold {listed(f"{size:,}" for size in study.sizes)} rows.
            The mean silhouette is {study.silhouettes.mean():.3f}, and the
            within-cluster sum of squares (WSS) is
            {steps.amount(study.model.inertia_)}.""",
            steadiness(study),
            mere_categories(study),
        ]
        if min(study.sizes) < min(len(study.Z) / 50, max(3, len(study.Z) / 200)):
            lines.append(
                "A cluster of very few rows may be outliers or typing errors: "
                "look at them in `rows.csv`."
            )
    return Section("Findings", [bullets(*lines, in_brief(study.data))])


def choice(study: Clustering) -> Section:
    evidence, picks = study.evidence, study.evidence.picks
    most = max(evidence.wss)
    sampled = (
        f"These use a seeded sample of {evidence.rows:,} of the {len(study.Z):,} rows."
    )
    units = "standardised" if study.standardise else "original"
    scores = [
        (
            k,
            steps.amount(wss),
            f"{evidence.silhouette[k]:.3f}" if k > 1 else "",
            f"{evidence.gap[k]:z.2f}",
        )
        for k, wss in evidence.wss.items()
    ]
    return Section(
        "How many clusters?",
        [
            say(
                f"""Three criteria judge each k from 1 to {most}.
                {sampled * (evidence.rows < len(study.Z))} {opinions(study)}
                {rule(study)}""",
                "One of them picks the largest k tried, so there may be more."
                * (most in picks.values() and evidence.k > 1),
                """The WSS always falls as k grows. The **elbow** is the k up to which
                it fell faster, in proportion, than it does on average. Even noise has
                one.""",
            ),
            Exhibit(
                choosing.curve(evidence.wss, f"WSS ({units} units)", picks["elbow"]),
                "The elbow plot. The ring marks the elbow.",
                "Line chart of the within-cluster sum of squares against k.",
            ),
            say("""A row's **silhouette** is near 1 deep inside its cluster, near 0 on a
                border, and negative if another cluster is closer. It cannot judge k =
                1."""),
            Exhibit(
                choosing.curve(
                    evidence.silhouette, "Mean silhouette", picks["silhouette"]
                ),
                "The mean silhouette. The ring marks the highest.",
                "Line chart of the mean silhouette against k.",
            ),
            say(f"""The **gap statistic** alone can say that there are no clusters. It
                is how far the log of the WSS lies below that of {evidence.references}
                uniform clouds with the data's size and covariance. A gap counts if it
                is over {judges.STANDARD_ERRORS} standard errors and over
                {evidence.allowance:.2f}; we take the smallest such k within one
                standard error of the highest. Skewed data can pass that test, so to
                speak of clusters we also ask that the rows thin out between two
                neighbouring centroids. Groups that overlap heavily do not qualify."""),
            Exhibit(
                choosing.gaps(
                    {"": (evidence.gap, evidence.error, picks["gap statistic"])}
                ),
                "The gap, with bars of one standard error. The ring marks its choice.",
                "Line chart of the gap statistic against k.",
            ),
            grid(["k", "WSS", "Silhouette", "Gap"], scores),
        ],
    )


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
        return View(centre, np.eye(d, 2) * spread[:, None], labels, "")
    _, spreads, axes = np.linalg.svd(Z - Z.mean(axis=0), full_matrices=False)
    shares = spreads**2 / (spreads**2).sum()
    labels = [f"Component {i + 1} ({shares[i]:.0%} of variance)" for i in (0, 1)]
    remark = f"""The {d} features are projected on their first two principal components,
        which hold {shares[:2].sum():.0%} of the variance. Clusters that overlap here
        may be apart in the rest."""
    return View(Z.mean(axis=0), axes[:2].T, labels, remark)


def animation(study: Clustering, view: View, points: Points) -> list[Prose | Exhibit]:
    progress("Drawing the animation")
    run = [step._replace(centroids=view(step.centroids)) for step in study.steps]
    film = steps.frames(points, run, view.names)
    alike = np.mean(run[-1].labels == study.labels[study.plotted])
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
            say(f"{view.remark} {sampled * (len(rows) < len(study.Z))}"),
            Exhibit(
                clusters.numbered(points, study.labels[rows], centroids, view.names),
                "The rows by cluster. The numbers stand on the centroids.",
                "Scatter plot of the rows, coloured by cluster.",
            ),
            *(animation(study, view, points) if study.k > 1 else []),
        ],
    )


def figures(value: float, spread: float) -> str:
    """With enough digits to tell values a hundredth of the spread apart."""
    places = 2 - int(np.floor(np.log10(spread)))
    return (
        f"{value:z,.{max(places, 0)}f}"
        if places < 9 and abs(value) < 1e15
        else f"{value:.4g}"
    )


def profiles(study: Clustering) -> Section:
    X, features = study.data.X, study.data.features
    means = np.array([X[study.labels == c].mean(axis=0) for c in range(study.k)])
    overall, spread = X.mean(axis=0), X.std(axis=0)
    standing = (means - overall) / spread
    telling = np.argsort(-(study.sizes @ standing**2).round(6), kind="stable")
    rows = [["(number of rows)", *(f"{size:,}" for size in (*study.sizes, len(X)))]] + [
        [
            features[j],
            *(figures(value, spread[j]) for value in (*means[:, j], overall[j])),
        ]
        for j in telling[:MOST_LISTED]
    ]
    header = ["Feature", *(f"Cluster {c + 1}" for c in range(study.k)), "All"]
    parts: list[Prose | Exhibit] = [grid(header, rows)]
    if study.k > 1:
        top = telling[:PROFILED]
        cut = f"The table stops after {MOST_LISTED}." * (len(features) > MOST_LISTED)
        parts = [
            say(f"""Each cluster's means, in the original units. The features that
                differ most come first, led by {names([features[telling[0]]])}.
                {cut}"""),
            *parts,
            Exhibit(
                clusters.profile(standing[:, top], [features[j] for j in top]),
                "How far each cluster's mean lies from the mean of all rows.",
                "Dot plot with a row for each feature and a mark for each cluster.",
            ),
        ]
    return Section("Profiles", parts)


def stability(study: Clustering) -> Section:
    if study.silhouettes is None:
        return Section(
            "Stability", [say("With one cluster there is nothing to resample.")]
        )
    rows = [
        (
            c + 1,
            f"{size:,}",
            f"{study.silhouettes[study.labels == c].mean():.2f}",
            f"{overlap:.2f}",
        )
        for c, (size, overlap) in enumerate(
            zip(study.sizes, study.stability, strict=True)
        )
    ]
    sampled = f", from a seeded sample of about {study.sample_size:,}," * (
        study.sample_size < len(study.Z)
    )
    estimated = f"""Each row's silhouette is measured against a seeded sample of about
        {counted(len(study.Z) // study.batches, "row")}."""
    return Section(
        "Stability",
        [
            say(f"""Would other rows from the same source give the same clusters?
                {RESAMPLES} times we drew rows with replacement{sampled} and clustered
                them afresh. A cluster's **overlap** is the rows that it shares with its
                best match, over the rows in either. We call it stable from a mean of
                {STABLE}. {steadiness(study)} A stable cluster need not be a separate
                one: a long cloud is cut in the same place every time.
                {estimated * (study.batches > 1)}"""),
            grid(["Cluster", "Rows", "Mean silhouette", "Overlap"], rows),
        ],
    )
