"""The built-in textures. A pattern is nearly white, since a paint's colour multiplies it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.canvas import Canvas


def _plain(_: Canvas) -> None:
    """A new canvas is white already."""


def _mottled(c: Canvas, cells: int, depth: float, grain: float = 0.0) -> None:
    c.shade(0.9 + depth * c.fractal(cells) + grain * c.noise(c.side))


def _cloth(c: Canvas) -> None:
    c.shade(0.86 + 0.13 * c.noise(9, 3) + 0.1 * c.noise(4, 7))


def _stripes(c: Canvas) -> None:
    c.shade(np.where(c.v * 6 % 1 < 0.5, 1.0, 0.5))


def _checks(c: Canvas) -> None:
    c.shade(1 - 0.25 * (c.u * 6 % 1 < 0.4) - 0.25 * (c.v * 6 % 1 < 0.4))


def _panels(c: Canvas) -> None:
    c.shade(0.72 + 0.28 * np.sign(c.cells(3, 2, 0.5)[0] + 0.3))
    _cloth(c)


def _print(c: Canvas) -> None:
    c.shade(np.where(c.fractal(6) > 0.05, 0.55, 1.0))


def _worn_asphalt(c: Canvas) -> None:
    c.shade(0.88 + 0.12 * c.fractal(3, 0.7) + 0.07 * c.noise(2, 14) + 0.07 * c.noise(c.side))
    c.shade(np.where((abs(c.fractal(3)) < 0.008) & (c.noise(3) > 0), 0.6, 1.0))


def _bond(c: Canvas, across: int, down: int, joint: float, mortar: float, variety: float) -> None:
    shade, from_joint = c.cells(across, down, 0.5)
    c.shade(np.where(from_joint < joint, mortar, 0.86 + variety * shade))
    c.shade(1 + 0.14 * c.fractal(3, 0.7))


def _bark(c: Canvas) -> None:
    c.shade(0.8 + 0.2 * c.noise(24, 3) + 0.1 * c.noise(32))


def _clouds(c: Canvas) -> None:
    density = c.fractal(4, 0.55)
    ranks = np.argsort(np.argsort(density, axis=None, kind="stable"), kind="stable")
    c.alpha = (ranks / ranks.size).reshape(density.shape)
    c.shade(1 - 0.3 * c.alpha * c.alpha + 0.16 * c.fractal(8))


def _window(c: Canvas, across: int, down: int, frame: float, curtains: bool = False) -> None:
    c.colour *= (0.24, 0.22, 0.19)
    c.shade(1 + 0.5 * c.noise(3, 2))
    if curtains:
        c.fill(abs(c.u - 0.5) > 0.12 + 0.2 * c.v, (0.55, 0.52, 0.45))
        c.shade(1 + 0.2 * c.noise(24, 1))
    bars = (abs(c.u * across % 1 - 0.5) > 0.5 - 0.022 * across) | (
        abs(c.v * down % 1 - 0.5) > 0.5 - 0.014 * down
    )
    c.fill(bars | ~c.within((0.08, 0.92), (0.06, 0.95)), frame, alpha=0)
    c.fill(~c.within((0.03, 0.97), (0.04, 1)), 0.2, alpha=0)


def _display(c: Canvas) -> None:
    """A shop window full of goods."""
    c.colour *= (0.2, 0.19, 0.17)
    c.shade(1 + 0.6 * c.noise(5, 2))
    for _ in range(22):
        u, v = c.dice.between(0, 1), c.dice.between(0.15, 0.9)
        across, down = c.dice.between(0.02, 0.1), c.dice.between(0.02, 0.22)
        outline = (
            c.oval(u, v, across, down)
            if c.dice.chance(0.3)
            else c.within((u - across, u + across), (v - down, v + down))
        )
        c.fill(outline, c.any_colour(0.05, 0.7))
    c.write((0.15, 0.85), (0.2, 0.27), 9, 0.75)
    bars = (abs(c.u - c.dice.between(0.3, 0.7)) < 0.012) | (abs(c.v - 0.14) < 0.01)
    c.fill(bars | ~c.within((0.02, 0.98), (0.02, 0.98)), c.dice.pick((0.12, 0.8)), alpha=0)


def _door(c: Canvas) -> None:
    c.shade(0.55)
    for us in ((0.2, 0.46), (0.54, 0.8)):
        for vs in ((0.24, 0.55), (0.62, 0.92)):
            c.fill(c.within(us, vs), 0.42)
    c.fill(c.v < 0.17, 0.15)
    c.fill(~c.within((0.09, 0.91), (0.04, 1)), 1.0)


def _sign(c: Canvas, ground: tuple[float, ...], ink: tuple[float, ...]) -> None:
    c.colour *= ground
    c.write((0.08, 0.92), (0.25, 0.75), c.dice.pick((7, 9, 12)), ink)


def _poster(c: Canvas) -> None:
    c.colour *= c.any_colour(0.6, 1)
    for _ in range(5):
        c.fill(
            c.oval(*(0.15 + 0.6 * c.dice.fractions(2)), *(0.08 + 0.25 * c.dice.fractions(2))),
            c.any_colour(),
        )
    c.write((0.1, 0.9), (0.06, 0.17), 6, 0.1)
    c.write((0.1, 0.9), (0.84, 0.92), 10, 0.15)


def _roundel(c: Canvas) -> None:
    c.fill(~c.oval(0.5, 0.5, 0.36, 0.36), (0.8, 0.1, 0.1))
    c.write((0.28, 0.76), (0.35, 0.65), 2, 0.1)


def _direction(c: Canvas) -> None:
    c.colour *= (0.1, 0.3, 0.75)
    c.fill(
        c.within((0.44, 0.56), (0.4, 0.82)) | ((abs(c.u - 0.5) < c.v - 0.18) & (c.v < 0.42)), 0.95
    )


def _warning(c: Canvas) -> None:
    c.fill((1.73 * abs(c.u - 0.5) > c.v - 0.2) | (c.v > 0.66), (0.8, 0.1, 0.1))
    c.fill(c.within((0.47, 0.53), (0.38, 0.62)), 0.1)


def _windscreen(c: Canvas) -> None:
    c.colour *= (0.15, 0.18, 0.19)
    c.shade(1.4 - 0.7 * c.v)
    for u in (0.28, 0.72):
        c.fill(c.oval(u, 0.5, 0.08, 0.2) | c.oval(u, 1, 0.17, 0.35), 0.07)


def _hub(c: Canvas) -> None:
    x, y = abs(c.u - 0.5), abs(c.v - 0.5)
    spokes = (np.minimum(x, y) < 0.05) | (abs(x - y) < 0.06) | ~c.oval(0.5, 0.5, 0.4, 0.4)
    c.shade(np.where(spokes, 0.68, 0.15))


_TEXTURES: dict[str, tuple[int, Callable[[Canvas], None]]] = {
    "plain": (1, _plain),
    "cloth": (32, _cloth),
    "stripes": (32, _stripes),
    "checks": (32, _checks),
    "panels": (32, _panels),
    "print": (64, _print),
    "asphalt": (256, partial(_mottled, cells=4, depth=0.07, grain=0.08)),
    "worn_asphalt": (256, _worn_asphalt),
    "slabs": (128, partial(_bond, across=4, down=6, joint=0.008, mortar=0.55, variety=0.07)),
    "setts": (128, partial(_bond, across=12, down=16, joint=0.008, mortar=0.6, variety=0.12)),
    "grass": (128, partial(_mottled, cells=4, depth=0.25, grain=0.12)),
    "brick": (256, partial(_bond, across=10, down=32, joint=0.005, mortar=1.0, variety=0.14)),
    "stone": (128, partial(_bond, across=4, down=8, joint=0.008, mortar=0.6, variety=0.11)),
    "plaster": (128, partial(_mottled, cells=2, depth=0.12, grain=0.02)),
    "clouds": (256, _clouds),
    "kerb": (64, partial(_bond, across=2, down=1, joint=0.012, mortar=0.55, variety=0.07)),
    "slates": (64, partial(_bond, across=8, down=8, joint=0.016, mortar=0.55, variety=0.12)),
    "bark": (64, _bark),
    "leaves": (64, partial(_mottled, cells=8, depth=0.6, grain=0.15)),
    "sash": (64, partial(_window, across=3, down=4, frame=0.88)),
    "casement": (64, partial(_window, across=2, down=2, frame=0.8)),
    "curtained": (64, partial(_window, across=1, down=2, frame=0.88, curtains=True)),
    "office": (64, partial(_window, across=3, down=1, frame=0.35)),
    "door": (64, _door),
    **{f"display_{n}": (128, _display) for n in range(4)},
    **{f"poster_{n}": (64, _poster) for n in range(3)},
    "sign_0": (128, partial(_sign, ground=(0.9, 0.9, 0.86), ink=(0.65, 0.1, 0.1))),
    "sign_1": (128, partial(_sign, ground=(0.1, 0.2, 0.5), ink=(0.95, 0.95, 0.95))),
    "sign_2": (128, partial(_sign, ground=(0.12, 0.14, 0.12), ink=(0.85, 0.75, 0.4))),
    "sign_3": (128, partial(_sign, ground=(0.55, 0.1, 0.12), ink=(0.95, 0.92, 0.85))),
    "plate": (64, partial(_sign, ground=(1, 1, 1), ink=(0.1, 0.1, 0.1))),
    "roundel": (32, _roundel),
    "direction": (32, _direction),
    "warning": (32, _warning),
    "windscreen": (32, _windscreen),
    "hub": (32, _hub),
}


def paint_texture(name: str) -> Array:
    side, paint = _TEXTURES[name]
    canvas = Canvas(name, side)
    paint(canvas)
    return canvas.image()
