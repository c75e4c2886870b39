"""Values far outside their column: codes for a gap, and wild rows."""

import numpy as np

from byhand.arrays import Indices, Values

NINES = [10.0**digits - 1 for digits in range(2, 10)]
CODES = np.array([-9, *NINES, *(-n for n in NINES), 99.9, -99.9, 999.9, -999.9, 9999.9])
# The empty stretch before a wild value, in ranges of the rest. Wild rows are few, so a
# longer one is asked for if they would be many.
STRETCHES = 1.5, 5, 20
MOST_WILD = 0.1  # of the rows


def ends(values: Values) -> tuple[float, float]:
    """The range of a column, whatever its few most extreme values are."""
    low, high = np.quantile(values, [0.01, 0.99], method="closest_observation")
    return low, high


def codes_in(values: Values, model: Values | None = None) -> np.ndarray:
    """Where -999, 9999 and the like stand far from the rest, or from a model column."""
    nines = np.isin(values, CODES)
    if not nines.any():
        return nines
    known = values if model is None else model
    rest = known[np.isfinite(known) & ~np.isin(known, CODES)]
    if not len(rest) or not np.ptp(rest) or np.mean(rest % 10 == 9) > 0.5:  # prices
        return np.zeros_like(nines)
    low, high = ends(rest)
    far = np.maximum(low - values, values - high) > high - low
    for code in np.unique(values[nines & far]):  # a long tail may reach it
        far[values == code] = np.abs(rest - code).min() > min(high - low, abs(code) / 2)
    if model is not None:  # within what was learned, unless it was a code there too
        inside = (rest.min() <= values) & (values <= rest.max())
        far &= ~inside | np.isin(values, model[codes_in(model)])
    return nines & (far | ((values < 0) & (rest.min() >= 0)))


def wild_above(values: Values, ordered: Values, stretch: float) -> np.ndarray:
    """The few values beyond a wide empty stretch, unless they make a group there."""
    n = len(ordered)
    few = min(n // 8, max(6, n // 50))
    tail = ordered[n - few - 1 :]
    spans = tail[:-1] - ordered[few]
    # In a short table a nearer value does as much harm: it would get its own cluster.
    weighty = (tail[1:] - ordered[n // 2]) ** 2 > n * ordered[few : n - few].var()
    (jumps,) = (np.diff(tail) > np.where(weighty, 0.5, 1) * stretch * spans).nonzero()
    if not len(jumps) or ordered[n // 4] == ordered[-(n // 4) - 1]:
        return np.zeros(n, bool)
    far, reach = tail[jumps[0] + 1 :], spans[jumps[0]]
    first = np.searchsorted(far, far - reach)
    last = np.searchsorted(far, far + reach, "right") - 1
    grouped = (last - first + 1 >= max(4, n / 200)) & (far[last] > far[first])
    return np.isin(values, far[~grouped])


def wild_in(values: Values, stretch: float) -> np.ndarray:
    ordered = np.sort(values)
    return wild_above(values, ordered, stretch) | wild_above(
        -values, -ordered[::-1], stretch
    )


def wild_rows(columns: dict[str, Values], rows: Indices) -> dict[str, Indices]:
    """For each column, those of the rows that are wild in it."""
    for stretch in STRETCHES:
        wild = {name: rows[wild_in(c[rows], stretch)] for name, c in columns.items()}
        if len(np.unique(np.concatenate([*wild.values()]))) <= max(
            1, MOST_WILD * len(rows)
        ):
            return wild
    return {}
