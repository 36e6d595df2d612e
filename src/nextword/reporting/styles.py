"""A look of its own for each model in the charts, however many there are."""

from dataclasses import dataclass
from itertools import cycle, product

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb

GREY = "#7f7f7f"
PALETTE = [colour for n in range(10) if (colour := to_hex(colormaps["tab10"](n))) != GREY]
DASHES = ("-", "--", ":", "-.")
MARKERS = "os^DvPX"
LUMINANCE = (0.3, 0.59, 0.11)  # of red, green and blue


@dataclass(frozen=True)
class Style:
    colour: str
    dashes: str = "-"
    marker: str = "o"


BASELINE, PARENT = Style(GREY), Style("#000000", "--")


def network_styles(count: int) -> list[Style]:
    """Beyond the palette, colours are harder to tell apart, so lines and dots differ too."""
    colours = _colours(count)
    if count <= len(PALETTE):
        return list(map(Style, colours))
    return list(map(Style, colours, cycle(DASHES), cycle(MARKERS)))


def _colours(count: int) -> list[str]:
    """The palette, and then each time the colour that is furthest from all those taken."""
    grid = np.array(list(product(np.linspace(0, 1, 12), repeat=3)))
    candidates = grid[grid @ LUMINANCE < 0.55]  # paler ones are faint on white
    colours = PALETTE[:count]
    while len(colours) < count:
        taken = np.array([to_rgb(colour) for colour in (GREY, "black", *colours)])
        distances = np.square(candidates[:, None] - taken) @ LUMINANCE
        colours.append(to_hex(candidates[distances.min(axis=1).argmax()]))
    return colours
