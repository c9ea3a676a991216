"""The vehicle that carries the sensors, and where each of them is."""

import numpy as np

from framegate.renderer.data.scene import EGO, Scene
from framegate.renderer.frame import Array, blank_rows
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.vectors import (
    ORIGIN,
    Vector,
    affine,
    apply,
    axis_of,
    compose,
    from_columns,
    pitched,
    scaled,
    store_affine,
    store_vector,
    stretched,
    turned,
)
from framegate.renderer.spec.constants import PITCH_BUMPS
from framegate.renderer.worlds.camera import mount


def ego_of(still: Scene) -> Array:
    """One row of `EGO`. The vehicle starts level, facing the world's x."""
    ego = blank_rows(1, EGO)
    ego["world_from_vehicle"], height_m = np.eye(4), still.record["camera"]["height_m"][0]
    ego["world_from_vehicle"][0, :3, 3] = still.camera.world_from_camera[:3, 3] - (0, 0, height_m)
    ego["velocity_mps"] = still.motion.camera_velocity
    ego["turn_deg_per_s"] = still.motion.turn_deg_per_s
    return ego


def ego_at(
    still: Scene, time_s: float, start: np.void, now: np.void, ground: tuple[float, float]
) -> Array:
    """From its agent's states, and how far the ground has risen and its grade along x. It turns as
    its path does, and as the camera's draws say."""
    ego, drawn, (rise_m, grade) = ego_of(still), still.record["clip"][0], ground
    row, bumps_deg = ego[0], 360 * now["travelled_m"] / np.float64(drawn["bump_m"])
    bounce_m = drawn["bounce_m"] * sin_cos(bumps_deg)[0]
    pitch_deg = drawn["pitch_deg"] * sin_cos(bumps_deg / PITCH_BUMPS)[0]
    heading_deg = now["heading_deg"] - start["heading_deg"] + row["turn_deg_per_s"] * time_s
    pose, (sin, cos) = row["world_from_vehicle"], sin_cos(now["heading_deg"])
    pose[:3, :3] = np.array(compose(pitched(grade), turned(heading_deg, pitch_deg, 0.0)))[:, :3]
    pose[:3, 3] += (now["x"] - start["x"], now["y"] - start["y"], rise_m + bounce_m)
    row["time_s"], row["travelled_m"] = time_s, now["travelled_m"]
    row["velocity_mps"] = now["speed_mps"] * np.array([cos, sin, cos * grade])
    row["turn_deg_per_s"] += now["turn_deg_per_s"]
    return ego


@kernel
def _carry(still: Array, height_m: float, vehicle: Array, pose: Array) -> None:
    store_affine(pose, compose(affine(vehicle), affine(still)))
    store_vector(pose[:3, 3], apply(affine(vehicle), (0.0, 0.0, height_m)))


def main_pose(still: Scene, ego: np.void) -> Array:
    """The main camera's, once its vehicle has moved."""
    pose, height_m = np.eye(4), float(still.record["camera"]["height_m"][0])
    _carry(still.camera.world_from_camera, height_m, ego["world_from_vehicle"], pose)
    return pose


@kernel
def _mount(
    main: Array, vehicle: Array, drawn: np.void, on_vehicle: bool, is_camera: bool, pose: Array
) -> None:
    camera, axes = affine(main), affine(vehicle)
    if not on_vehicle:
        left, up = scaled(axis_of(camera, 0), -1.0), scaled(axis_of(camera, 1), -1.0)
        axes = from_columns(axis_of(camera, 2), left, up, ORIGIN)
    base = from_columns(axis_of(axes, 0), axis_of(axes, 1), axis_of(axes, 2), axis_of(camera, 3))
    offset: Vector = (
        np.float64(drawn["ahead_m"]),
        np.float64(drawn["left_m"]),
        np.float64(drawn["up_m"]),
    )
    turn = turned(
        np.float64(drawn["yaw_deg"]), np.float64(drawn["pitch_deg"]), np.float64(drawn["roll_deg"])
    )
    body = compose(compose(base, stretched((1.0, 1.0, 1.0), offset)), turn)
    if is_camera:
        mount(body, axis_of(body, 3), pose)
    else:
        store_affine(pose, body)


def sensor_pose(
    main: Array, ego: np.void, drawn: np.void, *, on_vehicle: bool, is_camera: bool
) -> Array:
    """From the main camera's pose, and the sensor's row of a mount's draws."""
    _mount(main, ego["world_from_vehicle"], drawn, on_vehicle, is_camera, pose := np.eye(4))
    return pose


def velocity_at(ego: np.void, pose: Array) -> Array:
    """Of a sensor, which the vehicle's turning swings round."""
    x, y, _ = pose[:3, 3] - ego["world_from_vehicle"][:3, 3]
    return np.asarray(
        ego["velocity_mps"] + ego["turn_deg_per_s"] * (np.pi / 180) * np.array([-y, x, 0])
    )
