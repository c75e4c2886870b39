"""Ward's method, which keeps merging the two groups whose merger adds least WSS."""

import numpy as np

from ...arrays import Points, Values
from ..distances import squared
from ..kernels import kernel

STEPS_PER_CALL = 500  # Python can notice Ctrl-C only between calls.


@kernel
def merge(X: Points, masses: Values, costs: Values, groups: int, k: int) -> int:
    """Take some steps from this many groups towards k, and return how many remain.

    `costs` holds what each group's cheapest merger cost when it was last looked for.
    No merger makes another one cheaper, so only the least of them needs a new look.
    A group that has been merged into another has a mass of 0.
    """
    for _ in range(STEPS_PER_CALL):
        if groups <= k:
            break
        a = costs.argmin()
        partner = 0
        least = np.inf
        for b, mass in enumerate(masses):
            if b != a and mass:
                cost = squared(X[a], X[b]) * (mass / (masses[a] + mass) * masses[a])
                if cost < least:
                    partner = b
                    least = cost
        if least > costs[a]:  # The cost has risen, so another group may now be first.
            costs[a] = least
            continue
        masses[a] += masses[partner]
        for j in range(X.shape[1]):
            X[a, j] += (X[partner, j] - X[a, j]) * (masses[partner] / masses[a])
        masses[partner] = 0
        costs[partner] = np.inf
        groups -= 1
    return groups


def ward(X: Points, weights: Values, k: int) -> Points:
    """Merge the weighted points until at most k remain, and return those."""
    centres = X.copy()
    masses = weights.copy()
    costs = np.zeros(len(X))
    groups = len(X)
    while groups > k:
        groups = merge(centres, masses, costs, groups, k)
    return centres[masses > 0]
