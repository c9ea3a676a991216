"""What is known of each object beyond its visible pixels: its whole extent, 3D box and joints."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.numeric.lanes import LANES
from framegate.renderer.numeric.vectors import Affine, Vector, apply, from_mesh, vector
from framegate.renderer.raster.scanlines import draw_band
from framegate.renderer.raster.targets import Target
from framegate.renderer.raster.triangles import Geometry, in_view, queue_mesh
from framegate.renderer.raster.view import View, to_screen
from framegate.renderer.spec.constants import KEYPOINT_DEPTH_M, NEAR_M

_Extent = tuple[float, float, float, float]

_FURTHEST_PX = 1e9
_WORLD: Affine = ((1.0, 0.0, 0.0, 0.0), (0.0, 1.0, 0.0, 0.0), (0.0, 0.0, 1.0, 0.0))


@inline
def _include(extent: _Extent, point: Vector) -> _Extent:
    x, y = point[0] / point[2], point[1] / point[2]
    return min(extent[0], x), min(extent[1], y), max(extent[2], x), max(extent[3], y)


@step
def _projected_extent(geometry: Geometry, mesh: np.void, level: int) -> _Extent:
    """Of the mesh last drawn, cut at the near plane."""
    extent, cut = (_FURTHEST_PX, _FURTHEST_PX, -_FURTHEST_PX, -_FURTHEST_PX), False
    for corner in geometry.corners[: mesh["vertex_count"][level]]:
        if corner["w"] >= NEAR_M:
            extent = _include(extent, (corner["x"], corner["y"], corner["w"]))
        else:
            cut = True
    first = mesh["first_triangle"][level]
    for number in range(first, first + mesh["triangle_count"][level] * cut):
        corners = geometry.triangles[number]["corners"]
        for edge in range(3):
            p, q = geometry.corners[corners[edge]], geometry.corners[corners[(edge + 1) % 3]]
            if (p["w"] < NEAR_M) != (q["w"] < NEAR_M):
                t = (NEAR_M - p["w"]) / (q["w"] - p["w"])
                crossing = (p["x"] + t * (q["x"] - p["x"]), p["y"] + t * (q["y"] - p["y"]), NEAR_M)
                extent = _include(extent, crossing)
    return extent


@step
def _amodal(extent: _Extent, silhouette: Array, width: int, height: int, row: np.void) -> None:
    """Count the silhouette just drawn, and wipe it."""
    box = row["amodal_box"]
    box[0], box[1] = np.ceil(extent[0]), np.ceil(extent[1])
    box[2], box[3] = np.floor(extent[2]) + 1.0, np.floor(extent[3]) + 1.0
    left = max(box[0], 0)
    top = max(box[1], 0)
    right = min(box[2], width)
    bottom = min(box[3], height)
    pixels = 0
    for line in range(max(top - 1, 0) // LANES, min(box[3] // LANES + 1, len(silhouette))):
        for four in silhouette[line, max(left - 1, 0) : max(right + 1, 0)]:
            for lane in range(LANES):
                pixels += (four[lane] != 0) & (line * LANES + lane < height)
                four[lane] = 0
    row["amodal_pixels"] = pixels
    row["visible_fraction"] = row["pixels"] / pixels
    whole = max(float(box[2] - box[0]) * float(box[3] - box[1]), 1.0)
    row["truncation"] = 1.0 - (right - left) * (bottom - top) / whole


@step
def _box_3d(instance: np.void, mesh: np.void, pose: Array, row: np.void) -> None:
    low, high = vector(mesh["low"]), vector(mesh["high"])
    middle = ((low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2)
    centre, squared = apply(from_mesh(_WORLD, instance), middle), 0.0
    for axis in range(3):
        row["centre_m"][axis] = centre[axis]
        row["size_m"][axis] = (high[axis] - low[axis]) * instance["scale"][axis]
        squared += (centre[axis] - pose[axis, 3]) * (centre[axis] - pose[axis, 3])
    row["range_m"] = np.sqrt(squared)
    row["heading_deg"] = (instance["heading_deg"] + 180.0) % 360.0 - 180.0


@step
def _keypoints(mesh: np.void, affine: Affine, scale: float, depth_mm: Array, row: np.void) -> None:
    height, width = depth_mm.shape
    for joint in range(len(KEYPOINT_DEPTH_M)):
        x, y, z = apply(affine, vector(mesh["keypoints"][joint]))
        x, y = np.float64(np.float32(x / z)), np.float64(np.float32(y / z))  # as they are stored
        if z >= NEAR_M and -0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5:
            seen_m = depth_mm[int(y + 0.5), int(x + 0.5)] / 1000.0
            hidden = 0.0 < seen_m < z - KEYPOINT_DEPTH_M[joint] * scale
            point = row["keypoints"][joint]
            point[0], point[1], point[2] = x, y, 1.0 if hidden else 2.0


@kernel
def describe_objects(
    view: View,
    geometry: Geometry,
    instances: Array,
    depth_mm: Array,
    visible_min_pixels: int,
    silhouette: Target,
    seen: Array,
) -> int:
    """Finish the rows of `seen`, which is by instance id. Those of objects that would cover a
    pixel with nothing in front move to its start; returns how many."""
    count, (height, width) = 0, depth_mm.shape
    for number in range(len(instances)):
        instance, affine = instances[number], to_screen(view.placed[number])
        mesh, level = geometry.meshes[instance["mesh"]], int64(instance["level"])
        if not instance["instance"] or not in_view(mesh, affine, False, width, height):
            continue
        row = seen[instance["instance"]]
        queue_mesh(geometry, mesh, level, affine, number + 1, silhouette, int64(0))
        draw_band(geometry, silhouette, int64(0), int64(0))
        _amodal(_projected_extent(geometry, mesh, level), silhouette.samples, width, height, row)
        if not row["amodal_pixels"]:
            continue
        row["instance"], row["label"] = instance["instance"], mesh["label"]
        row["visible"] = row["pixels"] >= visible_min_pixels
        _box_3d(instance, mesh, view.world_from_camera, row)
        if mesh["has_keypoints"]:
            _keypoints(mesh, affine, instance["scale"][0], depth_mm, row)
        seen[count] = row
        count += 1
    return count
