"""The one look that every figure shares, and the picture that a cell shows."""

import io
import logging
import math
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
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from byhand.arrays import Labels, Points

P = ParamSpec("P")

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
PINK = "#CC79A7"
SKY = "#56B4E9"
RED = "#D55E00"
INK = "#22262b"
GREY = "#6b727a"
FAINT = "#d9dde1"
# One colour for each of the 20 clusters that a chapter allows. The first six are from
# the Okabe-Ito palette, which colour-blind readers can tell apart.
COLOURS = (
    BLUE, ORANGE, GREEN, PINK, SKY, RED, "#555555",
    "#7B3FBF", "#9BBB1F", "#8C510A", "#1B1F6B", "#E7198A", "#0B5226", "#2FD5C8",
    "#8B0A2E", "#A9A9A9", "#B9A2F2", "#E3CF1B", "#FF9C8A", "#6F7410",
)  # fmt: skip
# Groups differ in marker too, so colour never works alone. With eleven markers, no two
# of the first 220 groups have both in common.
MARKERS = "o^sDvP<>phd"
# With the figure across a phone's 390 pixels, this type is just over 10 pixels high.
WIDTH = 6.4  # inches
TYPE = 12  # points
LETTERS_PER_INCH = 10
DPI = 170
SHOWN_PIXELS = 600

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
# What a figure that is drawn with pyplot needs besides.
PYPLOT_STYLE: dict[str, Any] = {
    "figure.figsize": (WIDTH, 2.6),
    "figure.dpi": SHOWN_PIXELS / WIDTH,
    "figure.constrained_layout.use": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "text.parse_math": True,  # a logarithmic axis needs it, and so may an author
}
FONT_LOG = logging.getLogger("matplotlib.font_manager")


@dataclass(frozen=True)
class Picture:
    """A finished figure. Jupyter shows it; `save` writes it."""

    png: bytes

    def save(self, path: str | Path) -> None:
        """Write the figure to a PNG file."""
        Path(path).write_bytes(self.png)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png, {"width": SHOWN_PIXELS}

    def __repr__(self) -> str:
        return "<figure>"


def use() -> None:
    """Give our look to every figure that this notebook draws with pyplot."""
    # Only a notebook has this package, and only a notebook calls this function.
    from matplotlib_inline.config import InlineBackend

    matplotlib.style.use(["default", STYLE, PYPLOT_STYLE])
    FONT_LOG.setLevel(logging.ERROR)  # it reports every weight that a font lacks
    inline: Any = InlineBackend.instance()
    # Uncropped, all figures are equally wide, and so their type is equally large.
    inline.print_figure_kwargs = {"bbox_inches": None, "metadata": {"Software": None}}
    inline.figure_formats = {"retina"}


@contextmanager
def styled() -> Iterator[None]:
    """Draw in our style for a while, whatever the reader has configured."""
    # Which weights and letters a machine's fonts lack is not the reader's concern.
    level = FONT_LOG.level
    FONT_LOG.setLevel(logging.ERROR)
    try:
        with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            yield
    finally:
        FONT_LOG.setLevel(level)


def picture(draw: Callable[P, Figure]) -> Callable[P, Picture]:
    """Make a drawing function use our style, and return a finished picture."""

    @wraps(draw)
    def finished(*args: P.args, **kwargs: P.kwargs) -> Picture:
        png = io.BytesIO()
        with styled():
            figure = draw(*args, **kwargs)
            figure.savefig(png, metadata={"Software": None})
        return Picture(png.getvalue())

    return finished


def panels(
    count: int = 1, columns: int = 2, height: float = 3.2, share: bool = False
) -> tuple[Figure, list[Axes]]:
    """Make a figure of `count` panels, in rows that are each `height` inches high."""
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(WIDTH, height * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share)
    for spare in axes.flat[count:]:
        spare.remove()
    return figure, list(axes.flat[:count])


def shortened(name: str, most: int = 26) -> str:
    """Cut a long name in the middle, since names often differ only at their ends."""
    if len(name) <= most:
        return name
    head = name[: most // 2]
    tail = name[1 - most // 2 :]
    return f"{head}…{tail}"


def colour(group: int) -> str:
    """Return the colour of the cluster or class that has this number."""
    return COLOURS[group % len(COLOURS)]


def marker(group: int) -> str:
    """Return the marker of the cluster or class that has this number."""
    return MARKERS[group % len(MARKERS)]


def scatter(
    ax: Axes, X: Points, labels: Labels, names: Sequence[str] = (), size: float = 15
) -> None:
    """Draw the first two columns of X, styled by the group numbers in `labels`."""
    for group in np.unique(labels):
        ax.scatter(
            X[labels == group, 0],
            X[labels == group, 1],
            s=size * (1.4 if marker(group) in "^v<>" else 1),  # triangles look small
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
    """Fit a label on one line or two, each about this many inches long."""
    letters = int(inches * LETTERS_PER_INCH)
    return textwrap.fill(shortened(text, 2 * letters - 8), letters)


def escaped(text: str) -> str:
    """Keep pyplot from taking the text between two dollar signs for a formula."""
    return text.replace("$", r"\$")


def as_typed(name: str) -> str:
    """Return a label that a pyplot legend shows as the name was typed, if it fits."""
    label = escaped(shortened(name))
    if label.startswith("_"):  # Matplotlib would leave it out of the legend
        return f" {label}"
    return label


def name_axes(figure: Figure, axes: Sequence[Axes], names: Sequence[str]) -> None:
    """Label a single panel, or a grid once along its edges."""
    across = wrapped(names[0], figure.get_figwidth() - 0.3)
    up = wrapped(names[1], figure.get_figheight() - 0.3)
    if len(axes) == 1:
        # Automatic ticks could widen after the layout, and push the label off the page.
        axes[0].locator_params(axis="y", nbins=5)
        axes[0].set_xlabel(across, parse_math=False)
        axes[0].set_ylabel(up, parse_math=False)
    else:
        figure.supxlabel(across, parse_math=False)
        figure.supylabel(up, multialignment="center", parse_math=False)


def legend_columns(labels: Sequence[str]) -> int:
    """Return the most columns in which these labels fit across a figure."""
    widths = [len(label) + 5 for label in labels]  # in letters, with the marker
    for columns in range(len(labels), 1, -1):
        letters = sum(column.max() for column in np.array_split(widths, columns))
        if letters <= WIDTH * LETTERS_PER_INCH:
            return columns
    return 1


def legend_above(figure: Figure, ax: Axes) -> None:
    """Put a panel's legend above the figure, which grows to make room.

    Jupyter shows no captions, so every mark that needs explaining must be in it.
    """
    handles, labels = ax.get_legend_handles_labels()
    labels = [shortened(label.strip(), 32) for label in labels]
    columns = legend_columns(labels)
    extra_rows = (len(labels) - 1) // columns
    figure.set_figheight(figure.get_figheight() + 0.26 * extra_rows)
    legend = figure.legend(handles, labels, loc="outside upper center", ncols=columns)
    for text in legend.get_texts():
        text.set_parse_math(False)  # a class may be called "$10 to $20"


def labelled(figure: Figure, names: Sequence[str]) -> Figure:
    """Name the figure's axes, and put the legend of its first panel above it."""
    name_axes(figure, figure.axes, names)
    legend_above(figure, figure.axes[0])
    return figure


def whole_ticks(ax: Axes, most: int = 10) -> None:
    """Put the ticks of the horizontal axis on whole numbers only."""
    ax.xaxis.set_major_locator(MaxNLocator(most, integer=True, steps=[1, 2, 5, 10]))
