"""What the report says about a clustering."""

import numpy as np

from byhand.figures import choosing, clusters, steps
from byhand.prose import Prose, counted, grid, listed, say
from byhand.study.clustering import RESAMPLES, Clustering
from byhand.study.clustering import profiles as portraits
from byhand.study.clustering.groups import means as means_of
from byhand.study.clustering.k_criteria import FEW
from byhand.study.report.cluster_findings import (
    STABLE,
    figures,
    findings,
    rule,
    steadiness,
)
from byhand.study.report.cluster_pictures import pictures
from byhand.study.sections import MOST_LISTED, Exhibit, Section, names, only

PROFILED = 12  # features in the profile's figure
CROSSTABS, LEVELS = 6, 12  # tables shown, and rows in each


def about_valleys(study: Clustering) -> Prose:
    found = study.group_count
    sampled = f"""This section uses {len(study.judged):,} of the {len(study.Z):,}
        rows: copies count once, and of a long table it takes a seeded sample."""
    whitened = """Plain K-Means would cut across these groups. So we first stretch the
        features until the groups are round (**whitening**, which gives the Mahalanobis
        distance). The WSS and silhouettes are still given in standardised units."""
    return say(
        f"""Groups are separate where the rows thin out between them. To find such
        **valleys**, we cut the rows into many small pieces, and merge neighbours unless
        one lies between. That leaves
        {f"{found} groups" if found > 1 else "one cloud"}. {rule(study)}
        {only(len(study.judged) < len(study.Z), sampled)}""",
        only(study.whitening is not None, whitened),
    )


def scores(study: Clustering) -> Prose:
    evidence, gap = study.evidence, study.evidence.gap[0]
    rows = [
        (
            k,
            steps.amount(wss),
            f"{evidence.silhouette[k]:.3f}" if k > 1 else "",
            f"{gap[k]:z.2f}" if k in gap else "",
        )
        for k, wss in evidence.wss.items()
        if k <= max(FEW, 2 * study.k, evidence.by_silhouette())
    ]
    return grid(["k", "WSS", "Silhouette", "Gap"], rows)


def choice(study: Clustering) -> Section:
    evidence, reach = study.evidence, max(FEW, 2 * study.k)
    (gap, error), by_gap = evidence.gap, evidence.by_gap()
    elbow, silhouette = evidence.by_elbow(reach), evidence.by_silhouette()
    picks = [
        f"the elbow gives {elbow}",
        f"the silhouette {silhouette}",
        f"the gap statistic {by_gap}{only(by_gap == max(gap), ' or more')}",
    ]
    wss = {k: value for k, value in evidence.wss.items() if k <= reach}
    units = "standardised" if study.standardise else "original"
    return Section(
        "How many clusters?",
        [
            about_valleys(study),
            say(
                f"Of the three usual criteria, {listed(picks)}.",
                """The within-cluster sum of squares (WSS) always falls as k grows. The
                **elbow** is the k up to which it fell faster, in proportion, than it
                does on average. Even noise has one.""",
            ),
            Exhibit(
                choosing.curve(wss, f"WSS ({units} units)", elbow),
                "The elbow plot. The ring marks the elbow.",
                "Line chart of the within-cluster sum of squares against k.",
            ),
            say(f"""A row's **silhouette** is near 1 deep inside its cluster, near 0 on
                a border, and negative if another cluster is closer. It cannot judge
                k = 1. Outliers and rounded values raise it too, so without valleys we
                heed it only below k = {FEW}, and where no cluster is a handful."""),
            Exhibit(
                choosing.curve(evidence.silhouette, "Mean silhouette", silhouette),
                "The mean silhouette. The ring marks the highest.",
                "Line chart of the mean silhouette against k.",
            ),
            say(f"""The **gap statistic** is how far the log of the WSS lies below that
                of {evidence.references} uniform clouds in the box round the data's
                principal axes. It picks the smallest k that k + 1 does not beat by a
                standard error. It can answer 1, and it stops early when many groups lie
                evenly spread."""),
            Exhibit(
                choosing.gaps({"": (gap, error, by_gap)}),
                "The gap, with bars of one standard error. The ring marks its choice.",
                "Line chart of the gap statistic against k.",
            ),
            scores(study),
        ],
    )


def profiles(study: Clustering) -> Section:
    X, features = study.data.X, study.data.features
    means = means_of(X, study.labels)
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
        cut = only(features[MOST_LISTED:], f"The table stops after {MOST_LISTED}.")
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


def crosstab(table: portraits.Crosstab) -> list[Prose]:
    totals = table.counts.sum(axis=0)
    shown = np.argsort(-totals, kind="stable")[:LEVELS]
    shown = shown[totals[shown] > 0]
    header = [table.name, *(f"Cluster {c + 1}" for c in range(len(table.counts)))]
    rows = [[table.levels[i], *(f"{n:,}" for n in table.counts[:, i])] for i in shown]
    text = f"""{names([table.name])}: V = {table.strength:.2f}.
        {only(not table.significant, "Chance alone could give that.")}
        {only(np.count_nonzero(totals) > LEVELS, f"Its {LEVELS} commonest values:")}"""
    return [say(text), grid(header, rows)]


def categories(tables: list[portraits.Crosstab]) -> Section:
    rest = [table.name for table in tables[CROSSTABS:]]
    opening = f"""These columns had no part in the clustering. Here are their counts in
        each cluster, the strongest link first. **Cramér's V**, less what chance would
        give, runs from 0 for no link to 1 where one tells the other.
        {only(rest, f"Weaker still, and not shown: {names(rest)}.")}"""
    parts = [part for table in tables[:CROSSTABS] for part in crosstab(table)]
    return Section("Left-out categories", [say(opening), *parts])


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
    sampled = only(
        study.sample_size < len(study.Z),
        f", from a seeded sample of about {study.sample_size:,},",
    )
    estimated = f"""Each row's silhouette is measured against a seeded sample of about
        {counted(len(study.Z) // study.batches, "row")}."""
    return Section(
        "Stability",
        [
            say(
                f"""Would other rows from the same source give the same clusters?
                {RESAMPLES} times we drew rows with replacement{sampled} and clustered
                them afresh. A cluster's **overlap** is the rows that it shares with its
                best match, over the rows in either. We call it stable from a mean of
                {STABLE}. {steadiness(study)} A stable cluster need not be a separate
                one: a long cloud is cut in the same place every time.""",
                f"""Over all the rows, the WSS is {steps.amount(study.wss)} and the
                mean silhouette is {study.silhouettes.mean():.3f}.
                {only(study.batches > 1, estimated)}""",
            ),
            grid(["Cluster", "Rows", "Mean silhouette", "Overlap"], rows),
        ],
    )


def sections(study: Clustering) -> list[Section]:
    parts = [findings(study), pictures(study), profiles(study)]
    if tables := portraits.crosstabs(study):
        parts.append(categories(tables))
    return [*parts, choice(study), stability(study)]
