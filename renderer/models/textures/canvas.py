"""A square to paint a texture on. Values are as a screen shows them, from 0 to 1."""

from collections.abc import Callable
from typing import Any

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import Dice

Colour = Any  # a grey level, an RGB triple, or an array of either
Span = tuple[float, float]
Point = Any  # u and v


class Canvas:
    """`u` runs left to right and `v` top to bottom. Alpha marks what is glossy and what glows."""

    def __init__(self, dice: Dice, side: int) -> None:
        self.dice, self.side = dice, side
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

    def fill(self, where: Any, colour: Colour, alpha: float | None = None) -> None:
        self.colour[where] = colour
        if alpha is not None:
            self.alpha[where] = alpha

    def _block(self, us: Span, vs: Span) -> tuple[slice, slice]:
        rows, columns = (
            slice(max(round(low * self.side), 0), max(round(high * self.side), 0))
            for low, high in (vs, us)
        )
        return rows, columns

    def rectangle(self, us: Span, vs: Span, colour: Colour, alpha: float | None = None) -> None:
        self.fill(self._block(us, vs), colour, alpha)

    def stroke(
        self, start: Point, end: Point, radius: float, colour: Colour, alpha: float | None = None
    ) -> None:
        """A line with round ends, whose edge is blended over one texel."""
        (u, v), reach = start, radius + 1 / self.side
        across, down = end[0] - u, end[1] - v
        spans = [(min(a, b) - reach, max(a, b) + reach) for a, b in zip(start, end, strict=True)]
        block = self._block(*spans)
        x, y = self.u[block] - u, self.v[block] - v
        along = ((x * across + y * down) / (across * across + down * down + 1e-12)).clip(0, 1)
        x, y = x - along * across, y - along * down
        cover = ((radius - np.sqrt(x * x + y * y)) * self.side + 0.5).clip(0, 1)
        self.colour[block] += cover[..., None] * (colour - self.colour[block])
        if alpha is not None:
            self.alpha[block] += cover * (alpha - self.alpha[block])

    def any_colour(self, low: float = 0.1, high: float = 0.95) -> Array:
        level = self.dice.between(low, high)
        return level * (1 - self.dice.between(0, 0.9) * self.dice.fractions(3))

    def in_cells(self, count: int, paint: Callable[["Canvas", int], None]) -> None:
        """Make it a sheet of so many pictures a side. `paint` is also told each one's row."""
        side = self.side // count
        for row, column in np.ndindex(count, count):
            paint(cell := Canvas(self.dice, side), row)
            block = slice(row * side, (row + 1) * side), slice(column * side, (column + 1) * side)
            self.colour[block], self.alpha[block] = cell.colour, cell.alpha

    def image(self) -> Array:
        channels = np.dstack([self.colour, self.alpha])
        return np.asarray(np.floor(255 * np.clip(channels, 0, 1) + 0.5), np.uint8)
