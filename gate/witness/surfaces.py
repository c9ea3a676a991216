"""The surface where a ray lands, and how its texture coordinates change from pixel to pixel."""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.geometry import Geometry
from framegate.gate.witness.vectors import (
    Vector,
    cross,
    dot,
    mapped,
    minus,
    moved,
    times,
    times_transposed,
    unit,
    vector,
)
from framegate.renderer.data.library import REVERSED_BACK
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step

_CANCELLED = 1e-2  # of a blended normal's squared length


class Surface(NamedTuple):
    depth: float
    normal: Vector  # the shading normal, in the world
    sure: bool  # false where its corners' normals nearly cancel
    uv: tuple[float, float]
    uv_gradients: tuple[Vector, Vector]  # of each, against a change of the ray's direction
    weights: Vector  # of its corners
    sign: float  # -1 on a back whose normals are reversed


@inline
def _blend(a: Vector, b: Vector, c: Vector, at_b: float, at_c: float) -> Vector:
    return moved(moved(a, at_b, minus(b, a)), at_c, minus(c, a))


@step
def surface_of(
    geometry: Geometry, triangles: Array, vertices: Array, ray: np.void, eye: Vector
) -> Surface:
    instance = geometry.instances[ray["instance"]]
    face = geometry.faces[ray["face"]]
    corners = triangles[face["number"]]["corners"]
    a = vertices[instance["first_vertex"] + corners[0]]
    b = vertices[instance["first_vertex"] + corners[1]]
    c, to_world = vertices[instance["first_vertex"] + corners[2]], instance["world_from_mesh"]
    way = vector(ray["way"])
    first = times(to_world, minus(vector(b["position"]), vector(a["position"])))
    second = times(to_world, minus(vector(c["position"]), vector(a["position"])))
    offset, flat = minus(mapped(to_world, vector(a["position"])), eye), cross(first, second)

    # Each weight is a ratio of two volumes, and so of two linear functions of the direction.
    share, for_b, for_c = 1 / dot(flat, way), cross(second, offset), cross(offset, first)
    at_b, at_c = dot(for_b, way) * share, dot(for_c, way) * share
    for_b, for_c = moved(for_b, -at_b, flat), moved(for_c, -at_c, flat)
    repeats, zero = instance["repeats"], (0.0, 0.0, 0.0)
    u, v = a["uv"][0] * repeats[0], a["uv"][1] * repeats[1]
    u_b, v_b = b["uv"][0] * repeats[0] - u, b["uv"][1] * repeats[1] - v
    u_c, v_c = c["uv"][0] * repeats[0] - u, c["uv"][1] * repeats[1] - v
    for_u = moved(moved(zero, u_b * share, for_b), u_c * share, for_c)
    for_v = moved(moved(zero, v_b * share, for_b), v_c * share, for_c)

    normal = _blend(vector(a["normal"]), vector(b["normal"]), vector(c["normal"]), at_b, at_c)
    uv = u + at_b * u_b + at_c * u_c, v + at_b * v_b + at_c * v_c
    sign = -1.0 if face["two_sided"] == REVERSED_BACK and share > 0 else 1.0
    in_world = moved(zero, sign, unit(times_transposed(instance["mesh_from_world"], normal)))
    sure = dot(normal, normal) > _CANCELLED
    depth, weights = dot(flat, offset) * share, (1 - at_b - at_c, at_b, at_c)
    return Surface(depth, in_world, sure, uv, (for_u, for_v), weights, sign)
