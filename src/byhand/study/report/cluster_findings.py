"""The findings on a clustering: whether there are groups, and what they are."""

from statistics import median_low

import numpy as np

from byhand.arrays import Values
from byhand.prose import counted, listed, literal
from byhand.study.clustering import Assignment, Clustering, profiles
from byhand.study.clustering.k_criteria import AGREEING, STABLE, share
from byhand.study.clustering.profiles import Crosstab, Trait
from byhand.study.sections import Section, bullets, in_brief, names, noted, only
from byhand.tables.roles import is_scale

SHORT_TABLE = 30  # rows
TELLING = 0.4  # standard deviations from the other rows
NAMED = 3  # of traits, of typical rows, and of outliers
STRONG = 0.5  # Cramér's V


def patches(study: Clustering) -> str:
    """What the search for valleys found, whatever K-Means makes of it."""
    counts = study.groups.counts
    if max(counts) == 1:
        return "The rows are one cloud, with no valley in it."
    if share(counts, usual := median_low(counts)) >= AGREEING:
        return f"""Valleys part the rows into {counted(usual, "dense region")}, in
            {counts.count(usual)} of {len(counts)} resamples."""
    return f"""Valleys part the rows into {min(counts)} to {max(counts)} dense regions,
        by the resample and the seed."""


def sole_cause(study: Clustering) -> str:
    marked = np.abs(profiles.standing(study)).max(axis=0) >= TELLING
    causes = {t.name for t, m in zip(profiles.traits(study), marked, strict=True) if m}
    alone = len(causes) == 1 < len(study.data.features)
    return only(alone, f"They differ in {names([*causes])} alone.")


def verdict(study: Clustering) -> str:
    k, counts = study.k, study.groups.counts
    usual = median_low(counts)
    if k == 1:
        return "**All the rows are in one cluster.**"
    if study.separate:
        return f"""**The {k} clusters are separate groups**: the rows thin out between
            them, and {counts.count(k)} of {len(counts)} resamples, each with a seed of
            its own, give that number. {sole_cause(study)}"""
    if study.groups.are_sure and usual != k:
        how = "join" if k < usual else "cut"
        return f"**The {k} clusters {how} the data's own groups.** {patches(study)}"
    if usual > 1 and share(counts, usual) >= AGREEING:
        hint = "Without `k=`, the columns are whitened so that it follows them."
        return f"""**The {k} clusters do not match the data's dense regions, so k is
            uncertain.** {patches(study)} K-Means draws its straight borders
            elsewhere. {only(study.groups.whitening is not None, hint)}"""
    if max(counts) > 1:
        return f"""**The {k} clusters are one division among several: k is uncertain.**
            {patches(study)}"""
    short = "With so few rows, only a wide gap would show."
    return f"""**The {k} clusters are overlapping parts of one cloud, so k is
        uncertain.** K-Means would cut it anyway, and the division may still be useful.
        {only(len(study.Z) < SHORT_TABLE, short)}"""


def rule(study: Clustering) -> str:
    k, least = study.chosen_k, study.groups.count
    if study.asked_k:
        also = "too" if k == study.k else "instead"
        whitens = study.groups.whitening is not None
        other = ", on whitened columns, which may divide the rows in another way"
        return f"""We take **k = {study.k}** as you asked. The data gives {k}
            {also}{only(whitens, other)}."""
    if study.groups.settle_k or k == 1:
        return f"We take **k = {k}**, the number that the valleys give most often."
    silhouette = study.scores.silhouette
    better = [c for c, score in silhouette.items() if score > silhouette[k]]
    if better and study.scores.is_elbow(k):
        return f"We take **k = {k}**, where the elbow plot bends sharply."
    among = only(max(better, default=0) >= least, " of the stable divisions")
    floor = f" from {least} up, since most resamples show at least {least} regions"
    among += only(min(better, default=least) < least, floor)
    return f"We take **k = {k}**, which has the best silhouette{among}."


def other_ks(study: Clustering) -> list[int]:
    if study.separate or study.k == 1:
        return []
    first = [study.chosen_k, *study.scores.ranked()]
    return sorted([k for k in dict.fromkeys(first) if k != study.k][:2])


def steadiness(study: Clustering) -> str:
    shaky = np.flatnonzero(study.stability < STABLE) + 1
    if not len(shaky):
        return "Every cluster is stable under resampling."
    noun = "clusters" if len(shaky) > 1 else "cluster"
    return f"Unstable under resampling: {noun} {listed(shaky)}."


def contrast(trait: Trait, away: float, inside: np.ndarray) -> str:
    if trait.share_of is not None and away < 0 and len(trait.levels) <= 2:
        trait, away = trait._replace(share_of=np.nanmin(trait.values)), -away
    if not trait.differs(inside, np.sign(away)):
        return ""
    name = names([trait.name])
    figures = f"{literal(trait.shown(inside))}; others {literal(trait.shown(~inside))}"
    if trait.share_of is None:
        return f"{'high' if away > 0 else 'low'} {name} (median {figures})"
    verb = "is" if away > 0 else "is less often"
    return f"{name} {verb} {literal(trait.level)} ({figures})"


def description(traits: list[Trait], away: Values, inside: np.ndarray) -> str:
    said: dict[str, str] = {}
    for j in np.argsort(-np.abs(away), kind="stable"):
        if abs(away[j]) < TELLING or len(said) == NAMED:
            break
        if words := contrast(traits[j], away[j], inside):
            said.setdefault(traits[j].name, words)
    return listed(said.values())


def descriptions(study: Clustering) -> list[str]:
    """Each cluster against the other rows, from which it is further than from all."""
    traits, others = profiles.traits(study), 1 - np.array(study.sizes) / len(study.Z)
    telling, lines = [traits[j] for j in profiles.most_telling(study)[:NAMED]], []
    for c, away in enumerate(profiles.standing(study)):
        inside = study.labels == c
        values = (f"{names([t.title])} {literal(t.shown(inside))}" for t in telling)
        words = description(traits, away / others[c], inside)
        lines.append(f"""**Cluster {c + 1}**, {counted(study.sizes[c], "row")}:
            {words or f"middling, with {listed(values)}"}.""")
    return lines


def typical_value(table: Crosstab, c: int) -> str:
    """The value that is most over-represented, if most of the cluster has it."""
    counts = table.counts[c], table.counts.sum(axis=0) - table.counts[c]
    ours, theirs = (count / max(count.sum(), 1) for count in counts)
    level = (ours - theirs).argmax()
    if table.strength < STRONG or ours[level] < max(0.5, 1.5 * theirs[level]):
        return ""
    return f"""{ours[level]:.0%} have {names([table.name])}
        {literal(table.levels[level])} (others {theirs[level]:.0%})."""


def the_clusters(study: Clustering) -> list[str]:
    linked, lines = profiles.crosstabs(study)[:1], descriptions(study)
    for c, typical in enumerate(profiles.typical(study, NAMED)):
        lines[c] += "".join(f" {typical_value(table, c)}" for table in linked)
        lines[c] += only(typical, f" Typical: {names(typical)}.")
    return lines + [
        f"""The clusters go {"closely" if table.strength >= STRONG else "loosely"} with
        {names([table.name])}, which had no part in making them (Cramér's V is
        {table.strength:.2f})."""
        for table in linked
    ]


def adjustments(study: Clustering) -> list[str]:
    """What the preparation did to the values."""
    data, prepared = study.data, study.prepared
    logged = [data.features[j] for j in prepared.offsets]
    scales = [name for name, levels in data.levels.items() if is_scale(levels)]
    gaps, outliers = np.isnan(data.X).any(axis=1), prepared.is_outlier.any(axis=1)
    columns, rows = [*map(data.table.column, data.features)], data.used.nonzero()[0]
    places = (
        columns[prepared.is_outlier[i].argmax()].place(rows[i])
        for i in outliers.nonzero()[0][:NAMED]
    )
    sentences = {
        f"""Skewed, and so on a log scale, where every doubling counts the same:
        {names(logged, 8)}. `log=False` turns that off.""": logged,
        f"Answers count by their rank on a scale: {names(scales, 8)}.": scales,
        "Any two values of a category are equally far apart.": prepared.one_hot,
        f"""Gaps in {counted(gaps.sum(), "row")} are filled from the most similar rows,
        and flagged in `result.rows`.""": gaps.any(),
        f"""Outliers in {counted(outliers.sum(), "row")} are moved in towards the rest
        (or if absurd, filled like gaps), and flagged in `result.rows`.
        See {literal("; ".join(places))}.
        `keep_extremes=True` leaves them.""": outliers.any(),
        """Plain K-Means would cut across the groups, so we first stretch the columns
        until the groups are round (**whitening**).""": study.whitening is not None,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def findings(study: Clustering, new: Assignment | None = None) -> Section:
    lines = [verdict(study), rule(study)]
    if study.k > 1:
        others = listed(f"k = {k}" for k in other_ks(study))
        lines[1] += f" {steadiness(study)} {only(others, f'See also {others}, below.')}"
        lines += the_clusters(study)
    lines += [*in_brief(study.data), *adjustments(study)]
    if new:
        sizes = enumerate(np.bincount(new.labels), 1)
        went = listed(f"{size:,} to cluster {c}" for c, size in sizes if size)
        lines.append(f"""Of {counted(len(new.data.table), "new row")},
            `result.predictions` assigns {went or "none"}.""")
        lines += (f"New rows: {noted(warning)}" for warning in new.data.warnings)
    return Section("Findings", [bullets(*lines)])
