"""Motorcycles and motor scooters, parked and ridden."""

from functools import partial

import numpy as np

from framegate.renderer.models.people.body import Figure
from framegate.renderer.models.people.gaits import RIDING, Pose
from framegate.renderer.models.shapes import Dice, Mesh, Shape, at_each_level, on_wheels
from framegate.renderer.models.vehicles.bicycles import STEEL
from framegate.renderer.models.vehicles.bodies import (
    HEADLAMP,
    HUB,
    PAINT,
    PLASTIC,
    RUBBER,
    TAIL_LAMP,
)

_SEAT_M = 0.8


def _cowling(shape: Shape, sides: int, is_scooter: bool) -> None:
    if is_scooter:
        tail = [(-0.88, 0, 0.66), (-0.7, 0, 0.56), (-0.25, 0, 0.5), (-0.05, 0, 0.48)]
        shape.tube(tail, [(0.05, 0.08), (0.18, 0.2), (0.24, 0.2), (0.2, 0.12)], sides, PAINT, True)
        shape.box((-0.1, 0.4), (-0.2, 0.2), (0.2, 0.3), PLASTIC)
        shield = [(0.38, 0, 0.22), (0.5, 0, 0.6), (0.42, 0, 1.0)]
        shape.tube(shield, [(0.05, 0.2), (0.12, 0.25), (0.07, 0.12)], sides, PAINT, cap=True)
        return
    shape.ball((0.18, 0, 0.84), (0.3, 0.17, 0.14), sides, PAINT)
    shape.ball((0.54, 0, 0.88), (0.16, 0.2, 0.22), sides, PAINT)
    shape.box((-0.25, 0.32), (-0.18, 0.18), (0.25, 0.7), PLASTIC)
    shape.tube([(-0.92, 0, 0.84), (-0.3, 0, 0.66)], [(0.04, 0.07), (0.1, 0.16)], sides, PAINT, True)
    shape.tube(
        [(0.1, -0.2, 0.26), (-0.4, -0.22, 0.3), (-0.85, -0.22, 0.45)], (0.03, 0.06, 0.06), 5, STEEL
    )


def _build(is_scooter: bool, extras: set[str], shape: Shape, level: int) -> None:
    sides, radius, hubs = (12, 8, 5)[level], *_wheels(is_scooter)
    for joint, hub in enumerate(hubs, 1):
        with shape.on(joint):
            tyre = np.add(hub, np.outer((-0.07, -0.03, 0.03, 0.07), (0, 1, 0)))
            shape.tube(tyre, np.array([0.85, 1, 1, 0.85]) * radius, sides + 2, RUBBER, cap=True)
            for facing, y in (("-y", -0.075), ("+y", 0.075)):
                shape.disc(facing, np.add(hub, (0, y, 0)), 0.68 * radius, sides, HUB)
    _cowling(shape, min(sides, 8), is_scooter)
    shape.tube(
        [(-0.7, 0, _SEAT_M), (-0.05, 0, _SEAT_M - 0.04)], [(0.06, 0.15)], 6, RUBBER, cap=True
    )
    shape.tube([(0.38, -0.33, 1.05), (0.38, 0.33, 1.05)], 0.022, 4, RUBBER)
    for side in (-1, 1):
        shape.tube(
            [np.add(hubs[1], (0, 0.09 * side, 0)), (0.4, 0.09 * side, 1.05)], 0.025, 4, STEEL
        )
        shape.ball((0.42, 0.3 * side, 1.2), (0.02, 0.06, 0.04), 4, PLASTIC)
        if "stand" in extras:
            shape.tube([(-0.1, 0, 0.3), (-0.15, 0.2 * side, 0)], 0.018, 3, STEEL)
    shape.disc("+x", (0.62 if is_scooter else 0.7, 0, 0.86), 0.09, 8, HEADLAMP)
    shape.panel("-x", -0.93, (-0.08, 0.08), (0.68, 0.76), TAIL_LAMP)
    if "top box" in extras:
        shape.ball((-0.8, 0, 1.0), (0.2, 0.22, 0.16), 6, PLASTIC)


def _wheels(is_scooter: bool) -> tuple[float, list[tuple[float, float, float]]]:
    radius = 0.24 if is_scooter else 0.31
    return radius, [(-0.65, 0, radius), (0.7, 0, radius)]


def _machine(dice: Dice, is_scooter: bool, *more: str) -> Mesh:
    (radius, hubs), extras = _wheels(is_scooter), {*more, *["top box"] * dice.chance(0.4)}
    levels = at_each_level(partial(_build, is_scooter, extras))
    return Mesh("motorcycle", levels, skeleton=on_wheels(hubs, radius), has_headlamps=True)


def motorcycle(dice: Dice) -> list[Mesh]:
    return [_machine(dice, False, "stand")]


def scooter(dice: Dice) -> list[Mesh]:
    return [_machine(dice, True, "stand")]


def motorcyclist(dice: Dice) -> list[Mesh]:
    """On either."""
    is_scooter = dice.variant % 2 == 1
    lean, knee = (dice.between(4, 12), 78) if is_scooter else (dice.between(18, 32), 105)
    figure = Figure(dice, Pose((72, 72), (knee, knee), (48, 48), (28, 28), lean, 0.22))
    figure.ride(helmet=True)
    return [
        figure.mesh("rider", RIDING, shift=(-0.25, 0, _SEAT_M + 0.12)),
        _machine(dice, is_scooter),
    ]
