"""The extent in the picture of an object's whole mesh. Its rows are those of `amodal.py`."""

import numpy as np

from framegate.gate.witness.formulas import PINHOLE
from framegate.gate.witness.lens import distance_of, pixel_of
from framegate.gate.witness.motion import row_time, seen_at
from framegate.gate.witness.vectors import (
    Vector,
    dot,
    mapped,
    minus,
    moved,
    vector,
)
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel, step
from framegate.renderer.spec.constants import NEAR_M, OUTLINE_MOST_PIECES, OUTLINE_STEP


@inline
def _include(extent: Array, x: float, y: float) -> None:
    extent[0], extent[1] = min(extent[0], x), min(extent[1], y)
    extent[2], extent[3] = max(extent[2], x), max(extent[3], y)


@inline
def _corner(each: np.void, vertices: Array, triangle: np.void, corner: int) -> Vector:
    return mapped(
        each["camera_from_mesh"], vector(vertices[triangle["corners"][corner]]["position"])
    )


@inline
def _straight_outline(lens: np.void, vertices: Array, triangles: Array, each: np.void) -> None:
    """The mesh, cut at the near plane."""
    behind = 0
    for vertex in vertices:
        point = mapped(each["camera_from_mesh"], vector(vertex["position"]))
        behind += point[2] < NEAR_M
        each["furthest_m"] = max(each["furthest_m"], np.sqrt(dot(point, point)))
        if point[2] >= NEAR_M:
            _include(each["extent"], *pixel_of(lens, point))
    for triangle in triangles[: len(triangles) if 0 < behind < len(vertices) else 0]:
        for edge in range(3):
            a = _corner(each, vertices, triangle, edge)
            b = _corner(each, vertices, triangle, edge - 1)
            if (a[2] < NEAR_M) != (b[2] < NEAR_M):
                cut = moved(a, (NEAR_M - a[2]) / (b[2] - a[2]), minus(b, a))
                _include(each["extent"], *pixel_of(lens, cut))


@step
def _include_bent(lens: np.void, shutter: np.void, each: np.void, point: Vector) -> None:
    """For an object without a row, the extent only says where to look, and need not be exact."""
    if each["is_listed"]:
        x, y, distance = seen_at(lens, shutter, point, vector(each["velocity"]))
    else:
        (x, y), distance = pixel_of(lens, point), distance_of(lens, point)
    if distance >= NEAR_M and not np.isnan(x + y):
        _include(each["extent"], x, y)


@inline
def _bent_outline(
    lens: np.void, shutter: np.void, vertices: Array, triangles: Array, each: np.void
) -> None:
    """The vertices, and points along the longer edges."""
    velocity = vector(each["velocity"])
    travel_m = np.sqrt(dot(velocity, velocity)) * abs(row_time(shutter, 0.0))
    for vertex in vertices:
        point = mapped(each["camera_from_mesh"], vector(vertex["position"]))
        each["furthest_m"] = max(each["furthest_m"], np.sqrt(dot(point, point)) + travel_m)
        _include_bent(lens, shutter, each, point)
    for triangle in triangles[: len(triangles) if each["is_listed"] else 0]:
        for edge in range(3):
            a = _corner(each, vertices, triangle, edge)
            b = _corner(each, vertices, triangle, edge - 1)
            share = np.sqrt(dot(minus(b, a), minus(b, a)) / min(dot(a, a), dot(b, b)))
            pieces = np.ceil(min(share / OUTLINE_STEP, OUTLINE_MOST_PIECES))
            for piece in range(1, int(pieces) if pieces > 1 else 0):
                _include_bent(lens, shutter, each, moved(a, piece / pieces, minus(b, a)))


@kernel
def project_outlines(
    lenses: Array, shutters: Array, vertices: Array, triangles: Array, silhouettes: Array
) -> None:
    """Widen each extent to hold its mesh's outline."""
    for each in silhouettes:
        lens, shutter = lenses[each["frame"]], shutters[each["frame"]]
        own = vertices[each["first_vertex"] :][: each["vertex_count"]]
        faces = triangles[each["first_triangle"] :][: each["triangle_count"]]
        if lens["model"] == PINHOLE and not shutter["row_s"]:
            _straight_outline(lens, own, faces, each)
        else:
            _bent_outline(lens, shutter, own, faces, each)
