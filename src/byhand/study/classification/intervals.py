"""The 95% interval of an accuracy, also where the test rows come in groups."""

import numpy as np
from scipy import stats

from byhand.arrays import Indices

# No conclusion is drawn from fewer separate cases. A group of rows is one case.
FEWEST_CASES = 10


def wilson(p: float, n: float) -> list[float]:
    """Return Wilson's 95% interval for a share p of n rows.

    SciPy's takes whole counts, and an effective number of rows is seldom whole.
    """
    extra = stats.norm.ppf(0.975) ** 2 / n
    reach = np.sqrt(extra * (p * (1 - p) + extra / 4))
    ends = (p + extra / 2 + np.array([-reach, reach])) / (1 + extra)
    return ends.clip(min=0).round(12).tolist()


def effective_rows(right: np.ndarray, groups: Indices) -> float:
    """Return how many independent rows would give an accuracy as precise as this one.

    The rows of a group tend to be right or wrong together, so they count for less. This
    is Korn and Graubard's effective sample size, kept between the number of rows and
    the number that would hold if each group were all right or all wrong.
    """
    _, groups = np.unique(groups, return_inverse=True)
    sizes = np.bincount(groups)
    fewest = len(right) ** 2 / float(sizes @ sizes)
    freedom = len(sizes) - 1
    if freedom == 0:
        return fewest

    # The jackknife's variance, since the usual one is too low if the sizes differ.
    accuracy = float(right.mean())
    shifts = np.bincount(groups, right - accuracy) / (len(right) - sizes)
    variance = shifts @ shifts * freedom / len(sizes)
    if variance == 0:
        return fewest
    variance *= (stats.t.ppf(0.975, freedom) / 1.96) ** 2
    effective = accuracy * (1 - accuracy) / variance
    return float(np.clip(effective, fewest, len(right)))


def accuracy_interval(right: np.ndarray, groups: Indices) -> list[float]:
    """Return the 95% interval for the share of the rows that are right."""
    return wilson(float(right.mean()), effective_rows(right, groups))
