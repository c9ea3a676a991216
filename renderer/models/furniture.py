"""Poles, lamps, bins and the other upright things that a detector takes for people."""

import numpy as np

from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Shape,
    at_each_level,
    at_one_level,
    grey,
    in_cell,
)
from framegate.renderer.models.textures.painting import from_sheet

_METAL = Material(paint="metal", gloss=0.3)
_DARK = Material(grey(0.02), gloss=0.2)
_WHITE = Material(grey(0.75), gloss=0.2)
_WOOD = Material((0.2, 0.11, 0.05), texture="bark")
_LANTERN = Material((0.8, 0.7, 0.5), glow=40.0)
_POSTER = from_sheet("posters")._replace(gloss=0.3)
_WIRE_SPAN_M = 30.0
_SIDES = (8, 5, 4)


def _turned(label: str, profile: list[tuple[float, float]], material: Material) -> Mesh:
    """A solid of revolution from (height, radius) pairs."""

    def build(shape: Shape, level: int) -> None:
        path, radii = [(0, 0, z) for z, _ in profile], [radius for _, radius in profile]
        shape.tube(path, radii, _SIDES[level], material, cap=True)

    return Mesh(label, at_each_level(build))


def post(height: float, radius: float) -> Mesh:
    return _turned(
        "pole",
        [(0, 1.5 * radius), (1.0, 1.4 * radius), (1.1, radius), (height, 0.8 * radius)],
        _METAL,
    )


def pole(dice: Dice) -> list[Mesh]:
    return [post(dice.between(2.5, 7), dice.between(0.035, 0.08))]


def street_lamp(dice: Dice) -> list[Mesh]:
    height = dice.between(5, 10)
    reach = dice.pick((0.0, 0.5, 0.9, 1.6))
    mesh = post(height, dice.between(0.05, 0.09))
    for shape in mesh.levels:
        if reach:
            shape.tube(
                [(0, 0, height - 0.1), (0, reach / 2, height + 0.25), (0, reach, height + 0.3)],
                0.04,
                4,
                _METAL,
            )
            shape.box(
                (-0.14, 0.14), (reach - 0.1, reach + 0.6), (height + 0.27, height + 0.38), _METAL
            )
            shape.box(
                (-0.11, 0.11), (reach, reach + 0.55), (height + 0.17, height + 0.27), _LANTERN
            )
        else:
            shape.ball((0, 0, height + 0.2), (0.22, 0.22, 0.28), 6, _LANTERN)
    mesh.lamp = (0, reach + 0.3, height - 0.3)
    return [mesh]


def utility_pole(dice: Dice) -> list[Mesh]:
    """Its wires sag along x, to where the next pole would stand."""
    height, along = dice.between(7.5, 9), np.linspace(0, 1, 7)
    mesh = _turned("pole", [(0, 0.14), (height, 0.1)], _WOOD)
    for shape in mesh.levels:
        shape.box((-0.05, 0.05), (-0.7, 0.7), (height - 0.45, height - 0.35), _WOOD)

    def wires(shape: Shape) -> None:
        for y in (-0.6, 0.2, 0.6):
            z = height - 0.3 - dice.between(2, 4) * along * (1 - along)
            shape.tube(np.column_stack([along * _WIRE_SPAN_M, 0 * z + y, z]), 0.016, 3, _DARK)

    mesh.overhead_room = 0.01
    return [mesh, Mesh("static", at_one_level(wires), casts_shadow=False)]


def bollard(dice: Dice) -> list[Mesh]:
    height, radius = dice.between(0.7, 1.25), dice.between(0.05, 0.13)
    profile = [
        (0, 1.2 * radius),
        (0.8 * height, radius),
        (0.85 * height, 0.7 * radius),
        (0.93 * height, 1.1 * radius),
        (height, 0.4 * radius),
    ]
    mesh = _turned("pole", profile, _METAL)
    if dice.chance(0.4):
        for shape, sides in zip(mesh.levels, _SIDES, strict=True):
            shape.tube([(0, 0, 0.6 * height), (0, 0, 0.74 * height)], 1.15 * radius, sides, _WHITE)
    return [mesh]


def litter_bin(dice: Dice) -> list[Mesh]:
    """A bin or a pillar box."""
    height, radius = dice.between(0.85, 1.55), dice.between(0.2, 0.3)
    profile = [
        (0, 0.9 * radius),
        (0.85 * height, radius),
        (0.88 * height, 1.12 * radius),
        (height, 0.45 * radius),
    ]
    mesh = _turned("static", profile, _METAL)
    for shape, sides in zip(mesh.levels, _SIDES, strict=True):
        shape.tube([(0, 0, 0.68 * height), (0, 0, 0.79 * height)], 1.03 * radius, sides, _DARK)
    return [mesh]


def seat(shape: Shape, length: float) -> None:
    """A bench along x, which faces +y."""
    shape.box((0, length), (0, 0.45), (0.42, 0.47), _WOOD)
    for z in (0.58, 0.76):
        shape.box((0, length), (-0.04, 0), (z, z + 0.12), _WOOD)
    for x in (0.1, length - 0.16):
        shape.box((x, x + 0.06), (-0.09, -0.04), (0, 0.88), _METAL)
        shape.box((x, x + 0.06), (0.36, 0.42), (0, 0.42), _METAL)


def bench(dice: Dice) -> list[Mesh]:
    return [Mesh("static", at_one_level(lambda shape: seat(shape, dice.between(1.4, 2.0))))]


def stall(dice: Dice) -> list[Mesh]:
    """A market's table of goods, under a canopy."""
    length = dice.between(2, 3)
    cloth = Material(paint="board", texture=dice.pick(("stripes", "cloth")))

    def build(shape: Shape) -> None:
        shape.box((0, length), (0, 1), (0, 0.8), cloth, but="-z")
        for x, y, size in dice.fractions(9, 3) * (length - 0.4, 0.6, 0.3):
            goods = Material(
                tuple(0.05 + 0.5 * dice.fractions(3) * (1, 0.8, 0.4)), texture="leaves"
            )
            shape.box((x, x + 0.4), (y, y + 0.4), (0.8, 0.9 + size), goods, but="-z")
        for x, y in ((0, 0), (length, 0), (0, 1), (length, 1)):
            shape.tube([(x, y, 0), (x, y, 2.5 - 0.15 * y)], 0.025, 4, _METAL)
        roof = np.array(
            [(0, -0.1, 2.52), (length, -0.1, 2.52), (length, 1.6, 2.26), (0, 1.6, 2.26)]
        )
        shape.sheet(roof, cloth, roof[:, [1, 0]] / 3)

    return [Mesh("static", at_one_level(build))]


def billboard(dice: Dice) -> list[Mesh]:
    """A hoarding on legs, or a tall narrow totem."""
    half, bottom, tall = dice.pick(
        ((2.5, 2.3, 2.8), (0.6, 0.3, 3.6), (1.2, 0.5, 1.1), (0.5, 1.5, 2.2))
    )
    zs, uvs = (bottom, bottom + tall), in_cell(_POSTER, dice.cell(_POSTER))

    def build(shape: Shape) -> None:
        shape.box((-0.08, 0.08), (-half, half), zs, _METAL, but="-x +x")
        for side, facing in ((-1, "-x"), (1, "+x")):
            shape.panel(facing, side * 0.08, (-half, half), zs, _POSTER._replace(glow=2.0), uvs)
            shape.tube([(0, side * 0.8 * half, 0), (0, side * 0.8 * half, bottom)], 0.06, 4, _METAL)

    return [Mesh("static", at_one_level(build))]


def board(dice: Dice) -> list[Mesh]:
    """An advertisement on legs."""
    half, top, poster = dice.between(0.28, 0.6), dice.between(1.0, 2.1), _POSTER._replace(glow=1.5)

    def build(shape: Shape, _: int) -> None:
        shape.box((-0.05, 0.05), (-half, half), (0.3 * top, top), _METAL)
        for side, facing in ((-1, "-x"), (1, "+x")):
            shape.panel(
                facing,
                side * 0.06,
                (0.05 - half, half - 0.05),
                (0.3 * top + 0.05, top - 0.05),
                poster,
            )
            shape.box((-0.04, 0.04), (side * half, side * (half - 0.07)), (0, 0.3 * top), _METAL)

    return [Mesh("static", at_each_level(build))]


def cabinet(dice: Dice) -> list[Mesh]:
    """A junction box, a ticket machine or a kiosk."""
    x, y, top = dice.between(0.18, 0.6), dice.between(0.15, 0.4), dice.between(0.9, 2.1)

    def build(shape: Shape, _: int) -> None:
        shape.box((-x, x), (-y, y), (0, top), _METAL)
        shape.box((-x - 0.03, x + 0.03), (-y - 0.03, y + 0.03), (top, top + 0.06), _METAL)
        for facing, at, half in (("-x", -x - 0.01, y), ("+x", x + 0.01, y), ("+y", y + 0.01, x)):
            shape.panel(facing, at, (-0.7 * half, 0.7 * half), (0.6 * top, 0.9 * top), _POSTER)

    return [Mesh("static", at_each_level(build))]


def shelter(dice: Dice) -> list[Mesh]:
    length, poster = dice.between(2.5, 4), _POSTER._replace(glow=3.0)

    def build(shape: Shape, _: int) -> None:
        shape.box((-0.1, length + 0.1), (-0.1, 1.3), (2.3, 2.42), _METAL)
        shape.box((0.3, length - 0.3), (0.05, 0.35), (0.55, 0.6), _METAL)
        shape.box((length - 0.1, length), (0.08, 1.15), (0.25, 2.1), poster)
        for x, y in ((0, 0), (length / 2, 0), (length, 0), (0, 1.2), (length, 1.2)):
            shape.box((x - 0.04, x + 0.04), (y - 0.04, y + 0.04), (0, 2.3), _METAL)

    return [Mesh("static", at_each_level(build))]
