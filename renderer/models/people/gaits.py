"""A person's pose, and how it changes through a cycle of walking, running or pedalling."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import JOINT, JOINTS, ROLLS, WALKS
from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import Skeleton
from framegate.renderer.numeric.exact import sin_cos

Pair = tuple[float, float]  # left, then right

_PHASES = 16  # at which a cycle is sampled for its harmonics
_FOOT_FOLLOWS = 0.55  # of its shin's angle


@dataclass
class Pose:
    """Angles in degrees from hanging straight down, forward positive."""

    thighs: Pair
    knees: Pair  # the bend
    arms: Pair
    elbows: Pair
    lean: float
    stance: float  # how far the legs splay
    tuck: float = 0.0  # how far the forearms turn in

    def angles(self) -> Array:
        """By joint."""
        shins, forearms = np.subtract(self.thighs, self.knees), np.add(self.arms, self.elbows)
        return np.array([0, *self.thighs, *shins, *_FOOT_FOLLOWS * shins, *self.arms, *forearms])


def walking_legs(phase_deg: float, stride_deg: float = 24) -> tuple[Pair, Pair]:
    """Thighs and knees."""
    sin, cos = sin_cos(phase_deg)
    thighs = (5 + stride_deg * sin, 5 - stride_deg * sin)
    return thighs, (10 + 45 * max(cos, 0) - 8 * sin, 10 + 45 * max(-cos, 0) + 8 * sin)


def running_legs(phase_deg: float, stride_deg: float = 36) -> tuple[Pair, Pair]:
    sin, cos = sin_cos(phase_deg)
    thighs = (16 + stride_deg * sin, 16 - stride_deg * sin)
    return thighs, (52 + 34 * cos - 8 * sin, 52 - 34 * cos + 8 * sin)


def pedalling_legs(phase_deg: float) -> tuple[Pair, Pair]:
    sin, cos = sin_cos(phase_deg)
    return (48 + 20 * sin, 48 - 20 * sin), (72 + 32 * sin - 14 * cos, 72 - 32 * sin + 14 * cos)


class Gait(NamedTuple):
    motion: int
    legs: Callable[[float], tuple[Pair, Pair]] | None  # by the phase, if they move
    cycle_m: float  # of two steps, or one turn of the pedals
    swing_deg: float  # of an arm that is free
    most_elbow_deg: float  # one that is bent further holds something, and is not


WALKING = Gait(WALKS, walking_legs, 1.35, 18, 36)
RUNNING = Gait(WALKS, running_legs, 2.3, 40, 180)
PEDALLING = Gait(ROLLS, pedalling_legs, 4.5, 0, 0)
RIDING = Gait(ROLLS, None, 1, 0, 0)


def _at(gait: Gait, built: Pose, phase_deg: float) -> Pose:
    if gait.legs is None:
        return built
    (thighs, knees), swing = gait.legs(phase_deg), gait.swing_deg * sin_cos(phase_deg)[0]
    left, right = (
        arm if elbow > gait.most_elbow_deg else way * swing
        for arm, elbow, way in zip(built.arms, built.elbows, (-1, 1), strict=True)
    )
    return replace(built, thighs=thighs, knees=knees, arms=(left, right))


def skeleton_of(gait: Gait, built: Pose, pivots: Array, scale: float, start_deg: float) -> Skeleton:
    """For a figure that was built in this pose, and begins at this phase."""
    phases = np.arange(_PHASES) * 360 / _PHASES
    cycle = np.array([_at(gait, built, start_deg + phase).angles() for phase in phases])
    still = built
    if gait.motion == WALKS and max(built.knees) > 10:  # it was built in the middle of a step
        still = replace(built, thighs=(3, 0), knees=(5, 3))
    waves = [np.full(_PHASES, 0.5), *sin_cos(phases), *sin_cos(2 * phases)]
    joints = np.zeros(JOINTS, JOINT)
    joints["pivot"], joints["still"] = pivots, still.angles() - built.angles()
    joints["gait"] = [
        [2 * math.fsum(angles * wave) / _PHASES for wave in waves]
        for angles in (cycle - still.angles()).T
    ]
    return Skeleton(gait.motion, joints, gait.cycle_m * scale)
