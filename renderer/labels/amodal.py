"""What an object would cover with nothing in front of it: its box, and how many pixels."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import int64, kernel, step
from framegate.renderer.numeric.lanes import LANES
from framegate.renderer.numeric.vectors import (
    Affine,
    affine,
    apply,
    minus,
    rigid_inverse,
    scaled,
    store_vector,
    vector,
)
from framegate.renderer.raster.scanlines import draw_band
from framegate.renderer.raster.targets import Target, size_of
from framegate.renderer.raster.tiles import RayTable, draw_instance
from framegate.renderer.raster.triangles import Geometry, queue_mesh
from framegate.renderer.raster.view import View
from framegate.renderer.spec.constants import NEAR_M

_FURTHEST_PX = 1e9


@step
def list_outline(
    geometry: Geometry, mesh: np.void, level: int, to_camera: Affine, points: Array
) -> int:
    """The vertices beyond the near plane, and where edges cross it. Returns how many they are."""
    vertices = geometry.vertices[mesh["first_vertex"][level] :][: mesh["vertex_count"][level]]
    count = 0
    for vertex in vertices:
        store_vector(points[count], apply(to_camera, vector(vertex["position"])))
        count += points[count, 2] >= NEAR_M
    cut = mesh["triangle_count"][level] if count < len(vertices) else 0
    for triangle in geometry.triangles[mesh["first_triangle"][level] :][:cut]:
        for edge in range(3):
            p = apply(to_camera, vector(vertices[triangle["corners"][edge]]["position"]))
            q = apply(to_camera, vector(vertices[triangle["corners"][(edge + 1) % 3]]["position"]))
            if (p[2] < NEAR_M) != (q[2] < NEAR_M):
                back = scaled(minus(p, q), (NEAR_M - p[2]) / (q[2] - p[2]))
                store_vector(points[count], minus(p, back))
                count += 1
    return count


@step
def set_box(pixels: Array, box: Array) -> None:
    """Round the pixel centres that lie among these columns and rows."""
    for axis in range(2):
        least, most = _FURTHEST_PX, -_FURTHEST_PX
        for value in pixels[:, axis]:
            least, most = min(least, value), max(most, value)
        box[axis] = np.ceil(max(least, -_FURTHEST_PX))
        box[2 + axis] = np.floor(min(most, _FURTHEST_PX)) + 1.0


@step
def _widen_box(silhouette: Array, height: int, box: Array) -> None:
    """To hold the silhouette just drawn."""
    for y in range(height):
        for x in range(silhouette.shape[1]):
            if silhouette[y // LANES, x, y % LANES]:
                box[0], box[1] = min(int64(box[0]), x), min(int64(box[1]), y)
                box[2], box[3] = max(int64(box[2]), x + 1), max(int64(box[3]), y + 1)


@step
def _count(silhouette: Array, within: tuple[int, int, int, int], height: int) -> int:
    """The pixels of the silhouette just drawn, which is then wiped."""
    (left, top, right, bottom), pixels = within, 0
    for line in range(max(top, 0) // LANES, min(bottom // LANES + 1, len(silhouette))):
        for four in silhouette[line, max(left, 0) : max(right, 0)]:
            for lane in range(LANES):
                pixels += (four[lane] != 0) & (line * LANES + lane < height)
                four[lane] = 0
    return pixels


@kernel
def count_on_scanlines(
    geometry: Geometry,
    instances: Array,
    view: View,
    listed: Array,
    target: Target,
    height: int,
    seen: Array,
) -> None:
    for number in listed:
        instance, to_screen = instances[number], affine(view.placed[number]["to_screen"])
        mesh, row = geometry.meshes[instance["mesh"]], seen[instance["instance"]]
        queue_mesh(
            geometry, mesh, int64(instance["level"]), to_screen, number + 1, target, int64(0)
        )
        draw_band(geometry, target, int64(0), int64(0))
        left, top, right, bottom = row["amodal_box"]
        row["amodal_pixels"] = _count(
            target.samples, (left - 1, top - 1, right + 1, bottom + 1), height
        )


@kernel
def count_on_tiles(
    geometry: Geometry,
    instances: Array,
    view: View,
    listed: Array,
    table: RayTable,
    target: Target,
    height: int,
    seen: Array,
) -> None:
    """Edges bend here, so a silhouette can reach beyond the box of its vertices."""
    to_camera, (right, bottom) = rigid_inverse(affine(view.world_from_camera)), size_of(target)
    for number in listed:
        draw_instance(geometry, instances[number], number, to_camera, table, target.samples)
        row = seen[instances[number]["instance"]]
        _widen_box(target.samples, height, row["amodal_box"])
        row["amodal_pixels"] = _count(target.samples, (int64(0), int64(0), right, bottom), height)
