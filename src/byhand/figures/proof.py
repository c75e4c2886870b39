"""Figures of branch and bound."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from byhand.arrays import Points
from byhand.figures import style
from byhand.figures.style import BLUE, INK, panels, picture


class Round(Protocol):
    @property
    def tried(self) -> int: ...
    @property
    def floor(self) -> float: ...
    @property
    def low(self) -> np.ndarray: ...
    @property
    def high(self) -> np.ndarray: ...


def rectangles(low: Points, high: Points) -> list[Points]:
    """The corners of each different box, in the first two columns."""
    ends = np.unique(np.hstack([low[:, :2], high[:, :2]]), axis=0)
    return list(ends[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])


@picture
def boxes(X: Points, rounds: Sequence[Round], axis_names: Sequence[str]) -> Figure:
    """Where each centroid may still lie, after a few of the rounds."""
    last = max(i for i, state in enumerate(rounds) if len(state.low))
    # The second half of a finished proof works on boxes too small to see.
    seen = last * (1 if len(rounds[-1].low) else 0.6)
    picks = np.unique(np.rint(seen * np.array([0.5, 0.63, 0.77, 1])).astype(int))
    figure, axes = panels(len(picks), height=3, share=True)
    for ax, number in zip(axes, picks, strict=True):
        state = rounds[number]
        ax.scatter(X[:, 0], X[:, 1], s=3, color=style.GREY, lw=0)
        for j in range(state.low.shape[1]):
            corners, colour = (
                rectangles(state.low[:, j], state.high[:, j]),
                style.colour(j),
            )
            ax.add_collection(
                PolyCollection(corners, fc=(colour, 0.3), ec=colour, lw=0.5)
            )
        ax.set_title(f"Round {number + 1}: {len(state.low):,} left")
    style.name_axes(figure, axes, axis_names)
    return figure


@picture
def closing(rounds: Sequence[Round], claim: float) -> Figure:
    """The lower bound, round by round, under the WSS that it has to reach."""
    figure, (ax,) = panels(height=3.2)
    ax.axhline(claim, color=INK, ls="--", label="WSS of our answer")
    floors = [state.floor for state in rounds]
    ax.plot(range(1, len(rounds) + 1), floors, ".-", color=BLUE, label="lower bound")
    ax.set(xlabel="Round", ylabel="WSS", ylim=(0, 1.08 * claim))
    ax.grid(axis="y")
    style.whole_ticks(ax)
    style.legend_above(figure, ax)
    return figure
