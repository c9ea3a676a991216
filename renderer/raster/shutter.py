"""Time within one frame: the scene a moment earlier or later, and where a moving point is seen."""

from dataclasses import replace

import numpy as np

from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.numeric.vectors import (
    ORIGIN,
    Affine,
    Vector,
    affine,
    cross,
    dot,
    from_columns,
    mix,
    plus,
    rigid_inverse,
    rotate,
    scaled,
    store_vector,
    vector,
)
from framegate.renderer.spec.constants import SHUTTER_ROUNDS


def other_instants_s(scene: Scene, exposure_ms: float, instants: int) -> list[float]:
    """The middles of equal parts of the exposure, but for the scene's own instant."""
    if not (exposure_ms and scene.motion.moves):
        return []
    half = instants // 2
    return [part * exposure_ms / 1000 / instants for part in range(-half, half + 1) if part]


def at_instant(scene: Scene, time_s: float) -> Scene:
    """The camera turns where it stands, and all else moves past it."""
    instances, pose = scene.instances.copy(), scene.camera.world_from_camera.copy()
    instances["world_from_mesh"][..., 3] += scene.motion.velocities * time_s
    sin, cos = sin_cos(scene.motion.turn_deg_per_s * time_s)
    x, y = pose[:2, :3]
    pose[:2, :3] = cos * x - sin * y, sin * x + cos * y
    camera = replace(scene.camera, world_from_camera=pose)
    return scene._replace(
        camera=camera, instances=instances, motion=scene.motion._replace(instant_s=time_s)
    )


@inline
def _about(axis: Vector, sin: float, cos: float, point: Vector) -> Vector:
    return mix(point, cross(axis, point), axis, (cos, sin, (1 - cos) * dot(axis, point)))


@inline
def turn_in_camera(pose: Array, degrees: float) -> Affine:
    """A turn about the world's z, in the camera's frame."""
    up, (sin, cos) = vector(pose[2]), sin_cos(degrees)
    x, y = _about(up, sin, cos, (1.0, 0.0, 0.0)), _about(up, sin, cos, (0.0, 1.0, 0.0))
    return from_columns(x, y, cross(x, y), ORIGIN)


@kernel
def _move(
    points: Array,
    velocities: Array,
    starts: Array,
    pose: Array,
    times: tuple[Array, Array, Array],
    out: Array,
) -> None:
    to_camera, up, (times_s, sines, cosines) = rigid_inverse(affine(pose)), vector(pose[2]), times
    for group in range(len(velocities)):
        velocity = rotate(to_camera, vector(velocities[group]))
        for i in range(starts[group], starts[group + 1]):
            point = plus(vector(points[i]), scaled(velocity, times_s[i]))
            store_vector(out[i], _about(up, -sines[i], cosines[i], point))


def seen_at(scene: Scene, points: Array, velocities: Array, starts: Array) -> tuple[Array, Array]:
    """The pixels of (n, 3) points in the camera's frame, and their depths or ranges, each at the
    instant of its own row. The points from each of `starts` on share one of `velocities`."""
    lens, motion, moved = scene.camera.lens, scene.motion, points
    with np.errstate(all="ignore"):  # a point may lie in the plane of the eye
        pixels = lens.project(points)
        for _ in range(SHUTTER_ROUNDS if motion.rolls else 0):
            last, moved = len(motion.row_times_s) - 1, np.empty_like(points)
            times_s = motion.row_times_s[0] * (1 - pixels[:, 1].clip(0, last) * (2 / last))
            times = times_s, *sin_cos(motion.turn_deg_per_s * times_s)
            _move(points, velocities, starts, scene.camera.world_from_camera, times, moved)
            pixels = lens.project(moved)
    return pixels, lens.distances(moved)
