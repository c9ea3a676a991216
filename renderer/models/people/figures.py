"""People of a chosen age in a chosen posture."""

from collections.abc import Callable
from functools import partial

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.people.body import Figure, busy_hands, standing, walking
from framegate.renderer.models.people.gaits import RUNNING, WALKING, Pose, running_legs
from framegate.renderer.models.shapes import Dice, Material, Mesh, Shape, grey
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.spec.models import AGES, POSTURES, figure_name

_STICK = Material((0.08, 0.04, 0.02), gloss=0.2)
_SOLE_M = 0.085  # below the ankle
_SCALES = {"child": (0.58, 0.8), "adult": (1.0, 1.0), "elderly": (0.93, 0.99)}


def _running(dice: Dice) -> Pose:
    phase = dice.between(35, 145) + dice.pick((0, 180))  # the legs are well apart
    stride, swing = dice.between(30, 42), dice.between(30, 50)
    (thighs, knees), (sin, _) = running_legs(phase, stride), sin_cos(phase)
    arms = (-8 - swing * sin, -8 + swing * sin)
    elbows = (dice.between(75, 105), dice.between(75, 105))
    return Pose(thighs, knees, arms, elbows, dice.between(8, 18), 0.0, 0.15)


def _crouching(dice: Dice) -> Pose:
    thigh, shin = dice.between(82, 108), dice.between(-46, -36)
    arms = (dice.between(10, 45), dice.between(10, 45))
    elbows = (dice.between(10, 70), dice.between(10, 70))
    knees = (thigh - shin, thigh - shin)
    return Pose((thigh, thigh), knees, arms, elbows, dice.between(25, 42), 0.16, 0.25)


def _bending(dice: Dice) -> Pose:
    """From the hips, to reach something low."""
    thighs, knees = (dice.between(8, 24), dice.between(4, 14)), (dice.between(12, 34), 14)
    arms, elbows = (dice.between(5, 35), dice.between(-20, 20)), (dice.between(5, 25), 20)
    return Pose(thighs, knees, arms, elbows, dice.between(45, 80), 0.08)


def _sitting(dice: Dice) -> Pose:
    """On the ground: each shin falls as far as its thigh rose."""
    left, right = dice.between(95, 138), dice.between(95, 138)
    legs = (left, right), (2 * left - 177, 2 * right - 177)
    if dice.chance(0.5):
        return Pose(*legs, (-36, -36), (4, 4), dice.between(-20, -14), 0.12)
    arms, elbows = (dice.between(25, 45), dice.between(25, 45)), (45, 45)
    return Pose(*legs, arms, elbows, dice.between(2, 14), 0.12, 0.3)


def _lying(dice: Dice) -> Pose:
    """As if upright, with the heels in the plane of the back. The mesh is then laid down."""
    left, right = dice.pick((0, 3, 8, 40)), dice.pick((0, 3, 8, 25))
    arms, elbows = (dice.between(-12, -6), dice.between(-12, -6)), (8, dice.pick((8, 8, 50)))
    legs = (left - 2, right - 2), (2 * left + 2, 2 * right + 2)
    return Pose(*legs, arms, elbows, 0, dice.between(0.03, 0.22), dice.between(-0.5, 0.1))


_POSES: dict[str, Callable[[Dice], Pose]] = {
    "standing": standing,
    "walking": walking,
    "running": _running,
    "crouching": _crouching,
    "bending": _bending,
    "sitting": _sitting,
    "lying": _lying,
}
_GAITS = {"standing": WALKING, "walking": WALKING, "running": RUNNING}


class _Elder(Figure):
    """Grey-haired, with the head carried forward. Some lean on a stick."""

    def __init__(self, dice: Dice, pose: Pose, stick: bool) -> None:
        super().__init__(dice, pose)
        self.head = self.head + (0.035, 0, -0.025)
        self.hair, self.bare_shins = dice.pick(("short", "short", "hat")), False
        self.hair_material = Material(grey(dice.between(0.35, 0.7)), gloss=0.05)
        self.stick, self.bag_side = stick, 0
        self.bag = self.bag if self.bag == "shoulder" else None

    def skin(self, shape: Shape, level: int) -> None:
        super().skin(shape, level)
        if self.stick:
            hand = self.arms[1][2] + (0.04, 0, -0.03)
            ground = min(leg[2, 2] for leg in self.legs) - _SOLE_M
            shape.tube([(hand[0] + 0.08, hand[1] - 0.03, ground), hand], 0.016, 4, _STICK)


def _stoop(pose: Pose, dice: Dice) -> None:
    """With short steps and bent knees."""
    pose.thighs = (6 + 0.6 * pose.thighs[0], 6 + 0.6 * pose.thighs[1])
    pose.knees = (10 + 0.6 * pose.knees[0], 10 + 0.6 * pose.knees[1])
    pose.lean = dice.between(9, 20)


def _on_its_back(points: Array) -> Array:
    """Turned so that what was ahead is up, and the feet point ahead."""
    return np.asarray(points[:, ::-1] * (-1, 1, 1))


def _figure(age: str, posture: str, dice: Dice) -> list[Mesh]:
    pose, upright = _POSES[posture](dice), posture in ("standing", "walking")
    if age == "elderly":
        if stick := upright and dice.chance(0.5):
            pose.arms, pose.elbows = (pose.arms[0], 12), (pose.elbows[0], 38)
        if upright:
            _stoop(pose, dice)
        figure: Figure = _Elder(dice, pose, stick)
    else:
        if upright and (age == "adult" or dice.chance(0.3)):
            busy_hands(pose, dice)
        figure = Figure(dice, pose, age == "child")
    scale = dice.between(*_SCALES[age])
    if age == "child":
        figure.head_size = 2.1 - scale  # the smaller the child, the larger its share
        figure.head = figure.neck + (0.025, 0, 0.03 + 0.11 * figure.head_size)
        figure.hem = min(figure.hem, 0.18)
    if not upright:
        figure.skirt, figure.hem = 0.0, min(figure.hem, 0.1)
    if not upright or age == "child":
        on_foot = upright or posture == "running"
        figure.bag = "back" if figure.bag == "back" and on_foot else None

    mesh = figure.mesh("person", _GAITS.get(posture), scale)
    if posture == "lying":
        for rows in (rows for shape in mesh.levels for rows in shape.vertices):
            rows[:, :3], rows[:, 3:6] = _on_its_back(rows[:, :3]), _on_its_back(rows[:, 3:6])
        mesh.keypoints = _on_its_back(mesh.keypoints)
    return [mesh]


# How each is built, and in how many variants.
BUILDERS: dict[str, tuple[Callable[[Dice], list[Mesh]], int]] = {
    figure_name(age, posture): (partial(_figure, age, posture), 24 if posture == "walking" else 16)
    for age in AGES[1:]
    for posture in POSTURES[1:]
}
