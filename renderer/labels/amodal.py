"""What an object would cover with nothing in front of it: its box, and how many pixels."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import int64, kernel, step
from framegate.renderer.numeric.lanes import LANES
from framegate.renderer.numeric.vectors import (
    Affine,
    affine,
    apply,
    dot,
    minus,
    plus,
    scaled,
    store_vector,
    vector,
)
from framegate.renderer.raster.scanlines import draw_band
from framegate.renderer.raster.targets import Target, wipe
from framegate.renderer.raster.tiles import Room, draw_instance
from framegate.renderer.raster.triangles import Geometry, queue_mesh
from framegate.renderer.raster.view import View
from framegate.renderer.spec.constants import NEAR_M, OUTLINE_MOST_PIECES, OUTLINE_STEP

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
def list_bent_outline(
    geometry: Geometry, mesh: np.void, level: int, to_camera: Affine, points: Array
) -> int:
    """The vertices, and points along each edge that is long enough to bend."""
    vertices = geometry.vertices[mesh["first_vertex"][level] :][: mesh["vertex_count"][level]]
    for number, vertex in enumerate(vertices):
        store_vector(points[number], apply(to_camera, vector(vertex["position"])))
    count, triangles = len(vertices), geometry.triangles[mesh["first_triangle"][level] :]
    for triangle in triangles[: mesh["triangle_count"][level]]:
        for edge in range(3):
            p = vector(points[triangle["corners"][edge]])
            q = vector(points[triangle["corners"][(edge + 1) % 3]])
            along, nearer = minus(q, p), min(dot(p, p), dot(q, q))
            if dot(along, along) > OUTLINE_STEP**2 * nearer:
                steps = np.sqrt(dot(along, along) / nearer) / OUTLINE_STEP
                pieces = int(np.ceil(min(steps, OUTLINE_MOST_PIECES)))
                for piece in range(1, pieces):
                    store_vector(points[count], plus(p, scaled(along, piece / pieces)))
                    count += 1
    return count


@step
def set_box(pixels: Array, row: np.void) -> None:
    """Round the pixel centres that lie among these columns and rows, passing over NaN.

    It also holds the silhouette, if that is counted already.
    """
    box = row["amodal_box"]
    for axis in range(2):
        least, most = _FURTHEST_PX, -_FURTHEST_PX
        if row["amodal_pixels"]:
            least, most = np.float64(box[axis]), box[2 + axis] - 1.0
        for value in pixels[:, axis]:
            least, most = value if value < least else least, value if value > most else most
        box[axis] = np.ceil(max(least, -_FURTHEST_PX))
        box[2 + axis] = np.floor(min(most, _FURTHEST_PX)) + 1.0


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
    geometry: Geometry, instances: Array, view: View, room: Room, target: Target, seen: Array
) -> None:
    """Count every object, and set its box round its silhouette."""
    for number, instance in enumerate(instances):
        if not instance["instance"]:
            continue
        left, top, right, bottom = draw_instance(
            geometry, instance, view.placed[number], int64(1), view.screen.table, room, target
        )
        row = seen[instance["instance"]]
        box = row["amodal_box"]
        box[0], box[1] = right, bottom
        for y in range(top, bottom):
            for x in range(left, right):
                if target.samples[y, x, 0]:
                    box[0], box[1] = min(int64(box[0]), x), min(int64(box[1]), y)
                    box[2], box[3] = max(int64(box[2]), x + 1), y + 1
                    row["amodal_pixels"] += 1
            wipe(target.samples[y, left:right])
