"""Trees, bushes and hedges. Foliage is cut-out cards, so the sky shows through it."""

import numpy as np

from framegate.renderer.data.library import TWO_SIDED
from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Points,
    Shape,
    at_one_level,
    cross,
    grey,
    in_cell,
    unit,
)
from framegate.renderer.models.textures.painting import from_sheet

BARK = Material((0.085, 0.068, 0.05), texture="bark")
THICKET = Material(grey(0.45), "foliage", tile_m=0.8)
LEAVES = from_sheet("sprays", "foliage")._replace(colour=grey(1.7), cut_out=True)
TWIGS = from_sheet("twigs", None)._replace(colour=(0.12, 0.09, 0.065), cut_out=True)

_CARD = np.array([(-0.5, 0), (0.5, 0), (0.5, 1), (-0.5, 1)])
_CROWN_ROOM = 0.4
_HEADROOM_M = 2.4


def cards(
    shape: Shape, dice: Dice, roots: Array, ways: Array, outward: Array, material: Material
) -> None:
    """Sprays that grow from their roots, as long as their ways. They are lit as the crown is."""
    count = len(roots)
    aside = cross(ways, unit(cross(ways, cross(outward + dice.offsets(count, 3), ways))))
    corners = roots[:, None] + aside[:, None] * _CARD[:, :1] + ways[:, None] * _CARD[:, 1:]
    corners[..., 2] = np.maximum(corners[..., 2], 0.0)
    cells = np.floor(2 * dice.fractions(count, 1, 1)) * (1, 0) + (0, dice.pick((0, 1)))
    uvs = in_cell(material, cells, _CARD * (1, -1) + (0.5, 1)).reshape(-1, 2)
    normals = unit(unit(outward).repeat(4, 0) + 0.5 * dice.offsets(4 * count, 3) + (0, 0, 0.35))
    numbers = (4 * np.arange(count)[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3)
    shape.add(corners.reshape(-1, 3), normals, uvs, numbers, material, TWO_SIDED)


def clump(
    shape: Shape, dice: Dice, middle: Points, radii: Points, count: int, size: float, of: Material
) -> None:
    """Cards all over an ellipsoid."""
    outward = unit(dice.offsets(count, 3))
    ways = size * unit(0.7 * outward + dice.offsets(count, 3) + (0, 0, 0.4))
    cards(shape, dice, middle + outward * radii - ways / 2, ways, outward, of)


def _branch(
    shape: Shape, dice: Dice, start: Array, way: Array, radius: float, forks: tuple[int, ...]
) -> list[tuple[Array, Array]]:
    """Returns the ends of it and of all that grows from it, with the way that each points."""
    size = float(np.sqrt(sum(way * way)))
    knee, end = start + way / 2 + 0.08 * size * dice.offsets(3), start + way
    path, radii = np.array([start, knee, end]), radius * np.array([1, 0.8, 0.6])
    rings = slice(None, None, 1 if forks else 2)
    shape.tube(path[rings], radii[rings], 2 + max(len(forks), 1), BARK)
    tips = [(end, unit(way))] * (len(forks) < 2)
    for fork in range(forks[0] if forks else 0):
        onward = unit(unit(way) + (0.85 if fork else 0.35) * unit(dice.offsets(3)) + (0, 0, 0.2))
        root, reach = knee if fork > 1 else end, size * dice.between(0.6, 0.85)
        tips += _branch(shape, dice, root, onward * reach, 0.52 * radius, forks[1:])
    return tips


def _broadleaf(dice: Dice, foliage: Material, sprays: int) -> list[Mesh]:
    size, spread = dice.between(1.5, 3.3), dice.between(0.35, 1.0)
    radius, trunk_m = size * dice.between(0.07, 0.12), dice.between(2.8, 3.8)

    def build(shape: Shape) -> None:
        fork = np.array([*0.15 * dice.offsets(2), trunk_m])
        shape.tube([(0, 0, 0), (0, 0, 0.5), fork], radius * np.array([1.3, 1, 0.85]), 8, BARK)
        tips = []
        for x, y in ((0, 0), (1, 0.3), (-0.3, 1), (-1, -0.3), (0.3, -1)):
            way = unit(spread * (np.array([x, y, 0]) + 0.3 * dice.offsets(3)) + (0, 0, 0.8))
            reach = size * (1 if x or y else 1.3)
            tips += _branch(shape, dice, fork - (0, 0, 0.2), way * reach, 0.6 * radius, (3, 2))
        roots, ways = (np.repeat(each, sprays, axis=0) for each in zip(*tips, strict=True))
        ways = (0.9 + 0.6 * size) * unit(ways + 0.9 * dice.offsets(len(ways), 3))
        roots -= 0.3 * ways
        roots[:, 2] = np.maximum(
            roots[:, 2], _HEADROOM_M + 0.5 + 0.3 * size - ways[:, 2].clip(None, 0)
        )
        cards(shape, dice, roots, ways, roots - fork - (0, 0, size), foliage)

    return [Mesh("vegetation", at_one_level(build), overhead_room=_CROWN_ROOM)]


def tree(dice: Dice) -> list[Mesh]:
    return _broadleaf(dice, LEAVES, dice.pick((2, 3, 3)))


def bare_tree(dice: Dice) -> list[Mesh]:
    return _broadleaf(dice, TWIGS, dice.pick((2, 3, 3)))


def conifer(dice: Dice) -> list[Mesh]:
    height, count = dice.between(6, 14), 110
    radius, dark = height * dice.between(0.14, 0.26), LEAVES._replace(colour=(0.6, 0.8, 0.75))

    def build(shape: Shape) -> None:
        core = [(0, 0, z) for z in (0.8, 1.8, 0.92 * height)]
        shape.tube(core, (0.2, 0.62 * radius, 0.02), 7, THICKET._replace(colour=grey(0.2)))
        shape.tube([(0, 0, 0), core[1]], 0.2, 6, BARK)
        down, outward = np.sqrt(dice.fractions(count, 1)), unit(dice.offsets(count, 3) * (1, 1, 0))
        roots = outward * down * 0.4 * radius + (0, 0, 1) * (height - 1 - down * (height - 2.2))
        ways = unit(outward + (0, 0, 1) * (1.4 - 1.6 * down)) * (1 + 0.7 * radius * down)
        cards(shape, dice, roots, ways, outward, dark)

    return [Mesh("vegetation", at_one_level(build), overhead_room=_CROWN_ROOM)]


def bush(dice: Dice) -> list[Mesh]:
    """Round, or as tall and slim as a person."""
    radius = dice.between(0.3, 0.9)
    radii = np.array([radius, radius, dice.between(0.5, 1.2)])
    middle = radii * (0, 0, 0.9)

    def build(shape: Shape) -> None:
        shape.ball(middle, 0.8 * radii, 6, THICKET)
        clump(shape, dice, middle, 0.8 * radii, 40, 0.4 + 0.5 * radius, LEAVES)

    return [Mesh("vegetation", at_one_level(build))]


def hedge(dice: Dice) -> list[Mesh]:
    length, height = dice.between(3, 7), dice.between(0.9, 2.4)

    def build(shape: Shape) -> None:
        shape.box((0, length), (-0.3, 0.3), (0, height - 0.15), THICKET, but="-z")
        for x in np.arange(0.5, length, 0.8):
            clump(shape, dice, (x, 0, 0.55 * height), (0.6, 0.36, 0.45 * height), 14, 0.9, LEAVES)

    return [Mesh("vegetation", at_one_level(build))]
