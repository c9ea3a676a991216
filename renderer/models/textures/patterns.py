"""Textures that tile. Each is nearly white, since a paint's colour multiplies it.

On the ground, alpha is high where water stands, and low where snow settles first.
"""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.textures.canvas import Canvas


def plain(_: Canvas) -> None:
    """A new canvas is white already."""


def mottled(c: Canvas, cells: int, depth: float, grain: float = 0.0) -> None:
    c.shade(0.9 + depth * c.fractal(cells) + grain * c.noise(c.side))


def cloth(c: Canvas) -> None:
    creases = abs(c.noise(5, 9) + 0.5 * c.noise(11, 4))
    c.shade(0.7 + 0.28 * np.minimum(3 * creases, 1) + 0.1 * c.noise(9, 3) + 0.1 * c.noise(4, 7))


def stripes(c: Canvas) -> None:
    c.shade(np.where(c.v * 6 % 1 < 0.5, 1.0, 0.5))


def checks(c: Canvas) -> None:
    c.shade(1 - 0.25 * (c.u * 6 % 1 < 0.4) - 0.25 * (c.v * 6 % 1 < 0.4))


def panels(c: Canvas) -> None:
    c.shade(0.72 + 0.28 * np.sign(c.cells(3, 2, 0.5)[0] + 0.3))
    cloth(c)


def printed(c: Canvas) -> None:
    c.shade(np.where(c.fractal(6) > 0.05, 0.55, 1.0))


def _above(values: Array, level: float, edge: float) -> Array:
    return np.asarray(((values - level) / edge).clip(0, 1))


def asphalt(c: Canvas) -> None:
    """Traffic runs along u."""
    tracks = 0.6 * c.noise(1, 7) + 0.4 * c.noise(2, 23)
    grain = 0.05 * c.noise(64) + 0.08 * c.noise(c.side)
    c.shade(0.86 + 0.07 * c.fractal(3, 0.85) + 0.05 * tracks + grain)
    c.alpha = 0.72 + 0.28 * _above(c.fractal(3) - 0.5 * tracks, -0.1, 0.3)


def worn_asphalt(c: Canvas) -> None:
    asphalt(c)
    c.shade(0.98 + 0.09 * c.fractal(3, 0.9) + 0.04 * c.noise(2, 40) + 0.06 * c.noise(32, 160))
    c.shade(1 - 0.2 * _above(c.fractal(12), 0.42, 0.1))
    c.shade(np.where((abs(c.fractal(3)) < 0.006) & (c.noise(3) > 0.2), 0.62, 1.0))


def broken_asphalt(c: Canvas) -> None:
    """Coarse, much mended, and littered."""
    worn_asphalt(c)
    c.shade(1 + 0.1 * c.noise(20, 60) + 0.1 * c.noise(70, 190) + 0.06 * c.noise(24, 3))
    for u, v, along, across, shade in c.dice.fractions(9, 5):
        us, vs = (u, u + 0.05 + 0.5 * along), (v, v + 0.02 + 0.2 * across)
        c.shade(np.where(c.within(us, vs), 0.82 + 0.3 * shade, 1.0))
        c.stroke((us[0], v), (us[1], v), 0.002, 0.5)
    for place, (size, shade) in c.dice.fractions(260, 2, 2):
        c.stroke(place, place + (0.012 * size, 0), 0.004 * size, 0.4 + 0.7 * shade)


def worn_paint(c: Canvas) -> None:
    c.shade(0.97 - 0.45 * _above(c.fractal(4, 0.9), 0.1, 0.8))


def bond(c: Canvas, across: int, down: int, joint: float, mortar: float, variety: float) -> None:
    shade, from_joint = c.cells(across, down, 0.5)
    c.shade(np.where(from_joint < joint, mortar, 0.86 + variety * shade))
    c.colour[..., 0] *= 1 + 0.3 * variety * c.cells(across, down, 0.5)[0]
    c.shade(1 + 0.14 * c.fractal(3, 0.75))


def paving(c: Canvas, across: int, down: int, variety: float) -> None:
    bond(c, across, down, 1 / c.side, 0.68, variety)
    c.shade(1 - 0.15 * _above(c.fractal(16), 0.35, 0.15))
    c.alpha = 0.45 + 0.4 * _above(c.fractal(3), 0, 0.3)


def _weather(c: Canvas, depth: float) -> None:
    """Soot, and the streaks that rain leaves."""
    streaks = _above(c.noise(40, 2) + c.noise(13, 3) + 1.2 * c.noise(3, 3), 0.4, 1.5)
    c.shade(1 - depth * streaks - 0.7 * depth * _above(c.fractal(2, 0.7), 0.05, 0.5))


def masonry(c: Canvas, across: int, down: int, mortar: float, variety: float) -> None:
    bond(c, across, down, 1 / c.side, mortar, variety)
    c.shade(1 + 0.08 * c.noise(48) + 0.05 * c.noise(c.side))
    _weather(c, 0.3)


def plaster(c: Canvas) -> None:
    mottled(c, 2, 0.07, 0.015)
    c.shade(1.08)
    _weather(c, 0.16)


def grass(c: Canvas) -> None:
    mottled(c, 4, 0.25, 0.16)
    c.colour[..., 0] *= 1 + 0.25 * _above(c.fractal(3, 0.7), 0, 0.4)
    c.alpha *= 0.1


def dirt(c: Canvas) -> None:
    c.shade(0.86 + 0.2 * c.fractal(4, 0.8) + 0.08 * c.noise(2, 12) + 0.1 * c.noise(c.side))
    c.alpha = 0.2 + 0.8 * _above(c.fractal(3), 0.25, 0.1)


def bark(c: Canvas) -> None:
    c.shade(0.8 + 0.2 * c.noise(24, 3) + 0.1 * c.noise(32) + 0.15 * c.noise(3))


def clouds(c: Canvas) -> None:
    """Alpha is a cloud's density, with all values equally common."""
    density = c.fractal(8, 0.6) + 0.35 * c.noise(3)
    ranks = np.argsort(np.argsort(density, axis=None, kind="stable"), kind="stable")
    c.alpha = (ranks / ranks.size).reshape(density.shape)
    c.shade(1.02 - 0.46 * c.alpha + 0.24 * c.fractal(16) + 0.4 * (density - np.roll(density, 4, 0)))
