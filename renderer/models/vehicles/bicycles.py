"""Bicycles, parked and ridden."""

from functools import partial

import numpy as np

from framegate.renderer.models.people.body import Figure
from framegate.renderer.models.people.gaits import PEDALLING, Pose, pedalling_legs
from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Points,
    Shape,
    at_each_level,
    at_one_level,
    grey,
    on_wheels,
)
from framegate.renderer.numeric.exact import sin_cos

RUBBER = Material(grey(0.015))
STEEL = Material(grey(0.4), gloss=0.5)

_FRAME = Material(paint="vehicle", gloss=0.5)
_BAG = Material(paint="accessory", gloss=0.1)
_WHEEL_M = 0.34
_HUBS = ((-0.52, 0, _WHEEL_M), (0.54, 0, _WHEEL_M))
_SADDLE = (-0.22, 0, 0.92)


def spoked_wheel(shape: Shape, level: int, hub: Points, radius: float) -> None:
    thickness, segments = (0.024, 0.027, 0.04)[level], (16, 10, 6)[level]
    sin, cos = sin_cos(np.arange(segments + 1) * 360 / segments)
    rim = np.stack([cos, 0 * cos, sin], 1) * radius
    shape.tube(hub + rim, thickness, 3, RUBBER)
    for end in rim[: segments // 2 : 2]:
        shape.tube([hub - end, hub + end], 0.005, 3, STEEL)


def _build(extras: set[str], shape: Shape, level: int) -> None:
    (rear, front), crank, seat = _HUBS, (-0.08, 0, 0.29), (-0.2, 0, 0.8)
    head, bars, thickness = (0.36, 0, 0.85), (0.32, 0, 1.04), (0.022, 0.026, 0.04)[level]
    for joint, hub in enumerate(_HUBS, 1):
        with shape.on(joint):
            spoked_wheel(shape, level, np.array(hub), _WHEEL_M)
    top = (head, (-0.13, 0, 0.5) if "basket" in extras else seat)
    for bar in ((crank, _SADDLE), (crank, head), top, (front, bars), (rear, crank), (rear, seat)):
        shape.tube(bar, thickness, 3, _FRAME)
    shape.tube(np.add(bars, [(0, -0.28, 0), (0, 0.28, 0)]), thickness, 3, RUBBER)
    shape.box((-0.35, -0.1), (-0.07, 0.07), (0.91, 0.96), RUBBER)
    if "basket" in extras:
        shape.box((0.42, 0.7), (-0.18, 0.18), (0.75, 0.98), _BAG)
    for side in (-1, 1):
        if "panniers" in extras:
            shape.box((-0.74, -0.42), (side * 0.06, side * 0.2), (0.4, 0.74), _BAG)
        if "stand" in extras:
            shape.tube([crank, (-0.18, side * 0.16, 0)], 0.014, 3, STEEL)


def _bicycle(dice: Dice, *more: str) -> Mesh:
    extras = {name for name in ("basket", "panniers") if dice.chance(0.3)} | {*more}
    levels = at_each_level(partial(_build, extras))
    return Mesh("bicycle", levels, skeleton=on_wheels(_HUBS, _WHEEL_M))


def bicycle(dice: Dice) -> list[Mesh]:
    return [_bicycle(dice, "stand")]


def racked_bicycle(dice: Dice) -> list[Mesh]:
    hoop = [
        (x, 0.12, z)
        for x, z in ((-0.4, 0), (-0.4, 0.7), (-0.3, 0.8), (0.3, 0.8), (0.4, 0.7), (0.4, 0))
    ]
    return [_bicycle(dice), Mesh("static", at_one_level(lambda s: s.tube(hoop, 0.028, 5, STEEL)))]


def cyclist(dice: Dice) -> list[Mesh]:
    legs = pedalling_legs(dice.between(0, 360))
    lean = dice.between(10, 36)
    figure = Figure(dice, Pose(*legs, (48 - lean / 2, 48 - lean / 2), (22, 22), lean, 0.06))
    figure.ride(helmet=dice.chance(0.4))
    return [figure.mesh("rider", PEDALLING, shift=(_SADDLE[0], 0, 1.02)), _bicycle(dice)]
