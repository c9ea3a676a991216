"""What is known of each object beyond its visible pixels: its whole extent, 3D boxes and joints."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, copy_rows
from framegate.renderer.labels.amodal import (
    count_on_scanlines,
    count_on_tiles,
    list_bent_outline,
    list_outline,
    set_box,
)
from framegate.renderer.numeric.exact import arctan2
from framegate.renderer.numeric.jit import int64, kernel, step
from framegate.renderer.numeric.vectors import (
    Affine,
    Vector,
    affine,
    apply,
    axis_of,
    box_round,
    compose,
    length,
    minus,
    rigid_inverse,
    scaled,
    store_vector,
    turned,
    vector,
)
from framegate.renderer.raster.blocked import EGO, OPEN, UNLIT
from framegate.renderer.raster.screen import has_table
from framegate.renderer.raster.shutter import seen_at
from framegate.renderer.raster.targets import Target, centre_target, pixel_target
from framegate.renderer.raster.tiles import blank_room
from framegate.renderer.raster.triangles import Geometry, in_view
from framegate.renderer.raster.view import View
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.constants import KEYPOINT_DEPTH_M, NEAR_M, OUTLINE_MOST_PIECES

_JOINTS = len(KEYPOINT_DEPTH_M)
_POINTS_AT_ONCE = 2**15


class _Points(NamedTuple):
    """For some objects in turn: its joints, and then its outline, in the camera's frame."""

    points: Array
    instance: Array  # each object's row among the instances
    starts: Array  # and where its points start


@kernel
def _list_points(
    geometry: Geometry,
    instances: Array,
    view: View,
    size: tuple[int, int],
    seen: Array,
    start: int,
    out: _Points,
) -> tuple[int, int]:
    """From the instance `start` on, until there is no room. Returns the next, and the count."""
    listed, from_world = 0, rigid_inverse(affine(view.world_from_camera))
    for number in range(start, len(instances)):
        instance, to_screen = instances[number], affine(view.placed[number]["to_screen"])
        mesh, first = geometry.meshes[instance["mesh"]], out.starts[listed]
        bends, counted = has_table(view.screen), seen[instance["instance"]]["amodal_pixels"] > 0
        if not instance["instance"] or not (
            counted if bends else in_view(mesh, to_screen, False, *size)
        ):
            continue
        if first > _POINTS_AT_ONCE:
            return number, listed
        to_camera = compose(from_world, affine(instance["world_from_mesh"]))
        points = out.points[first:]
        for joint in range(_JOINTS):
            store_vector(points[joint], apply(to_camera, vector(mesh["keypoints"][joint])))
        outline = geometry, mesh, int64(instance["level"]), to_camera, points[_JOINTS:]
        count = list_bent_outline(*outline) if bends else list_outline(*outline)
        out.instance[listed], out.starts[listed + 1] = number, first + _JOINTS + count
        listed += count > 0
    return len(instances), listed


@step
def _keypoints(
    pixels: Array, distances_m: Array, scale: float, maps: tuple[Array, Array], row: np.void
) -> None:
    distance_mm, blocked = maps
    height, width = distance_mm.shape
    for joint in range(_JOINTS):
        # As they are stored.
        x, y = np.float64(np.float32(pixels[joint, 0])), np.float64(np.float32(pixels[joint, 1]))
        if distances_m[joint] >= NEAR_M and -0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5:
            at = int(y + 0.5), int(x + 0.5)
            kind, flesh_m = blocked[at] if blocked.size else OPEN, KEYPOINT_DEPTH_M[joint] * scale
            hidden = kind == EGO or 0.0 < distance_mm[at] / 1000.0 < distances_m[joint] - flesh_m
            if kind != UNLIT:
                store_vector(row["keypoints"][joint], (x, y, 1.0 if hidden else 2.0))


@kernel
def _read_points(
    meshes: Array,
    instances: Array,
    listed: _Points,
    projected: tuple[Array, Array],
    maps: tuple[Array, Array],
    seen: Array,
) -> None:
    pixels, distances_m = projected
    for i, number in enumerate(listed.instance):
        instance, first = instances[number], listed.starts[i]
        row = seen[instance["instance"]]
        set_box(pixels[first + _JOINTS : listed.starts[i + 1]], row)
        if meshes[instance["mesh"]]["has_keypoints"]:
            scale = length(vector(instance["world_from_mesh"][:, 0]))
            _keypoints(pixels[first:], distances_m[first:], scale, maps, row)


@step
def _boxes_3d(to_world: Affine, mesh: np.void, eye: Vector, row: np.void) -> None:
    """The box along its own axes, and the upright one at its heading that holds that."""
    low, high = vector(mesh["low"]), vector(mesh["high"])
    for axis in range(3):
        scale = length(axis_of(to_world, axis))
        store_vector(row["rotation"][:, axis], scaled(axis_of(to_world, axis), 1.0 / scale))
        row["extent_m"][axis] = (high[axis] - low[axis]) * scale
    row["heading_deg"] = (arctan2(to_world[1][0], to_world[0][0]) + 180.0) % 360.0 - 180.0
    facing_x = compose(turned(-np.float64(row["heading_deg"]), 0.0, 0.0), to_world)
    centre = box_round(to_world, low, high)[0]
    store_vector(row["centre_m"], centre)
    store_vector(row["size_m"], scaled(box_round(facing_x, low, high)[1], 2.0))
    row["base_width_m"] = mesh["base_width_m"] * length(axis_of(to_world, 1))
    row["range_m"] = length(minus(centre, eye))


@kernel
def _finish(
    meshes: Array,
    instances: Array,
    velocities: Array,
    pose: Array,
    size: tuple[int, int],
    visible_min_pixels: int,
    seen: Array,
) -> int:
    """Move the rows of objects that would cover a pixel to the start, and return how many."""
    count = 0
    for number, instance in enumerate(instances):
        row, mesh = seen[instance["instance"]], meshes[instance["mesh"]]
        if not instance["instance"] or not row["amodal_pixels"]:
            continue
        row["instance"], row["label"] = instance["instance"], mesh["label"]
        row["state"] = mesh["state"]
        is_rider = mesh["has_next_part"] and mesh["has_keypoints"]
        row["rides"] = instances[number + 1]["instance"] if is_rider else 0
        store_vector(row["velocity_mps"], vector(velocities[number]))
        row["visible"] = row["pixels"] >= visible_min_pixels
        row["visible_fraction"] = row["pixels"] / row["amodal_pixels"]
        left, top, right, bottom = row["amodal_box"]
        inside = (min(right, size[0]) - max(left, 0)) * (min(bottom, size[1]) - max(top, 0))
        row["truncation"] = 1.0 - inside / (float(right - left) * float(bottom - top))
        _boxes_3d(affine(instance["world_from_mesh"]), mesh, vector(pose[:3, 3]), row)
        seen[count] = row
        count += 1
    return count


def _projected(scene: Scene, listed: _Points, bends: bool) -> tuple[Array, Array]:
    """Their pixels and distances. A straight outline is cut at the near plane already."""
    velocities = scene.motion.velocities[listed.instance]
    pixels, distances_m = seen_at(scene, listed.points, velocities, listed.starts)
    if bends:
        pixels[distances_m < NEAR_M] = np.nan
    return pixels, np.ascontiguousarray(distances_m)


class ObjectLabels:
    def __init__(self, visible_min_pixels: int, camera: CameraSection, geometry: Geometry) -> None:
        self._visible_min_pixels, self._geometry = visible_min_pixels, geometry
        self._size = camera.width, camera.height
        self._silhouette = centre_target(*self._size)
        self._room = blank_room()
        added = 3 * OUTLINE_MOST_PIECES * int(geometry.meshes["triangle_count"].max())
        largest = int(geometry.meshes["vertex_count"].max()) + added
        self._points = np.empty((_POINTS_AT_ONCE + _JOINTS + largest, 3))  # little of it is touched

    @cached_property
    def _bent_silhouette(self) -> Target:
        return pixel_target(*self._size, [(0.0, 0.0)])

    def __call__(self, scene: Scene, view: View, distance_mm: Array, seen: Array) -> Array:
        """`seen` has a row for each instance id, with its visible box and pixels."""
        geometry, instances, bends = self._geometry, scene.instances, has_table(view.screen)
        if bends:
            count_on_tiles(geometry, instances, view, self._room, self._bent_silhouette, seen)
        room = _Points(self._points, *np.zeros((2, len(instances) + 1), np.int64))
        done, maps = 0, (distance_mm, view.blocked.kinds)
        while done < len(instances):
            done, count = _list_points(geometry, instances, view, self._size, seen, done, room)
            starts = room.starts[: count + 1]
            listed = _Points(room.points[: starts[-1]], room.instance[:count], starts)
            projected = _projected(scene, listed, bends)
            _read_points(geometry.meshes, instances, listed, projected, maps, seen)
            if not bends:
                count_on_scanlines(
                    geometry,
                    instances,
                    view,
                    listed.instance,
                    self._silhouette,
                    self._size[1],
                    seen,
                )
        count = _finish(
            geometry.meshes,
            instances,
            scene.motion.world_velocities,
            view.world_from_camera,
            self._size,
            self._visible_min_pixels,
            seen,
        )
        return copy_rows(seen[:count])
