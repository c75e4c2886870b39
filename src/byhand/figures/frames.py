"""Saves a sequence of frames as a GIF, or for the page's player."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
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
FRAME_MS = 700
HOLD_MS = 3000  # for the last frame


class Frame(NamedTuple):
    """One picture of a film, with the sentence that goes with it."""

    pixels: np.ndarray
    caption: str


def pixels(figure: Figure) -> np.ndarray:
    """Draw the figure, and return its red, green and blue values."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def durations(frames: Sequence[object]) -> list[int]:
    """Say for how many milliseconds to show each frame. The last is held."""
    return [FRAME_MS] * (len(frames) - 1) + [HOLD_MS]


def gif(frames: Sequence[Frame]) -> bytes:
    """Make a GIF that holds its last frame and loops for ever."""
    return iio.imwrite(
        "<bytes>",
        [frame.pixels for frame in frames],
        extension=".gif",
        duration=durations(frames),
        loop=0,
    )


def data_url(frame: Frame) -> str:
    """Encode the frame as WebP, which keeps the one-file report small."""
    webp = io.BytesIO()
    # The player shows the caption as text, so the band that holds it is cut off.
    below = frame.pixels[round(CAPTION_BAND * len(frame.pixels)) :]
    Image.fromarray(below).save(webp, "webp", quality=78, method=2)
    return "data:image/webp;base64," + base64.b64encode(webp.getvalue()).decode()


def player(slider: str, runs: Mapping[str, Sequence[Frame]], autoplay: bool) -> str:
    """Write named runs of frames as the JSON that the page's player.js reads."""
    stored = []
    for name, frames in runs.items():
        with ThreadPoolExecutor() as pool:  # Encoding is slow, and frees the GIL.
            addresses = list(pool.map(data_url, frames))
        encoded = [
            {"caption": frame.caption, "src": address}
            for frame, address in zip(frames, addresses, strict=True)
        ]
        stored.append({"name": name, "frames": encoded})
    pace = {"frameMs": FRAME_MS, "holdMs": HOLD_MS, "autoplay": autoplay}
    return json.dumps({"slider": slider, **pace, "runs": stored}, indent=1)


def save_player(
    image: str | Path, slider: str, runs: Mapping[str, Sequence[Frame]]
) -> None:
    """Store frames beside an image. The page then shows a player in its place."""
    is_animation = Path(image).suffix == ".gif"
    text = player(slider, runs, autoplay=is_animation) + "\n"
    Path(image).with_suffix(".json").write_bytes(text.encode())


def show(image: str | Path, alt: str) -> Prose:
    """Show a saved image. Markdown's syntax is the one that keeps a GIF moving.

    An image in a project's file/ folder is linked. A link to any other would break on
    the site or in a download, so that image is embedded.
    """
    address = Path(image).as_posix()
    in_project = Path("../_quarto.yml").exists()
    if not (in_project and address.startswith("../file/")):
        encoded = base64.b64encode(Path(image).read_bytes()).decode()
        address = f"data:image/{Path(image).suffix[1:]};base64,{encoded}"
    return Prose(f"![{alt}]({address})")
