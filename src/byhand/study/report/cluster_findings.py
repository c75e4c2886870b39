"""The findings on a clustering: whether there are groups, and what they are."""

from collections import Counter

import numpy as np

from byhand.prose import counted, listed, literal
from byhand.study.clustering import Assignment, Clustering, profiles
from byhand.study.clustering.k_criteria import STABLE
from byhand.study.clustering.profiles import Trait
from byhand.study.report.sections import Section, bullets, in_brief, names, noted, only
from byhand.tables.roles import is_scale

TELLING = 0.4  # standard deviations from the other rows
NAMED = 3  # of traits, of typical rows, and of outliers
WHITENING = """, after the columns are stretched to make those round (**whitening**):
    plain K-Means would cut across them"""


def verdict(study: Clustering) -> str:
    k, counts = study.k, study.groups.counts
    resamples = f"{len(counts)} resamples, each with a seed of its own"
    if k == 1:
        return "**All the rows are in one cluster.**"
    if study.separate:
        return f"""**The {k} clusters are separate groups**: the rows thin out between
            them in {study.support} of {resamples}."""
    if max(counts) == 1:
        steps = "The step from one category or answer to the next counts as no gap."
        return f"""**The {k} clusters are parts of one cloud, so k is uncertain.**
            K-Means would cut it anyway, which may still be useful.
            {only(len(study.prepared.measured) < len(study.data.features), steps)}"""
    tally = Counter(counts).most_common()
    shown = listed(f"{n} ({counted(times, 'time')})" for n, times in tally)
    spike = "But some are parted only by a spike of equal values, such as zeros."
    return f"""**The {k} clusters are one division among several: k is uncertain.**
        In {resamples}, the number of dense regions is {shown}.
        The regions are these clusters in {study.support or "none"} of them.
        {only(study.groups.spikes, spike)}"""


def rule(study: Clustering) -> str:
    k, scores = study.chosen_k, study.scores
    if study.groups.usual.count == k:
        why = "the usual number of dense regions"
        why += only(study.groups.whitening is not None, WHITENING)
    elif scores.is_elbow(k):
        why = "where the elbow plot bends sharply"
    else:
        why = "which has the best silhouette of the candidates"
        why += only(k == max(scores.candidates), ", but is also the largest of them")
    asked = f"We take **k = {study.k}** as you asked. Left to itself, the data gives"
    return f"{asked} {k}, {why}." if study.asked_k else f"We take **k = {k}**, {why}."


def other_ks(study: Clustering) -> list[int]:
    best = dict.fromkeys([study.chosen_k, *study.scores.ranked()])
    others = sorted([k for k in best if k != study.k][:2])
    return [] if study.separate or study.k == 1 else others


def contrast(trait: Trait, away: float, inside: np.ndarray) -> str:
    """Nothing, unless the figures that the reader sees differ the way the means do."""
    if not away * (trait.among(inside) - trait.among(~inside)) > 0:
        return ""
    name = names([trait.name])
    ours, others = (literal(trait.shown(rows)) for rows in (inside, ~inside))
    if trait.level:
        return f"{name} is {literal(trait.level)} in {ours} (others {others})"
    return f"{'high' if away > 0 else 'low'} {name} (median {ours}; others {others})"


def descriptions(study: Clustering) -> list[str]:
    """Each cluster against the other rows, from which it is further than from all."""
    traits, lines = profiles.traits(study), []
    main = traits[profiles.most_telling(study)[0]]
    for c, away in enumerate(profiles.standing(study)):
        inside, said = study.labels == c, dict[str, str]()
        for j in np.argsort(-np.abs(away), kind="stable"):
            telling = abs(away[j]) >= TELLING * np.mean(~inside) and len(said) < NAMED
            if telling and (words := contrast(traits[j], away[j], inside)):
                said.setdefault(traits[j].name, words)
        middling = f"middling, with {names([main.title])} {literal(main.shown(inside))}"
        lines.append(f"""**Cluster {c + 1}**, {counted(study.sizes[c], "row")}:
            {listed(said.values()) or middling}.""")
    for column in profiles.names_of_rows(study)[:1]:
        cells = np.array(column.cells, object)[study.data.used]
        for c, ways in enumerate(study.model.transform(study.Z).T.round(9)):
            rows = np.lexsort((ways, cells == "", study.labels != c))[: study.sizes[c]]
            lines[c] += f" Typical: {names([*cells[rows[:NAMED]]])}."
    return lines


def adjustments(study: Clustering) -> list[str]:
    """What the preparation did to the values."""
    data, prepared = study.data, study.prepared
    logged = [data.features[j] for j in prepared.offsets]
    scales = [name for name, levels in data.levels.items() if is_scale(levels)]
    gaps, odd = np.isnan(data.X).any(axis=1).sum(), prepared.outliers(data.X)
    places = (
        data.table.column(data.features[j]).place(data.used.nonzero()[0][i])
        for i, j in np.argwhere(odd)[:NAMED]
    )
    sentences = {
        f"""Skewed, and so on a log scale, where every doubling counts the same:
        {names(logged, 8)}. `log=False` turns that off.""": logged,
        f"Answers count by their rank on a scale: {names(scales, 8)}.": scales,
        f"""Gaps in {counted(gaps, "row")} are filled from the most similar rows,
        and flagged in `result.rows`.""": gaps,
        f"""Outliers in {counted(odd.any(axis=1).sum(), "row")} are moved in to the
        range of the most similar rows, and flagged in `result.rows`.
        See {literal("; ".join(places))}.
        `keep_extremes=True` leaves them.""": odd.any(),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def findings(study: Clustering, new: Assignment | None = None) -> Section:
    lines = [verdict(study), rule(study)]
    if study.k > 1:
        if others := listed(f"k = {k}" for k in other_ks(study)):
            lines[1] += f" See also {others}, below."
        lines += descriptions(study)
        if shaky := listed(np.flatnonzero(study.stability < STABLE) + 1):
            lines.append(f"Unstable under resampling: cluster {shaky}.")
    for name, strength, _ in profiles.crosstabs(study)[:1]:
        lines.append(f"""The clusters go with {names([name])}, which had no part in
            making them (Cramér's V is {strength:.2f}, where 1 is a perfect match).""")
    lines += [*in_brief(study.data), *adjustments(study)]
    if new:
        sizes = enumerate(np.bincount(new.labels), 1)
        went = listed(f"{size:,} to cluster {c}" for c, size in sizes if size)
        lines.append(f"""Of {counted(len(new.data.table), "new row")},
            `result.predictions` assigns {went or "none"}.""")
        lines += (f"New rows: {noted(warning)}" for warning in new.data.warnings)
    return Section("Findings", [bullets(*lines)])
