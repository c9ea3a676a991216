"""One step's solid things and the camera's vehicle, as upright boxes that lie along their way."""

from typing import NamedTuple

import numpy as np

from framegate.gate.numeric.transforms import about, bounds
from framegate.renderer.frame import Array


class Bodies(NamedTuple):
    """Points on the map are complex numbers, x + iy."""

    middle: Array
    way: Array  # of length 1
    half: Array  # (n, 3): half its length, width and height
    height_m: Array  # of its middle

    def take(self, rows: Array) -> "Bodies":
        return Bodies(*(part[rows] for part in self))


def flat(vectors: Array) -> Array:
    return np.asarray(vectors[..., 0] + 1j * vectors[..., 1])


def bodies_of(world_from_mesh: Array, low: Array, high: Array) -> Bodies:
    heading = np.angle(flat(world_from_mesh[..., 0]))
    middle = bounds(world_from_mesh, low, high)[0]
    half = bounds(about(2, -np.degrees(heading)) @ world_from_mesh, low, high)[1]
    return Bodies(flat(middle), np.exp(1j * heading), half, middle[:, 2])


def gap_m(some: Bodies, others: Bodies) -> Array:
    """(some, others): on the map, they are at least so far apart."""
    return -overlap_m(*(each._replace(height_m=0 * each.height_m) for each in (some, others)))


def overlap_m(some: Bodies, others: Bodies) -> Array:
    """(some, others): the least that two reach into each other along any of their axes."""
    a, b = Bodies(*(part[:, None] for part in some)), Bodies(*(part[None] for part in others))
    depths = [a.half[..., 2] + b.half[..., 2] - abs(a.height_m - b.height_m)]
    for one, other in ((a, b), (b, a)):
        apart, turn = (other.middle - one.middle) / one.way, other.way / one.way
        cos = abs(turn.real)
        sin = abs(turn.imag)
        length, width, _ = np.moveaxis(other.half, -1, 0)
        depths.append(one.half[..., 0] + length * cos + width * sin - abs(apart.real))
        depths.append(one.half[..., 1] + length * sin + width * cos - abs(apart.imag))
    return np.asarray(np.min(depths, axis=0))
