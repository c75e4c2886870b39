"""Checks on what users pass in."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import validate_data

from byhand.arrays import Points, Values
from byhand.estimators.kernels.compiling import kernel
from byhand.estimators.kernels.threads import share

LARGEST, SMALLEST = 1e140, 1e-140  # beyond these, sums of squares leave float64
FLOATS = [np.float64, np.float32]  # float32 is read as it is, and widened on the way
IS_MANHATTAN = {
    "euclidean": False, "l2": False, "minkowski": False,
    "manhattan": True, "l1": True, "cityblock": True,
}  # fmt: skip


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {sorted(choices)}, not {value!r}.")


def check_count(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}.")
    return int(value)


@kernel
def largest_word(words: np.ndarray, no_sign: np.integer) -> int:
    """Read as integers, floats keep their order of size, and NaN is the largest."""
    largest = words[0] & no_sign
    for i in range(len(words)):
        largest = max(largest, words[i] & no_sign)
    return largest


def as_points(X: ArrayLike, model: Any = None, fitting: bool = True) -> Points:
    """X as the kernels take it. A model records its columns, or checks them."""
    # On a few rows, scikit-learn's conversion takes longer than all of our work.
    if type(X) is np.ndarray and X.dtype in FLOATS and X.ndim == 2 and X.size:
        points = X
    else:
        points = check_array(
            X, dtype=FLOATS, order="C", ensure_all_finite=False, input_name="X"
        )
    if model is not None:
        validate_data(model, X, reset=fitting, skip_check_array=True)
    points = np.require(points, requirements="CWA")
    words = points.ravel().view(f"i{points.itemsize}")
    no_sign = words.dtype.type(2 ** (8 * points.itemsize - 1) - 1)
    found = share(
        lambda a, b: largest_word(words[a:b], no_sign),
        len(words),
        len(words),
        most=2**28,
    )
    size = float(words.dtype.type(max(found)).view(points.dtype))
    if not size <= LARGEST or (fitting and 0 < size < SMALLEST):
        assert_all_finite(points, input_name="X")
        raise ValueError(
            f"The largest magnitude is {size:g}, outside {SMALLEST:g} to {LARGEST:g}, "
            "so squared distances would overflow or vanish. Rescale the data."
        )
    return points


def as_weights(sample_weight: Any, n: int) -> Values:
    if sample_weight is None:
        return np.ones(n)
    weights = np.full(n, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(
        weights, dtype=float, ensure_2d=False, copy=True, input_name="sample_weight"
    )
    if weights.shape != (n,):
        raise ValueError(f"sample_weight.shape is {weights.shape}, and not {(n,)}.")
    if weights.min() < 0 or not weights.any():
        raise ValueError(
            "sample_weight must have no negative weight, and not be all zero."
        )
    return weights
