"""Walls, fences and barriers. Each runs along x."""

import numpy as np

from framegate.renderer.models.buildings.facades import METAL, TRIM, WALL, railing
from framegate.renderer.models.shapes import Dice, Material, Mesh, Shape, at_one_level, grey

_STEEL = Material(grey(0.35), gloss=0.4)
_TIMBERS = ((0.2, 0.12, 0.06), (0.1, 0.07, 0.045), (0.25, 0.22, 0.18), (0.05, 0.09, 0.06))


def wall(dice: Dice) -> list[Mesh]:
    length, height = dice.between(4, 9), dice.pick((0.6, 1.0, 1.5, 2.0, 2.4, 3.0))

    def build(shape: Shape) -> None:
        shape.box((0, length), (-0.14, 0.14), (0, height), WALL, but="-z +z")
        shape.box((-0.4, 0), (-0.2, 0.2), (0, height + dice.pick((0.1, 0.35))), WALL, but="-z")
        shape.box((0, length), (-0.18, 0.18), (height, height + 0.08), dice.pick((TRIM, WALL)))

    return [Mesh("wall", at_one_level(build))]


def _posts(shape: Shape, length: float, height: float, half: float, material: Material) -> None:
    for x in np.linspace(0, length, round(length / 2) + 1):
        shape.box((x - half, x + half), (-half, half), (0, height), material, but="-z")


def _rails(shape: Shape, length: float, zs: list[float], tall: float, material: Material) -> None:
    for z in zs:
        shape.box((0, length), (-0.02, 0.02), (z - tall, z), material, but="-x +x")


def fence(dice: Dice) -> list[Mesh]:
    """Railings, palings, boards, wire mesh, or posts and rails."""
    kind = ("railings", "boards", "railings", "palings", "mesh", "rails")[dice.variant % 6]
    length, height = dice.between(3.5, 6), dice.between(1.0, 1.9)
    timber = Material(dice.pick(_TIMBERS))
    frame = METAL if kind in ("railings", "mesh") else timber
    pitch, bar = (0.15, 0.06) if kind == "palings" else (dice.between(0.1, 0.14), 0.02)

    def build(shape: Shape) -> None:
        _posts(shape, length, height + 0.06, 0.04, frame)
        rails = [height * n / 3 for n in (1, 2, 3)] if kind == "rails" else [0.2, height - 0.05]
        _rails(shape, length, rails, 0.12 if kind == "rails" else 0.05, frame)
        if kind == "boards":
            shape.box((0, length), (-0.03, 0.03), (0.05, height), timber._replace(texture="boards"))
        elif kind == "mesh":
            for z in np.arange(0.2, height - 0.3, 0.25):
                railing(shape, (0, length), 0, (z, z + 0.28))
        elif kind != "rails":
            for x in np.arange(1, int(length / pitch)) * pitch:
                shape.tube([(x, 0, 0.1), (x, 0, height)], [(1.3 * bar, 0.018)], 3, frame)

    return [Mesh("fence", at_one_level(build))]


def guard_rail(_: Dice) -> list[Mesh]:
    length = 8.0

    def build(shape: Shape) -> None:
        _posts(shape, length, 0.72, 0.05, _STEEL)
        for z in (0.5, 0.68):
            shape.tube([(0, 0, z), (length, 0, z)], [(0.1, 0.11)], 6, _STEEL)

    return [Mesh("fence", at_one_level(build))]
