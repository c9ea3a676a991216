"""People: a jointed skeleton in a pose, skinned with smooth tubes and dressed."""

import numpy as np

from framegate.renderer.data.library import FOOT, FOREARM, SHIN, THIGH, TWO_SIDED, UPPER_ARM
from framegate.renderer.frame import Array
from framegate.renderer.models.people.gaits import WALKING, Gait, Pose, skeleton_of, walking_legs
from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Points,
    Shape,
    at_each_level,
    grey,
)
from framegate.renderer.numeric.exact import sin_cos

_TOP = Material(paint="top", gloss=0.03, tile_m=0.6)
_BOTTOM = Material(paint="bottom", tile_m=0.6)
_SKIN = Material(paint="skin", gloss=0.05)
_HAIR = Material(paint="hair", gloss=0.05, tile_m=0.3)
_ACCESSORY = Material(paint="accessory", gloss=0.1, tile_m=0.5)
_FACE = _SKIN._replace(texture="face")
_PARCEL = Material((0.36, 0.24, 0.12))
_SHOE = _ACCESSORY._replace(colour=grey(0.5))

_SIDES = (1, -1)  # left, right
_THIGH_M, _SHIN_M, _UPPER_ARM_M, _FOREARM_M, _ANKLE_M = 0.42, 0.41, 0.29, 0.26, 0.08
_TORSO_M = 0.52


def _swing(start: Array, length: float, forward_deg: float, outward: float = 0.0) -> Array:
    """The far end of a bone that hangs from `start`."""
    sin, cos = sin_cos(forward_deg)
    return np.asarray(start + length * np.array([sin, outward, -cos]))


def walking(dice: Dice) -> Pose:
    sin, _ = sin_cos(phase := dice.between(0, 360))
    stride, swing = dice.between(12, 23), dice.between(5, 24)
    (thighs, knees), arms = walking_legs(phase, stride), (-swing * sin, swing * sin)
    elbows = (dice.between(8, 35), dice.between(8, 35))
    return Pose(thighs, knees, arms, elbows, dice.between(1, 8), dice.between(-0.04, 0.02))


def standing(dice: Dice) -> Pose:
    thighs = (dice.between(-5, 8), dice.between(-5, 8))
    knees = (dice.between(0, 10), dice.between(0, 10))
    arms = (dice.between(-8, 6), dice.between(-8, 6))
    elbows = (dice.between(5, 25), dice.between(5, 25))
    return Pose(thighs, knees, arms, elbows, dice.between(-2, 4), dice.between(-0.03, 0.08))


def busy_hands(pose: Pose, dice: Dice) -> str | None:
    """Returns what they hold before them."""
    usual = ("free", "free", "free", "pockets", "pockets", "phone", "folded")
    match dice.pick((*usual * 3, "parcel", "umbrella")):
        case "parcel":
            pose.arms, pose.elbows, pose.tuck = (8, 8), (72, 72), 0.1
            return "parcel"
        case "umbrella":
            pose.arms, pose.elbows = (pose.arms[0], 10), (pose.elbows[0], 105)
            return "umbrella"
        case "pockets":
            pose.arms, pose.elbows, pose.tuck = (-16, -16), (55, 55), 0.3
        case "phone":
            pose.arms, pose.elbows = (pose.arms[0], 15), (pose.elbows[0], dice.between(85, 140))
        case "folded":
            pose.arms, pose.elbows, pose.tuck = (0, 0), (55, 60), 0.85
    return None


class Figure:
    """One person: a pose, a build and what they wear."""

    def __init__(self, dice: Dice, pose: Pose, child: bool = False) -> None:
        self.build = 0.88 + 0.55 * dice.between(0, 1) * dice.between(0.3, 1)
        self.hip_width, self.shoulder_width = dice.between(0.16, 0.19), dice.between(0.165, 0.2)
        self.head_size = 1.25 if child else dice.between(0.97, 1.06)
        self.hem = dice.pick((0.0, 0.04, 0.1, 0.12, 0.18, 0.3, 0.42))  # of the top, below the hips
        self.skirt = dice.between(0.35, 0.7) if dice.chance(0.16) else 0.0
        self.bare_arms, self.bare_shins = self.hem < 0.11 and dice.chance(0.3), dice.chance(0.08)
        self.open_front = dice.chance(0.3)
        self.hair = dice.pick(("short", "short", "short", "long", "long", "hat", "hood"))
        self.bag = dice.pick((None, None, None, "back", "hand", "shoulder"))
        self.bag_side = dice.pick((0, 1))
        self.trousers = dice.between(0.9, 1.2)
        self.hair_material, self.scarf = _HAIR, dice.chance(0.2)
        self.held: str | None = None

        self.pose, self.pelvis = pose, np.zeros(3)
        self.neck = _swing(self.pelvis, -_TORSO_M, -pose.lean)
        self.head = self.neck + (0.025, 0, 0.06 + 0.11 * self.head_size)
        self.legs, self.arms = [], []
        for i, side in enumerate(_SIDES):
            hip = np.array([0, side * 0.082, 0])
            knee = _swing(hip, _THIGH_M, pose.thighs[i], side * pose.stance)
            ankle = _swing(knee, _SHIN_M, pose.thighs[i] - pose.knees[i], side * pose.stance)
            self.legs.append(np.array([hip, knee, ankle]))
            shoulder = self.neck + (0, side * self.shoulder_width, -0.07)
            elbow = _swing(shoulder, _UPPER_ARM_M, pose.arms[i], side * 0.14 * self.build)
            wrist = _swing(elbow, _FOREARM_M, pose.arms[i] + pose.elbows[i], -side * pose.tuck)
            self.arms.append(np.array([shoulder, elbow, wrist]))
        if self.bag == "hand" and pose.elbows[self.bag_side] > 40:
            self.bag = "shoulder"

    @property
    def hip_m(self) -> float:
        """Above the ground, on foot."""
        return float(_ANKLE_M - min(leg[2, 2] for leg in self.legs))

    def ride(self, helmet: bool) -> None:
        """Dress for the saddle."""
        self.skirt, self.hem = 0.0, min(self.hem, 0.12)
        self.bag = self.bag if self.bag == "back" else None
        self.hair = "helmet" if helmet else self.hair

    def keypoints(self) -> Array:
        face = [
            (0.1, 0, -0.015),
            (0.085, 0.032, 0.02),
            (0.085, -0.032, 0.02),
            (0, 0.078, 0),
            (0, -0.078, 0),
        ]
        limbs = [
            pair[side][joint]
            for pair in (self.arms, self.legs)
            for joint in range(3)
            for side in (0, 1)
        ]
        return np.concatenate([self.head + np.array(face) * self.head_size, limbs])

    def skin(self, shape: Shape, level: int) -> None:
        sides = (10, 6, 4)[level]
        plump = (1.03, 1.1, 1.25)[level]  # a polygon is thinner than the circle round it
        self._torso(shape, level, sides, plump)
        for side in (0, 1):
            self._leg(shape, level, side, sides, plump)
            self._arm(shape, level, side, max(sides - 2, 4), plump)
        self._head(shape, level, sides, plump)
        self._bag(shape)
        self._held(shape, sides)

    def _torso(self, shape: Shape, level: int, sides: int, plump: float) -> None:
        hips, chest, depth = self.hip_width * self.build, self.shoulder_width, 0.115 * self.build
        profile = [
            (-self.hem / _TORSO_M, depth + 0.12 * self.hem + 0.01, hips + 0.08 * self.hem + 0.008),
            (0.3, depth, hips * 0.92),
            (0.68, depth * 1.08, (chest + hips) / 2),
            (0.88, depth * 0.82, chest),
            (1.05, 0.045, 0.05),
        ]
        rows = np.array([profile[i] for i in (0, 1, 3, 4)] if level == 2 else profile)
        path = np.outer(rows[:, 0], self.neck)
        path[0, 0] = 0.0
        shape.tube(path, rows[:, 1:] * plump, sides, _TOP)
        if self.open_front and level < 2:
            front = path[1:4] + np.outer(rows[1:4, 1], (0.92, 0, 0))
            shape.tube(front, [(0.025, 0.05)], 4, _ACCESSORY)
        if self.skirt:
            radii = np.array([(depth, hips), (depth + 0.09, hips + 0.035)]) * plump
            shape.tube([(0, 0, 0.05), (0.02, 0, -self.skirt)], radii, sides, _BOTTOM)
        elif self.hem < 0.11:
            radii = np.array([(depth * 0.9, hips * 0.97), (depth * 0.8, hips * 0.92)]) * plump
            shape.tube([(0, 0, 0.03), (0, 0, -0.12)], radii, sides, _BOTTOM)

    def _leg(self, shape: Shape, level: int, side: int, sides: int, plump: float) -> None:
        (hip, knee, ankle), thigh, shin = self.legs[side], THIGH + side, SHIN + side
        cloth = 0.85 if self.skirt else self.trousers
        radii = np.array([0.082 * self.build, 0.061 * cloth, 0.06 * cloth, 0.043 * cloth]) * plump
        path = np.array([hip, knee, knee + (ankle - knee) * 0.35, ankle - (0, 0, 0.02)])
        joints = np.array([thigh, thigh, shin, shin])
        pieces = [([0, 1, 3] if level else [0, 1, 2, 3], 1.0, _BOTTOM)]
        if self.bare_shins:
            pieces = [([0, 1], 1.0, _BOTTOM), ([1, 2, 3], 0.85, _SKIN)]
        for rings, girth, material in pieces:
            with shape.on(*joints[rings]):
                shape.tube(path[rings], radii[rings] * girth, sides, material)
        tip = max(ankle[0] - knee[0], -0.3) * 0.35
        sole = ankle + np.array(
            [(-0.07, 0, -0.035), (0.04, 0, -0.035 + tip / 3), (0.18, 0, -0.05 + tip)]
        )
        widths = (0.055, 0.04) if level else (0.05, 0.055, 0.03)
        with shape.on(FOOT + side):
            shape.tube(sole[::2] if level else sole, widths, max(sides - 2, 4), _SHOE, cap=True)

    def _arm(self, shape: Shape, level: int, side: int, sides: int, plump: float) -> None:
        (shoulder, elbow, wrist), upper, lower = self.arms[side], UPPER_ARM + side, FOREARM + side
        radii = np.array([0.03, 0.054, 0.047, 0.037]) * plump * (self.build + 0.3 * self.hem)
        path = np.array(
            [shoulder * (1, 0.7, 1) + (0, 0, 0.035), shoulder - (0, 0, 0.02), elbow, wrist]
        )
        pieces = [(slice(level // 2, 4), 1.0, _TOP)]
        if self.bare_arms:
            pieces = [(slice(3), 1.0, _TOP), (slice(1, 4), 0.78, _SKIN)]
        for rings, girth, material in pieces:
            with shape.on(*[0, upper, upper, lower][rings]):
                shape.tube(path[rings], radii[rings] * girth, sides, material)
        if level < 2:
            hand = wrist + np.outer((-0.05, 0.2, 0.5), wrist - elbow)
            with shape.on(lower):
                shape.tube(hand, (0.028, 0.042, 0.012), 4, _SKIN)

    def _head(self, shape: Shape, level: int, sides: int, plump: float) -> None:
        radii = np.array([0.094 * plump, 0.075 * plump, 0.115]) * self.head_size
        shape.ball(self.head, radii, sides, _FACE)
        skull = shape.vertices[-1]
        x, y, z = ((skull[:, :3] - self.head) / radii).T
        skull[:, 6], skull[:, 7] = 0.5 + 0.45 * np.where(x > 0, y, np.sign(y)), 0.5 - 0.48 * z
        if level == 0:
            nose = self.head + np.array([(0.85, 0, 0.1), (1, 0, -0.28)]) * radii
            shape.tube(nose, (0.008, 0.02), 3, _SKIN, cap=True)
        if self.scarf:
            shape.tube(
                [self.neck - (0, 0, 0.02), self.neck + (0, 0, 0.07)],
                (0.1, 0.075),
                sides,
                _ACCESSORY,
            )
        if level < 2:
            shape.tube([self.neck, self.head], 0.052, 5, _SKIN)
        covers = {"hat": _ACCESSORY, "hood": _TOP, "helmet": _ACCESSORY._replace(gloss=0.8)}
        cover = covers.get(self.hair, self.hair_material)
        radii = radii * (1 + 0.2 * (self.hair == "helmet"))
        shape.ball(
            self.head + (-0.012, 0, 0.04), radii * (1.06, 1.12, 0.82), sides, cover, top_only=True
        )
        drop = {"long": 0.24, "hood": 0.2}.get(self.hair, 0.075)
        nape = self.head + np.array([(-0.06, 0, -drop), (-0.03, 0, 0.05)])
        widths = np.array([(0.6, 0.8 + 1.6 * drop), (0.92, 1.12)]) * radii[:2]
        shape.tube(nape, widths, sides, _TOP if self.hair == "hood" else self.hair_material)

    def _bag(self, shape: Shape) -> None:
        side = _SIDES[self.bag_side]
        if self.bag == "back":
            path = np.outer((0.2, 0.3, 0.8, 0.92), self.neck) - (0.19 * self.build, 0, 0)
            shape.tube(path, [(0.04, 0.1), (0.1, 0.17), (0.09, 0.16), (0.02, 0.06)], 6, _ACCESSORY)
        elif self.bag == "hand":
            x, y, z = self.arms[self.bag_side][2]
            sides = (x - 0.16, x + 0.18), (y, y + side * 0.12), (z - 0.42, z - 0.08)
            with shape.on(FOREARM + self.bag_side):
                shape.box(*sides, _ACCESSORY)
        elif self.bag == "shoulder":
            y = side * self.hip_width * self.build
            shape.box((-0.2, 0.1), (y, y + side * 0.12), (-0.1, 0.16), _ACCESSORY)

    def _held(self, shape: Shape, sides: int) -> None:
        x, y, z = self.arms[1][2]
        if self.held == "parcel":
            shape.box((x - 0.14, x + 0.16), (-0.19, 0.19), (z, z + 0.26), _PARCEL)
        elif self.held == "umbrella":
            top = x - 0.1, y / 2, self.head[2] + 0.2
            shape.tube([(x, y, z), top], 0.012, 3, _SHOE)
            shape.ball(top, (0.45, 0.45, 0.2), sides, _ACCESSORY, top_only=True)
            shape.faces[-1] = (*shape.faces[-1][:2], TWO_SIDED)

    def mesh(
        self, label: str, gait: Gait | None, scale: float = 1.0, shift: Points = (0, 0, 0)
    ) -> Mesh:
        levels = at_each_level(self.skin)
        for rows in (rows for shape in levels for rows in shape.vertices):
            rows[:, :3] = rows[:, :3] * scale + shift
        mesh = Mesh(label, levels, keypoints=self.keypoints() * scale + shift)
        if gait:
            bones = ((self.legs, 3), (self.arms, 2))
            starts = [
                pair[side][n] for pair, count in bones for n in range(count) for side in (0, 1)
            ]
            pivots = np.array([self.pelvis, *starts]) * scale + shift
            start_deg = 3600 * self.build  # so that no two are in step
            mesh.skeleton = skeleton_of(gait, self.pose, pivots, scale, start_deg)
        return mesh


def person(dice: Dice) -> list[Mesh]:
    child = dice.chance(0.08)
    pose = walking(dice) if dice.chance(0.7) else standing(dice)
    held = busy_hands(pose, dice)
    figure = Figure(dice, pose, child)
    figure.held, scale = held, dice.between(0.6, 0.8) if child else 1.0
    return [figure.mesh("person", WALKING, scale, (0, 0, figure.hip_m * scale))]
