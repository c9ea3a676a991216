"""Sheets of sprays of leaves and of twigs, to be cut out. Each grows from its bottom's middle."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.textures.canvas import Canvas

_MARGIN = 0.47  # from the middle; nothing is cut off by the edge


def _inside(point: Array) -> Array:
    x, y = point - 0.5
    return np.asarray(0.5 + (point - 0.5) * min(_MARGIN / np.sqrt(x * x + y * y + 1e-12), 1))


def _shoots(c: Canvas, generations: int, spread: float) -> list[tuple[Array, Array, int]]:
    """Each one's start, end and generation."""
    shoots = [(np.array([0.5, 0.97]), np.array([0.5, 0.72]), 0)]
    for start, end, generation in shoots:
        for lean in (-1, 0, 1) if generation < generations else ():
            (x, y), turn = end - start, spread * (lean + c.dice.between(-0.45, 0.45))
            way = np.array([x - turn * y, y + turn * x]) / np.sqrt(1 + turn * turn)
            root = start + (end - start) * (c.dice.between(0.3, 0.9) if lean else 1)
            shoots.append((root, _inside(root + way * c.dice.between(0.68, 0.95)), generation + 1))
    return shoots


def leaves(c: Canvas, row: int) -> None:
    """Broad ones, and then small ones."""
    c.colour *= 0.6
    c.alpha *= 0
    size, count = (0.02, 4) if row == 0 else (0.012, 9)
    for start, end, generation in _shoots(c, 4, 0.9):
        c.stroke(start, end, 0.008 / (1 + generation), 0.35, 1)
        for offset, way, (shade, warmth) in c.dice.offsets(count * (generation > 1), 3, 2):
            middle, colour = _inside(end + 0.075 * offset), (1 + 0.12 * warmth, 1, 1)
            c.stroke(middle, middle + 1.3 * size * way, 0.7 * size, _lit(colour, shade), 1)


def _lit(colour: tuple[float, float, float], shade: float) -> Array:
    return np.asarray(np.multiply(colour, 0.7 + 0.28 * shade))


def twigs(c: Canvas, row: int) -> None:
    c.alpha *= 0
    for start, end, generation in _shoots(c, 5, 0.6 + 0.25 * row):
        c.stroke(start, end, max(0.009 - 0.002 * generation, 0.0024), 1.0, 1)
