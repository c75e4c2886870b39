"""Words the findings on a clustering: what the clusters are, and how they were made."""

import numpy as np

from byhand.arrays import Values
from byhand.prose import counted, listed, literal
from byhand.study.clustering import Assignment, Clustering, profiles
from byhand.study.clustering.profiles import Trait
from byhand.study.report.cluster_verdict import on_k, verdict
from byhand.study.report.sections import Section, bullets, in_brief, names, noted
from byhand.tables.roles import is_scale

TELLING = 0.4  # A trait is mentioned from this many standard deviations off the rest.
NAMED = 3  # This many traits, typical rows or outliers are named.
MOST_DESCRIBED = 12  # Further clusters are left to the table of profiles.


def other_ks(study: Clustering) -> list[int]:
    """Return the two next best k, unless the clusters are separate groups."""
    if study.separate or study.k == 1:
        return []
    best_first = dict.fromkeys([study.chosen_k, *study.scores.ranked()])
    others = [k for k in best_first if k != study.k]
    return sorted(others[:2])


def contrast(trait: Trait, away: float, inside: np.ndarray) -> str:
    """Compare a cluster with the other rows in one trait.

    `away` comes from the means, but the reader is shown medians. If those do not differ
    in the same direction, the text is empty.
    """
    difference = trait.among(inside) - trait.among(~inside)
    if not away * difference > 0:
        return ""
    name = names([trait.name])
    ours = literal(trait.shown(inside))
    others = literal(trait.shown(~inside))
    if trait.level:
        return f"{name} is {literal(trait.level)} in {ours} (others {others})"
    side = "high" if away > 0 else "low"
    return f"{side} {name} (median {ours}; others {others})"


def contrasts(traits: list[Trait], standing: Values, inside: np.ndarray) -> list[str]:
    """Describe the few features in which a cluster differs most from the other rows."""
    # The standing is measured from all rows, which include the cluster's own.
    telling = TELLING * np.mean(~inside)
    by_feature: dict[str, str] = {}
    for j in np.argsort(-np.abs(standing), kind="stable"):
        if abs(standing[j]) < telling or len(by_feature) == NAMED:
            break
        words = contrast(traits[j], standing[j], inside)
        if words:
            by_feature.setdefault(traits[j].name, words)
    return list(by_feature.values())


def descriptions(study: Clustering) -> list[str]:
    """Describe each cluster in a line, with typical rows if a column names them."""
    traits = profiles.traits(study)
    main = traits[profiles.most_telling(study)[0]]
    name_column = profiles.names_of_rows(study)
    typical = profiles.typical_names(study, name_column, NAMED) if name_column else []
    lines = []
    for c, standing in enumerate(profiles.standing(study)[:MOST_DESCRIBED]):
        inside = study.labels == c
        words = listed(contrasts(traits, standing, inside))
        if not words:
            words = (
                f"middling, with {names([main.title])} {literal(main.shown(inside))}"
            )
        line = f"**Cluster {c + 1}**, {counted(study.sizes[c], 'row')}: {words}."
        if typical:
            line += f" Typical: {names(typical[c])}."
        lines.append(line)
    if study.k > MOST_DESCRIBED:
        lines.append(f"""These are the {MOST_DESCRIBED} largest. The table of profiles
            has all {study.k}.""")
    return lines


def on_outliers(study: Clustering, outliers: np.ndarray) -> str:
    """Say how many rows have outliers, and where the first ones are."""
    data = study.data
    table_rows = np.flatnonzero(data.used)
    places = [
        data.table.column(data.features[j]).place(table_rows[i])
        for i, j in np.argwhere(outliers)[:NAMED]
    ]
    rows = counted(outliers.any(axis=1).sum(), "row")
    return f"""Outliers in {rows} are moved in to the range of the most similar rows,
        and flagged in `result.rows`. See {literal("; ".join(places))}.
        `keep_extremes=True` leaves them."""


def adjustments(study: Clustering) -> list[str]:
    """Say what the preparation did to the values."""
    data = study.data
    lines = []
    logged = [data.features[j] for j in study.prepared.offsets]
    if logged:
        lines.append(f"""Skewed, and so on a log scale, where every doubling counts the
            same: {names(logged, 8)}. `log=False` turns that off.""")
    scales = [name for name, levels in data.levels.items() if is_scale(levels)]
    if scales:
        lines.append(f"Answers count by their rank on a scale: {names(scales, 8)}.")
    incomplete = np.isnan(data.X).any(axis=1).sum()
    if incomplete:
        lines.append(f"""Missing values in {counted(incomplete, "row")} are filled from
            the most similar rows, and flagged in `result.rows`.""")
    outliers = study.prepared.outliers(data.X)
    if outliers.any():
        lines.append(on_outliers(study, outliers))
    return lines


def on_new_rows(new: Assignment) -> list[str]:
    """Say to which clusters the new rows went, and what was odd about them."""
    sizes = enumerate(np.bincount(new.labels), 1)
    went = listed(f"{size:,} to cluster {c}" for c, size in sizes if size)
    rows = counted(len(new.data.table), "new row")
    warnings = [f"New rows: {noted(warning)}" for warning in new.data.warnings]
    return [f"Of {rows}, `result.predictions` assigns {went or 'none'}.", *warnings]


def findings(study: Clustering, new: Assignment | None = None) -> Section:
    """Return the report's first section, which can be read alone."""
    choice = on_k(study)
    others = listed(f"k = {k}" for k in other_ks(study))
    if others:
        choice += f" See also {others}, below."
    lines = [verdict(study), choice]
    if study.k > 1:
        lines += descriptions(study)
    links = profiles.crosstabs(study)
    if links:
        name, strength, _ = links[0]
        lines.append(f"""The clusters go with {names([name])}, which had no part in
            making them (Cramér's V is {strength:.2f}, where 1 is a perfect match).""")
    lines += in_brief(study.data)
    lines += adjustments(study)
    if new:
        lines += on_new_rows(new)
    return Section("Findings", [bullets(*lines)])
