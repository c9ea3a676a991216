"""A house, a car and a tree of few triangles, for frames too small to show more."""

import numpy as np

from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Shape,
    at_one_level,
    grey,
    on_wheels,
    unit,
)

_WALL, _BODY = Material(paint="wall", tile_m=4.8), Material(paint="vehicle", gloss=0.8)
_GLASS, _DARK = Material(grey(0.04), gloss=0.9), Material(grey(0.02))
_ROOF, _BARK = Material((0.12, 0.08, 0.07)), Material((0.1, 0.075, 0.05))
_WHEEL_M = 0.32


def house(dice: Dice) -> list[Mesh]:
    bays, storeys = dice.pick((2, 3, 3, 4, 5)), dice.pick((2, 2, 3, 3, 4))
    width, depth, height = bays * dice.between(2.2, 3.2), dice.between(7, 11), 3.1 * storeys + 0.5
    rise = dice.between(0.2, 3.5)
    ridge = [(x, -depth / 2, height + rise) for x in (0, width)]

    def build(shape: Shape) -> None:
        shape.box((0, width), (-depth, 0), (0, height), _WALL, but="-z +z")
        shape.polygon([(width, 0, height), (0, 0, height), *ridge], _ROOF)
        shape.polygon([(0, -depth, height), (width, -depth, height), *ridge[::-1]], _ROOF)
        shape.polygon([(0, 0, height), (0, -depth, height), ridge[0]], _WALL)
        shape.polygon([(width, -depth, height), (width, 0, height), ridge[1]], _WALL)
        for z in 3.1 * np.arange(storeys) + 0.9:
            for x in (np.arange(bays) + 0.5) * width / bays:
                shape.panel("+y", 0.02, (x - 0.55, x + 0.55), (z, z + 1.6), _GLASS)
            for y in (-0.25 * depth, -0.75 * depth):
                for facing, x in (("-x", -0.02), ("+x", width + 0.02)):
                    shape.panel(facing, x, (y - 0.55, y + 0.55), (z, z + 1.6), _GLASS)

    return [Mesh("building", at_one_level(build))]


def car(dice: Dice, is_van: bool) -> list[Mesh]:
    length, half = dice.between(3.7, 4.7) + is_van, dice.between(0.83, 0.9) + 0.1 * is_van
    waist, roof = (1.15, dice.between(1.9, 2.5)) if is_van else (0.93, dice.between(1.4, 1.6))
    back, front = 0.05 if is_van else dice.between(0.1, 0.6), length - 0.9
    axles = 0.19 * length, length - 0.8

    def build(shape: Shape) -> None:
        shape.box((0, length), (-half, half), (0.2, waist), _BODY)
        low = np.array([(back, -1, 0), (front, -1, 0), (front, 1, 0), (back, 1, 0)])
        high = low * (1, half - 0.2, 1) + np.outer((0.1, -0.7, -0.7, 0.1), (1, 0, 0)) + (0, 0, roof)
        low = low * (1, half - 0.05, 1) + (0, 0, waist)
        for a, b in ((0, 1), (1, 2), (2, 3), (3, 0)):
            shape.polygon(
                [low[a], low[b], high[b], high[a]], _BODY if is_van and a != 1 else _GLASS
            )
        shape.polygon(high, _BODY)
        for joint, x in enumerate(axles, 1):
            for side in (-1, 1):
                with shape.on(joint):
                    axle = [(x, side * (half + y), _WHEEL_M) for y in (-0.22, 0.01)]
                    shape.tube(axle, _WHEEL_M, 8, _DARK, cap=True)

    skeleton = on_wheels([(x, 0, _WHEEL_M) for x in axles], _WHEEL_M)
    return [Mesh("car", at_one_level(build), skeleton=skeleton)]


def tree(dice: Dice) -> list[Mesh]:
    """Its leaves are loose triangles."""
    radii, count = np.array([*[dice.between(1.3, 2.2)] * 2, dice.between(1.6, 2.4)]), 200
    outward = unit(dice.offsets(count, 3))
    middles = outward * radii * (0.4 + 0.6 * dice.fractions(count, 1)) + (0, 0, 3.4 + radii[2])
    corners = (middles[:, None] + 0.7 * unit(dice.offsets(count, 3, 3))).reshape(-1, 3)

    def build(shape: Shape) -> None:
        shape.tube([(0, 0, 0), (0, 0, 4.5)], (0.22, 0.12), 5, _BARK)
        numbers, leaves = np.arange(3 * count).reshape(-1, 3), Material(paint="foliage")
        shape.add(corners, outward.repeat(3, 0), corners[:, :2], numbers, leaves, two_sided=True)

    return [Mesh("vegetation", at_one_level(build))]
