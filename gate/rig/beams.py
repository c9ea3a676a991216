"""A lidar's rays, from what is declared of it."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.numeric.transforms import vectors
from framegate.gate.witness.motion import own_motion
from framegate.renderer.frame import Array


class Rays(NamedTuple):
    times_s: Array
    own: Array  # unit directions in the lidar's frame, as it is at that time
    ways: Array  # and in the world
    shifts_m: Array  # how far it has moved since the step's instant, in the world


def rays_of(evidence: Evidence, name: str, frame: Array, firing: Array, ring: Array) -> Rays:
    lidar, poses = evidence.program.lidars[name], evidence.stack.sweeps[name].world_from_sensor
    turns = (firing + 0.5) / lidar.firings - 0.5
    elevation, round_z = np.radians(lidar.each_elevation_deg), np.exp(-2j * np.pi * turns)
    level = np.cos(elevation)[ring] * round_z
    own, times_s = vectors(level.real, level.imag, np.sin(elevation)[ring]), turns / lidar.rate_hz
    velocity, turn = own_motion(evidence, poses)
    x, y, z = np.einsum("nij,nj->in", poses[frame, :3, :3], own)
    level = (x + 1j * y) * np.exp(1j * turn[frame] * times_s)
    return Rays(
        times_s, own, vectors(level.real, level.imag, z), velocity[frame] * times_s[:, None]
    )


def _stored_rays(evidence: Evidence) -> dict[str, Rays]:
    found = {}
    for name, lidar in evidence.program.lidars.items():
        points = evidence.stack.sweeps[name].points
        ring = points.rows["ring"].clip(0, lidar.beams - 1)
        found[name] = rays_of(evidence, name, points.owners(), points.rows["firing"], ring)
    return found


def stored_rays(evidence: Evidence, name: str) -> Rays:
    """Those of all its stored points."""
    return evidence.shared(_stored_rays)[name]
