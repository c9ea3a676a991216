"""Roofs, and what stands on them. Each covers x from 0 to its width, and y back from 0."""

import numpy as np

from framegate.renderer.models.buildings.facades import DARK, METAL, TRIM, WALL, WINDOW
from framegate.renderer.models.shapes import Dice, Material, Points, Shape, in_cell, length

_COLOURS = ((0.06, 0.065, 0.08), (0.1, 0.1, 0.11), (0.22, 0.085, 0.05), (0.13, 0.08, 0.055))
_POT = Material((0.35, 0.16, 0.08))
_EAVES_M = 0.3


def _slope(shape: Shape, corners: Points, slates: Material) -> None:
    """Its first edge is its eaves."""
    corners = np.asarray(corners, float)
    along = int(abs(corners[1, 0] - corners[0, 0]) < abs(corners[1, 1] - corners[0, 1]))
    rise = np.delete(corners - corners[0], along, axis=1)
    uvs = np.column_stack([corners[:, along], length(np.insert(rise, 0, 0, axis=1))])
    shape.sheet(corners, slates, uvs / 4)


def pitched(
    shape: Shape, width: float, depth: float, rise: float, hip: float, slates: Material
) -> None:
    """With its ridge along x, and its eaves at z = 0. A hip of 0 leaves gables."""
    out = _EAVES_M * bool(hip)
    (left, right), (front, back) = (-out, width + out), (_EAVES_M, -depth - _EAVES_M)
    ridge = [(hip, -depth / 2, rise), (width - hip, -depth / 2, rise)]
    _slope(shape, [(right, front, 0), (left, front, 0), *ridge], slates)
    _slope(shape, [(left, back, 0), (right, back, 0), *ridge[::-1]], slates)
    for end in ([(left, front, 0), (left, back, 0), ridge[0]],
                [(right, back, 0), (right, front, 0), ridge[1]]):  # fmt: skip
        if hip:
            _slope(shape, end, slates)
        else:
            shape.polygon(end, WALL)
    shape.box((left, right), (back, front + 0.08), (-0.12, 0), DARK, but="+z")


def _chimney(shape: Shape, dice: Dice, x: float, y: float, top: float) -> None:
    half = dice.between(0.35, 0.8)
    shape.box((x - 0.28, x + 0.28), (y - half, y + half), (0, top), WALL, but="-z")
    for pot in np.arange(0.2 - half, half - 0.1, 0.4):
        shape.tube([(x, y + pot, top), (x, y + pot, top + dice.between(0.3, 0.6))], 0.11, 4, _POT)
    if dice.chance(0.4):  # an aerial
        shape.tube([(x, y, top), (x, y, top + 1.6), (x + 0.7, y, top + 1.65)], 0.025, 3, DARK)


def _dormer(shape: Shape, dice: Dice, x: float, slates: Material) -> None:
    shape.box((x - 0.65, x + 0.65), (-3, -0.6), (0.3, 1.7), TRIM, but="-y -z +z")
    uvs = in_cell(WINDOW, dice.cell(WINDOW))
    shape.panel("+y", -0.58, (x - 0.5, x + 0.5), (0.6, 1.6), WINDOW, uvs)
    with shape.moved((x - 0.5, -3.2, 1.7), 90):
        pitched(shape, 2.65, 1.0, 0.5, 0, slates)


def cover(shape: Shape, dice: Dice, kind: str, width: float, depth: float) -> None:
    """From z = 0 up."""
    slates, rise = Material(dice.pick(_COLOURS), texture="slates", gloss=0.1), dice.between(2.2, 4)
    if kind == "flat":
        shape.box((-0.1, width + 0.1), (-depth - 0.1, 0.15), (0, 0.25), dice.pick((TRIM, DARK)))
        for x, y, size in dice.fractions(dice.pick(range(4)), 3) * (width - 3, depth - 3, 2):
            plant = (x, x + 1 + size), (-y - 2.5, -y - 0.5), (0, dice.between(1, 2.6))
            shape.box(*plant, dice.pick((WALL, METAL)), but="-z")
        return
    if kind == "gables":
        count = max(round(width / 6), 1)
        for x in np.arange(count) * width / count:
            with shape.moved((x, -depth, 0), 90):
                pitched(shape, depth, width / count, rise, 0, slates)
    else:
        pitched(shape, width, depth, rise, min(depth, width - 1) / 2 * (kind == "hipped"), slates)
    for x in np.arange(1.6, width - 1.2, 3) if kind == "pitched" and dice.chance(0.4) else ():
        _dormer(shape, dice, x, slates)
    for x in (0.3, width / 2, width - 0.3):
        if dice.chance(0.5):
            _chimney(
                shape, dice, x, -depth * dice.between(0.25, 0.5), rise + dice.between(0.3, 1.2)
            )
