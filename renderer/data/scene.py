"""A scene: plain data, from which nothing can tell what world made it."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array, Camera

# One mesh of the library, somewhere in the world. The ground is made of these like all else.
INSTANCE = np.dtype(
    [
        ("mesh", "i4"),
        ("level", "i4"),  # of detail; 0 is the finest
        ("owner", "i4"),  # 1 + its row in `things`, or 0 for a fixture such as the ground
        ("instance", "i4"),  # its id in `Frame.instance`, or 0 if its class is not countable
        ("world_from_mesh", "f8", (3, 4)),  # any affine map that does not mirror
    ]
)

# Where a world proposed to put one row of `things`, whether or not there was room for it.
PROPOSAL = np.dtype([("mesh", "i4"), ("world_from_mesh", "f8", (3, 4))])

# The vehicle that carries the sensors, at one step. Its x is ahead and its z up, from the ground
# under the main camera.
EGO = np.dtype(
    [
        ("time_s", "f8"),  # from its clip's first step
        ("world_from_vehicle", "f8", (4, 4)),
        ("velocity_mps", "f8", 3),
        ("turn_deg_per_s", "f8"),
        ("travelled_m", "f8"),
    ]
)

# A thing that can move or change, at one step of a clip.
MOVER = np.dtype(
    [
        ("owner", "i4"),  # as an instance's
        ("mesh", "i4"),  # of its first part
        ("world_from_mesh", "f8", (3, 4)),
        ("velocity_mps", "f8", 3),
        ("travelled_m", "f8"),  # along its path; negative if it goes backwards
    ]
)


class Motion(NamedTuple):
    """How a scene changes about its own instant: steadily, and along straight lines."""

    velocities: Array  # (instances, 3): against the camera's, along the world's axes
    turn_deg_per_s: float  # the camera's, about the world's z
    row_times_s: Array  # the middle of each row's exposure; all 0 under a global shutter
    camera_velocity: Array
    instant_s: float = 0.0  # how far it has moved already, if it is a part of a motion blur

    @property
    def world_velocities(self) -> Array:
        return np.asarray(self.velocities + self.camera_velocity)

    @property
    def moves(self) -> bool:
        return bool(self.turn_deg_per_s or self.velocities.any())

    @property
    def rolls(self) -> bool:
        """Whether the rows see different scenes."""
        return bool(self.row_times_s[0]) and self.moves


class Scene(NamedTuple):
    camera: Camera
    instances: Array  # the fixtures, then the things that were placed, in order
    identities: Array  # by row of `things`: adding a population changes no other's
    record: dict[str, Array]  # its draws and proposals
    motion: Motion
    obstacles: Array  # by row of `things`: why there was no room for it, or 0 if it was placed
    camera_room: Array  # (2, 3): the corners of the box that no thing was placed in
