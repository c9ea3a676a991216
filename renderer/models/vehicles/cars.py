"""Cars and vans."""

from typing import NamedTuple

from framegate.renderer.models.shapes import Dice, Mesh
from framegate.renderer.models.textures.painting import from_sheet
from framegate.renderer.models.vehicles.bodies import (
    GRILLE,
    HEADLAMP,
    NOSE,
    NOSE_CORNER,
    NOSE_SIDE,
    PAINT,
    PLASTIC,
    QUARTER,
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
from framegate.renderer.models.writing import write

LIVERY = from_sheet("liveries", "vehicle")._replace(gloss=0.7)
_DOORS = PAINT._replace(texture="car_doors")

# The outlines, from the bottom.
_FLOOR, _SILL, _BUMPER, _LAMPS, _SHOULDER, _BONNET, _WAIST, _GLASS, _EAVES = range(9)


class _Kind(NamedTuple):
    """In metres."""

    length: float
    width: float
    waist: float
    roof: float
    bonnet: float
    boot: float
    rakes: tuple[float, float]  # how far the back window and the windscreen lean in
    wheel: float
    pillars: tuple[float, ...]


_CARS = {
    "city car": _Kind(3.55, 1.62, 0.93, 1.48, 0.65, 0.06, (0.28, 0.7), 0.28, (0.6,)),
    "hatchback": _Kind(4.05, 1.72, 0.94, 1.45, 0.85, 0.1, (0.5, 0.8), 0.3, (0.53,)),
    "saloon": _Kind(4.6, 1.78, 0.95, 1.42, 1.1, 0.55, (0.7, 0.8), 0.32, (0.52,)),
    "old hatchback": _Kind(3.85, 1.62, 0.88, 1.39, 0.95, 0.08, (0.42, 0.55), 0.28, (0.52,)),
    "estate": _Kind(4.65, 1.78, 0.95, 1.47, 1.1, 0.07, (0.35, 0.8), 0.32, (0.42, 0.74)),
    "off-roader": _Kind(4.5, 1.86, 1.12, 1.78, 1.05, 0.05, (0.2, 0.55), 0.37, (0.4, 0.72)),
    "people carrier": _Kind(4.4, 1.8, 1.03, 1.68, 0.6, 0.05, (0.22, 1.0), 0.32, (0.43, 0.74)),
    "coupe": _Kind(4.35, 1.8, 0.9, 1.32, 1.2, 0.35, (0.95, 0.85), 0.33, (0.64,)),
}


def _outlines(dice: Dice, kind: _Kind) -> list[Outline]:
    long, half, waist, roof = kind.length, kind.width / 2, kind.waist, kind.roof
    (back, front), corner = kind.rakes, dice.between(0.25, 0.55)
    floor, drop, cowl = 0.62 * kind.wheel, dice.between(0.05, 0.13), long - kind.bonnet
    bumper, lean = floor + 0.33, min(dice.between(0.15, 0.22), 0.3 * (roof - waist))
    shoulder, blunt = min(waist - 0.08, bumper + 0.5), dice.between(0.04, 0.16)
    glass = min(roof - 0.07, waist + 0.68)
    return [
        Outline(floor, 0.14, long - 0.12, half - 0.05, 0, corner),
        Outline(floor + 0.13, 0.02, long - 0.01, half - 0.005, 0, corner),
        Outline(bumper, 0, long, half, 0.03, corner),
        Outline(shoulder - dice.between(0.13, 0.2), 0.04, long - blunt / 2, half, drop, corner),
        Outline(shoulder, 0.06, long - blunt - 0.05, half - 0.02, drop, corner),
        Outline(waist - 0.015, 0.08 + kind.boot / 6, long - blunt - 0.3, half - 0.05, drop, corner),
        Outline(waist + 0.02, kind.boot + 0.05, cowl, half - 0.08, 0.03, 0.3),
        Outline(glass, kind.boot + back, cowl - front, half - 0.06 - lean, 0.02, 0.22),
        Outline(
            roof - 0.025,
            kind.boot + back + 0.05,
            cowl - front - 0.15,
            half - 0.13 - lean,
            0.02,
            0.22,
        ),
        Outline(roof, kind.boot + back + 0.35, cowl - front - 0.45, half - 0.4 - lean / 2, 0, 0.2),
    ]


def _body(dice: Dice, kind: _Kind) -> Body:
    sizes = dict(zip(kind._fields[:5], kind[:5] * (1 + 0.035 * dice.offsets(5)), strict=True))
    kind = kind._replace(**sizes)
    axles = 0.18 * kind.length, kind.length - 2.6 * kind.wheel
    outlines, lamps = _outlines(dice, kind), (_LAMPS, _SHOULDER)
    body = Body(dice, outlines, _WAIST, kind.pillars, kind.wheel, axles, _DOORS, kind.waist)
    body.plates_at = (
        outlines[dice.pick((_SILL, _BUMPER, _LAMPS))].z + 0.03,
        outlines[_SILL].z + 0.06,
    )
    tail_lamps = dice.pick(
        (
            Patch(lamps, (QUARTER, TAIL_SIDE), TAIL_LAMP),
            Patch(lamps, (TAIL_CORNER, TAIL_SIDE), TAIL_LAMP),
            Patch((_BUMPER, _SHOULDER), (QUARTER, TAIL_CORNER), TAIL_LAMP),
        )
    )
    body.patches = [
        Patch((_WAIST, _GLASS), (NOSE, NOSE_CORNER), WINDSCREEN),
        Patch(lamps, (NOSE_SIDE, dice.pick((NOSE_CORNER, WING))), HEADLAMP),
        Patch((dice.pick((_BUMPER, _LAMPS, _LAMPS)), _SHOULDER), (NOSE, NOSE), GRILLE),
        tail_lamps,
    ]
    bumpers = (_FLOOR, dice.pick((_SILL, _SILL, _BUMPER)))
    body.patches += [Patch(bumpers, ends, PLASTIC) for ends in ((NOSE, WING), (QUARTER, TAIL))]
    return body


def car(dice: Dice) -> list[Mesh]:
    body, glass = _body(dice, list(_CARS.values())[dice.variant % len(_CARS)]), (_WAIST, _GLASS)
    body.patches += [*body.panes(glass), Patch(glass, (TAIL_CORNER, TAIL), WINDOW)]
    if dice.chance(0.7):  # black pillars
        columns = [WING + 2 + 2 * pillar for pillar in range(len(body.pillars))]
        body.patches += [Patch(glass, (column, column), PLASTIC) for column in columns]
    return [body.mesh("car")]


def van(dice: Dice) -> list[Mesh]:
    length, roof = dice.pick(((4.3, 1.85), (4.9, 2.0), (5.3, 2.3), (5.8, 2.55)))
    kind = _Kind(length, 1.95, 1.18, roof, 0.65, 0.03, (0.07, 0.6), 0.34, (0.27, 0.62))
    body, glass, is_glazed = _body(dice, kind), (_WAIST, _GLASS), dice.chance(0.25)
    body.sides, body.sides_up_to = LIVERY, roof
    body.patches += body.panes(glass, None if is_glazed else 1)
    body.patches += [Patch(glass, (TAIL_SIDE, TAIL), WINDOW)] * (is_glazed or dice.chance(0.5))
    mesh = body.mesh("car")
    for shape in mesh.levels if not is_glazed and dice.chance(0.6) else ():
        for facing, side in (("-y", -1), ("+y", 1)):
            y = side * (body.outlines[_WAIST].half_width + 0.01)
            write(shape, Dice("van", dice.variant), facing, y, (0.7, 0.55 * length), (1.25, 1.55))
    return [mesh]
