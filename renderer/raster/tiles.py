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
from framegate.renderer.numeric.lanes import LANES, aligned_zeros
from framegate.renderer.numeric.vectors import (
    Vector,
    affine,
    box_round,
    cross,
    dot,
    length,
    minus,
    plus,
    scaled,
    store_vector,
    vector,
)
from framegate.renderer.raster import culling
from framegate.renderer.raster.culling import along
from framegate.renderer.raster.cutouts import (
    draw_where_solid,
    fetch_squares,
    find_squares,
    set_up_test,
)
from framegate.renderer.raster.rays import RayTable, pixel_of
from framegate.renderer.raster.targets import TAG_MASK, TRIANGLE_BITS, Target
from framegate.renderer.raster.triangles import Geometry, decal_factor, edge_on, project_corners
from framegate.renderer.spec.constants import NEAR_M

Region = tuple[int, int, int, int]  # left, top, right and bottom

_NOWHERE = (2**30, 2**30, 0, 0)
_TIE = 1e-300

# One side of a triangle. Its edges are by axis, with one in each of the first three lanes.
_FACE = np.dtype(
    [
        ("edges", "f8", (3, LANES)),  # these three hold for one row
        ("ties", "f8", LANES),  # a ray in an edge goes to one of two triangles, whose planes oppose
        ("nearness", "f8", 3),
        ("tag", "i8"),
        *((name, "f8", (3, LANES)) for name in ("edges_at_0", "changes")),  # in a second
        ("normal", "f8", 3),  # over the volume, it gives a ray's nearness
        ("volume", "f8", 2),  # that it spans with the eye at time 0, and its change in a second
        ("least_volume", "f8"),  # under this it is seen edge-on, or from its other side
        ("is_back", "i8"),  # if so its last two corners are exchanged
    ]
)


class Room(NamedTuple):
    """For some faces, on their way to the target."""

    faces: Array
    walk: culling.Walk


class _Drawn(NamedTuple):
    """What those faces have in common."""

    decal_factor: float
    are_cut_outs: bool
    move: bool


def blank_room() -> Room:
    return Room(aligned_zeros((culling.TRIANGLES_AT_ONCE,), _FACE), culling.blank_walk())


@inline
def _set_time(face: np.void, time_s: float) -> None:
    ties = lanes.lanes_of((0.0,))
    for axis in range(2, -1, -1):
        now = lanes.lanes_of((face["edges_at_0"][axis],))
        now = now + lanes.lanes_of((face["changes"][axis],)) * time_s
        lanes.store(face["edges"][axis], now)
        ties = lanes.where_above((now, 0.0, _TIE, lanes.where_above((0.0, now, 0.0, ties))))
    lanes.store(face["ties"], ties)
    volume = face["volume"][0] + time_s * face["volume"][1]
    share = 1.0 / volume if volume > face["least_volume"] else 0.0
    store_vector(face["nearness"], scaled(vector(face["normal"]), share))


@inline
def _fill(
    faces: Array, drawn: _Drawn, pixels: Array, table: RayTable, geometry: Geometry, to: Target
) -> None:
    """What is not hidden of cut-outs is listed, in the place of `pixels`, and then tested."""
    keep, unhidden = np.int64(~TAG_MASK).view(np.float64), int64(0)
    dx, dy = lanes.lanes_of((to.across,)), lanes.lanes_of((to.down,))
    for part in pixels:
        (row, column), number = pixel_of(part), culling.triangle_of(part)
        face, four, ray = faces[number], to.samples[row, column], table.rays[row, column]
        if drawn.move:
            _set_time(face, table.row_times_s[row])
        x = dx * ray[1, 0] + dy * ray[2, 0] + ray[0, 0]
        y = dx * ray[1, 1] + dy * ray[2, 1] + ray[0, 1]
        z = dx * ray[1, 2] + dy * ray[2, 2] + ray[0, 2]
        edges, ties, near = face["edges"], face["ties"], along(face["nearness"], x, y, z)
        a, b = along(edges[:, 0], x, y, z), along(edges[:, 1], x, y, z)
        c, tag = along(edges[:, 2], x, y, z), np.int64(face["tag"]).view(np.float64)
        inside = lanes.least((a + ties[0], b + ties[1], c + ties[2], 1 / NEAR_M - near, near))
        samples = lanes.spliced((near * drawn.decal_factor, keep, tag))
        samples = lanes.where_above((inside, 0.0, samples, 0.0))
        if drawn.are_cut_outs:
            second, third = (c, b) if face["is_back"] else (b, c)
            tested, pixels[np.uint64(unhidden)] = geometry.tested[np.uint64(unhidden)], part
            find_squares(geometry.tests[number], a, second, third, tested)
            lanes.store(tested["samples"], samples)
            unhidden += lanes.exceeds((samples, four))
        else:
            lanes.store(four, lanes.greatest((four, samples)))
    fetch_squares(geometry.squares, geometry.tested[:unhidden])
    for i in range(unhidden):
        test, four = geometry.tests[culling.triangle_of(pixels[i])], to.samples[pixel_of(pixels[i])]
        draw_where_solid(test, geometry.tested[i], four)


@inline
def _set_up(
    face: np.void, bounds: np.void, corners: tuple[Vector, ...], velocity: Vector, last_s: float
) -> bool:
    """The side from which the corners go anticlockwise. Returns whether any row can see it."""
    a, b, c = corners
    normal = cross(minus(c, a), minus(b, a))
    volume, growth, least = dot(normal, a), dot(normal, velocity), edge_on(a, b, c)
    if not volume + abs(last_s * growth) > least:
        return False
    face["volume"][0], face["volume"][1], face["least_volume"] = volume, growth, least
    store_vector(face["normal"], normal)
    for edge, (p, q) in enumerate(((b, c), (c, a), (a, b))):
        plane, change = cross(q, p), cross(velocity, minus(p, q))
        store_vector(face["edges_at_0"][:, edge], plane)
        store_vector(face["changes"][:, edge], change)
        culling.bound_by_edge(bounds, edge, plane, scaled(change, last_s))
    middle = scaled(plus(a, plus(b, c)), 1 / 3)
    a, b, c = minus(a, middle), minus(b, middle), minus(c, middle)
    radius = np.sqrt(max(dot(a, a), dot(b, b), dot(c, c))) + length(velocity) * abs(last_s)
    culling.bound_by_ball(bounds, middle, radius)
    return True


@inline
def _fetch(pixels: Array, table: RayTable, target: Target, region: Region) -> Region:
    """Ask for what filling them reads, and widen a region to hold them."""
    left, top, right, bottom = region
    for part in pixels:
        row, column = pixel_of(part)
        lanes.prefetch(target.samples[row, column])
        lanes.prefetch(table.rays[row, column, 0])
        lanes.prefetch(table.rays[row, column, 2, 2:])
        left, top = min(left, int64(column)), min(top, int64(row))
        right, bottom = max(right, int64(column) + 1), max(bottom, int64(row) + 1)
    return left, top, right, bottom


@inline
def _corner(corners: Array, number: int) -> Vector:
    return vector(corners[np.uint32(number)]["point"])


@step
def draw_instance(
    geometry: Geometry,
    instance: np.void,
    placed: np.void,
    first_tag: int,
    table: RayTable,
    room: Room,
    target: Target,
) -> Region:
    """Returns a region that holds all that it drew."""
    mesh, level, (faces, walk) = geometry.meshes[instance["mesh"]], instance["level"], room
    to_camera, velocity = affine(placed["to_screen"]), vector(placed["velocity_on_screen"])
    last_s = -table.row_times_s[0]
    travel_m, region = length(velocity) * abs(last_s), _NOWHERE
    middle, reach = box_round(to_camera, vector(mesh["low"]), vector(mesh["high"]))
    start = culling.find_start(table, walk, middle, length(reach) + travel_m)
    if start[1] < 0:
        return region

    corners, vertices = geometry.corners, geometry.vertices[mesh["first_vertex"][level] :]
    project_corners(vertices[: mesh["vertex_count"][level]], to_camera, False, corners)
    triangles = geometry.triangles[mesh["first_triangle"][level] :][: mesh["triangle_count"][level]]
    number = int64(0)
    while number < len(triangles):
        count, kind = int64(0), triangles[number]["see_through"]
        while number < len(triangles) and count + 2 <= len(faces):
            triangle = triangles[np.uint64(number)]
            if triangle["see_through"] != kind:
                break
            sides = 0 if kind & geometry.leaves_out else 1 + (triangle["two_sided"] != 0)
            for back in range(sides):
                face, own = faces[np.uint64(count)], triangle["corners"]
                second, third = _corner(corners, own[1 + back]), _corner(corners, own[2 - back])
                points = _corner(corners, own[0]), second, third
                if _set_up(face, walk.bounds[np.uint64(count)], points, velocity, last_s):
                    face["tag"], face["is_back"] = first_tag + number, back
                    if kind & CUT_OUT:
                        set_up_test(geometry.alphas, vertices, triangle, geometry.tests[count])
                    count += 1
            number += 1
        for face in faces[:count]:
            _set_time(face, 0.0)
        drawn = _Drawn(decal_factor(mesh), kind & CUT_OUT != 0, travel_m != 0)
        culling.begin(walk, start, count)
        while count:
            count = culling.next_pixels(table, walk, start[0], drawn.move)
            region = _fetch(walk.parts[0, :count], table, target, region)
            _fill(faces, drawn, walk.parts[0, :count], table, geometry, target)
    return region


@kernel
def draw_instances(
    geometry: Geometry, instances: Array, placed: Array, table: RayTable, room: Room, target: Target
) -> None:
    for number, instance in enumerate(instances):
        first_tag = (number + 1) << TRIANGLE_BITS
        draw_instance(geometry, instance, placed[number], first_tag, table, room, target)
