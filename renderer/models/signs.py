"""Traffic lights and signs. Each faces -x, and so the traffic that heads the way that it does."""

from framegate.renderer.classes import STATES
from framegate.renderer.models.furniture import post
from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Points,
    Shape,
    at_each_level,
    at_one_level,
    grey,
    in_cell,
)
from framegate.renderer.models.textures.painting import from_sheet

_METAL = Material(paint="metal", gloss=0.3)
_DARK = Material(grey(0.02), gloss=0.2)
_BACK = Material(grey(0.22), gloss=0.1)
_ROUNDEL, _WARNING, _NOTICE = (
    from_sheet(name)._replace(gloss=0.2, glow=0.5) for name in ("roundels", "warnings", "notices")
)
_SIGNALS = ((1.0, 0.03, 0.02), (1.0, 0.45, 0.02), (0.03, 0.9, 0.45))


def traffic_light(dice: Dice) -> list[Mesh]:
    lit = dice.variant

    def build(shape: Shape, level: int) -> None:
        shape.box((-0.3, -0.06), (-0.19, 0.19), (2.35, 3.4), _DARK)
        shape.panel("-x", -0.12, (-0.27, 0.27), (2.3, 3.47), Material(grey(0.5)))
        shape.box((-0.13, -0.1), (-0.24, 0.24), (2.33, 3.44), _DARK)
        for number, colour in enumerate(_SIGNALS):
            z, unlit = 3.2 - 0.32 * number, Material(grey(0.04), gloss=0.6)
            lens = Material(colour, emission=0.8) if number == lit else unlit
            shape.disc("-x", (-0.31, 0, z), 0.12, (8, 5, 4)[level], lens)
            shape.box((-0.42, -0.3), (-0.13, 0.13), (z + 0.13, z + 0.15), _DARK, but="+x")

    return [post(3.3, 0.055), Mesh("traffic_light", at_each_level(build), state=STATES[1 + lit])]


def _notice(shape: Shape, dice: Dice, ys: Points, zs: Points) -> None:
    shape.panel("-x", -0.08, ys, zs, _NOTICE, in_cell(_NOTICE, dice.cell(_NOTICE)))
    shape.panel("+x", -0.075, ys, zs, _BACK)


def wall_notice(dice: Dice, width: float) -> Mesh:
    """A street's name or a rule, on a building's front."""
    half, tall = dice.pick(((0.55, 0.3), (0.25, 0.55), (0.35, 0.9)))
    x, z = dice.between(half, width - half), dice.between(2.3, 3.2)

    def build(shape: Shape) -> None:
        with shape.moved((x, 0.24, 0), -90):
            _notice(shape, dice, (-half, half), (z, z + tall))

    return Mesh("traffic_sign", at_one_level(build))


def _plate(shape: Shape, dice: Dice, kind: str, top: float) -> float:
    """Returns where it ends below."""
    if kind == "notice":
        half, tall = dice.between(0.2, 0.5), dice.between(0.35, 0.9)
        _notice(shape, dice, (-half, half), (top - tall, top))
        return top - tall
    face, sides, size = (_ROUNDEL, 12, 1) if kind == "roundel" else (_WARNING, 3, 1.5)
    radius = size * dice.between(0.28, 0.42)
    shape.disc("-x", (-0.08, 0, top - radius), radius, sides, face, dice.cell(face))
    shape.disc("+x", (-0.075, 0, top - radius), radius, sides, _BACK)
    return top - radius * (2 if kind == "roundel" else 1.5)


def sign(dice: Dice) -> list[Mesh]:
    """Some have a notice beneath."""
    kind = dice.pick(("roundel", "roundel", "warning", "notice", "notice"))
    has_notice = dice.chance(0.35)
    top = dice.between(2.4, 3.3) + 0.5 * has_notice

    def build(shape: Shape) -> None:
        bottom = _plate(shape, dice, kind, top)
        if has_notice:
            _plate(shape, dice, "notice", bottom - 0.03)

    return [post(top - 0.1, 0.04), Mesh("traffic_sign", at_one_level(build))]


def direction_sign(dice: Dice) -> list[Mesh]:
    """A board on two posts: a street's name, the ways ahead, or the terms of a car park."""
    sizes = (
        (0.6, 0.6, 0.3),
        (0.7, 2.2, 1.2),
        (0.9, 2.2, 1.6),
        (0.5, 1.2, 1),
        (0.45, 0.1, 2.6),
        (0.7, 0.4, 3.4),
        (1.1, 0.4, 0.8),
        (0.35, 1.6, 1.5),
    )
    half, bottom, tall = sizes[dice.variant % len(sizes)]

    def legs(shape: Shape) -> None:
        for y in (-0.7 * half, 0.7 * half):
            shape.tube([(0, y, 0), (0, y, bottom + tall)], 0.045, 6, _METAL)

    face = at_one_level(lambda shape: _notice(shape, dice, (-half, half), (bottom, bottom + tall)))
    return [Mesh("pole", at_one_level(legs)), Mesh("traffic_sign", face)]


def island_sign(dice: Dice) -> list[Mesh]:
    """A lit bollard with an arrow, for an island."""

    def build(shape: Shape) -> None:
        shape.box((-0.14, 0.14), (-0.17, 0.17), (0, 0.95), Material(grey(0.7), glow=4.0), but="-z")
        shape.panel("-x", -0.15, (-0.11, 0.11), (0.15, 0.55), Material((0.8, 0.6, 0.03)))
        shape.disc(
            "-x", (-0.15, 0, 0.76), 0.14, 10, _ROUNDEL._replace(paint=None), (dice.variant, 2)
        )

    return [Mesh("traffic_sign", at_one_level(build))]


def gantry(dice: Dice) -> list[Mesh]:
    """It stands between two carriageways, and reaches over both."""
    reach = dice.between(6, 9)

    def frame(shape: Shape) -> None:
        for bar in [[(0, 0, 0), (0, 0, 7.5)], *([(0, -reach, z), (0, reach, z)] for z in (6, 7.2))]:
            shape.tube(bar, 0.16, 6, _METAL)

    def faces(shape: Shape) -> None:
        for turn_deg in (0, 180):
            with shape.moved((0.1 if turn_deg else -0.1, 0, 0), turn_deg):
                for ys in ((-reach, 4 - reach), (reach - 4, reach)):
                    _notice(shape, dice, ys, (5.5, 8))

    return [Mesh("pole", at_one_level(frame)), Mesh("traffic_sign", at_one_level(faces))]
