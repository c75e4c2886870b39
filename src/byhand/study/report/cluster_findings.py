"""The findings on a clustering: whether there are groups, and what they are."""

import numpy as np

from byhand.prose import counted, listed, literal
from byhand.study.clustering import Clustering
from byhand.study.clustering.profiles import Portraits
from byhand.study.sections import Section, bullets, in_brief, names, only

STABLE = 0.75  # a mean overlap below this is called unstable
FEW_ROWS = 30
TELLING = 0.4  # standard deviations from the overall mean
TRAITS, TYPICAL, REMOTE = 3, 3, 3  # how many of each are named
STRONG = 0.5  # Cramér's V


def figures(value: float, spread: float) -> str:
    """With enough digits to tell values a hundredth of the spread apart."""
    places = 2 - int(np.floor(np.log10(spread)))
    return (
        f"{value:z,.{max(places, 0)}f}"
        if places < 9 and abs(value) < 1e15
        else f"{value:.4g}"
    )


def verdict(study: Clustering) -> str:
    k, groups = study.k, study.group_count
    if k == 1:
        return "**All the rows are in one cluster**, as you asked."
    if study.separate:
        return f"""**The {k} clusters are separate groups**: the rows thin out between
            them."""
    if groups == 1:
        few = "With so few rows, only a wide gap would show."
        return f"""**The {k} clusters are overlapping parts of one cloud**, which
            K-Means would cut anyway. They may still be a useful division.
            {only(len(study.Z) < FEW_ROWS, few)}"""
    return f"""**The {k} clusters are overlapping parts** of the data, and not separate
        groups. The rows do thin out in places, but some of the straight borders
        that K-Means draws do not run through a clear valley."""


def rule(study: Clustering) -> str:
    chosen, criterion = study.choice
    if study.asked_k:
        also = "too" if chosen == study.k else "instead"
        return (
            f"We take **k = {study.k}** as you asked. The data gives {chosen} {also}."
        )
    why = {
        "valleys": "the number of groups between which the rows thin out"
        if study.separate
        else "the number of dense patches in the data",
        "silhouette": "the best division by the silhouette",
        "elbow and gap": "the choice of both the elbow and the gap statistic",
        "elbow": "the elbow's choice, as the silhouette only creeps up with k",
    }
    return f"We take **k = {chosen}**, {why[criterion]}."


def steadiness(study: Clustering) -> str:
    shaky = np.flatnonzero(study.stability < STABLE) + 1
    if not len(shaky):
        return "Every cluster is stable under resampling."
    noun = "clusters" if len(shaky) > 1 else "cluster"
    return f"Unstable under resampling: {noun} {listed(shaky)}."


def trait(portraits: Portraits, c: int, j: int) -> str:
    mean, overall = (
        figures(value, portraits.spread[j])
        for value in (portraits.means[c, j], portraits.overall[j])
    )
    side = "high" if portraits.standing[c, j] > 0 else "low"
    name = names([portraits.study.data.features[j]])
    return f"{side} {name} ({mean}; overall {overall})"


def commonest_value(portraits: Portraits, c: int) -> str:
    """Of the left-out category that goes best with the clusters, if any does."""
    table = next((table for table in portraits.crosstabs if table.significant), None)
    if not table or table.strength < STRONG or not table.counts[c].any():
        return ""
    counts = table.counts[c]
    return f"""{counts.max() / counts.sum():.0%} have {names([table.name])}
        {literal(table.levels[counts.argmax()])}."""


def portrait(portraits: Portraits, c: int) -> str:
    away = np.abs(portraits.standing[c]).round(6)
    telling = [
        j for j in np.argsort(-away, kind="stable")[:TRAITS] if away[j] >= TELLING
    ]
    traits = listed(trait(portraits, c, j) for j in telling)
    typical = portraits.typical(c, TYPICAL)
    return f"""**Cluster {c + 1}**, {counted(len(portraits.members[c]), "row")}:
        {traits or "near the overall mean in every feature"}.
        {commonest_value(portraits, c)}
        {only(typical, f"Typical: {names(typical)}.")}"""


def coincidence(portraits: Portraits) -> str:
    if not portraits.crosstabs:
        return ""
    linked = [table for table in portraits.crosstabs if table.significant]
    if not linked:
        tried = names([table.name for table in portraits.crosstabs], 8)
        return f"The clusters show no clear link with {tried}."
    best = linked[0]
    how = "closely" if best.strength >= STRONG else "loosely"
    return f"""The clusters go {how} with {names([best.name])}, which had no part in
        making them (Cramér's V is {best.strength:.2f})."""


def remote_rows(portraits: Portraits) -> str:
    data, remote = portraits.study.data, portraits.remote()
    places = (data.table.column(data.features[j]).place(i) for i, j in remote[:REMOTE])
    return only(
        remote,
        f"""Kept, though far from the rest of a cluster: {counted(len(remote), "row")}.
        See {literal("; ".join(places))}.""",
    )


def findings(study: Clustering) -> Section:
    if study.k == 1:
        return Section(
            "Findings", [bullets(verdict(study), rule(study), *in_brief(study.data))]
        )
    portraits = Portraits(study)
    lines = [
        verdict(study),
        f"{rule(study)} {steadiness(study)}",
        *(portrait(portraits, c) for c in range(study.k)),
        coincidence(portraits),
        *in_brief(study.data),
        remote_rows(portraits),
    ]
    return Section("Findings", [bullets(*lines)])
