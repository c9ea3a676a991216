"""Trucks and buses."""

import numpy as np

from framegate.renderer.models.shapes import Dice, Material, Mesh, Shape, grey, in_cell
from framegate.renderer.models.textures.painting import from_sheet
from framegate.renderer.models.vehicles.bodies import (
    GRILLE,
    HEADLAMP,
    NOSE,
    NOSE_CORNER,
    NOSE_SIDE,
    PLASTIC,
    QUARTER,
    RUBBER,
    TAIL,
    TAIL_CORNER,
    TAIL_LAMP,
    TAIL_SIDE,
    WINDOW,
    WINDSCREEN,
    WING,
    Body,
    Outline,
    Patch,
)
from framegate.renderer.models.vehicles.cars import LIVERY
from framegate.renderer.models.writing import number_plate, write

_POSTER = from_sheet("posters")._replace(gloss=0.4)
_CARGO = from_sheet("liveries")._replace(gloss=0.3)
_STEEL = Material(grey(0.25), gloss=0.4)

# The outlines, from the bottom.
_FLOOR, _BUMPER, _LAMPS, _WAIST, _GLASS, _BAND, _UPPER_WAIST, _UPPER_GLASS = range(8)


def _box(dice: Dice, xs: tuple[float, float], half: float, heights: list[float]) -> list[Outline]:
    """Upright to its waist, and then leaning in a little to a rounded roof."""
    (tail, nose), corner, rake = xs, dice.between(0.15, 0.35), dice.between(0.03, 0.14)
    over = np.maximum(np.array(heights) - heights[_WAIST], 0)
    outlines = [
        Outline(z, tail + 0.02 * up, nose - rake * up, half - 0.03 * up, 0, corner)
        for z, up in zip(heights, over, strict=True)
    ]
    z, tail, nose, half, *_ = outlines[-1]
    return [*outlines, Outline(z + 0.12, tail + 0.2, nose - 0.25, half - 0.22, 0, corner)]


def _front() -> list[Patch]:
    return [
        Patch((_WAIST, _GLASS), (NOSE, NOSE_CORNER), WINDSCREEN),
        Patch((_BUMPER, _LAMPS), (NOSE_SIDE, NOSE_CORNER), HEADLAMP),
        Patch((_FLOOR, _BUMPER), (NOSE, WING), PLASTIC),
    ]


def bus(dice: Dice) -> list[Mesh]:
    """A single decker, a double decker or a coach."""
    kind, length = ("single", "double", "coach")[dice.variant % 3], dice.between(9.5, 12)
    heights = [0.3, 0.62, 0.88, *((1.7, 2.9, 3.3) if kind == "coach" else (1.3, 2.35, 2.8))]
    heights += [3.0, 3.8, 4.15] * (kind == "double")
    outlines, pillars = _box(dice, (0, length), 1.26, heights), np.arange(1, 7) / 7
    axles = 0.27 * length, length - 2.3
    body = Body(dice, outlines, _WAIST, pillars.tolist(), 0.49, axles, LIVERY, heights[-1])
    lower, upper, back = (_WAIST, _GLASS), (_UPPER_WAIST, _UPPER_GLASS), (TAIL_SIDE, TAIL)
    body.plates_at = 0.7, 0.42
    body.patches = [
        *_front(),
        *body.panes(lower),
        Patch((_GLASS, _BAND), (NOSE, NOSE_SIDE), PLASTIC),
        Patch((_BUMPER, _WAIST), (QUARTER, TAIL_CORNER), TAIL_LAMP),
        Patch((_FLOOR, _BUMPER), (QUARTER, TAIL), PLASTIC),
        Patch((_LAMPS, _WAIST), back, GRILLE),
        Patch(lower, back, WINDOW),
    ]
    if kind == "double":
        body.patches += [*body.panes(upper), Patch(upper, (NOSE, NOSE_CORNER), WINDOW)]
        body.patches += [Patch(upper, back, WINDOW)]
    mesh, band = body.mesh("bus"), (heights[_GLASS] + 0.08, heights[_BAND] - 0.06)
    for shape in mesh.levels:
        words = Dice("bus", dice.variant)
        write(shape, words, "+x", outlines[_GLASS].nose + 0.01, (-0.7, 0.7), band)
        write(shape, words, "-x", 0.0, (-0.7, 0.7), band)
        for facing, y in (("-y", -1.27), ("+y", 1.27)):
            write(shape, words, facing, y, (0.36 * length, 0.66 * length), (0.75, 1.2))
        door = (length - 1.6, length - 0.5), (0.4, heights[_WAIST])
        shape.panel(
            "-y" if dice.variant % 2 else "+y", -1.27 if dice.variant % 2 else 1.27, *door, WINDOW
        )
    return [mesh]


def _load(shape: Shape, dice: Dice, kind: str, length: float, half: float) -> None:
    top = {"box": dice.between(3, 3.9), "tipper": 2.2, "flatbed": 1.5, "tanker": 1.3}[kind]
    cargo = _CARGO._replace(colour=grey(dice.between(0.3, 0.8))) if kind == "box" else LIVERY
    shape.box((0, length), (-half, half), (1.1, top), cargo)
    if kind == "tanker":
        barrel = [(x, 0, 2.2) for x in (0, 0.15, 0.5, length - 0.3, length)]
        shape.tube(barrel, (0.3, 0.8, 1.05, 1.05, 0.6), 12, _STEEL, cap=True)
    for x in np.arange(0.2, length - 1.3, 1.5) if kind == "flatbed" else ():
        crate = Material(tuple(dice.between(0.1, 0.5) * np.array([1, 0.75, 0.5])), texture="boards")
        shape.box((x, x + 1.2), (-1, 1), (top, top + dice.between(0.3, 1.3)), crate, but="-z")
    if kind == "box":
        for facing, side in (("-y", -1), ("+y", 1)):
            y, uvs = side * (half + 0.01), in_cell(_POSTER, dice.cell(_POSTER))
            shape.panel(facing, y, (0.4, 1.8), (1.5, top - 0.3), _POSTER, uvs)
            write(shape, dice, facing, y, (2, length - 0.3), (top - 1.2, top - 0.5))
        write(shape, dice, "-x", -0.01, (-0.9, 0.9), (top - 0.8, top - 0.45))
        for y in (-0.6, 0, 0.6):
            shape.tube([(-0.02, y, 1.1), (-0.02, y, top)], 0.025, 3, _STEEL)


def truck(dice: Dice) -> list[Mesh]:
    kind = ("box", "tipper", "box", "flatbed", "box", "tanker")[dice.variant % 6]
    length, half, waist = dice.between(6, 9.5), dice.between(1.1, 1.25), dice.between(1.5, 1.9)
    outlines = _box(
        dice, (length - 1.9, length), half, [0.4, 0.7, 0.95, waist, waist + 0.75, waist + 0.95]
    )
    cab = Body(dice, outlines, _WAIST, [0.7], 0.47, (0.22 * length, length - 1.1), LIVERY, 3)
    cab.patches = [*_front(), *cab.panes((_WAIST, _GLASS), 1)]
    cab.patches += [Patch((_LAMPS, _WAIST), (NOSE, NOSE_SIDE), GRILLE)]
    cab.plates_at = 0.5, 0.5
    mesh = cab.mesh("truck")
    for shape in mesh.levels:
        _load(shape, Dice("truck", dice.variant), kind, length - 2, half)
        shape.box((0.15, length - 1.9), (0.25 - half, half - 0.25), (0.5, 1.1), RUBBER, but="+z")
        shape.box((0.02, 0.15), (-half, half), (0.55, 0.85), PLASTIC)
        number_plate(shape, "-x", 0.01, 0.65, (0.85, 0.7, 0.2))
        for side in (-1, 1):
            shape.panel("-x", 0.01, (side * half, side * (half - 0.4)), (0.62, 0.8), TAIL_LAMP)
            tank = [(x * length, side * (half - 0.3), 0.7) for x in (0.4, 0.58)]
            shape.tube(tank, 0.27, 6, _STEEL, cap=True)
    return [mesh]
