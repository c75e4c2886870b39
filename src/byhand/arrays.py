"""Names for the arrays that the package passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.float64]  # one row per point, one column per feature
Values: TypeAlias = NDArray[np.float64]  # a flat array of numbers
Labels: TypeAlias = NDArray[Any]  # classes or clusters, as numbers or as words
Indices: TypeAlias = NDArray[np.integer[Any]]  # whole numbers, such as row ids
