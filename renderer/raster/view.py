"""What the camera sees, as spans of samples on one triangle, and how its attributes vary."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import REVERSED_BACK
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.vectors import (
    Vector,
    affine,
    apply,
    cross,
    dot,
    mix,
    plus,
    scaled,
    store_vector,
    vector,
)
from framegate.renderer.raster.blocked import Blocked
from framegate.renderer.raster.screen import Screen, time_of
from framegate.renderer.raster.targets import untag

PLACED = np.dtype(
    [
        ("to_screen", "f8", (3, 4)),
        ("normal_to_world", "f8", (3, 3)),
        *((name, "f8", 3) for name in ("velocity", "velocity_on_screen")),  # against the camera's
        ("repeats", "f8", 2),  # of its texture coordinates
        ("first_vertex", "i8"),
        ("first_triangle", "i8"),
        ("first_face", "i8"),  # the scene's triangles are numbered from 1, in the order of tags
        ("owner", "i8"),
    ]
)

# Centres of neighbouring pixels that lie on one triangle. Or, if `lane` is not 0, an *edge sample*:
# one other sample of a pixel, which lies on another surface than its centre.
SPAN = np.dtype(
    [
        ("tag", "i4"),  # as targets.py describes
        ("place", "i4"),  # its first pixel, counted row by row; edge samples follow the last one
        *((name, "u2") for name in ("row", "column", "length", "lane")),
    ]
)
LONGEST_SPAN = 128

# Each is a plane over the screen's samples. Over `inverse_depth`, it is the value at that sample.
FACE = np.dtype(
    [
        *((name, "f8", 3) for name in ("inverse_depth", "occlusion")),
        ("uv", "f8", (2, 3)),
        ("normal", "f8", (3, 3)),
    ]
)


class View(NamedTuple):
    spans: Array  # in the order of their tags, so the sky's are first
    edge_samples: Array  # those of the spans again, pixel by pixel
    placed: Array  # by instance
    vertices: Array
    triangles: Array
    screen: Screen
    world_from_camera: Array
    instant_s: float  # as in `Motion`
    blocked: Blocked  # the spans take these pixels for sky


@inline
def at(plane: Array | Vector, sample: Vector) -> float:
    return plane[0] * sample[0] + (plane[1] * sample[1] + plane[2] * sample[2])


@inline
def triangle_of(view: View, tag: int) -> np.void:
    instance, number = untag(tag)
    triangle: np.void = view.triangles[view.placed[instance]["first_triangle"] + number]
    return triangle


@inline
def vertex_of(view: View, tag: int, corner: int) -> np.void:
    first = view.placed[untag(tag)[0]]["first_vertex"]
    vertex: np.void = view.vertices[first + triangle_of(view, tag)["corners"][corner]]
    return vertex


@step
def weights_of(view: View, tag: int, row: int) -> tuple[Vector, Vector, Vector, float]:
    """Planes that give each corner's barycentric weight over depth, once multiplied by the last."""
    to_screen = affine(view.placed[untag(tag)[0]]["to_screen"])
    a = apply(to_screen, vector(vertex_of(view, tag, 0)["position"]))
    b = apply(to_screen, vector(vertex_of(view, tag, 1)["position"]))
    c = apply(to_screen, vector(vertex_of(view, tag, 2)["position"]))
    if view.screen.rolls:
        velocity = vector(view.placed[untag(tag)[0]]["velocity_on_screen"])
        travel = scaled(velocity, time_of(view.screen, row))
        a, b, c = plus(a, travel), plus(b, travel), plus(c, travel)
    return cross(b, c), cross(c, a), cross(a, b), 1.0 / dot(a, cross(b, c))


@inline
def normals_sign(triangle: np.void, share: float) -> float:
    """`share` is the last of its `weights_of`, which is positive seen from behind."""
    return -1.0 if share > 0 and triangle["two_sided"] == REVERSED_BACK else 1.0


@inline
def inverse_depth_of(view: View, tag: int, row: int) -> Vector:
    a, b, c, share = weights_of(view, tag, row)
    return mix(a, b, c, (share, share, share))


@step
def set_up_face(view: View, tag: int, row: int, face: np.void) -> None:
    """It holds for every row, unless the screen rolls."""
    placed = view.placed[untag(tag)[0]]
    p, q, r = vertex_of(view, tag, 0), vertex_of(view, tag, 1), vertex_of(view, tag, 2)
    a, b, c, share = weights_of(view, tag, row)
    store_vector(face["inverse_depth"], mix(a, b, c, (share, share, share)))
    for axis in range(2):
        times = share * placed["repeats"][axis]
        uv = (p["uv"][axis] * times, q["uv"][axis] * times, r["uv"][axis] * times)
        store_vector(face["uv"][axis], mix(a, b, c, uv))
    hidden = 255.0 - p["colour"][3], 255.0 - q["colour"][3], 255.0 - r["colour"][3]
    store_vector(face["occlusion"], mix(a, b, c, scaled(hidden, share / 255)))
    normals = (vector(p["normal"]), vector(q["normal"]), vector(r["normal"]))
    share *= normals_sign(triangle_of(view, tag), share)
    for axis in range(3):
        to_axis = vector(placed["normal_to_world"][axis])
        turned = (
            dot(to_axis, normals[0]) * share,
            dot(to_axis, normals[1]) * share,
            dot(to_axis, normals[2]) * share,
        )
        store_vector(face["normal"][axis], mix(a, b, c, turned))
