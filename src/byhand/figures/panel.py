"""Live controls over a picture, for the playground."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets as widgets

from byhand.figures.style import Picture


class Panel:
    """Calls `draw` with the controls' values whenever one of them changes.

    To the given controls it adds `data`, and `across` and `up` for two of that data
    set's features.
    """

    def __init__(
        self,
        draw: Callable[..., Picture],
        features: Mapping[str, Sequence[str]],
        **controls: Any,
    ) -> None:
        self.draw, self.features = draw, features
        self.controls = {
            "data": widgets.Dropdown(options=list(features)),
            "across": widgets.Dropdown(),
            "up": widgets.Dropdown(),
            **controls,
        }
        self.image = widgets.Image(format="png", width=680)
        self.message = widgets.Label()
        self.switching = False
        for name, control in self.controls.items():
            control.description = name.replace("_", " ").capitalize()
            control.continuous_update = False
            control.observe(self.switch if name == "data" else self.redraw, "value")
        wrapping = widgets.Layout(flex_flow="row wrap", max_width="680px")
        knobs = widgets.Box(list(self.controls.values()), layout=wrapping)
        self.widget = widgets.VBox([knobs, self.message, self.image])
        self.switch()

    def switch(self, _: object = None) -> None:
        """Offer the new data set's features, and draw only once both are set."""
        names = self.features[self.controls["data"].value]
        self.switching = True
        for axis, name in zip(("across", "up"), names, strict=False):
            self.controls[axis].options = names
            self.controls[axis].value = name
        self.switching = False
        self.redraw()

    def redraw(self, _: object = None) -> None:
        if self.switching:
            return
        values = {name: control.value for name, control in self.controls.items()}
        try:
            self.image.value, self.message.value = self.draw(**values).png, ""
        except Exception as error:  # Jupyter would hide it and keep the old picture
            self.image.value = b""
            self.message.value = f"{type(error).__name__}: {error}"
