"""The one look that every figure shares, and the picture that a cell shows."""

import io
import logging
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import MaxNLocator

from byhand.arrays import Labels, Points

P = ParamSpec("P")

# The Okabe-Ito palette. Groups differ in marker too, so colour never works alone.
BLUE, ORANGE, GREEN, PINK, SKY, RED = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
)  # fmt: skip
INK, GREY, FAINT = "#22262b", "#6b727a", "#d9dde1"
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, "#555555")
MARKERS = "o^sDvP<>ph"
# With the figure across a phone's 390 pixels, this type is just over 10 pixels high.
WIDTH, TYPE = 6.4, 12  # inches, points
LETTERS_PER_INCH = 10
DPI, SHOWN_PIXELS = 170, 600

# For names in scripts that Matplotlib's own font lacks, if the machine has any.
FALLBACKS = (
    "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI",
    "Arial Unicode MS", "WenQuanYi Zen Hei", "Droid Sans Fallback",
)  # fmt: skip

STYLE: dict[str, Any] = {
    "figure.dpi": DPI,
    "figure.labelsize": TYPE,
    "figure.titlesize": TYPE,
    "figure.constrained_layout.w_pad": 0.08,
    "font.family": ["DejaVu Sans", *(f for f in FALLBACKS if f in get_font_names())],
    "font.size": TYPE,
    "text.color": INK,
    "text.parse_math": False,  # a column may be called "$ to $"
    "axes.titlesize": TYPE,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "legend.handlelength": 1.5,
    "legend.columnspacing": 1,
    "lines.markersize": 4.5,
    "lines.linewidth": 1.6,
}


@dataclass(frozen=True)
class Picture:
    """A finished figure. Jupyter shows it; `save` writes it."""

    png: bytes

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self.png)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png, {"width": SHOWN_PIXELS}

    def __repr__(self) -> str:
        return "<figure>"


@contextmanager
def styled() -> Iterator[None]:
    """Our style on Matplotlib's defaults, whatever the reader has configured."""
    # Which weights and letters a machine's fonts lack is not the reader's concern.
    fonts = logging.getLogger("matplotlib.font_manager")
    level = fonts.level
    fonts.setLevel(logging.ERROR)
    try:
        with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            yield
    finally:
        fonts.setLevel(level)


def picture(draw: Callable[P, Figure]) -> Callable[P, Picture]:
    """Draw in our style and return the finished picture."""

    @wraps(draw)
    def finished(*args: P.args, **kwargs: P.kwargs) -> Picture:
        png = io.BytesIO()
        with styled():
            draw(*args, **kwargs).savefig(png, metadata={"Software": None})
        return Picture(png.getvalue())

    return finished


def panels(
    count: int = 1, columns: int = 2, height: float = 3.2, share: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, in rows that are each `height` inches high."""
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH, height * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share)
    for spare in axes.flat[count:]:
        spare.remove()
    return figure, list(axes.flat[:count])


def shortened(name: str, most: int = 26) -> str:
    """Cut in the middle, since long names often differ only at their ends."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def colour(group: int) -> str:
    return COLOURS[group % len(COLOURS)]


def marker(group: int) -> str:
    return MARKERS[group % len(MARKERS)]


def scatter(
    ax: Axes, X: Points, labels: Labels, names: Sequence[str] = (), size: float = 15
) -> None:
    """The first two columns of X, styled by the group numbers in `labels`."""
    for group in np.unique(labels):
        ax.scatter(
            X[labels == group, 0],
            X[labels == group, 1],
            s=size * (1.4 if marker(group) in "^v<>" else 1),  # to look as large
            color=colour(group),
            marker=marker(group),
            edgecolors="white",
            linewidths=0.3,
            # The space keeps a name that starts with _ in Matplotlib's legend.
            label=f" {names[group]}" if len(names) else None,
        )


def ring(ax: Axes, X: Points, label: str, size: float = 55) -> None:
    """Circle some points. Small rings are thin, so that a crowd keeps its colour."""
    width = min(0.9, size / 60)
    ax.scatter(X[:, 0], X[:, 1], s=size, fc="none", ec=INK, lw=width, label=label)


def wrapped(text: str, inches: float) -> str:
    """On one line or two, of about this length."""
    letters = int(inches * LETTERS_PER_INCH)
    return textwrap.fill(shortened(text, 2 * letters - 8), letters)


def name_axes(figure: Figure, axes: Sequence[Axes], names: Sequence[str]) -> None:
    """Label a single panel, or a grid once along its edges."""
    across, up = map(wrapped, names[:2], figure.get_size_inches() - 0.3)
    if len(axes) == 1:
        # Automatic ticks could widen after the layout, and push the label off the page.
        axes[0].locator_params(axis="y", nbins=5)
        axes[0].set(xlabel=across, ylabel=up)
    else:
        figure.supxlabel(across)
        figure.supylabel(up, multialignment="center")


def legend_above(figure: Figure, ax: Axes) -> None:
    """The key to a panel, in as few rows as fit. The figure grows to make room.

    Jupyter shows no captions, so every mark that needs explaining must be in it.
    """
    handles, labels = ax.get_legend_handles_labels()
    labels = [shortened(label.strip(), 32) for label in labels]

    def letters(columns: int) -> int:
        parts = np.array_split([len(label) + 5 for label in labels], columns)
        return sum(part.max() for part in parts)

    fitting = range(1, len(labels) + 1)
    columns = max(c for c in fitting if letters(c) <= WIDTH * LETTERS_PER_INCH)
    figure.set_figheight(figure.get_figheight() + 0.26 * ((len(labels) - 1) // columns))
    figure.legend(handles, labels, loc="outside upper center", ncols=columns)


def labelled(figure: Figure, names: Sequence[str]) -> Figure:
    """With its axes named, under the key to its first panel."""
    name_axes(figure, figure.axes, names)
    legend_above(figure, figure.axes[0])
    return figure


def whole_ticks(ax: Axes, most: int = 10) -> None:
    ax.xaxis.set_major_locator(MaxNLocator(most, integer=True, steps=[1, 2, 5, 10]))
