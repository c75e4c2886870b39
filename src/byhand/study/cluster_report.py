"""What the report says about a clustering."""

import numpy as np

from byhand.arrays import Indices
from byhand.figures import choosing, clusters, steps
from byhand.prose import Prose, counted, grid, say
from byhand.study.clustering import Assignment, Clustering
from byhand.study.clustering.k_criteria import RESAMPLES, STABLE, sample_size
from byhand.study.clustering.profiles import Crosstab, crosstabs, standing, traits
from byhand.study.report import cluster_findings as words
from byhand.study.report.cluster_findings import findings
from byhand.study.report.cluster_pictures import pictures
from byhand.study.sections import (
    MOST_LISTED,
    Exhibit,
    Section,
    bullets,
    names,
    only,
    the_data,
)

PROFILED = 12  # rows of a short profile, and of its figure
CROSSTABS, LEVELS = 6, 12  # tables shown, and rows in each


def preparation(study: Clustering) -> Prose:
    data, prepared = study.data, study.prepared
    logged = [data.features[j] for j in prepared.offsets]
    logs = f"""Skewed amounts are on a log scale, where a doubling counts the same for
        small and large: {names(logged)}. `log=False` turns that off."""
    categories = """Answers on a scale count by their rank. Any other category gets a
        column for each common value (one-hot encoding)."""
    outliers = """An outlier lies far beyond the bulk of its column. It is moved in to a
        fence, so that it takes no cluster. `keep_extremes=True` leaves it."""
    gaps = f"""A gap gets the mean of the {prepared.imputer.n_neighbors} most similar
        rows that have a value."""
    whitened = """Plain K-Means would cut across the groups, so we stretch the columns
        until the groups are round (**whitening**, which gives the Mahalanobis
        distance). The WSS and the silhouettes are measured after that."""
    return bullets(
        only(logged, logs),
        only(data.levels, categories),
        only(prepared.is_outlier.any(), outliers),
        only(np.isnan(data.X).any(), gaps),
        only(study.whitening is not None, whitened),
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
            slowly, hints at a k, but even noise has one.""",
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


def most_telling(study: Clustering, labels: Indices) -> dict[int, str]:
    """The prepared columns and their names, from the one that differs most."""
    share = np.bincount(labels) / len(labels)
    between = (share * (1 - share) ** 2) @ standing(study, labels) ** 2
    titles = [
        t.name + only(t.share_of is not None, f": {t.level}") for t in traits(study)
    ]
    return {j: titles[j] for j in np.argsort(-between.round(6), kind="stable").tolist()}


def medians(study: Clustering, labels: Indices, most: int) -> Prose:
    every, k = traits(study), labels.max() + 1
    members = [*(labels == c for c in range(k)), labels >= 0]
    rows = [
        [title, *map(every[j].shown, members)]
        for j, title in list(most_telling(study, labels).items())[:most]
    ]
    sizes = ["(number of rows)", *(f"{rows.sum():,}" for rows in members)]
    return grid(
        ["Feature", *(f"Cluster {c + 1}" for c in range(k)), "All"], [sizes, *rows]
    )


def profiles(study: Clustering) -> Section:
    cut = f"The table stops after {MOST_LISTED}."
    parts: list[Prose | Exhibit] = [
        say(f"""Each cluster's medians, in the table's own units, or its share of a
            value. The features that differ most come first.
            {only(study.Z.shape[1] > MOST_LISTED, cut)}"""),
        medians(study, study.labels, MOST_LISTED),
    ]
    if study.k > 1:
        top = dict(list(most_telling(study, study.labels).items())[:PROFILED])
        others = 1 - np.bincount(study.labels)[:, None] / len(study.Z)
        away = (standing(study, study.labels) * others)[:, list(top)]
        parts.append(
            Exhibit(
                clusters.profile(away, list(top.values())),
                "How far each cluster's mean lies from the mean of all rows.",
                "Dot plot with a row for each feature and a mark for each cluster.",
            )
        )
    return Section("Profiles", parts)


def alternative(study: Clustering, k: int) -> Section:
    labels = study.fitted(k).labels_
    return Section(
        f"Another division: k = {k}",
        [
            say(f"`k={k}` makes this the result."),
            bullets(*words.descriptions(study, labels)),
            medians(study, labels, PROFILED),
        ],
    )


def crosstab(table: Crosstab) -> list[Prose]:
    totals = table.counts.sum(axis=0)
    shown = np.argsort(-totals, kind="stable")[:LEVELS]
    shown = shown[totals[shown] > 0]
    header = [table.name, *(f"Cluster {c + 1}" for c in range(len(table.counts)))]
    rows = [[table.levels[i], *(f"{n:,}" for n in table.counts[:, i])] for i in shown]
    text = f"""{names([table.name])}: V = {table.strength:.2f}.
        {only(np.count_nonzero(totals) > LEVELS, f"Its {LEVELS} commonest values:")}"""
    return [say(text), grid(header, rows)]


def categories(tables: list[Crosstab]) -> Section:
    rest = [table.name for table in tables[CROSSTABS:]]
    opening = f"""These columns had no part in the clustering, and yet go with it.
        **Cramér's V**, less what chance would give, runs from 0 for no link to 1 where
        one tells the other. {only(rest, f"Weaker, and not shown: {names(rest)}.")}"""
    parts = [part for table in tables[:CROSSTABS] for part in crosstab(table)]
    return Section("Left-out categories", [say(opening), *parts])


def stability(study: Clustering) -> Section:
    if study.k == 1:
        return Section("Stability", [say("One cluster leaves nothing to resample.")])
    scores, most = study.silhouettes, sample_size(study.Z)
    rows = [
        (
            c + 1,
            f"{size:,}",
            f"{scores[study.labels == c].mean():.2f}",
            f"{overlap:.2f}",
        )
        for c, (size, overlap) in enumerate(
            zip(study.sizes, study.stability, strict=True)
        )
    ]
    sampled = only(most < len(study.Z), f", from a seeded sample of about {most:,},")
    estimated = f"""Each row's silhouette is measured against a seeded sample of about
        {counted(len(study.Z) // study.batches, "row")}."""
    text = say(
        f"""Would other rows from the same source give the same clusters? {RESAMPLES}
        times we drew rows with replacement{sampled} and clustered them afresh. A
        cluster's **overlap** is the rows that it shares with its best match, over the
        rows in either. We call it stable from a mean of {STABLE}.
        {words.steadiness(study)} A stable cluster need not be a separate one: a long
        cloud is cut in the same place every time.""",
        f"""Over all the rows, the WSS is {steps.amount(study.model.inertia_)} and the
        mean silhouette is {scores.mean():.3f}. {only(study.batches > 1, estimated)}""",
    )
    header = ["Cluster", "Rows", "Mean silhouette", "Overlap"]
    return Section("Stability", [text, grid(header, rows)])


def sections(study: Clustering, new: Assignment | None = None) -> list[Section]:
    used, linked = the_data(study.data, study.standardise), crosstabs(study)
    return [
        findings(study, new),
        Section(used.title, [*used.parts, preparation(study)]),
        pictures(study),
        profiles(study),
        *([categories(linked)] if linked else []),
        *(alternative(study, k) for k in words.other_ks(study)),
        choice(study),
        stability(study),
    ]
