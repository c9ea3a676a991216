"""Casts one ray, and says when another algorithm might fairly find something else."""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.geometry import EDGE_M, Geometry
from framegate.gate.witness.tree import next_leaf
from framegate.gate.witness.vectors import Vector, cross, dot, mapped, minus, times, vector
from framegate.renderer.numeric.jit import inline, int64, step

TIE = 2e-6  # two surfaces within this share of one depth may be drawn in either order
_FURTHEST_DECAL = 1.001  # one so many times as far as a hit cannot win the depth test


class Hit(NamedTuple):
    """Distances are in lengths of the ray's direction, with a decal's bias."""

    instance: int  # -1 for the sky
    face: int
    nearest: float
    rival: float  # the next surface, or the nearest one whose edge the ray grazes


NO_HIT = Hit(-1, -1, np.inf, np.inf)


@inline
def is_sure(hit: Hit) -> bool:
    return hit.rival > hit.nearest * (1 + TIE) or hit.rival == np.inf


@inline
def _size(a: Vector) -> float:
    return abs(a[0]) + abs(a[1]) + abs(a[2])


@inline
def meet(face: np.void, origin: Vector, way: Vector, near: float) -> tuple[float, bool]:
    """Moller and Trumbore's test. Gives the distance or infinity, and whether that is certain."""
    a = vector(face["corners"][0])
    first, second = minus(vector(face["corners"][1]), a), minus(vector(face["corners"][2]), a)
    p, offset = cross(way, second), minus(origin, a)
    whole = dot(first, p)
    side = -1.0 if whole < 0 and face["two_sided"] else 1.0
    q, margin = cross(offset, first), EDGE_M * _size(way) * (_size(first) + _size(second))
    u, v = side * dot(offset, p), side * dot(way, q)
    inside = min(u, v, side * whole - u - v)
    if not (inside > -margin and side * whole > 0):
        return np.inf, False
    distance = dot(second, q) / whole
    return (
        distance if distance > near - EDGE_M else np.inf,
        inside > margin and distance > near + EDGE_M,
    )


@inline
def _inverse(way: Vector) -> Vector:
    return 1 / (way[0] + 1e-300), 1 / (way[1] + 1e-300), 1 / (way[2] + 1e-300)


@inline
def cast_at_instance(
    geometry: Geometry, number: int, ray: tuple[Vector, Vector, float], hit: Hit, any_will_do: bool
) -> Hit:
    """`hit`, or a nearer one on this instance. A ray is an origin, a direction and a near limit."""
    instance, stack, waiting = geometry.instances[np.uint64(number)], geometry.stacks[1], 1
    origin, way = (
        mapped(instance["mesh_from_world"], ray[0]),
        times(instance["mesh_from_world"], ray[1]),
    )
    inverse, stack[0] = _inverse(way), instance["root"]
    while waiting:
        far = hit.nearest * (1 + TIE) / instance["bias"]
        leaf, waiting = next_leaf(
            geometry.nodes, origin, inverse, ray[2] - EDGE_M, far, stack, waiting
        )
        if leaf < 0:
            break
        node = geometry.nodes[np.uint64(leaf)]
        for face in range(int64(node["first"]), int64(node["first"] + node["count"])):
            distance, certain = meet(geometry.faces[np.uint64(face)], origin, way, ray[2])
            distance *= instance["bias"]
            if certain and distance < hit.nearest:
                hit = Hit(number, face, distance, min(hit.rival, hit.nearest))
                if any_will_do:
                    return hit
            else:
                hit = Hit(hit.instance, hit.face, hit.nearest, min(hit.rival, distance))
    return hit


@step
def cast(
    geometry: Geometry, frame: int, ray: tuple[Vector, Vector, float], for_shadow: bool
) -> Hit:
    hit, stack, waiting, inverse = NO_HIT, geometry.stacks[0], 1, _inverse(ray[1])
    stack[0] = geometry.roots[frame]
    while waiting:
        far = hit.nearest * _FURTHEST_DECAL
        leaf, waiting = next_leaf(
            geometry.top_nodes, ray[0], inverse, ray[2] - EDGE_M, far, stack, waiting
        )
        if leaf < 0:
            break
        node = geometry.top_nodes[np.uint64(leaf)]
        for at in range(node["first"], node["first"] + node["count"]):
            number = geometry.top_order[np.uint64(at)]
            if not for_shadow or geometry.instances[np.uint64(number)]["casts_shadow"]:
                hit = cast_at_instance(geometry, number, ray, hit, False)
    return hit
