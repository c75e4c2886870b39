"""Sequences of frames, saved as a GIF or for the page's player."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import imageio.v3 as iio
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from byhand.prose import Prose

FRAME_DPI = 130
CAPTION_BAND = 0.12  # of a frame's height
FRAME_MS, HOLD_MS = 700, 3000


class Frame(NamedTuple):
    pixels: np.ndarray
    caption: str


def pixels(figure: Figure) -> np.ndarray:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def durations(frames: Sequence[object]) -> list[int]:
    """How many milliseconds to show each frame. The last is held."""
    return [FRAME_MS] * (len(frames) - 1) + [HOLD_MS]


def gif(frames: Sequence[Frame]) -> bytes:
    """A GIF that holds its last frame and loops for ever."""
    return iio.imwrite(
        "<bytes>",
        [frame.pixels for frame in frames],
        extension=".gif",
        duration=durations(frames),
        loop=0,
    )


def data_url(frame: Frame) -> str:
    """The frame as WebP, whose small size keeps the one-file report small."""
    webp = io.BytesIO()
    # The player shows the caption as text.
    below = frame.pixels[round(CAPTION_BAND * len(frame.pixels)) :]
    Image.fromarray(below).save(webp, "webp", quality=78, method=2)
    return "data:image/webp;base64," + base64.b64encode(webp.getvalue()).decode()


def player(slider: str, runs: Mapping[str, Sequence[Frame]], autoplay: bool) -> str:
    """The JSON that style/web/player.js plays."""
    stored = [
        {
            "name": name,
            "frames": [{"caption": f.caption, "src": data_url(f)} for f in frames],
        }
        for name, frames in runs.items()
    ]
    pace = {"frameMs": FRAME_MS, "holdMs": HOLD_MS, "autoplay": autoplay}
    return json.dumps({"slider": slider, **pace, "runs": stored}, indent=1)


def save_player(
    image: str | Path, slider: str, runs: Mapping[str, Sequence[Frame]]
) -> None:
    """Store frames beside an image. The page then shows a player in its place."""
    text = player(slider, runs, autoplay=Path(image).suffix == ".gif") + "\n"
    Path(image).with_suffix(".json").write_bytes(text.encode())


def show(image: str | Path, alt: str) -> Prose:
    """Show a saved image. Markdown's syntax is the one that keeps a GIF moving.

    A link leads somewhere only in a project's file/, so any other image goes inside.
    """
    address = Path(image).as_posix()
    if not (address.startswith("../file/") and Path("../_quarto.yml").exists()):
        encoded = base64.b64encode(Path(image).read_bytes()).decode()
        address = f"data:image/{Path(image).suffix[1:]};base64,{encoded}"
    return Prose(f"![{alt}]({address})")
