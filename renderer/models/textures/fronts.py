"""Sheets of windows, doors and shop displays. Alpha is 1 on glass."""

import numpy as np

from framegate.renderer.models.textures.canvas import Canvas
from framegate.renderer.models.textures.lettering import write_lines

# By row of the sheet: panes across and down, and the frame's grey.
_WINDOWS = ((3, 4, 0.9), (2, 2, 0.85), (1, 2, 0.9), (2, 3, 0.25), (3, 2, 0.88), (2, 1, 0.4))
_WINDOWS_OF_OFFICES = ((3, 2, 0.6), (2, 2, 0.18))


def _room(c: Canvas, level: float) -> None:
    """Dim shapes, and the mottled image of what stands opposite."""
    c.colour *= level * np.array([1, 0.98, 0.95])
    for u, v, across, down in c.dice.fractions(5, 4):
        c.rectangle((u - 0.1, u + 0.3 * across), (v, v + 0.6 * down), c.any_colour(0.03, 2 * level))
    c.shade(1 + 0.4 * c.noise(3, 2))
    c.colour += 0.16 * (c.fractal(2, 0.7) + 0.8 * (0.4 - c.v)).clip(0, 1)[..., None] * (0.8, 0.9, 1)


def _frame(c: Canvas, across: int, down: int, grey: float, bar: float) -> None:
    upright = abs(c.u * across % 1 - 0.5) > 0.5 - bar * across
    level = abs(c.v * down % 1 - 0.5) > 0.5 - 0.7 * bar * down
    c.fill(upright | level | ~c.within((3 * bar, 1 - 3 * bar), (2 * bar, 1 - 2 * bar)), grey, 0)


def window(c: Canvas, row: int) -> None:
    _room(c, c.dice.between(0.07, 0.2))
    cloth = c.any_colour(0.3, 0.7) * (1 + 0.2 * c.noise(20, 1))[..., None]
    hung = {
        "curtains": abs(c.u - 0.5) > c.dice.between(0.05, 0.3) + 0.12 * c.v,
        "nets": c.v > c.dice.pick((0, 0.5)),
        "blind": c.v < c.dice.between(0.2, 0.8),
    }.get(c.dice.pick(("curtains", "curtains", "nets", "blind", "none", "none", "none")))
    if hung is not None:
        c.fill(hung, (cloth[hung] + cloth[hung].max(axis=1, keepdims=True)) / 2)
    _frame(c, *(*_WINDOWS, *_WINDOWS_OF_OFFICES)[row], 0.02)


def _goods(c: Canvas, kind: str) -> None:
    dice = c.dice
    if kind == "shelves":
        for v in np.arange(dice.between(0.35, 0.5), 1, dice.between(0.13, 0.2)):
            c.rectangle((0.05, 0.95), (v, v + 0.015), 0.5)
            for u in np.arange(0.08, 0.9, 0.07):
                c.rectangle((u, u + 0.05), (v - dice.between(0, 0.11), v), c.any_colour(0.1, 0.7))
    for u, v, size in dice.fractions(dice.pick((2, 3, 4)) * (kind == "bills"), 3) * (0.7, 0.5, 0.2):
        us, vs = (u + 0.05, u + 0.2 + size), (v + 0.2, v + 0.4 + size)
        c.rectangle(us, vs, c.any_colour(0.5, 0.95), 0.3)
        write_lines(c, us, vs, 3, c.any_colour(0.05, 0.5))
    for u, v in dice.fractions(14 * (kind == "things"), 2):
        end = (u + dice.between(-0.05, 0.05), 0.45 + 0.5 * v + dice.between(0, 0.25))
        c.stroke((u, 0.45 + 0.5 * v), end, dice.between(0.01, 0.06), c.any_colour(0.05, 0.6))


def display(c: Canvas, _: int) -> None:
    _room(c, c.dice.between(0.08, 0.25))
    for u in c.dice.fractions(c.dice.pick(range(4))):
        c.stroke((u, 0.2), (u + 0.06, 0.2), 0.01, (0.9, 0.85, 0.7))
    _goods(c, kind := c.dice.pick(("shelves", "bills", "things", "things", "none", "shutter")))
    if kind == "shutter":
        c.fill(c.v < c.dice.pick((0.4, 1)), 0.5, 0.1)
        c.shade(1 - 0.3 * (c.v * 30 % 1 < 0.3))
    elif c.dice.chance(0.4):
        write_lines(c, (0.15, 0.85), (0.24, 0.34), 1, 0.8)
    grey = c.dice.pick((0.1, 0.2, 0.6, 0.85))
    _frame(c, c.dice.pick((1, 1, 2, 3)), 1, grey, 0.01)
    c.rectangle((0, 1), (top := c.dice.between(0.1, 0.2), top + 0.025), grey, 0)


def door(c: Canvas, _: int) -> None:
    c.shade(level := c.dice.between(0.3, 0.8))
    c.alpha *= 0.3
    glazed = c.dice.chance(0.5)
    for us in ((0.2, 0.46), (0.54, 0.8)):
        c.rectangle(us, (0.24, 0.55), 0.12 if glazed else 0.75 * level, 1 if glazed else None)
        c.rectangle(us, (0.64, 0.92), 0.75 * level)
    c.rectangle((0.4, 0.6), (0.58, 0.61), 0.95)
    c.rectangle((0, 1), (0, 0.16), 0.12, 1)
    c.fill(~c.within((0.08, 0.92), (0.03, 1)), 1.0, 0)


def storeys(c: Canvas) -> None:
    """A far building's wall, with its windows."""
    shade, from_joint = c.cells(8, 8)
    pane = (from_joint > 0.06) & (c.v * 8 % 1 < 0.9)
    c.shade(np.where(pane, 0.35 + 0.2 * shade, 0.9 + 0.1 * c.fractal(2)))
    c.alpha = pane * (shade > 0.4) * 1.0
