"""Checks on what users pass in."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Points, Values
from .threads import parallel, share

LARGEST, SMALLEST = 1e140, 1e-140  # beyond these, sums of squares leave float64
TOO_LARGE, LARGE_ENOUGH = 1, 2
FLOATS = [np.dtype(float), np.dtype("f4")]  # float32 is widened as it is read
IS_MANHATTAN = {
    "euclidean": False, "l2": False, "minkowski": False,
    "manhattan": True, "l1": True, "cityblock": True,
}  # fmt: skip


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {sorted(choices)}, not {value!r}.")


def check_count(name: str, value: Any) -> int:
    if not isinstance(value, (int, Integral)) or value < 1:
        raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}.")
    return int(value)


def as_array(X: Any) -> Points:
    """X as the kernels take it."""
    # On a few rows, scikit-learn's checks take longer than all of our work.
    ready = type(X) is np.ndarray and X.dtype in FLOATS and X.ndim == 2 and X.size
    points = X if ready else check_array(X, dtype=FLOATS, order="C", input_name="X")
    return points if points.flags.carray else np.array(points, order="C")


def record_columns(model: Any, X: Any) -> None:
    """Only once a fit has succeeded, since the kernels trust the width that it sets."""
    if type(X) is np.ndarray and not hasattr(model, "feature_names_in_"):
        model.n_features_in_ = X.shape[1]
    else:
        validate_data(model, X, skip_check_array=True)


def as_new_rows(X: Any, model: Any) -> Points:
    """X as an array, if the model is fitted and has such columns."""
    if not hasattr(model, "n_features_in_"):
        check_is_fitted(model, "n_features_in_")
    points, named = as_array(X), hasattr(model, "feature_names_in_")
    if named or type(X) is not np.ndarray or X.shape[1] != model.n_features_in_:
        validate_data(model, X, reset=False, skip_check_array=True)
    return points


@parallel
def magnitudes(a: int, b: int, numbers: Values, copy: Values) -> int:
    """Which kinds of magnitude occur. Any `copy` is filled in the same pass."""
    numbers, copy, too_large, large_enough = numbers[a:b], copy[a:b], False, False
    for i in range(len(numbers)):
        too_large |= not abs(numbers[i]) <= LARGEST
        large_enough |= abs(numbers[i]) >= SMALLEST
        if len(copy):
            copy[i] = numbers[i]
    return TOO_LARGE * too_large | LARGE_ENOUGH * large_enough


def in_range(points: Points, fitting: bool = True, copy: bool = False) -> Points:
    """The points or, from the same pass, a copy; unless their squares are unusable."""
    kept, n = np.empty(points.shape if copy else 0, points.dtype), points.size
    kinds = share(magnitudes, n, n / 3, points.ravel(), kept.ravel())
    if kinds & TOO_LARGE or (fitting and not kinds and points.any()):
        assert_all_finite(points, input_name="X")
        size = np.abs(points).max()
        raise ValueError(
            f"The largest magnitude is {size:g}, outside {SMALLEST:g} to {LARGEST:g}, "
            "so squared distances would overflow or vanish. Rescale the data."
        )
    return kept if copy else points


def as_points(X: Any, fitting: bool = True) -> Points:
    return in_range(as_array(X), fitting)


def as_weights(sample_weight: Any, n: int) -> Values:
    if sample_weight is None:
        return np.ones(n)
    weights = np.full(n, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(weights, dtype=float, ensure_2d=False, copy=True)
    if weights.shape != (n,) or weights.min() < 0 or not weights.any():
        raise ValueError(f"sample_weight must be {n} weights from 0 up, not all zero.")
    return weights
