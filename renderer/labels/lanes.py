"""Lane lines as polylines, in the world and in the picture."""

import numpy as np

from framegate.renderer.classes import ROAD
from framegate.renderer.data.library import Library
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Frame, blank_rows
from framegate.renderer.raster.shutter import seen_at
from framegate.renderer.record import LANE_POINT
from framegate.renderer.spec.constants import LANE_REACH_M, NEAR_M
from framegate.renderer.spec.models import LANE_LINES


def _along(instance: np.void, mesh: np.void, eye: Array) -> Array:
    """The whole metres along a line's own x that are within reach."""
    metres = np.arange(np.ceil(mesh["low"][0]), np.floor(mesh["high"][0]) + 1, dtype=float)
    points = np.outer(metres, instance["world_from_mesh"][:, 0]) + instance["world_from_mesh"][:, 3]
    return np.asarray(points[(abs(points - eye)[:, :2] <= LANE_REACH_M).all(axis=1)])


def lanes_of(library: Library, meshes: Array, scene: Scene, frame: Frame) -> Array:
    """Rows of `LANE_POINT`. A point is visible if its pixel shows the road or the line."""
    semantic = np.asarray(frame.semantic)
    kinds = {library.first_mesh.get(name): kind for kind, name in enumerate(LANE_LINES)}
    pose, lines = scene.camera.world_from_camera, [blank_rows(0, LANE_POINT)]
    for instance in scene.instances[scene.instances["owner"] == 0]:
        if (kind := kinds.get(instance["mesh"])) is None:
            continue
        points = _along(instance, mesh := meshes[instance["mesh"]], pose[:3, 3])
        x, y, z = (points - pose[:3, 3]).T[..., None]
        in_camera = x * pose[0, :3] + y * pose[1, :3] + z * pose[2, :3]
        velocity, starts = -scene.motion.camera_velocity[None], np.array([0, len(points)])
        pixels, distances_m = seen_at(scene, in_camera, velocity, starts)
        nearest = np.floor(pixels.astype(np.float32).astype(float) + 0.5)
        inside = ((nearest >= 0) & (nearest < semantic.shape[::-1])).all(axis=1)
        inside &= distances_m >= NEAR_M
        shows = semantic[*nearest[inside].astype(int).T[::-1]]
        line = blank_rows(len(points), LANE_POINT)
        line["line"], line["kind"], line["position_m"] = len(lines) - 1, kind, points
        flags = 1 + np.isin(shows, (ROAD, mesh["label"]))
        line["pixel"][inside] = np.column_stack([pixels[inside], flags])
        lines.append(line)
    return np.concatenate(lines)
