"""Optical flow: where the very point that each pixel shows is at another step, and if it shows."""

import numpy as np

from framegate.renderer.clips.posing import bends_of
from framegate.renderer.data.outputs import HIDDEN, NO_STEP, OUTSIDE, VISIBLE
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel
from framegate.renderer.numeric.vectors import (
    ORIGIN,
    Affine,
    Vector,
    affine,
    apply,
    compose,
    mix,
    rigid_inverse,
    rotate,
    scaled,
    store_vector,
    vector,
)
from framegate.renderer.raster.blocked import EGO, OPEN, UNLIT
from framegate.renderer.raster.screen import centre_of
from framegate.renderer.raster.shutter import seen_at
from framegate.renderer.raster.targets import untag
from framegate.renderer.raster.view import View, at, triangle_of, weights_of
from framegate.renderer.spec.constants import (
    FLOW_MOST_PX,
    FLOW_PARTS,
    NEAR_M,
    OCCLUSION_MARGIN,
    SKY_M,
)

# An instance at the other step. `bent` is its row in the maps of joints, or -1.
_THEN = np.dtype([("world_from_mesh", "f8", (3, 4)), ("first_vertex", "i8"), ("bent", "i8")])
_NO_CORNERS = (ORIGIN, ORIGIN, ORIGIN)
_PIXELS_AT_ONCE = 2**15  # so that their points stay in cache


@inline
def _corner(
    view: View, tag: int, corner: int, then: np.void, maps: Array, to_camera: Affine
) -> Vector:
    vertex = view.vertices[then["first_vertex"] + triangle_of(view, tag)["corners"][corner]]
    point = vector(vertex["position"])
    if then["bent"] >= 0:
        point = apply(affine(maps[then["bent"], vertex["joint"]]), point)
    return apply(to_camera, apply(affine(then["world_from_mesh"]), point))


@kernel
def _follow(
    view: View, spans: Array, instances: Array, maps: Array, pose: Array, points: Array
) -> None:
    """Each pixel's point in the camera's frame at the other step, span after span."""
    to_camera, count = rigid_inverse(affine(pose)), 0
    turn = compose(
        compose(to_camera, affine(view.world_from_camera)), affine(view.screen.to_camera)
    )
    tag, (a, b, c), (p, q, r) = int64(0), _NO_CORNERS, _NO_CORNERS
    for span in spans:
        row = int64(span["row"])
        columns = range(np.uint64(span["column"]), np.uint64(span["column"] + span["length"]))
        if not span["tag"]:
            for column in columns:
                way = rotate(turn, centre_of(view.screen, column, row))
                store_vector(points[np.uint64(count)], scaled(way, SKY_M))
                count += 1
            continue
        if span["tag"] != tag or view.screen.rolls:
            tag = int64(span["tag"])
            then, (a, b, c, _) = instances[untag(tag)[0]], weights_of(view, tag, row)
            p = _corner(view, tag, int64(0), then, maps, to_camera)
            q = _corner(view, tag, int64(1), then, maps, to_camera)
            r = _corner(view, tag, int64(2), then, maps, to_camera)
        for column in columns:
            sample = centre_of(view.screen, column, row)
            u, v, w = at(a, sample), at(b, sample), at(c, sample)
            point = mix(p, q, r, scaled((u, v, w), 1.0 / (u + v + w)))
            store_vector(points[np.uint64(count)], point)
            count += 1


@inline
def _nearness(distance_mm: Array, x: float, y: float) -> float:
    """One over the distance in metres, blended between four pixels, as is exact on a plane."""
    height, width = distance_mm.shape
    x, y, total = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0), 0.0
    for corner in range(4):
        column, row = np.floor(x) + corner % 2, np.floor(y) + corner // 2
        own = distance_mm[np.uint32(min(row, height - 1.0)), np.uint32(min(column, width - 1.0))]
        total += (1 - abs(x - column)) * (1 - abs(y - row)) / own if own else 0.0
    return 1000 * total


@inline
def _occlusion(x: float, y: float, distance_m: float, distance_mm: Array, blocked: Array) -> int:
    height, width = distance_mm.shape
    if not (-0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5):
        return OUTSIDE
    kind = blocked[int(y + 0.5), int(x + 0.5)] if blocked.size else OPEN
    if kind == UNLIT:
        return OUTSIDE
    covered = kind == EGO or _nearness(distance_mm, x, y) * distance_m > 1 + OCCLUSION_MARGIN
    return HIDDEN if covered else VISIBLE


@kernel
def _fill(
    spans: Array,
    seen: tuple[Array, Array],
    blocked: Array,
    distance_mm: Array,
    flow: Array,
    occlusion: Array,
) -> None:
    (pixels, distances_m), count = seen, np.uint64(0)
    for span in spans:
        row = span["row"]
        for column in range(np.uint32(span["column"]), np.uint32(span["column"] + span["length"])):
            x, y, distance_m = pixels[count, 0] - column, pixels[count, 1] - row, distances_m[count]
            kind, count = blocked[row, column] if blocked.size else OPEN, count + np.uint64(1)
            if kind == EGO:
                x = y = 0.0
            elif kind == UNLIT or not (distance_m >= NEAR_M and abs(x) + abs(y) < FLOW_MOST_PX):
                x = y = np.nan
            else:
                x = np.floor(x * FLOW_PARTS + 0.5) / FLOW_PARTS + 0.0
                y = np.floor(y * FLOW_PARTS + 0.5) / FLOW_PARTS + 0.0
            flow[row, column, 0], flow[row, column, 1] = x, y
            if distance_mm.size:
                landing = column + x, row + y, distance_m, distance_mm, blocked
                occlusion[row, column] = VISIBLE if kind == EGO else _occlusion(*landing)


def _in_parts(spans: Array) -> list[Array]:
    parts = np.cumsum(spans["length"], dtype=np.int64) // _PIXELS_AT_ONCE
    return np.split(spans, 1 + np.flatnonzero(np.diff(parts)))


def flow_to(
    meshes: Array, scene: Scene, view: View, then: Scene, distance_mm: Array | None
) -> tuple[Array, Array]:
    """The flow and its occlusion mask. Neither scene is posed yet, and the view is the first's.

    The other step's map of distances is None if it is not in the clip.
    """
    bends, instances = bends_of(meshes, then), np.empty(len(scene.instances), _THEN)
    instances["world_from_mesh"], instances["bent"] = then.instances["world_from_mesh"], -1
    instances["first_vertex"] = meshes["first_vertex"][
        scene.instances["mesh"], scene.instances["level"]
    ]
    instances["bent"][bends.instances] = np.arange(len(bends.instances))
    centres = view.spans[view.spans["lane"] == 0]
    pixel_count, height = int(centres["length"].sum()), len(scene.motion.row_times_s)
    size = height, pixel_count // height
    flow, occlusion = np.empty((*size, 2), np.float32), np.full(size, NO_STEP, np.uint8)
    distance_mm = np.zeros((0, 0), np.uint32) if distance_mm is None else distance_mm
    velocities = np.vstack([then.motion.velocities, np.zeros(3)])

    for spans in _in_parts(centres):
        starts = np.append(0, np.cumsum(spans["length"], dtype=np.int64))
        points = np.empty((starts[-1], 3))
        _follow(view, spans, instances, bends.maps, then.camera.world_from_camera, points)
        instance, _ = untag(spans["tag"])  # type: ignore[arg-type]
        pixels, distances_m = seen_at(then, points, velocities[instance], starts)
        seen = np.ascontiguousarray(pixels), np.ascontiguousarray(distances_m)
        _fill(spans, seen, view.blocked.kinds, distance_mm, flow, occlusion)
    return flow, occlusion
