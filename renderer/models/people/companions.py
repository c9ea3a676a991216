"""People with a pram, a wheelchair or a bench. What they push or sit on is no part of them."""

import numpy as np

from framegate.renderer.models.furniture import seat
from framegate.renderer.models.people.body import Figure, walking
from framegate.renderer.models.people.gaits import WALKING, Pose
from framegate.renderer.models.shapes import Dice, Material, Mesh, Shape, at_each_level
from framegate.renderer.models.vehicles.bicycles import RUBBER, STEEL, spoked_wheel

_FABRIC = Material(paint="accessory")
_HANDLE = (0.4, 1.02)  # ahead of the hips, and above the ground
_SEATED_HIP_M = 0.56


def _pusher(dice: Dice) -> Mesh:
    pose = walking(dice)
    pose.arms, pose.elbows, pose.lean = (18, 18), (48, 48), 8
    figure = Figure(dice, pose)
    return figure.mesh("person", WALKING, shift=(0, 0, figure.hip_m))


def _seated(dice: Dice) -> Mesh:
    thighs, knees = (dice.between(80, 90), dice.between(80, 90)), (dice.between(70, 90), 85)
    arms, elbows = (dice.between(0, 15), dice.between(0, 15)), (dice.between(50, 90), 60)
    figure = Figure(dice, Pose(thighs, knees, arms, elbows, dice.between(-6, 14), 0.08, 0.3))
    figure.skirt, figure.hem, figure.bag = 0.0, min(figure.hem, 0.1), None
    return figure.mesh("person", None, shift=(0, 0, _SEATED_HIP_M))


def _castors(shape: Shape, x: float, radius: float) -> None:
    for y in (-0.24, 0.24):
        shape.tube([(x, y - 0.02, radius), (x, y + 0.02, radius)], radius, 8, RUBBER, cap=True)


def _chair(shape: Shape, level: int) -> None:
    """About its sitter's hips."""
    shape.box((-0.16, 0.3), (-0.22, 0.22), (0.43, 0.48), RUBBER)
    shape.box((-0.2, -0.16), (-0.22, 0.22), (0.48, 0.92), RUBBER)
    _castors(shape, 0.38, 0.08)
    for side in (-1, 1):
        spoked_wheel(shape, level, np.array([-0.06, 0.3 * side, 0.31]), 0.29)
        frame = ((-0.34, 1.0), (-0.2, 0.98), (-0.18, 0.45), (0.32, 0.45), (0.4, 0.12), (0.56, 0.1))
        shape.tube([(x, 0.23 * side, z) for x, z in frame], 0.016, 4, STEEL)


def pram_pusher(dice: Dice) -> list[Mesh]:
    x, z = _HANDLE

    def pram(shape: Shape, level: int) -> None:
        sides = (8, 6, 4)[level]
        cot = [(x + ahead, 0, 0.66) for ahead in (0.22, 0.32, 0.9, 1.0)]
        shape.tube(
            cot, [(0.08, 0.14), (0.15, 0.22), (0.15, 0.22), (0.08, 0.14)], sides, _FABRIC, True
        )
        shape.ball((x + 0.8, 0, 0.76), (0.22, 0.23, 0.28), sides, _FABRIC)
        for ahead in (0.3, 0.9):
            _castors(shape, x + ahead, 0.13)
        for y in (-0.22, 0.22):
            shape.tube([(x, y, z), (x + 0.9, y, 0.13)], 0.016, 4, STEEL)
            shape.tube([(x + 0.3, y, 0.13), (x + 0.7, y, 0.55)], 0.016, 4, STEEL)
        shape.tube([(x, -0.22, z), (x, 0.22, z)], 0.02, 4, RUBBER)

    return [_pusher(dice), Mesh("static", at_each_level(pram))]


def wheelchair_pusher(dice: Dice) -> list[Mesh]:
    def chair(shape: Shape, level: int) -> None:
        with shape.moved((_HANDLE[0] + 0.34, 0, 0)):
            _chair(shape, level)

    return [_pusher(dice), Mesh("static", at_each_level(chair))]


def wheelchair_user(dice: Dice) -> list[Mesh]:
    return [_seated(dice), Mesh("static", at_each_level(_chair))]


def bench_sitter(dice: Dice) -> list[Mesh]:
    length, along = dice.between(1.4, 2.0), dice.between(0.35, 1.05)

    def bench(shape: Shape, _: int) -> None:
        with shape.moved((-0.16, along, 0), -90):
            seat(shape, length)

    return [_seated(dice), Mesh("static", at_each_level(bench))]
