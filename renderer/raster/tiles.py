"""Finds the nearest triangle at each sample of any central lens, from a table of its rays.

A triangle's edges are planes through the eye, so a ray is tested against them as it is, and nothing
is resampled. As the triangle moves, those planes change linearly with time, so each row has them
exactly as they are at its own instant. A tree of tiles passes over most of the picture.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import CUT_OUT
from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.numeric.lanes import LANES, Lanes
from framegate.renderer.numeric.vectors import (
    Vector,
    affine,
    apply,
    box_round,
    cross,
    dot,
    length,
    minus,
    plus,
    scaled,
    vector,
)
from framegate.renderer.raster.cutouts import find_square, set_up_test, where_solid
from framegate.renderer.raster.rays import LEAF_SIDE, RayTable
from framegate.renderer.raster.targets import TAG_MASK, TRIANGLE_BITS, Target
from framegate.renderer.raster.triangles import Geometry, decal_factor, edge_on
from framegate.renderer.spec.constants import NEAR_M

_Planes = tuple[Vector, Vector, Vector]
_Ball = tuple[Vector, float]
Region = tuple[int, int, int, int]  # left, top, right and bottom

_NOWHERE = (2**30, 2**30, 0, 0)
_EVERYWHERE = ((0.0, 0.0, 0.0), 1.0)
_NO_PLANES = ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


class Walk(NamedTuple):
    """Room to go down the tree."""

    waiting: Array  # nodes
    leaves: Array
    margins: Array  # of one node's tiles


def walk_for(width: int, height: int) -> Walk:
    leaves = (width // LEAF_SIDE + 1) * (height // LEAF_SIDE + 1) + LANES
    return Walk(np.zeros(64, np.int64), np.zeros(leaves, np.int64), np.zeros(LANES))


class _Face(NamedTuple):
    """One side of a triangle. Each pair is a value at time 0, and its change in a second."""

    edges: tuple[_Planes, _Planes]
    volume: tuple[float, float]  # that it spans with the eye; above 0 while this side shows
    least_volume: float  # under this it is seen edge-on
    normal: Vector  # over the volume, it gives a ray's nearness


class _Drawn(NamedTuple):
    decal_factor: float
    tag: int
    is_cut_out: bool
    back: int  # 1 for the side whose last two corners are exchanged


@inline
def _directions(middle: Vector, radius: float) -> _Ball:
    """A ball round the unit rays that meet a ball in space."""
    unit = 1.0 / length(middle)
    sine = radius * unit
    return (scaled(middle, unit), sine * (1 + 0.5 * sine * sine)) if sine < 0.9 else _EVERYWHERE


@inline
def _along(plane: Vector, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    return x * plane[0] + y * plane[1] + z * plane[2]


@inline
def _scaled_edge(edge: Vector, change: Vector, longest_s: float) -> tuple[Vector, Vector, float]:
    """So that it is never longer than 1, with how long its change then is."""
    speed = length(change)
    unit = 1.0 / (length(edge) + longest_s * speed + 1e-300)
    return scaled(edge, unit), scaled(change, unit), speed * unit


@inline
def _find_leaves(
    table: RayTable, ball: _Ball, edges: tuple[_Planes, _Planes], most: int, walk: Walk
) -> int:
    """List the leaves that touch a ball and lie outside no edge, and stop once there are `most`."""
    longest_s = abs(table.row_times_s[0])
    planes = (
        _scaled_edge(edges[0][0], edges[1][0], longest_s),
        _scaled_edge(edges[0][1], edges[1][1], longest_s),
        _scaled_edge(edges[0][2], edges[1][2], longest_s),
    )
    walk.waiting[0], waiting, found = len(table.nodes) - 1, 1, 0
    while waiting and found < most:
        waiting -= 1
        node = table.nodes[np.uint64(walk.waiting[np.uint64(waiting)])]
        x, y = lanes.lanes_of((node["centre"][0],)), lanes.lanes_of((node["centre"][1],))
        z, radius = lanes.lanes_of((node["centre"][2],)), lanes.lanes_of((node["radius"],))
        time_s, spread_s = lanes.lanes_of((node["time_s"],)), lanes.lanes_of((node["spread_s"],))
        dx, dy, dz, reach = x - ball[0][0], y - ball[0][1], z - ball[0][2], radius + ball[1]
        margin = reach * reach - (dx * dx + dy * dy + dz * dz)
        for edge, change, speed in planes:
            above = _along(edge, x, y, z) + time_s * _along(change, x, y, z)
            margin = lanes.least((margin, above + (radius + spread_s * speed)))
        lanes.store(walk.margins, margin)
        for lane in range(LANES):  # a branch here would often be mispredicted
            child, touches = node["child"][lane], walk.margins[lane] >= 0
            walk.waiting[np.uint64(waiting)] = walk.leaves[np.uint64(found)] = child
            waiting, found = waiting + (touches & (child >= 0)), found + (touches & (child < 0))
    return found


@inline
def _edge_at(face: _Face, number: int, time_s: float) -> tuple[Vector, float]:
    """A ray that lies in an edge goes to one of the two triangles, which have opposite planes. The
    second value breaks that tie."""
    edge = plus(face.edges[0][number], scaled(face.edges[1][number], time_s))
    x, y, z = edge
    return edge, 1e-300 * ((x > 0) | (x == 0) & ((y > 0) | (y == 0) & (z > 0)))


@inline
def _fill(
    face: _Face, drawn: _Drawn, tile: Region, table: RayTable, geometry: Geometry, to: Target
) -> None:
    factor, tag, is_cut_out, back = drawn
    keep, extra = np.int64(~TAG_MASK).view(np.float64), np.int64(tag).view(np.float64)
    dx, dy = lanes.lanes_of((to.across,)), lanes.lanes_of((to.down,))
    for row in range(np.uint64(tile[1]), np.uint64(tile[3])):
        time_s = table.row_times_s[row]
        volume = face.volume[0] + time_s * face.volume[1]
        if not volume > face.least_volume:
            continue
        (a, tie_a), (b, tie_b) = _edge_at(face, 0, time_s), _edge_at(face, 1, time_s)
        (c, tie_c), nearness = _edge_at(face, 2, time_s), scaled(face.normal, 1.0 / volume)
        for column in range(np.uint64(tile[0]), np.uint64(tile[2])):
            four, ray = to.samples[row, column], table.rays[row, column]
            x = dx * ray[1, 0] + dy * ray[2, 0] + ray[0, 0]
            y = dx * ray[1, 1] + dy * ray[2, 1] + ray[0, 1]
            z = dx * ray[1, 2] + dy * ray[2, 2] + ray[0, 2]
            near = _along(nearness, x, y, z)
            on_a, on_b, on_c = _along(a, x, y, z), _along(b, x, y, z), _along(c, x, y, z)
            inside = lanes.least((on_a + tie_a, on_b + tie_b, on_c + tie_c, 1 / NEAR_M - near))
            sample = lanes.spliced((near * factor, keep, extra))
            sample = lanes.where_above((inside, 0.0, sample, 0.0))
            if is_cut_out and lanes.exceeds((sample, four)):
                second, third = (on_c, on_b) if back else (on_b, on_c)
                place, across, down = find_square(geometry.tests[0], on_a, second, third)
                square = lanes.gather(geometry.squares, place)
                sample = where_solid(geometry.tests[0], square, across, down, sample)
            lanes.store(four, lanes.greatest((four, sample)))


@inline
def _face(a: Vector, b: Vector, c: Vector, velocity: Vector) -> _Face:
    """The side from which the corners go anticlockwise."""
    edges = cross(c, b), cross(a, c), cross(b, a)
    changes = (
        cross(velocity, minus(b, c)),
        cross(velocity, minus(c, a)),
        cross(velocity, minus(a, b)),
    )
    normal = cross(minus(c, a), minus(b, a))
    return _Face(
        (edges, changes), (dot(normal, a), dot(normal, velocity)), edge_on(a, b, c), normal
    )


@inline
def _swept(a: Vector, b: Vector, c: Vector, travel_m: float) -> _Ball:
    middle = scaled(plus(a, plus(b, c)), 1 / 3)
    a, b, c = minus(a, middle), minus(b, middle), minus(c, middle)
    return _directions(middle, np.sqrt(max(dot(a, a), dot(b, b), dot(c, c))) + travel_m)


@step
def draw_instance(
    geometry: Geometry,
    instance: np.void,
    placed: np.void,
    first_tag: int,
    table: RayTable,
    walk: Walk,
    target: Target,
) -> Region:
    """Returns a region that holds all that it drew."""
    mesh = geometry.meshes[instance["mesh"]]
    level = instance["level"]
    to_camera = affine(placed["to_screen"])
    (height, width), velocity = table.rays.shape[:2], vector(placed["velocity_on_screen"])
    longest_s, (left, top, right, bottom) = abs(table.row_times_s[0]), _NOWHERE
    travel_m = length(velocity) * longest_s
    middle, reach = box_round(to_camera, vector(mesh["low"]), vector(mesh["high"]))
    whole = _directions(middle, length(reach) + travel_m)
    if not _find_leaves(table, whole, (_NO_PLANES, _NO_PLANES), 1, walk):
        return _NOWHERE

    corners, vertices = geometry.corners, geometry.vertices[mesh["first_vertex"][level] :]
    for number in range(mesh["vertex_count"][level]):
        point, corner = apply(to_camera, vector(vertices[number]["position"])), corners[number]
        corner["x"], corner["y"], corner["w"] = point
    triangles = geometry.triangles[mesh["first_triangle"][level] :]
    for number in range(mesh["triangle_count"][level]):
        triangle = triangles[number]
        if triangle["see_through"] & geometry.leaves_out:
            continue
        is_cut_out = triangle["see_through"] & CUT_OUT != 0
        if is_cut_out:
            set_up_test(geometry.alphas, vertices, triangle, geometry.tests[0])
        for back in range(1 + (triangle["two_sided"] != 0)):
            drawn = _Drawn(decal_factor(mesh), first_tag + number, is_cut_out, back)
            p = corners[np.uint32(triangle["corners"][0])]
            q = corners[np.uint32(triangle["corners"][1 + back])]
            r = corners[np.uint32(triangle["corners"][2 - back])]
            a, b, c = (p["x"], p["y"], p["w"]), (q["x"], q["y"], q["w"]), (r["x"], r["y"], r["w"])
            face = _face(a, b, c, velocity)
            if not face.volume[0] + longest_s * abs(face.volume[1]) > face.least_volume:
                continue
            found = _find_leaves(
                table, _swept(a, b, c, travel_m), face.edges, len(walk.leaves), walk
            )
            for leaf in walk.leaves[:found]:
                y, x = divmod(np.uint32(-1 - leaf), np.uint32(width))
                tile = (
                    int64(x),
                    int64(y),
                    min(int64(x) + LEAF_SIDE, width),
                    min(int64(y) + LEAF_SIDE, height),
                )
                _fill(face, drawn, tile, table, geometry, target)
                left, top = min(left, tile[0]), min(top, tile[1])
                right, bottom = max(right, tile[2]), max(bottom, tile[3])
    return left, top, right, bottom


@kernel
def draw_instances(
    geometry: Geometry, instances: Array, placed: Array, table: RayTable, walk: Walk, target: Target
) -> None:
    for number, instance in enumerate(instances):
        first_tag = (number + 1) << TRIANGLE_BITS
        draw_instance(geometry, instance, placed[number], first_tag, table, walk, target)
