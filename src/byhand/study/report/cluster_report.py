"""Builds the sections of the report on a clustering."""

from byhand.figures import choosing, steps
from byhand.prose import Prose, grid, say, table
from byhand.study.clustering import Assignment, Clustering
from byhand.study.clustering.fitting import RESAMPLES, STABLE
from byhand.study.clustering.groups import means
from byhand.study.clustering.k_criteria import FEW_CLUSTERS, SHARP
from byhand.study.clustering.profiles import crosstabs, most_telling, traits
from byhand.study.clustering.searches import USUAL
from byhand.study.report.cluster_figures import animation, plane_for, scatter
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
MOST_CROSSTABS = 6
MOST_CROSSTAB_ROWS = 12


def pictures(study: Clustering) -> Section:
    """Show the clusters in a scatter plot, and K-Means finding them."""
    rows = study.sample(study.order[:PLOTTED_ROWS])
    plane = plane_for(study, rows)
    sampled = f"The figures show a seeded sample of {len(rows):,} rows."
    text = say(f"{plane.remark} {only(len(rows) < len(study.Z), sampled)}")
    parts: list[Prose | Exhibit] = [text, scatter(study, plane, rows)]
    if study.k > 1:
        parts.append(animation(study, plane, rows))
    return Section("The clusters", parts)


def curve(values: dict[int, float], name: str, k: int, caption: str) -> Exhibit:
    """Plot a score against the number of clusters, with a ring at this k."""
    ring = only(k in values, " The ring marks the k that we take.")
    alt = f"Line chart of the {name} against the number of clusters."
    return Exhibit(choosing.curve(values, name, k), caption + ring, alt)


def groups_found(study: Clustering) -> str:
    """Say how many groups the resamples showed."""
    counts = study.groups.counts
    if min(counts) == max(counts):
        return f"Here all {len(counts)} resamples gave {counts[0]}."
    commonest = max(sorted(counts), key=counts.count)
    return f"""Here {len(counts)} resamples gave from {min(counts)} to {max(counts)},
        and {counts.count(commonest)} of them gave {commonest}."""


def choice(study: Clustering) -> Section:
    """Explain how k is chosen, and show the scores at each k."""
    scores = study.scores
    sampled = f"These scores are for a sample of {scores.rows:,} rows."
    asked = "Some k are scored only because of the one that you asked for."
    text = say(
        f"""First we look for **gaps**. We cut the rows into many small pieces, merge
        neighbours unless the rows thin out between them, and count the groups that are
        left. If {USUAL:.0%} of resamples give the same number of groups, more than
        one, and K-Means can follow them, that is k. We stop drawing resamples once
        the answer is clear. {groups_found(study)}""",
        f"""Otherwise two scores decide. The mean **silhouette** is near 1 for rows deep
        inside their clusters, and near 0 for rows on a border. If it has a clear peak
        beyond k = {FEW_CLUSTERS}, we take that. If not, we take an **elbow**: a k after
        which the within-cluster sum of squares (WSS) falls more slowly, by a factor
        of {SHARP} or more.
        Failing that, we take the best silhouette.
        {only(scores.rows < len(study.Z), sampled)}
        {only(scores.wss.keys() - scores.candidates, asked)}""",
    )
    parts: list[Prose | Exhibit] = [text]
    parts.append(curve(scores.wss, "WSS", study.k, "The elbow plot."))
    if scores.silhouette:
        caption = "The mean silhouette at each k."
        parts.append(curve(scores.silhouette, "Silhouette", study.k, caption))
        rows = [
            (k, steps.amount(scores.wss[k]), f"{silhouette:.3f}")
            for k, silhouette in scores.silhouette.items()
        ]
        parts.append(grid(["k", "WSS", "Silhouette"], rows))
    return Section("How many clusters?", parts)


def profile_table(study: Clustering) -> Prose:
    """Tabulate the most telling traits and the size of each cluster, and of all."""
    members = {f"Cluster {c + 1}": study.labels == c for c in range(study.k)}
    members["All"] = study.labels >= 0
    all_traits = traits(study)
    shown = [all_traits[j] for j in most_telling(study)[:MOST_LISTED]]
    rows = [[trait.title, *map(trait.shown, members.values())] for trait in shown]
    sizes = [f"{member.sum():,}" for member in members.values()]
    return grid(["Feature", *members], [*rows, ["Number of rows", *sizes]])


def profiles(study: Clustering) -> Section:
    """Show what the rows of each cluster are like."""
    cut = only(study.Z.shape[1] > MOST_LISTED, f"The table stops after {MOST_LISTED}.")
    text = say(f"""Each cluster's medians, in the table's own units, or its share of a
        value. The features that differ most come first. {cut}""")
    return Section("Profiles", [text, profile_table(study)])


def alternative(study: Clustering) -> Section:
    """Describe the clusters at another k, in brief."""
    opening = say(f"`k={study.k}` makes this the result. The table is as in Profiles.")
    parts: list[Prose | Exhibit] = [opening, bullets(*descriptions(study))]
    parts.append(profile_table(study))
    return Section(f"Another division: k = {study.k}", parts)


def categories(study: Clustering) -> list[Section]:
    """Compare left-out categories with the clusters, if any of them go together."""
    parts: list[Prose | Exhibit] = []
    for name, strength, counts in crosstabs(study)[:MOST_CROSSTABS]:
        commonest = counts.sum(axis=1).nlargest(MOST_CROSSTAB_ROWS).index
        cut = only(
            len(commonest) < len(counts), f"Its {len(commonest)} commonest values:"
        )
        parts.append(say(f"{names([name])}: Cramér's V is {strength:.2f}. {cut}"))
        shown = counts.loc[commonest].add_prefix("Cluster ").rename_axis(name)
        parts.append(table(shown))
    return [Section("Left-out categories", parts)] if parts else []


def stability(study: Clustering) -> Section:
    """Show how well each cluster comes back in resamples."""
    if study.k == 1:
        return Section("Stability", [say("One cluster leaves nothing to resample.")])
    silhouettes = means(study.silhouettes, study.labels)
    columns = {
        "Cluster": range(1, study.k + 1),
        "Mean silhouette": [f"{silhouette:.2f}" for silhouette in silhouettes],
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
    """Return the whole report, in order."""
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
