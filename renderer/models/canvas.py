"""A square to paint a texture on. Values are as a screen shows them, from 0 to 1."""

from typing import Any

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import Dice

Colour = Any  # a grey level, an RGB triple, or an array of either


class Canvas:
    """`u` runs left to right and `v` top to bottom. Alpha marks what is glossy and what glows."""

    def __init__(self, name: str, side: int) -> None:
        self.dice, self.side = Dice(name), side
        self.colour: Array = np.ones((side, side, 3))
        self.alpha: Array = np.ones((side, side))
        self.v, self.u = (np.indices((side, side)) + 0.5) / side

    def noise(self, across: int, down: int | None = None) -> Array:
        """Smooth, tiling noise from -1 to 1, with this many cells."""
        grid = 2 * self.dice.fractions(down or across, across) - 1
        for _ in range(2):
            place = (np.arange(self.side) + 0.5) * len(grid) / self.side
            cell = place.astype(int)
            t = (place - cell)[:, None]
            grid = (
                grid[cell] + (grid[(cell + 1) % len(grid)] - grid[cell]) * t * t * (3 - 2 * t)
            ).T
        return np.asarray(grid)

    def fractal(self, cells: int, roughness: float = 0.6) -> Array:
        total, strength = np.zeros((self.side, self.side)), 0.5
        while cells <= self.side:
            total += strength * self.noise(cells)
            cells, strength = 2 * cells, strength * roughness
        return total

    def cells(self, across: int, down: int, stagger: float = 0.0) -> tuple[Array, Array]:
        """For a bond of bricks: each one's own number from -1 to 1, and the distance to a joint."""
        row = (self.v * down).astype(int)
        u = self.u * across + stagger * (row % 2)
        shade = 2 * self.dice.fractions(down, across)[row, u.astype(int) % across] - 1
        return shade, np.minimum(u % 1 / across, self.v * down % 1 / down)

    def shade(self, by: Array | float) -> None:
        self.colour *= np.asarray(by)[..., None]

    def within(self, us: tuple[float, float], vs: tuple[float, float]) -> Array:
        across = (self.u >= us[0]) & (self.u < us[1])
        return np.asarray(across & (self.v >= vs[0]) & (self.v < vs[1]))

    def oval(self, u: float, v: float, across: float, down: float) -> Array:
        x, y = (self.u - u) / across, (self.v - v) / down
        return np.asarray(x * x + y * y < 1)

    def fill(self, where: Array, colour: Colour, alpha: float | None = None) -> None:
        self.colour[where] = colour
        if alpha is not None:
            self.alpha[where] = alpha

    def any_colour(self, low: float = 0.1, high: float = 0.95) -> Array:
        level = self.dice.between(low, high)
        return level * (1 - self.dice.between(0, 0.9) * self.dice.fractions(3))

    def write(
        self, us: tuple[float, float], vs: tuple[float, float], letters: int, colour: Colour
    ) -> None:
        """A line of strokes that reads as lettering from across a street."""
        pitch, tall = (us[1] - us[0]) / letters, vs[1] - vs[0]
        strokes = [
            (0, 0.22, 0, 1),
            (0.55, 0.77, 0, 1),
            (0, 0.77, 0, 0.18),
            (0, 0.77, 0.42, 0.58),
            (0, 0.77, 0.82, 1),
        ]
        for letter in range(letters):
            x, ink = us[0] + letter * pitch, 0.0 if self.dice.chance(0.12) else 0.62
            for left, right, top, bottom in strokes:
                if self.dice.chance(ink):
                    self.fill(
                        self.within(
                            (x + left * pitch, x + right * pitch),
                            (vs[0] + top * tall, vs[0] + bottom * tall),
                        ),
                        colour,
                    )

    def image(self) -> Array:
        channels = np.dstack([self.colour, self.alpha])
        return np.asarray(np.floor(255 * np.clip(channels, 0, 1) + 0.5), np.uint8)
