"""Cars, vans, trucks and buses."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Shape,
    Skeleton,
    at_each_level,
    cross,
    grey,
    on_wheels,
    unit,
)

_BODY = Material(paint="vehicle", gloss=0.8)
_GLASS = Material(texture="windscreen", gloss=1.2)
_TYRE = Material(grey(0.014))
_HUB = Material(texture="hub", gloss=0.3)
_PLASTIC = Material(grey(0.025), gloss=0.2)
_HEAD_LAMP = Material((0.7, 0.7, 0.62), gloss=1.0, glow=14.0)
_TAIL_LAMP = Material((0.4, 0.012, 0.01), gloss=0.6, glow=8.0)
_PLATES = tuple(Material(c, texture="plate") for c in ((0.9, 0.9, 0.85), (0.85, 0.62, 0.06)))


@dataclass
class _Vehicle:
    """A rounded body with a cabin on it. x runs from 0 at the tail to `length` at the nose."""

    length: float
    width: float
    waist: float  # the body's height
    roof: float
    cabin: tuple[float, float]  # where it starts and ends
    rake: tuple[float, float]  # how far its back and its windscreen lean in
    wheel: float
    windows: list[float]  # the pillars along its side, as shares of its length
    plate: Material
    nose_drop: float = 0.2
    tumble: float = 0.17
    back_window: bool = True

    def build(self, shape: Shape, level: int) -> None:
        self._body(shape, level)
        self._cabin(shape, level)
        self._wheels(shape, level)
        self._ends(shape, level)

    def _body(self, shape: Shape, level: int) -> None:
        stations = [
            (0, 0.88, self.waist - 0.08),
            (0.22, 1, self.waist),
            (min(self.cabin[1], self.length - 0.45), 1, self.waist),
            (self.length - 0.3, 0.98, self.waist - 0.6 * self.nose_drop),
            (self.length, 0.82, self.waist - self.nose_drop),
        ]
        floor, rings = 0.6 * self.wheel, []
        for x, breadth, top in [stations[i] for i in (0, 2, 4)] if level == 2 else stations:
            half = breadth * self.width / 2
            side = [
                (0.95 * half, floor),
                (half, (floor + top) / 2),
                (0.98 * half, top - 0.09),
                (0.88 * half, top),
            ]
            side = side[1::2] if level == 2 else side
            side[0] = (side[0][0], floor)
            rings.append([(x, y, z) for y, z in side + [(-y, z) for y, z in side[::-1]]])
        shape.loft(np.array(rings), _BODY)
        shape.polygon(rings[-1], _BODY)
        shape.polygon(rings[0][::-1], _BODY)

    def _cabin(self, shape: Shape, level: int) -> None:
        def outline(back: float, front: float, half: float, z: float) -> Array:
            return np.array(
                [(back, -half, z), (front, -half, z), (front, half, z), (back, half, z)]
            )

        (back, front), half = self.cabin, 0.455 * self.width
        low = outline(back, front, half, self.waist - 0.06)
        high = outline(
            back + self.rake[0], front - self.rake[1], half - self.tumble, self.roof - 0.05
        )
        crown = outline(
            back + self.rake[0] + 0.25,
            front - self.rake[1] - 0.25,
            half - self.tumble - 0.12,
            self.roof,
        )
        shape.polygon(crown if level < 2 else high, _BODY)
        panes: tuple[Sequence[float], ...] = (
            self.windows,
            [0, 1],
            [1 - share for share in self.windows[::-1]],
            [0, 1] * self.back_window,
        )
        for i, pillars in enumerate(panes):
            wall = np.array([low[i], low[(i + 1) % 4], high[(i + 1) % 4], high[i]])
            shape.polygon(wall, _BODY)
            if level < 2:
                shape.polygon([wall[3], wall[2], crown[(i + 1) % 4], crown[i]], _BODY)
            self._glaze(shape, wall, pillars)
        if level < 2:
            for side in (-1, 1):
                ys = (side * half, side * (half + 0.2))
                shape.box(
                    (front - 0.45, front - 0.37),
                    ys,
                    (self.waist + 0.02, self.waist + 0.15),
                    _PLASTIC,
                )

    def _glaze(self, shape: Shape, wall: Array, pillars: Sequence[float]) -> None:
        out = 0.012 * unit(cross(wall[2] - wall[0], wall[3] - wall[1]))
        margin, tall = 0.07 / float(abs(wall[1] - wall[0]).max()), self.roof - self.waist
        bottom, top = 0.1 / tall, min(1 - 0.04 / tall, 1.15 / tall)
        for start, end in itertools.pairwise(pillars):
            shares = (
                (start + margin, bottom),
                (end - margin, bottom),
                (end - margin, top),
                (start + margin, top),
            )
            corners = [
                (wall[0] * (1 - u) + wall[1] * u) * (1 - v) + (wall[3] * (1 - u) + wall[2] * u) * v
                for u, v in shares
            ]
            shape.polygon(corners + out, _GLASS)

    @property
    def _axles(self) -> tuple[float, float]:
        return 0.19 * self.length, self.length - 2.6 * self.wheel

    @property
    def skeleton(self) -> Skeleton:
        return on_wheels([(x, 0, self.wheel) for x in self._axles], self.wheel)

    def _wheels(self, shape: Shape, level: int) -> None:
        sides, half, radius = (12, 8, 6)[level], self.width / 2, self.wheel
        for joint, x in enumerate(self._axles, 1):
            for side, facing in ((-1, "-y"), (1, "+y")):
                with shape.on(joint):
                    axle = [(x, side * (half - 0.24), radius), (x, side * (half + 0.01), radius)]
                    shape.tube(axle, radius, sides, _TYRE, cap=True)
                    if level < 2:
                        hub = x, side * (half + 0.015), radius
                        shape.disc(facing, hub, 0.68 * radius, sides, _HUB)
                if level < 2:
                    arch = x, side * (half + 0.004), 1.2 * radius
                    shape.disc(facing, arch, 1.08 * radius, sides, _TYRE)

    def _ends(self, shape: Shape, level: int) -> None:
        floor, nose = 0.6 * self.wheel, min(self.waist - self.nose_drop - 0.04, 1.0)

        def end(
            facing: str, x: float, half: float, top: float, fittings: Sequence[Material]
        ) -> None:
            (lamp, plate), out = fittings, 0.01 if facing == "+x" else -0.01
            for side in (-1, 1):
                span = (side * half, side * (half - 0.3))
                shape.panel(facing, x + out, span, (top - 0.16, top), lamp)
            shape.panel(facing, x + out, (-half, half), (floor, floor + 0.16), _PLASTIC)
            if level < 2:
                shape.panel(facing, x + 2 * out, (-0.26, 0.26), (floor + 0.19, floor + 0.31), plate)

        end("-x", 0.0, 0.42 * self.width, min(self.waist - 0.14, 1.1), (_TAIL_LAMP, self.plate))
        end("+x", self.length, 0.39 * self.width, nose, (_HEAD_LAMP, _PLATES[0]))
        shape.panel("+x", self.length + 0.01, (-0.36, 0.36), (nose - 0.15, nose - 0.02), _PLASTIC)


def car(dice: Dice) -> list[Mesh]:
    style = dice.pick(("saloon", "hatchback", "hatchback", "estate", "tall"))
    length = dice.between(3.6, 4.2) if style == "hatchback" else dice.between(4.3, 4.8)
    lift = 0.2 if style == "tall" else 0.0
    vehicle = _Vehicle(
        length=length,
        width=dice.between(1.66, 1.82) + lift / 2,
        waist=dice.between(0.88, 0.98) + lift / 2,
        roof=dice.between(1.4, 1.52) + 1.3 * lift,
        cabin=(0.6 if style == "saloon" else 0.06, length - dice.between(0.85, 1.15)),
        rake=(0.65 if style == "saloon" else dice.between(0.25, 0.5), dice.between(0.6, 0.85)),
        wheel=0.31 + lift / 4,
        windows=[0.03, 0.5, 1] if style in ("saloon", "hatchback") else [0, 0.28, 0.6, 1],
        plate=dice.pick(_PLATES),
    )
    return [Mesh("car", at_each_level(vehicle.build), skeleton=vehicle.skeleton)]


def _livery(
    shape: Shape, xs: tuple[float, float], half: float, zs: tuple[float, float], texture: str
) -> None:
    for facing, y in (("-y", -half), ("+y", half)):
        shape.panel(facing, y, xs, zs, Material(texture=texture, gloss=0.3))


def van(dice: Dice) -> list[Mesh]:
    length = dice.between(4.6, 5.8)
    roof = dice.between(1.9, 2.5)
    sign = dice.pick(("sign_0", "sign_1", None))
    vehicle = _Vehicle(
        length=length,
        width=1.95,
        waist=1.15,
        roof=roof,
        cabin=(0.04, length - 0.7),
        rake=(0.08, 0.7),
        wheel=0.34,
        windows=[0.72, 1],
        plate=dice.pick(_PLATES),
        nose_drop=0.25,
        tumble=0.08,
        back_window=dice.chance(0.6),
    )

    def build(shape: Shape, level: int) -> None:
        vehicle.build(shape, level)
        if sign:
            _livery(shape, (0.5, 0.55 * length), 0.9, (1.3, 1.75), sign)

    return [Mesh("car", at_each_level(build), skeleton=vehicle.skeleton)]


def truck(dice: Dice) -> list[Mesh]:
    length = dice.between(6, 9)
    height = dice.between(2.9, 3.6)
    sign = dice.pick(("sign_2", "poster_0"))
    vehicle = _Vehicle(
        length=length,
        width=2.3,
        waist=1.35,
        roof=2.5,
        cabin=(length - 1.8, length - 0.05),
        rake=(0, 0.25),
        wheel=0.46,
        windows=[0.2, 1],
        plate=dice.pick(_PLATES),
        nose_drop=0.05,
        tumble=0.06,
        back_window=False,
    )
    cargo = Material(grey(dice.between(0.3, 0.8)), gloss=0.2)

    def build(shape: Shape, level: int) -> None:
        vehicle.build(shape, level)
        shape.box((-0.03, length - 1.95), (-1.2, 1.2), (1.2, height), cargo)
        _livery(shape, (0.6, length - 2.6), 1.21, (1.7, height - 0.4), sign)

    return [Mesh("truck", at_each_level(build), skeleton=vehicle.skeleton)]


def bus(dice: Dice) -> list[Mesh]:
    length = dice.between(9.5, 12)
    vehicle = _Vehicle(
        length=length,
        width=2.5,
        waist=1.3,
        roof=dice.between(2.9, 3.2),
        cabin=(0.03, length - 0.03),
        rake=(0.05, 0.2),
        wheel=0.48,
        windows=[pane / 7 for pane in range(8)],
        plate=dice.pick(_PLATES),
        nose_drop=0.02,
        tumble=0.04,
    )

    def build(shape: Shape, level: int) -> None:
        vehicle.build(shape, level)
        _livery(shape, (0.3 * length, 0.75 * length), 1.26, (0.6, 1.15), "sign_3")

    return [Mesh("bus", at_each_level(build), skeleton=vehicle.skeleton)]
