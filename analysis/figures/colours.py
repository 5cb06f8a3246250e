"""Colours, taken from the matplotlib style that is in force."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.colors import to_hex, to_rgb, to_rgba


@dataclass(frozen=True)
class Palette:
    main: str  # estimates, and positive or low values
    opposite: str  # negative or high values
    ink: str  # text
    paper: str  # the background of a panel

    def tint(self, strength: float, colour: str = "") -> str:
        """A colour, by default the ink, mixed with the paper. A strength of 0 gives the paper."""
        mixed = strength * np.array(to_rgb(colour or self.ink)) + (1 - strength) * np.array(to_rgb(self.paper))
        return to_hex(tuple(mixed))

    @property
    def grey(self) -> str:
        """For what is not claimed."""
        return self.tint(0.52)

    @property
    def faint(self) -> str:
        """For bands and boxes behind the data."""
        return self.tint(0.09)


def _cycle() -> list[str]:
    colours = rcParams["axes.prop_cycle"].by_key().get("color", [rcParams["text.color"]])
    return [to_hex(colour) for colour in colours]


def palette() -> Palette:
    cycle = _cycle()
    paper = to_rgba(rcParams["axes.facecolor"])
    is_transparent = paper[3] == 0
    # The fourth is a red in matplotlib's cycle, in seaborn's and in ours. A grey would read as "not claimed".
    colourful = [colour for colour in cycle[1:4] if np.ptp(to_rgb(colour)) > 0.1]
    return Palette(
        main=cycle[0],
        opposite=colourful[-1] if colourful else cycle[-1],
        ink=to_hex(rcParams["text.color"]),
        paper="#ffffff" if is_transparent else to_hex(paper),
    )


def condition_colours(conditions: Sequence[str]) -> dict[str, str]:
    """A colour for each condition. Pass all of a study's conditions, so that each keeps its colour in every figure."""
    cycle = _cycle()
    if len(conditions) <= len(cycle):
        return dict(zip(conditions, cycle, strict=False))
    shades = colormaps["viridis"](np.linspace(0, 0.9, len(conditions)))
    return {name: to_hex(shade) for name, shade in zip(conditions, shades, strict=True)}
