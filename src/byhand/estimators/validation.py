"""Checks on what users pass in."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import validate_data

from ..arrays import Points, Values
from .kernels.threads import share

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


def as_points(X: Any, model: Any = None, fitting: bool = True) -> Points:
    """X as the kernels take it. A model records its columns, or checks them."""
    # On a few rows, scikit-learn's conversion takes longer than all of our work.
    ready = type(X) is np.ndarray and X.dtype in FLOATS and X.ndim == 2 and X.size
    points = X if ready else check_array(X, dtype=FLOATS, order="C", input_name="X")
    if model is not None:
        validate_data(model, X, reset=fitting, skip_check_array=True)
    points = np.require(points, requirements=["C", "W", "A"])
    flat, n = points.ravel(), points.size
    ranges = share(lambda a, b: (flat[a:b].min(), flat[a:b].max()), n, n, most=2**18)
    size = float(np.abs(ranges).max())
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
    weights = check_array(weights, dtype=float, ensure_2d=False, copy=True)
    if weights.shape != (n,) or weights.min() < 0 or not weights.any():
        raise ValueError(f"sample_weight must be {n} weights from 0 up, not all zero.")
    return weights
