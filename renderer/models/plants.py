"""Trees, bushes and hedges. Foliage is loose triangles, so the sky shows through it."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Points,
    Shape,
    at_each_level,
    cross,
    grey,
    unit,
)

_BARK = Material((0.1, 0.075, 0.05), texture="bark")
_TWIG = Material((0.07, 0.05, 0.035))
_LEAVES = tuple(Material(grey(shade), "foliage") for shade in (0.55, 1.0, 1.6))


def _scatter(shape: Shape, corners: Array, normals: Array, material: Material) -> None:
    """Loose triangles (n, 3, 3), seen from both sides, as one surface."""
    uvs = np.tile([(0, 0), (0.5, 0), (0.2, 0.5)], (len(corners), 1)) + corners[:, 0, :2].repeat(
        3, 0
    )
    numbers = np.arange(3 * len(corners)).reshape(-1, 3)
    shape.add(corners.reshape(-1, 3), normals.repeat(3, 0), uvs, numbers, material, two_sided=True)


def _foliage(
    shape: Shape, dice: Dice, clumps: Array, spread: Points, count: int, size: float
) -> None:
    """Leaves about each clump, lit partly as the clump's ball and partly as they happen to lie."""
    offsets = unit(dice.fractions(count, 3) - 0.5) * (0.5 + dice.fractions(count, 1) / 2)
    centres = clumps[np.arange(count) * len(clumps) // count] + offsets * spread
    corners = centres[:, None] + unit(dice.fractions(count, 3, 3) - 0.5) * size
    corners[..., 2] = np.maximum(corners[..., 2], 0.0)
    normals = unit(offsets + dice.fractions(count, 3) - (0.5, 0.5, 0.1))
    for shade, material in enumerate(_LEAVES):
        _scatter(shape, corners[shade::3], normals[shade::3], material)


class _Branches:
    def __init__(self, dice: Dice) -> None:
        self.trunk_m, self.radius = dice.between(2.6, 3.6), dice.between(0.1, 0.24)
        self.fork = np.array([dice.between(-0.1, 0.1), dice.between(-0.1, 0.1), self.trunk_m])
        width, rise = dice.between(0.7, 1.3), dice.between(1.6, 2.8)
        self.limbs = self.fork + (dice.fractions(6, 3) * (2, 2, 0.8) - (1, 1, -0.5)) * (
            width,
            width,
            rise,
        )
        self.starts = self.limbs.repeat(4, 0)
        self.tips = self.starts + (dice.fractions(24, 3) * 2 - (1, 1, 0.5)) * (
            width * 0.8,
            width * 0.8,
            rise * 0.6,
        )

    def build(self, shape: Shape, level: int, boughs: bool) -> None:
        trunk = [(0, 0, 0), (0, 0, 0.4), self.fork]
        shape.tube(trunk, self.radius * np.array([1.25, 1, 0.8]), (8, 5, 4)[level], _BARK)
        for limb in self.limbs[: 6 if boughs or level < 2 else 0]:
            shape.tube(
                [self.fork - (0, 0, 0.2), limb],
                (0.55 * self.radius, 0.25 * self.radius),
                4 - (level > 0),
                _BARK,
            )
        if boughs and level < 2:
            for start, tip in zip(self.starts, self.tips, strict=True):
                shape.tube([start, tip], (0.25 * self.radius, 0.015), 3, _TWIG)


def tree(dice: Dice) -> list[Mesh]:
    branches = _Branches(dice)

    def build(shape: Shape, level: int) -> None:
        branches.build(shape, level, boughs=False)
        _foliage(shape, dice, branches.tips, 0.65, (1100, 420, 90)[level], (0.3, 0.48, 0.95)[level])

    return [Mesh("vegetation", at_each_level(build))]


def bare_tree(dice: Dice) -> list[Mesh]:
    branches = _Branches(dice)

    def build(shape: Shape, level: int) -> None:
        branches.build(shape, level, boughs=True)
        each = (16, 8, 3)[level]
        starts, tips = branches.starts.repeat(each, 0), branches.tips.repeat(each, 0)
        roots = starts + (tips - starts) * (0.2 + 0.8 * dice.fractions(len(tips), 1))
        reach = unit(unit(tips - branches.fork) + 1.8 * (dice.fractions(len(tips), 3) - 0.5))
        half = unit(cross(reach, dice.fractions(len(tips), 3) - 0.5)) * (0.018, 0.034, 0.09)[level]
        _scatter(
            shape, np.stack([roots - half, roots + half, roots + 1.2 * reach], 1), reach, _TWIG
        )

    return [Mesh("vegetation", at_each_level(build))]


def bush(dice: Dice) -> list[Mesh]:
    """Round, or as tall and slim as a person."""
    radius = dice.between(0.3, 0.9)
    radii = np.array([radius, radius, dice.between(0.5, 1.2)])
    centre = np.array([[0, 0, radii[2]]])

    def build(shape: Shape, level: int) -> None:
        shape.ball(centre[0], radii * (0.8, 0.8, 1), (7, 5, 4)[level], _LEAVES[0])
        _foliage(shape, dice, centre, radii * 1.1, (240, 90, 24)[level], (0.15, 0.22, 0.35)[level])

    return [Mesh("vegetation", at_each_level(build))]


def hedge(dice: Dice) -> list[Mesh]:
    length, height = dice.between(3, 7), dice.between(0.9, 2.1)
    clumps = dice.fractions(60, 3) * (length, 0.7, height * 0.9) + (0, -0.35, height * 0.1)

    def build(shape: Shape, level: int) -> None:
        shape.box((0, length), (-0.3, 0.3), (0, height - 0.1), _LEAVES[0])
        _foliage(shape, dice, clumps, 0.22, (480, 180, 36)[level], (0.17, 0.25, 0.35)[level])

    return [Mesh("vegetation", at_each_level(build))]
