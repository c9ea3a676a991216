"""What a world is given, and what it fills in."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.vectors import ORIGIN, Affine, compose, store_affine, stretched

MOST_FIXTURES = 768
NO_MESH = -1

# Why a try has no room: one of these, or else 1 + the group of the thing that it would touch.
NO_OBSTACLE = 0
ZONE_EDGE, CAMERA_ROOM, NO_ANCHOR, NO_PARTNER, NARROW_GAP = range(-1, -6, -1)
SIDE_ROAD, NO_ZEBRA, NO_JUNCTION, NO_SHELVES, SHELF_ABOVE, CREASE, NO_PARKING = range(-6, -13, -1)

TRY = np.dtype(
    [
        ("identity", "i8"),  # of its thing
        ("number", "i8"),  # 0 for a thing's first
        # The world sets the rest.
        ("obstacle", "i8"),
        ("side", "i8"),  # a thing stands between two others only if theirs is the same
        ("heading_deg", "f8"),
    ]
)
POPULATION = np.dtype(
    [
        ("key", "i8"),  # the identity of its first thing
        ("tries", "i8"),
        ("relation", "i8"),  # in `RELATIONS`, or -1
        ("other", "i8"),  # the group that its anchors are of, or -1 for the camera
        # In this scene:
        ("count", "i8"),
        ("first_placed", "i8"),  # in `Layout.placed`
        ("placed", "i8"),
    ]
)
PROGRESS = np.dtype([("seed", "u8"), *((name, "i8") for name in ("rows", "placed", "group"))])


class Draws(NamedTuple):
    """The things' draws are made one try at a time, by `next_try`."""

    camera: Array  # one row
    scene: Array  # one row
    things: Array  # by try
    values: Array  # the same memory, by try and column
    knobs: Array  # by group and column, as a `Sampler` has them
    outcomes: Array
    kept_columns: int  # the first so many are the same in all tries of a thing
    # The meshes of pool i start at `first_variant[i]`. A person's age and posture choose a pool
    # after the models' own.
    first_variant: Array
    variants: Array


class Layout(NamedTuple):
    """A world's answer, and the room that is taken so far. Its arrays serve scene after scene."""

    world_from_camera: Array
    camera_room: Array  # (2, 3): the corners of a box that no thing may enter
    instances: Array  # the fixtures go first; the world returns how many they are
    proposals: Array  # by try; each has its mesh before the world sees it
    tries: Array
    meshes: Array
    populations: Array
    placed: Array  # the rows of the tries that had room
    rooms: Array  # and theirs: (foot and overhead, low and high, 3) each
    progress: Array  # one row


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
