"""What a world's invariants are given, and what they answer."""

import functools
import importlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from framegate.gate.layout.relief import RELIEF
from framegate.gate.record.meshes import Meshes
from framegate.renderer.frame import Array
from framegate.renderer.spec.scene import SceneSection

ROUNDING = 1e-9  # of float64, in metres or as a share

BODY_FROM_CAMERA = np.array([(0, 0, 1), (-1, 0, 0), (0, -1, 0)])  # a body has x ahead and z up

Columns = dict[str, Array]  # of a table of draws, in float64


class Proposed(NamedTuple):
    """A stack's draws, and where its records say that things were proposed."""

    section: SceneSection
    meshes: Meshes
    camera: Columns  # by frame
    scene: Columns
    things: Columns  # by proposal, like all below
    frame: Array
    mesh: Array
    world_from_mesh: Array
    first: Array  # whether it is its thing's first try
    placed: Array
    members: Array  # how many things its population has in its frame


class Fixture(NamedTuple):
    """Each is given for every frame, or once for all. With more axes, they are several in turn."""

    mesh: ArrayLike  # -1 where there is none
    world_from_mesh: Array


class Judgement(NamedTuple):
    """What the draws ask of each frame, and how each proposal meets them."""

    camera_axes: Array  # (frames, 3, 3): ahead, left and up, as columns
    eye: Array
    camera_room: Array  # (frames, low and high, 3)
    fixtures: Sequence[Fixture]
    rotation: Array  # by proposal, like all below
    errors: dict[str, Array]  # each says what is wrong if it is not 0
    overhang_m: Array  # how far it reaches out of its zone

    def pose(self) -> Array:
        return np.dstack([self.camera_axes @ BODY_FROM_CAMERA, self.eye])


def _no_surface(_scene: Columns, _x: Array, _y: Array) -> Array:
    raise LookupError("a clip needs `surface_m`, which this world's invariants do not give")


class Invariants(NamedTuple):
    """The functions of a module in `worlds/`. Unless it says otherwise, a world is a plane with
    straight ways, and `Columns` are the draws of some scenes or, for clips, of one."""

    ground: Callable[[Columns], Array]  # the rotation from a level ground to each scene's
    judge: Callable[[Proposed], Judgement]
    relief: Callable[[SceneSection, Columns], Array] = lambda *_: np.zeros(1, RELIEF)
    # For clips. The ground's height at x and y, on the flat map:
    surface_m: Callable[[Columns, Array, Array], Array] = _no_surface
    # Of the tightest way that comes within each distance of each place, x + iy:
    curvature: Callable[[Columns, Array, Array], Array] = lambda _, at, _m: np.zeros(len(at))
    # Which things start so that they cannot go straight on, from their maps:
    must_turn: Callable[[Columns, Array], Array] = lambda _, maps: np.zeros(len(maps), bool)


@functools.cache
def invariants_of(world: str) -> Invariants:
    given = vars(importlib.import_module(f"{__package__}.worlds.{world}"))
    return Invariants(**{name: given[name] for name in given.keys() & Invariants._fields})


def columns_of(rows: Array) -> Columns:
    return {name: rows[name].astype(float) for name in rows.dtype.names or ()}
