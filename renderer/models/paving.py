"""The ground: terrain, roads, pavements, what is painted on them, and plain slabs."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from framegate.renderer.data.library import LEVELS
from framegate.renderer.models.shapes import Dice, Material, Mesh, Shape, grey
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.spec.constants import GROUND_HALF_SIDE_M

_ASPHALT = Material(paint="road", gloss=0.06, tile_m=6.0)
_PAVING = Material(paint="pavement", gloss=0.03, tile_m=3.0)
_KERB = Material(grey(1.3), "pavement", "kerb", tile_m=2.0)
_MARKING = Material(paint="marking", tile_m=3.0)
_YELLOW = _MARKING._replace(colour=(0.9, 0.62, 0.12))
_LINE_LENGTH_M = 420.0

_TERRAIN, _ROAD, _PATCH, _COVER, _LINE, _ARROW, _SIDE_ROAD, _ZEBRA = range(8)  # layers


def _flat(shape: Shape, layer: int, label: str = "road", stretches: bool = False) -> list[Mesh]:
    return [Mesh(label, [shape] * LEVELS, layer, stretches, casts_shadow=False)]


def _sheet(xs: tuple[float, float], ys: tuple[float, float], material: Material) -> Shape:
    shape = Shape()
    shape.slab(xs, ys, 0, material)
    return shape


def terrain(_: Dice) -> list[Mesh]:
    side = (-GROUND_HALF_SIDE_M, GROUND_HALF_SIDE_M)
    return _flat(_sheet(side, side, Material(paint="terrain", tile_m=5.0)), _TERRAIN, "terrain")


def hillside(dice: Dice) -> list[Mesh]:
    """The terrain, for tilting. It hides a sun that is below it."""
    (mesh,) = terrain(dice)
    shape = mesh.levels[0]
    shape.faces = [(corners, material, True) for corners, material, _ in shape.faces]
    return [replace(mesh, casts_shadow=True)]


def floor(_: Dice) -> list[Mesh]:
    return _flat(_sheet((-0.5, 0.5), (-0.5, 0.5), _ASPHALT), _ROAD, stretches=True)


def slab(label: str, material: Material) -> Callable[[Dice], list[Mesh]]:
    """A unit cube from the origin, to be made thin along z. Its texture repeats along x and y."""

    def build(_: Dice) -> list[Mesh]:
        shape = Shape()
        shape.box((0, 1), (0, 1), (0, 1), material)
        for rows in shape.vertices:
            rows[:, 6:8] = rows[:, :2] / material.tile_m
        return [Mesh(label, [shape] * LEVELS, stretches=True)]

    return build


def road(_: Dice) -> list[Mesh]:
    return _flat(_sheet((0, 1), (-0.5, 0.5), _ASPHALT), _ROAD, stretches=True)


def side_road(_: Dice) -> list[Mesh]:
    return _flat(_sheet((-0.5, 0.5), (-0.5, 0.5), _ASPHALT), _SIDE_ROAD, stretches=True)


def pavement(_: Dice) -> list[Mesh]:
    """A unit block, with kerbstones along both sides."""
    shape, edge = Shape(), 0.45
    shape.slab((0, 1), (-edge, edge), 1, _PAVING)
    for ys in ((-0.5, -edge), (edge, 0.5)):
        shape.slab((0, 1), ys, 1, _KERB)
    face = _KERB._replace(colour=grey(0.8))
    outline = np.array([(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5), (0, -0.5)])
    for start, end in itertools.pairwise(outline):
        corners = np.array([(*start, 0), (*end, 0), (*end, 1), (*start, 1)])
        shape.polygon(corners, face, corners[:, :2] / face.tile_m)
    return [Mesh("sidewalk", [shape] * LEVELS, stretches=True)]


def line(
    offsets: tuple[float, ...], dash_m: float = 0, yellow: bool = False
) -> Callable[[Dice], list[Mesh]]:
    def build(_: Dice) -> list[Mesh]:
        shape, starts = Shape(), np.arange(0, _LINE_LENGTH_M, 2.5 * dash_m or _LINE_LENGTH_M)
        for y in offsets:
            for x in starts:
                xs = (x, x + (dash_m or _LINE_LENGTH_M))
                shape.slab(xs, (y - 0.055, y + 0.055), 0, _YELLOW if yellow else _MARKING)
        return _flat(shape, _LINE)

    return build


def zebra(_: Dice) -> list[Mesh]:
    shape, stripes = Shape(), 9
    for stripe in range(stripes):
        y = (stripe + 0.25) / stripes - 0.5
        shape.slab((-1.6, 1.6), (y, y + 0.5 / stripes), 0, _MARKING)
    return _flat(shape, _ZEBRA, stretches=True)


def patch(dice: Dice) -> list[Mesh]:
    """A repair in other asphalt."""
    mended = _ASPHALT._replace(colour=grey(dice.between(0.07, 0.17)), paint=None, texture="asphalt")
    return _flat(_sheet((0, dice.between(1, 9)), (0, dice.between(0.4, 1.8)), mended), _PATCH)


def manhole(dice: Dice) -> list[Mesh]:
    shape, sides = Shape(), dice.pick((4, 10))
    sin, cos = sin_cos((np.arange(sides) + 0.5) * 360 / sides)
    iron = Material(grey(dice.between(0.04, 0.12)), texture="checks", gloss=0.2)
    corners = np.stack([cos, sin, 0 * sin], 1) * 0.38
    shape.polygon(corners, iron, corners[:, :2])
    return _flat(shape, _COVER)


def arrow(dice: Dice) -> list[Mesh]:
    """An arrow, a stop line or hatching."""
    shape, kind = Shape(), dice.pick(("arrow", "arrow", "stop", "hatching"))
    if kind == "arrow":
        shape.slab((0, 2.8), (-0.08, 0.08), 0, _MARKING)
        shape.polygon([(2.8, -0.35, 0), (4.4, 0, 0), (2.8, 0.35, 0)], _MARKING)
    elif kind == "stop":
        shape.slab((0, 0.35), (-1.2, 1.2), 0, _MARKING)
    else:
        for x in range(0, 10, 2):
            shape.polygon(
                [(x, -0.6, 0), (x + 0.3, -0.6, 0), (x + 1.5, 0.6, 0), (x + 1.2, 0.6, 0)], _MARKING
            )
    return _flat(shape, _ARROW)
