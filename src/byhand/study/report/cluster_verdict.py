"""Words the first two findings on a clustering: what was found, and why this k.

A reader meets these before any account of the method. So a valley is called a gap here,
and each term is explained where it stands.
"""

from typing import NamedTuple

import numpy as np

from byhand.prose import counted, listed
from byhand.study.clustering.analysis import FEWEST_ROWS, Clustering
from byhand.study.clustering.fitting import STABLE
from byhand.study.clustering.searches import AGREEING
from byhand.study.report.sections import only

MOST_NUMBERED = 6  # More clusters than this are counted, and not listed by number.
RESAMPLES = "resamples (random draws of the rows)"
WHITENING = """Plain K-Means would cut across those groups, so it needs the columns
    stretched to make them round. That is called whitening."""


class Gaps(NamedTuple):
    """Whether gaps lie between the clusters."""

    headline: str  # It ends the first sentence.
    evidence: str


def some_clusters(chosen: np.ndarray) -> str:
    """Name the chosen clusters, as `clusters 1 and 3` or `12 of the clusters`."""
    numbers = np.flatnonzero(chosen) + 1
    if len(numbers) > MOST_NUMBERED:
        return f"{len(numbers)} of the clusters"
    noun = "cluster" if len(numbers) == 1 else "clusters"
    return f"{noun} {listed(numbers)}"


def on_stability(stable: np.ndarray) -> str:
    """Say which clusters come back when the rows are drawn and clustered again."""
    if stable.all():
        return f"Much the same clusters come back in {RESAMPLES}."
    if not stable.any():
        return f"Other clusters come out of {RESAMPLES}, so do not rely on these."
    return f"""In {RESAMPLES}, {some_clusters(~stable)} came out differently, and the
        rest much the same."""


def without_gaps(study: Clustering) -> Gaps:
    """Describe clusters of which no gap sets any apart."""
    searches = len(study.groups.counts)
    finding_gaps = sum(count > 1 for count in study.groups.counts)
    clear = only(finding_gaps, "clear ")
    headline = f"with no {clear}gaps between them"
    if finding_gaps > searches / 2:
        evidence = """The rows thin out in places, but in most resamples
            no cluster is cut off from all the others."""
        return Gaps(headline, evidence)
    has_steps = len(study.prepared.measured) < len(study.data.features)
    steps = "The step from one category or answer to the next does not count as a gap."
    how_many = "At most half of the resamples" if finding_gaps else "No resample"
    evidence = f"""{how_many} showed the rows thinning out anywhere.
        So the clusters touch or overlap, though they may still be useful.
        {only(has_steps, steps)}"""
    return Gaps(headline, evidence)


def with_gaps(study: Clustering) -> Gaps:
    """Describe clusters of which each is set apart in most searches."""
    searches = len(study.groups.counts)
    fewest = study.times_apart.min()
    is_sure = study.separate or fewest >= AGREEING * searches
    probably = only(not is_sure, "probably ")
    how_many = "all"
    if fewest < searches:
        how_many = f"at least {100 * fewest // searches}% of"
    with_more_groups = sum(count > study.k for count in study.groups.counts)
    inside = only(with_more_groups > searches / 2, "Gaps lie inside some of them too.")
    evidence = f"The rows thin out around each cluster in {how_many} the resamples."
    return Gaps(f"{probably}with gaps between them", f"{evidence} {inside}")


def on_gaps(study: Clustering) -> Gaps:
    """Say whether the rows thin out between the clusters, and how sure that is."""
    searches = len(study.groups.counts)
    is_apart = study.times_apart > searches / 2
    if not is_apart.any():
        return without_gaps(study)
    if study.groups.spikes:
        evidence = """The rows thin out, but in places only beside a spike of equal
            values, such as zeros. Such a gap says little."""
        return Gaps("which may not be separate groups", evidence)
    if is_apart.all():
        return with_gaps(study)
    evidence = f"""In most resamples the rows thin out all around
        {some_clusters(is_apart)}, but not around the rest."""
    return Gaps("with gaps between some of them", evidence)


def on_repeats(study: Clustering) -> str:
    """Count the different rows, if at least half of the rows repeat another."""
    different = study.distinct_sizes.sum()
    if different > len(study.Z) / 2:
        return ""
    return f"""Among the {len(study.Z):,} rows only {different:,} are different, and
        repeated rows make any clusters look tight and stable."""


def on_small_clusters(study: Clustering) -> str:
    """Say that the clusters hold too few different rows for any claim about them."""
    largest = study.distinct_sizes.max()
    if largest == 1:
        return f"""**The {len(study.Z):,} rows have only {study.k} different
            combinations of values, and each cluster is one of them.** That is no sign
            of groups: random answers would be divided in the same way."""
    return f"""**The rows divide into {study.k} clusters, which are too small to
        judge.** None has more than {counted(largest, "different row")}, and it takes
        {FEWEST_ROWS} to say whether clusters are stable or have gaps between them.
        {on_repeats(study)}"""


def verdict(study: Clustering) -> str:
    """Say what was found, whether it is stable, and whether gaps lie within it."""
    if study.k == 1:
        return "**All the rows are in one cluster.**"
    if study.distinct_sizes.max() < FEWEST_ROWS and not study.separate:
        return on_small_clusters(study)
    stable = study.stability >= STABLE
    if stable.all():
        clusters = "stable clusters"
    elif stable.any():
        clusters = "partly stable clusters"
    else:
        clusters = "unstable clusters"
    if study.separate:
        found = f"The rows form {study.k} separate groups: {clusters}"
    else:
        found = f"The rows divide into {study.k} {clusters}"
    gaps = on_gaps(study)
    return f"""**{found}, {gaps.headline}.** {on_stability(stable)} {gaps.evidence}
        {on_repeats(study)}"""


def reason_for_k(study: Clustering) -> str:
    """Say why the data gives the k that it does, as the end of a sentence."""
    k = study.chosen_k
    scores = study.scores
    silhouette = "silhouette, which measures how deep the rows lie in their clusters"
    if study.groups.usual.count == k:
        whitening = only(study.groups.whitening is not None, WHITENING)
        return f"because gaps part the rows into that many groups. {whitening}"
    if scores.is_peak(k):
        return f"because there is a clear peak in the {silhouette}."
    if scores.is_elbow(k):
        before = 1 - scores.wss[k] / scores.wss[k - 1]
        after = 1 - scores.wss[k + 1] / scores.wss[k]
        return f"""because the elbow plot bends there. The WSS, which adds up the rows'
            squared distances from their clusters' centres, falls by {before:.0%} from
            k = {k - 1} to {k}, and by {after:.0%} from {k} to {k + 1}."""
    is_largest = only(k == max(scores.candidates), " It is also the largest candidate.")
    return f"""because it has the best {silhouette}.{is_largest} That is weak
        evidence, so another k may serve you as well."""


def on_k(study: Clustering) -> str:
    """Say which k is taken, and why."""
    reason = reason_for_k(study)
    if study.asked_k:
        return f"""We take **k = {study.k}** as you asked.
            Left to itself, the data gives {study.chosen_k}, {reason}"""
    return f"We take **k = {study.k}**, {reason}"
