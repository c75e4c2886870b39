"""Checks on what users pass in.

On a few rows, scikit-learn's checks take longer than all of our work. So a plain NumPy
array that is already right skips them, and anything else goes through them.
"""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Points, Values
from .threads import parallel, share

# If the largest magnitude is outside these two, sums of squares leave float64's range.
SMALLEST = 1e-140
LARGEST = 1e140
# The flags that `magnitudes` returns.
TOO_LARGE = 1
LARGE_ENOUGH = 2
FLOATS = [np.dtype(np.float64), np.dtype(np.float32)]  # Kernels can read either.
IS_MANHATTAN = {
    "euclidean": False,
    "l2": False,
    "minkowski": False,
    "manhattan": True,
    "l1": True,
    "cityblock": True,
}


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Refuse a setting that is not one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {sorted(choices)}, not {value!r}.")


def is_whole_number(value: Any) -> bool:
    """Say whether this is an integer, of Python's or of NumPy's."""
    return isinstance(value, (int, Integral))  # `int` is first only for speed.


def check_count(name: str, value: Any) -> int:
    """Return a setting as an int, and refuse it unless it is a whole number from 1."""
    if not is_whole_number(value) or value < 1:
        raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}.")
    return int(value)


def as_array(X: Any) -> Points:
    """Return X as kernels take it: a table of floats, stored row by row."""
    is_ready = type(X) is np.ndarray and X.dtype in FLOATS and X.ndim == 2 and X.size
    if not is_ready:
        X = check_array(X, dtype=FLOATS, order="C", input_name="X")
    return X if X.flags.carray else np.array(X, order="C")


def record_columns(model: Any, X: Any) -> None:
    """Note the number and names of X's columns on the model.

    Call it only once a fit has succeeded, since the kernels trust that number.
    """
    if type(X) is np.ndarray and not hasattr(model, "feature_names_in_"):
        model.n_features_in_ = X.shape[1]
    else:
        validate_data(model, X, skip_check_array=True)


def as_new_rows(X: Any, model: Any) -> Points:
    """Return X as an array, if the model has been fitted to the same columns."""
    if not hasattr(model, "n_features_in_"):
        check_is_fitted(model, "n_features_in_")
    points = as_array(X)
    may_have_names = type(X) is not np.ndarray or hasattr(model, "feature_names_in_")
    if may_have_names or X.shape[1] != model.n_features_in_:
        validate_data(model, X, reset=False, skip_check_array=True)
    return points


@parallel
def magnitudes(start: int, stop: int, numbers: Values, copy: Values) -> int:
    """Return flags for the magnitudes that occur. Fill `copy` unless it is empty."""
    numbers = numbers[start:stop]
    copy = copy[start:stop]
    too_large = False
    large_enough = False
    for i in range(len(numbers)):
        too_large |= not abs(numbers[i]) <= LARGEST  # NaN counts as too large.
        large_enough |= abs(numbers[i]) >= SMALLEST
        if len(copy):
            copy[i] = numbers[i]
    return (TOO_LARGE if too_large else 0) | (LARGE_ENOUGH if large_enough else 0)


def in_range(points: Points, fitting: bool = True, copy: bool = False) -> Points:
    """Return the points or a copy, and refuse them if their squares are unusable.

    Points that are all tiny are refused only for fitting. As new rows they are fine.
    """
    copied = np.empty(points.shape if copy else 0, points.dtype)
    cycles = points.size / 3
    flags = share(magnitudes, points.size, cycles, points.ravel(), copied.ravel())
    too_small = fitting and flags == 0 and points.any()
    if flags & TOO_LARGE or too_small:
        assert_all_finite(points, input_name="X")
        size = np.abs(points).max()
        raise ValueError(
            f"The largest magnitude is {size:g}, outside {SMALLEST:g} to {LARGEST:g}, "
            "so squared distances would overflow or vanish. Rescale the data."
        )
    return copied if copy else points


def as_points(X: Any, fitting: bool = True) -> Points:
    """Return X as an array whose range has been checked."""
    return in_range(as_array(X), fitting)


def as_weights(sample_weight: Any, n: int) -> Values:
    """Return a checked weight for each of n rows."""
    if sample_weight is None:
        return np.ones(n)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n, sample_weight)
    weights = check_array(sample_weight, dtype=float, ensure_2d=False, copy=True)
    if weights.shape != (n,) or weights.min() < 0 or not weights.any():
        raise ValueError(f"sample_weight must be {n} weights from 0 up, not all zero.")
    return weights
