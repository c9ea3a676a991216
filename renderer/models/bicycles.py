"""Bicycles, parked and ridden."""

import numpy as np

from framegate.renderer.models.gaits import PEDALLING, Pose
from framegate.renderer.models.people import Figure
from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Shape,
    at_each_level,
    grey,
    on_wheels,
)
from framegate.renderer.numeric.exact import sin_cos

_FRAME = Material(paint="vehicle", gloss=0.5)
_RUBBER = Material(grey(0.015))
_WHEEL_M = 0.34
_HUBS = ((-0.52, 0, _WHEEL_M), (0.54, 0, _WHEEL_M))
_SADDLE = (-0.22, 0, 0.92)


def _build(shape: Shape, level: int) -> None:
    (rear, front), crank = _HUBS, (-0.08, 0, 0.29)
    head, bars = (0.36, 0, 0.85), (0.32, 0, 1.04)
    thickness, segments = (0.022, 0.026, 0.04)[level], (14, 10, 6)[level]
    sin, cos = sin_cos(np.arange(segments + 1) * 360 / segments)
    for joint, hub in enumerate(_HUBS, 1):
        with shape.on(joint):
            shape.tube(hub + np.stack([cos, 0 * cos, sin], 1) * _WHEEL_M, thickness, 3, _RUBBER)
    for bar in (
        (crank, _SADDLE),
        (crank, head),
        (head, (-0.2, 0, 0.8)),
        (front, bars),
        (rear, crank),
        (rear, (-0.2, 0, 0.8)),
    ):
        shape.tube(bar, thickness, 3, _FRAME)
    shape.tube(np.add(bars, [(0, -0.28, 0), (0, 0.28, 0)]), thickness, 3, _RUBBER)
    shape.box((-0.35, -0.1), (-0.07, 0.07), (0.91, 0.96), _RUBBER)


def bicycle(_: Dice) -> list[Mesh]:
    return [Mesh("bicycle", at_each_level(_build), skeleton=on_wheels(_HUBS, _WHEEL_M))]


def cyclist(dice: Dice) -> list[Mesh]:
    legs = PEDALLING.legs(dice.between(0, 360))
    lean = dice.between(15, 32)
    figure = Figure(dice, Pose(*legs, (48 - lean, 48 - lean), (22, 22), lean, 0.06))
    figure.skirt, figure.hem = 0.0, min(figure.hem, 0.1)
    figure.bag = figure.bag if figure.bag == "back" else None
    return [figure.mesh("rider", PEDALLING, shift=(_SADDLE[0], 0, 1.02)), *bicycle(dice)]
