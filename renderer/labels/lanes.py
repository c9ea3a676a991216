"""Lane lines as polylines, in the world and in the picture."""

from collections.abc import Iterator

import numpy as np

from framegate.renderer.classes import ROAD
from framegate.renderer.data.library import Library
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Frame, blank_rows
from framegate.renderer.raster.shutter import seen_at
from framegate.renderer.record import LANE_POINT
from framegate.renderer.spec.constants import LANE_REACH_M, NEAR_M, TOUCH_M
from framegate.renderer.spec.models import LANE_LINES


def _lines(library: Library, scene: Scene) -> Iterator[tuple[int, int, Array]]:
    """Each one's kind, a mesh and its corners. A piece goes on from one that ends at it."""
    kinds = {
        library.first_mesh[name] + variant: kind
        for kind, name in enumerate(LANE_LINES)
        for variant in range(len(library.models[name].meshes) if name in library.models else 0)
    }
    lines: list[tuple[int, int, list[Array]]] = []
    for piece in scene.instances[np.isin(scene.instances["mesh"], list(kinds))]:
        along, _, _, start = piece["world_from_mesh"].T
        if not lines or abs(lines[-1][2][-1] - start).max() > TOUCH_M:
            lines.append((kinds[piece["mesh"]], piece["mesh"], [start]))
        lines[-1][2].append(start + along)
    return ((kind, mesh, np.array(corners)) for kind, mesh, corners in lines)


def _along(corners: Array, eye: Array) -> Array:
    """The points at whole metres from a line's start that are within reach."""
    x, y, z = np.diff(corners, axis=0).T
    ends = np.append(0, np.cumsum(np.sqrt(x * x + y * y + z * z)))
    metres = np.arange(np.ceil(ends[-1] - TOUCH_M))
    piece = np.searchsorted(ends, metres, "right") - 1
    share = (metres - ends[piece]) / np.diff(ends)[piece]
    points = corners[piece] + share[:, None] * np.diff(corners, axis=0)[piece]
    return np.asarray(points[(abs(points - eye)[:, :2] <= LANE_REACH_M + TOUCH_M).all(axis=1)])


def lanes_of(library: Library, meshes: Array, scene: Scene, frame: Frame) -> Array:
    """Rows of `LANE_POINT`. A point is visible if its pixel shows the road or the line."""
    semantic = np.asarray(frame.semantic)
    pose, lines = scene.camera.world_from_camera, [blank_rows(0, LANE_POINT)]
    for kind, number, corners in _lines(library, scene):
        points, mesh = _along(corners, pose[:3, 3]), meshes[number]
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
