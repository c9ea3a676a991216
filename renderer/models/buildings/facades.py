"""One face of a building: a wall in the plane y = 0, with its openings set back into it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from framegate.renderer.models.shapes import Dice, Material, Points, Shape, grey, in_cell
from framegate.renderer.models.textures.painting import from_sheet

WALL = Material(paint="wall", tile_m=4.8, cells=(8, 8))
TRIM = Material(paint="trim", gloss=0.1, tile_m=3.0)
STONE = Material((0.5, 0.47, 0.4))
METAL = Material(paint="metal", gloss=0.2)
DARK = Material(grey(0.025), gloss=0.1)
WINDOW = from_sheet("windows")._replace(gloss=1.6)
DISPLAY = from_sheet("displays")._replace(gloss=1.0, glow=5.0)
DOOR = from_sheet("doors", "trim")._replace(gloss=0.6)

_LIT_SHARE = 0.3
_WITHIN_ITS_FRAME = ((0.08, 0.94), (0.92, 0.94), (0.92, 0.06), (0.08, 0.06))


class Opening(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float
    filling: Material
    cell: tuple[int, int]


def ledge(shape: Shape, xs: Points, depth: float, zs: Points, material: Material) -> None:
    shape.box(xs, (0, depth), zs, material, but="-y")


def pierced(
    shape: Shape, xs: Points, zs: Points, openings: list[Opening], wall: Material, depth: float
) -> None:
    """One storey of wall. Its openings go from left to right."""
    edges = [xs[0], *(x for opening in openings for x in opening[:2]), xs[1]]
    for span in zip(edges[::2], edges[1::2], strict=True):
        shape.panel("+y", 0, span, zs, wall)
    for left, right, bottom, top, filling, cell in openings:
        for heights in ((zs[0], bottom), (top, zs[1])):
            if heights[0] < heights[1]:
                shape.panel("+y", 0, (left, right), heights, wall)
        shape.panel("+y", -depth, (left, right), (bottom, top), filling, in_cell(filling, cell))
        shape.panel("+x", left, (-depth, 0), (bottom, top), wall)
        shape.panel("-x", right, (-depth, 0), (bottom, top), wall)
        shape.slab((right, left), (-depth, 0), top, wall)
        shape.slab((left, right), (-depth, 0), bottom, wall)


def curtain_wall(shape: Shape, dice: Dice, width: float, zs: Points, frame: Material) -> None:
    """Glass from floor to ceiling, behind mullions."""
    xs = np.linspace(0, width, round(width / 1.8) + 1)
    for span in pairwise(xs):
        glass = DISPLAY._replace(glow=2.0, gloss=1.6) if zs[0] < 1 else WINDOW._replace(glow=2.0)
        cell = (dice.cell(glass)[0], dice.cell(glass)[1] if zs[0] < 1 else 7)
        shape.panel("+y", -0.12, span, zs, glass, in_cell(glass, cell, _WITHIN_ITS_FRAME))
    for x in xs.clip(0.05, width - 0.05):
        shape.box((x - 0.05, x + 0.05), (-0.12, 0), zs, frame, but="-y -z +z")
    for z in (zs[0], zs[1] - 0.3):
        shape.box((0, width), (-0.12, 0.02), (z, z + 0.3), frame, but="-y")


def railing(shape: Shape, xs: Points, y: float, zs: Points) -> None:
    bars = METAL._replace(texture="wire_mesh", cut_out=True)
    corners = [(xs[1], y, zs[0]), (xs[0], y, zs[0]), (xs[0], y, zs[1]), (xs[1], y, zs[1])]
    along = (xs[1] - xs[0]) / 0.5
    shape.sheet(corners, bars, [(0, 0.56), (along, 0.56), (along, 0), (0, 0)])


@dataclass
class Style:
    """What the windows of one building share."""

    dice: Dice
    share: float  # of its bay that a window spans
    sill_m: float
    head_m: float  # below the next storey
    depth: float
    row: int  # of the sheet of windows
    dressing: Material
    ornaments: tuple[str, ...]

    def window(self, middle: float, bay_m: float, zs: Points) -> Opening:
        half = self.share * bay_m / 2
        glass = WINDOW._replace(glow=5.0 * self.dice.chance(_LIT_SHARE))
        heights, cell = (zs[0] + self.sill_m, zs[1] - self.head_m), self.dice.cell(WINDOW)
        return Opening(middle - half, middle + half, *heights, glass, (cell[0], self.row))

    def dress(self, shape: Shape, window: Opening) -> None:
        left, right, bottom, top, *_ = window
        xs = left - 0.1, right + 0.1
        if "sills" in self.ornaments:
            shape.box(xs, (0, 0.08), (bottom - 0.1, bottom), self.dressing, but="-y +x -x")
        if "lintels" in self.ornaments:
            shape.panel("+y", 0.015, xs, (top, top + 0.24), self.dressing)
        if "hoods" in self.ornaments:
            ledge(shape, xs, 0.2, (top + 0.12, top + 0.26), self.dressing)
        for x in (left - 0.4, right) * ("shutters" in self.ornaments):
            shape.panel("+y", 0.04, (x, x + 0.4), (bottom, top), TRIM._replace(texture="stripes"))
        if bottom > 3 and "balconies" in self.ornaments and self.dice.chance(0.6):
            ledge(shape, xs, 0.9, (bottom - 0.45, bottom - 0.3), self.dressing)
            railing(shape, xs, 0.88, (bottom - 0.3, bottom + 0.7))
        elif bottom > 3 and self.dice.chance(0.04):  # an air conditioner
            ledge(shape, (left, left + 0.8), 0.35, (bottom - 0.75, bottom - 0.2), STONE)

    def storey(self, shape: Shape, width: float, bays: int, zs: Points, door: int = -1) -> None:
        """With a door in the bay of that number."""
        middles = (np.arange(bays) + 0.5) * width / bays
        openings = [self.window(x, width / bays, zs) for x in middles]
        for at, window in enumerate(openings):
            if at == door:
                xs = middles[at] - 0.55, middles[at] + 0.55
                openings[at] = Opening(*xs, 0.1, 2.4, DOOR, self.dice.cell(DOOR))
                ledge(shape, (xs[0] - 0.2, xs[1] + 0.2), 0.4, (2.5, 2.65), self.dressing)
            else:
                self.dress(shape, window)
        pierced(shape, (0, width), zs, openings, WALL, self.depth)

    def side(self, shape: Shape, width: float, levels: list[float], bays: int) -> None:
        """A plainer face, whose windows lie on the wall."""
        for zs in pairwise(levels):
            shape.panel("+y", 0, (0, width), zs, WALL)
            for bay in range(bays * (zs[1] - zs[0] > 2)):
                window = self.window((bay + 0.5) * width / bays, min(width / bays, 3.2), zs)
                uvs = in_cell(WINDOW, window.cell)
                shape.panel("+y", 0.02, window[:2], window[2:4], window.filling, uvs)


def style_of(dice: Dice, modern: bool) -> Style:
    chances = {"sills": 0.85, "lintels": 0.5, "hoods": 0.2, "shutters": 0.1, "balconies": 0.14}
    if modern:
        chances = {"sills": 0.2, "balconies": 0.25}
    return Style(
        dice,
        share=dice.between(0.55, 0.94) if modern else dice.between(0.36, 0.58),
        sill_m=dice.between(0.3 if modern else 0.65, 1.0),
        head_m=dice.between(0.3, 0.6),
        depth=dice.between(0.1, 0.3),
        row=dice.pick(range(5, 8) if modern else range(6)),
        dressing=dice.pick((STONE, TRIM, TRIM, WALL._replace(colour=grey(0.6)))),
        ornaments=tuple(name for name, chance in chances.items() if dice.chance(chance)),
    )
