"""What is painted on vehicles and faces, where a mesh would be too fine."""

import numpy as np

from framegate.renderer.models.textures.canvas import Canvas


def _seat(c: Canvas, u: float, width: float, taken: bool) -> None:
    c.stroke((u, 0.42), (u, 0.5), 0.55 * width, 0.07)
    c.stroke((u, 0.85), (u, 1), 1.2 * width, 0.06)
    if taken:
        c.stroke((u - width / 2, 0.86), (u + width / 2, 0.86), 1.2 * width, c.any_colour(0.06, 0.4))
        c.stroke((u, 0.34), (u, 0.4), 0.62 * width, c.dice.between(0.04, 0.2))
        skin = np.array([1, 0.76, 0.62]) * c.dice.between(0.2, 0.5)
        c.stroke((u, 0.42), (u, 0.56), 0.5 * width, skin)


def _cabin(c: Canvas) -> None:
    """The far windows show through."""
    c.colour *= np.array([0.8, 0.95, 1]) * c.dice.between(0.08, 0.17)
    far = c.within((0.14, 0.86), (0.2, 0.62))
    c.shade(1 + far * c.dice.between(0, 1.3) * (1 + c.noise(5, 2)))


def windscreen(c: Canvas, _: int) -> None:
    _cabin(c)
    driver = c.dice.pick((0.27, 0.73))
    _seat(c, driver, 0.11, taken=True)
    _seat(c, 1 - driver, 0.11, c.dice.chance(0.3))
    c.stroke((driver - 0.1, 0.86), (driver + 0.1, 0.86), 0.03, 0.03)
    c.rectangle((0.44, 0.56), (0.12, 0.24), 0.04)
    c.fill(~c.within((0.03, 0.97), (0.05, 0.9)), 0.04)


def window(c: Canvas, _: int) -> None:
    _cabin(c)
    for u in (0.3, 0.7):
        _seat(c, u + c.dice.between(-0.06, 0.06), 0.1, c.dice.chance(0.15))
    c.fill(~c.within((0.04, 0.96), (0.06, 0.93)), 0.04)


def doors(c: Canvas) -> None:
    """A car's side, from its tail to its nose and from its waist to its sill."""
    for u in (0.27, 0.48, 0.73):
        c.stroke((u, 0), (u, 0.88), 0.002, 0.25)
    for u in (0.3, 0.51):
        c.stroke((u, 0.2), (u + 0.035, 0.2), 0.014, 0.3)
    c.rectangle((0.27, 0.73), (0.56, 0.61), 0.45)
    c.rectangle((0.27, 0.73), (0.87, 0.89), 0.35)
    for us in ((0, 0.13), (0.9, 1)):
        c.rectangle(us, (0.5, 0.52), 0.3)
    c.alpha = 1 - ((c.v - 0.55) * 1.6 + 0.2 * c.fractal(4)).clip(0, 0.8)  # road dirt
    c.shade(0.55 + 0.45 * c.alpha)


def livery(c: Canvas, _: int) -> None:
    """Bands and swashes on the panels of a van, a truck or a bus."""
    for _band in range(c.dice.pick(range(4))):
        start, end = c.dice.between(0.2, 0.9) + c.dice.offsets(2) * c.dice.pick((0, 0, 0.4))
        c.stroke((0, start), (1, end), c.dice.between(0.01, 0.12), c.any_colour(0.2, 1))
    c.shade(1 - 0.3 * (c.u * c.dice.pick((3, 5, 8)) % 1 < 0.06) - 0.25 * c.v * c.v * c.v)


def hub(c: Canvas, _: int) -> None:
    x, y, spokes = 2 * c.u - 1, 2 * c.v - 1, c.dice.pick((5, 5, 6, 7, 9))
    radius = np.sqrt(x * x + y * y)
    across, up = x / radius, y / radius
    for _turn in range(spokes - 1):  # the cosine of so many times the angle
        across, up = (across * x - up * y) / radius, (across * y + up * x) / radius
    gaps = (across > c.dice.between(-0.5, 0.6)) & (abs(radius - 0.58) < c.dice.between(0.1, 0.3))
    c.shade(np.where(gaps | (radius < 0.1), 0.1, c.dice.between(0.35, 0.8)))


def headlamp(c: Canvas) -> None:
    c.shade(0.45 + 0.2 * c.noise(8, 2))
    c.alpha *= 0.4
    for u in (0.3, 0.65):
        c.stroke((u, 0.45), (u, 0.55), 0.17, 0.95, 1)
    c.fill(~c.within((0.04, 0.96), (0.1, 0.9)), 0.12, 0)


def tail_lamp(c: Canvas, _: int) -> None:
    c.colour *= np.array([1, 0.16, 0.13]) * c.dice.between(0.45, 0.75)
    top, left = c.dice.between(0.1, 0.6), c.dice.pick((0, 0.5))
    c.rectangle((left, 1), (top, top + 0.28), c.dice.pick((0.6, (0.75, 0.42, 0.1))), 0.1)
    c.fill(~c.within((0.05, 0.95), (0.08, 0.92)), 0.12, 0)


def grille(c: Canvas) -> None:
    c.shade(np.where(c.v * 4 % 1 < 0.3, 0.36, 0.07))
    c.stroke((0.5, 0.4), (0.5, 0.6), 0.05, 0.8)


def wire_mesh(c: Canvas) -> None:
    c.alpha = 1.0 * (np.minimum(c.u * 4 % 1, c.v * 2 % 1 * 2) < 0.27)


def face(c: Canvas) -> None:
    """From ear to ear, and from the crown to the chin."""
    for u in (0.36, 0.64):
        c.stroke((u - 0.04, 0.47), (u + 0.04, 0.47), 0.05, 0.82)
        c.stroke((u - 0.06, 0.41), (u + 0.06, 0.41), 0.014, 0.35)
        c.stroke((u - 0.04, 0.48), (u + 0.04, 0.48), 0.014, 1.0)
        c.stroke((u, 0.48), (u, 0.48), 0.022, 0.2)
    c.stroke((0.46, 0.66), (0.54, 0.66), 0.015, 0.7)
    c.stroke((0.41, 0.77), (0.59, 0.77), 0.018, (0.75, 0.55, 0.55))
