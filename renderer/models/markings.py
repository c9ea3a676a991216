"""What is painted on the road, or set into it."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from framegate.renderer.models.paving import ARROW, ASPHALT, COVER, LINE, PATCH, ZEBRA, flat, sheet
from framegate.renderer.models.shapes import Dice, Material, Mesh, Points, Shape, grey
from framegate.renderer.numeric.exact import sin_cos

_PAINT = Material(paint="marking", tile_m=3.0)
_YELLOW = _PAINT._replace(colour=(0.9, 0.62, 0.12))
_HALF_LINE_M = 0.055
_DASH_SHARE = 0.4


def line(offsets: tuple[float, ...], yellow: bool = False) -> Callable[[Dice], list[Mesh]]:
    """A unit long."""

    def build(_: Dice) -> list[Mesh]:
        shape, paint = Shape(), _YELLOW if yellow else _PAINT
        for y in offsets:
            shape.slab((0, 1), (y - _HALF_LINE_M, y + _HALF_LINE_M), 0, paint)
        return flat(shape, LINE, stretches=True)

    return build


def dashed_line(dice: Dice) -> list[Mesh]:
    """A unit long, with one dash more than its variant's number."""
    shape, count = Shape(), dice.variant + 1
    for dash in range(count):
        xs = dash / count, (dash + _DASH_SHARE) / count
        shape.slab(xs, (-_HALF_LINE_M, _HALF_LINE_M), 0, _PAINT)
    return flat(shape, LINE, stretches=True)


def zebra(_: Dice) -> list[Mesh]:
    """Over half a road, from y = 0 to 1."""
    shape, stripes = Shape(), 4
    for stripe in range(stripes):
        shape.slab((-1.6, 1.6), ((stripe + 0.25) / stripes, (stripe + 0.75) / stripes), 0, _PAINT)
    return flat(shape, ZEBRA, stretches=True)


def patch(dice: Dice) -> list[Mesh]:
    """A repair in other asphalt."""
    mended = ASPHALT._replace(colour=grey(dice.between(0.55, 1.3)), cells=(1, 1))
    return flat(sheet((0, dice.between(1, 9)), (0, dice.between(0.3, 1.8)), mended), PATCH)


def manhole(dice: Dice) -> list[Mesh]:
    shape, sides = Shape(), dice.pick((4, 10))
    sin, cos = sin_cos((np.arange(sides) + 0.5) * 360 / sides)
    iron = Material(grey(dice.between(0.04, 0.12)), texture="checks", gloss=0.2)
    corners = np.stack([cos, sin, 0 * sin], 1) * 0.38
    shape.polygon(corners, iron, corners[:, :2])
    return flat(shape, COVER)


def _strokes(shape: Shape, points: Points, paint: Material = _PAINT) -> None:
    """Each goes further along x."""
    for (x, y), (to_x, to_y) in pairwise(points):
        ends = (x, y - 0.06), (to_x, to_y - 0.06), (to_x, to_y + 0.06), (x, y + 0.06)
        shape.polygon([(*end, 0) for end in ends], paint)


def arrow(dice: Dice) -> list[Mesh]:
    """An arrow, a line to stop or to give way at, hatching, a zigzag or a cycle lane."""
    kinds = ("arrow", "stop", "hatching", "give way", "arrow", "zigzag", "cycle lane", "bus stop")
    shape, kind = Shape(), kinds[dice.variant % len(kinds)]
    if kind == "arrow":
        shape.slab((0, 2.8), (-0.08, 0.08), 0, _PAINT)
        shape.polygon([(2.8, -0.35, 0), (4.4, 0, 0), (2.8, 0.35, 0)], _PAINT)
    elif kind == "stop":
        shape.slab((0, 0.35), (-1.2, 1.2), 0, _PAINT)
    elif kind == "hatching":
        for x in range(0, 10, 2):
            corners = [(x, -0.6, 0), (x + 0.3, -0.6, 0), (x + 1.5, 0.6, 0), (x + 1.2, 0.6, 0)]
            shape.polygon(corners, _PAINT)
    elif kind == "give way":
        for x, y in np.ndindex(2, 3):
            shape.slab((0.5 * x, 0.5 * x + 0.2), (0.9 * y, 0.9 * y + 0.6), 0, _PAINT)
    elif kind == "cycle lane":
        shape.slab((0, 12), (0, 1.2), 0, ASPHALT._replace(colour=(1.5, 0.8, 0.7)))
        shape.slab((0, 12), (1.2, 1.32), 0, _PAINT)
    else:
        zigzag = [(2 * n, 0.45 * (n % 2)) for n in range(7)]
        _strokes(shape, zigzag, _PAINT if kind == "zigzag" else _YELLOW)
    return flat(shape, ARROW)


def parking_bay(_: Dice) -> list[Mesh]:
    """The line between two, across the road's way."""
    return flat(sheet((0, 0.1), (0, 4.8), _PAINT), ARROW)
