"""Sheets of traffic signs and of advertisements."""

from framegate.renderer.models.textures.canvas import Canvas, Colour
from framegate.renderer.models.textures.lettering import words, write, write_lines

_RED, _BLUE, _GREEN = (0.78, 0.1, 0.1), (0.08, 0.28, 0.72), (0.04, 0.42, 0.26)
_YELLOW, _BROWN, _WHITE, _BLACK = (0.95, 0.78, 0.1), (0.4, 0.22, 0.12), (0.95,) * 3, (0.08,) * 3


def _arrow(c: Canvas, u: float, v: float, size: float, colour: Colour) -> None:
    x, y = (size * n for n in c.dice.pick(((0, -1), (0, -1), (1, 0), (-1, 0), (-0.7, 0.7))))
    for start in ((u - x, v - y), (u + 0.3 * x + 0.6 * y, v + 0.3 * y - 0.6 * x)):
        c.stroke(start, (u + x, v + y), 0.2 * size, colour)
    c.stroke((u + 0.3 * x - 0.6 * y, v + 0.3 * y + 0.6 * x), (u + x, v + y), 0.2 * size, colour)


def _symbol(c: Canvas, u: float, v: float, size: float, colour: Colour) -> None:
    for start, end in c.dice.offsets(4, 2, 2) * size + (u, v):
        c.stroke(start, end, 0.25 * size, colour)


def roundel(c: Canvas, row: int) -> None:
    c.colour *= (_WHITE, _WHITE, _BLUE, c.dice.pick((_RED, _BLUE)))[row]
    if row == 0:
        write(c, f"{c.dice.pick(range(2, 9))}0", (0.23, 0.77), (0.36, 0.64), _BLACK)
    elif row == 1:
        _symbol(c, 0.5, 0.5, 0.2, _BLACK)
    elif row == 2:
        _arrow(c, 0.5, 0.5, 0.28, _WHITE)
    elif c.colour[0, 0, 0] > 0.5:
        c.rectangle((0.14, 0.86), (0.42, 0.58), _WHITE)
    else:
        c.stroke((0.2, 0.2), (0.8, 0.8), 0.05, _RED)
    c.fill(~c.oval(0.5, 0.5, *[0.46 if row == 2 else 0.37] * 2), _WHITE if row == 2 else _RED)


def warning(c: Canvas, row: int) -> None:
    c.colour *= _YELLOW if row == 3 else _WHITE
    c.fill((1.73 * abs(c.u - 0.5) > c.v - 0.2) | (c.v > 0.66), _RED)
    _symbol(c, 0.5, 0.51, 0.09, _BLACK)


def board(c: Canvas, _: int) -> None:
    """Directions, or what is allowed."""
    ground = c.dice.pick((_WHITE, _WHITE, _WHITE, _BLUE, _BLUE, _GREEN, _YELLOW, _BROWN, _RED))
    ink = _BLACK if ground in (_WHITE, _YELLOW) else _WHITE
    c.colour *= ground
    if c.dice.chance(0.5):
        _arrow(c, 0.18, 0.5, 0.11, ink)
        write_lines(c, (0.33, 0.92), (0.1, 0.9), c.dice.pick((3, 4, 5)), ink)
    else:
        c.rectangle((0.3, 0.7), (0.1, 0.5), mark := c.dice.pick((_BLUE, _RED, ground)))
        write(c, words(c.dice, 1), (0.35, 0.65), (0.17, 0.43), ink if mark == ground else _WHITE)
        write_lines(c, (0.1, 0.9), (0.54, 0.92), c.dice.pick((2, 3)), ink)
    c.fill(~c.within((0.035, 0.965), (0.035, 0.965)), ink)


def poster(c: Canvas, _: int) -> None:
    c.colour *= (ground := c.any_colour(0.15, 1))
    ink = c.any_colour(*((0.05, 0.4) if ground[1] > 0.45 else (0.85, 1)))
    for start, end in c.dice.fractions(c.dice.pick((0, 3, 8)), 2, 2) * (0.7, 0.4) + (0.15, 0.32):
        c.stroke(start, end, c.dice.between(0.03, 0.16), c.any_colour())
    write(c, words(c.dice, c.dice.pick((4, 5, 7))), (0.08, 0.92), (0.1, 0.24), ink, 0.13)
    write_lines(c, (0.1, 0.9), (0.72, 0.95), 2, ink)
