"""Inputs for the checks: whole numbers, so that an answer can be checked by hand."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

from byhand.practice.marking import Case


def line(*values: float) -> NDArray:
    """Points with one coordinate each."""
    return np.array(values, dtype=float)[:, None]


def cloud(n: int, width: int, rng: Generator) -> NDArray:
    return rng.integers(-9, 10, (n, width)).astype(float)


def labelling(n: int, k: int, rng: Generator) -> NDArray:
    """Labels in no order, with each of the k used."""
    return rng.permutation(np.r_[np.arange(k), rng.integers(k, size=n - k)])


def growing(
    make: Callable[[int, Generator], Case],
    sizes: Iterable[int],
    fair: Callable[..., Any] = lambda *case: True,
) -> list[Case]:
    """A few cases of each size, the same on every run. Unfair ones are passed over."""
    rng, cases = default_rng(0), []
    for size in sizes:
        drawn = (make(size, rng) for _ in range(200))
        fair_ones = (case for case in drawn if fair(*case))
        cases += [case for _, case in zip(range(4), fair_ones, strict=False)]
    return cases


def untied(distances: NDArray) -> bool:
    """Are the distances in each row all different?"""
    return all(len(set(row.round(6))) == len(row) for row in distances)
