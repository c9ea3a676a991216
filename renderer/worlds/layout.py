"""What a world is given, and what it fills in."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.vectors import ORIGIN, Affine, compose, store_affine, stretched

MOST_FIXTURES = 32
NO_MESH = -1


class Draws(NamedTuple):
    camera: Array  # one row
    scene: Array  # one row
    things: Array


class Layout(NamedTuple):
    """A world's answer. All of it is zero beforehand, but for each proposal's mesh."""

    world_from_camera: Array
    camera_room: Array  # (2, 3): the corners of a box that no thing may enter
    instances: Array  # the fixtures go first; the world returns how many they are
    proposals: Array  # by thing
    fits: Array  # by thing: whether it lies within its zone


@step
def add_fixture(layout: Layout, count: int, mesh: int, world_from_mesh: Affine) -> int:
    """Returns the new count."""
    if mesh == NO_MESH:
        return count
    layout.instances[count]["mesh"] = mesh
    store_affine(layout.instances[count]["world_from_mesh"], world_from_mesh)
    return count + 1


@inline
def sized(turn: Affine, thing: np.void) -> Affine:
    """A thing's map, before it is moved: scaled as it was drawn, and then turned."""
    height = np.float64(thing["scale"])
    girth = height * thing["girth"]
    return compose(turn, stretched((girth, girth, height), ORIGIN))
