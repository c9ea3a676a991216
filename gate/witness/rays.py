"""Casts a few rays from one origin, and says when another algorithm might fairly differ."""

import numpy as np

from framegate.gate.witness.cutouts import solidity
from framegate.gate.witness.geometry import EDGE_M, Geometry
from framegate.gate.witness.tree import Beam, beam_of, next_leaf
from framegate.gate.witness.vectors import (
    Vector,
    cross,
    dot,
    keep,
    mapped,
    minus,
    moved,
    scaled,
    times,
    vector,
)
from framegate.renderer.data.library import CUT_OUT, GLASS
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, step

TIE = 2e-6  # two surfaces within this share of one depth may be drawn in either order
_FURTHEST_DECAL = 1.001  # one so many times as far as a hit cannot win the depth test
_FEW_RAYS = 4  # more are first tested side by side

# What a ray is cast for. Only the first kind meets glass.
FOR_SIGHT, BEHIND_GLASS, FOR_SHADOW = range(3)

# Distances are in lengths of `way`, with a decal's bias.
RAY = np.dtype(
    [
        ("way", "f8", 3),
        ("time_s", "f8"),  # rays that are cast together share it
        ("way_in_mesh", "f8", 3),
        ("instance", "i8"),  # that it meets; -1 for the sky
        ("face", "i8"),
        ("nearest", "f8"),
        ("rival", "f8"),  # the next surface, or the nearest one whose edge it grazes
    ]
)


@inline
def aim(ray: np.void, way: Vector, time_s: float) -> None:
    keep(ray["way"], way)
    ray["time_s"] = time_s
    ray["instance"], ray["nearest"], ray["rival"] = -1, np.inf, np.inf


@inline
def is_sure(ray: np.void) -> bool:
    return bool(ray["rival"] > ray["nearest"] * (1 + TIE) or ray["rival"] == np.inf)


@inline
def _size(a: Vector) -> float:
    return abs(a[0]) + abs(a[1]) + abs(a[2])


@inline
def _all_miss(ways: Array, for_u: Vector, for_v: Vector, for_whole: Vector, margin: float) -> bool:
    """The start of `_meet`'s test, in a loop that vectorises. Most faces end here."""
    xs, ys, zs, near = ways[0], ways[1], ways[2], 0
    for i in range(len(xs)):
        way = xs[i], ys[i], zs[i]
        u, v, whole = dot(for_u, way), dot(for_v, way), dot(for_whole, way)
        near += (u > -margin) & (v > -margin) & (whole - u - v > -margin)
    return not near


@inline
def _meet(
    geometry: Geometry, number: int, face: int, origin: Vector, near: float, rays: Array
) -> None:
    """Moller and Trumbore's test of one face of one instance, in the mesh's frame."""
    corners = geometry.faces[np.uint64(face)]["corners"]
    a = vector(corners[0])
    first = minus(vector(corners[1]), a)
    second = minus(vector(corners[2]), a)
    offset = minus(origin, a)
    for_whole = cross(second, first)
    volume = -dot(for_whole, offset)  # above 0 if the origin is in front
    if not (volume > 0 or geometry.faces[np.uint64(face)]["two_sided"]):
        return
    side = 1.0 if volume > 0 else -1.0
    for_u, for_v = scaled(cross(second, offset), side), scaled(cross(offset, first), side)
    for_whole = scaled(for_whole, side)
    margin = EDGE_M * _size(vector(rays[0]["way_in_mesh"])) * (_size(first) + _size(second))
    if len(rays) > _FEW_RAYS and _all_miss(geometry.ways, for_u, for_v, for_whole, margin):
        return
    for ray in rays:
        way = vector(ray["way_in_mesh"])
        u, v, whole = dot(for_u, way), dot(for_v, way), dot(for_whole, way)
        if not (u > -margin) & (v > -margin) & (whole - u - v > -margin):
            continue
        distance = abs(volume) / whole
        if distance > near - EDGE_M:
            certain = min(u, v, whole - u - v) > margin and distance > near + EDGE_M
            if geometry.faces[np.uint64(face)]["see_through"] & CUT_OUT:
                weights = u / whole, v / whole, margin / whole
                may_be_solid, is_solid = solidity(geometry.sums, geometry.cuts[face], *weights)
                if not may_be_solid:
                    continue
                certain &= is_solid
            distance *= geometry.instances[np.uint64(number)]["bias"]
            if certain and distance < ray["nearest"]:
                ray["instance"], ray["face"] = number, face
                ray["nearest"], distance = distance, ray["nearest"]
            ray["rival"] = min(ray["rival"], distance)


@inline
def _beam(origin: Vector, ways: Array) -> Beam:
    least = most = vector(ways[0])
    for i in range(1, len(ways)):
        x, y, z = vector(ways[i])
        least = min(least[0], x), min(least[1], y), min(least[2], z)
        most = max(most[0], x), max(most[1], y), max(most[2], z)
    return beam_of(origin, least, most)


@inline
def _furthest(rays: Array) -> float:
    far = 0.0
    for ray in rays:
        far = ray["nearest"] if ray["nearest"] > far else far
    return far * _FURTHEST_DECAL


@inline
def cast_at_instance(
    geometry: Geometry,
    number: int,
    origin: Vector,
    near: float,
    purpose: int,
    any_hit: bool,
    rays: Array,
) -> None:
    """With `any_hit` it ends once all rays meet it, which may not be at its nearest faces."""
    instance, stack, waiting = geometry.instances[np.uint64(number)], geometry.stacks[1], 1
    for ray in rays:
        keep(ray["way_in_mesh"], times(instance["mesh_from_world"], vector(ray["way"])))
    for i in range(geometry.ways.shape[1] if len(rays) > _FEW_RAYS else 0):
        keep(geometry.ways[:, i], vector(rays[min(i, len(rays) - 1)]["way_in_mesh"]))
    origin = moved(origin, -rays[0]["time_s"], vector(instance["velocity"]))
    beam = _beam(mapped(instance["mesh_from_world"], origin), rays["way_in_mesh"])
    stack[0] = instance["root"]
    while waiting:
        far = _furthest(rays)
        if any_hit and far < np.inf:
            return
        leaf, waiting = next_leaf(geometry.nodes, beam, near - EDGE_M, far, stack, waiting)
        if leaf >= 0:
            node = geometry.nodes[np.uint64(leaf)]
            for face in range(int64(node["first"]), int64(node["first"] + node["count"])):
                if not (purpose and geometry.faces[np.uint64(face)]["see_through"] & GLASS):
                    _meet(geometry, number, face, beam.origin, near, rays)


@step
def cast(
    geometry: Geometry, frame: int, origin: Vector, near: float, purpose: int, rays: Array
) -> None:
    """Trace rays that were aimed."""
    beam, stack, waiting = _beam(origin, rays["way"]), geometry.stacks[0], 1
    stack[0] = geometry.roots[frame]
    while waiting:
        far = _furthest(rays)
        leaf, waiting = next_leaf(geometry.top_nodes, beam, near - EDGE_M, far, stack, waiting)
        if leaf >= 0:
            node = geometry.top_nodes[np.uint64(leaf)]
            for number in geometry.top_order[node["first"] : node["first"] + node["count"]]:
                if purpose != FOR_SHADOW or geometry.instances[np.uint64(number)]["casts_shadow"]:
                    cast_at_instance(geometry, number, origin, near, purpose, False, rays)
