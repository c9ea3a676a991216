"""What one eye can see of a frame: the triangles that face it, in nested rectangles.

The camera's rays are (x, y, 1) in its own axes, so the distance along one is planar depth. The
sun's rays are parallel, and start from (x, y, 0) in its axes.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.case import Solids
from framegate.gate.witness.triples import (
    Axes,
    Triple,
    along,
    axes_of,
    inner,
    minus,
    onto,
    outer,
    plus,
    triple,
)
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.numeric.lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    any_above,
    greatest,
    lanes_of,
    store,
)
from framegate.renderer.spec.constants import NEAR_M

# A ray that passes within a micrometre of an edge may fall on either side in another algorithm.
EDGE_M = 1e-6

_CLUSTER = 8  # so many triangles share a rectangle
REMEMBERED = 256  # triangles that are kept ready for rays, or for shading

# A body, a cluster or a triangle, followed by all that is in it. The first stands for the sky.
# A rectangle is (right, -left, bottom, -top), so the greatest of two holds both.
_NODE = np.dtype(
    [
        ("rectangle", "f8", LANES),
        ("after", "i8"),  # the next node that is not in it
        *((name, "i4") for name in ("body", "triangle")),  # -1 for no triangle
    ]
)
# Each is a linear function of a ray (x, y, 1). It hits if all `edges` are above 0.
_FACET = np.dtype(
    [
        ("node", "i8"),
        ("edges", "f8", (3, 3)),
        ("depth", "f8", (2, 3)),  # the first over the second
        *((name, "f8") for name in ("size", "rank")),
    ]
)

Placement = tuple[Axes, Triple]  # one frame's axes and origin, in another


class Eye(NamedTuple):
    position: Triple
    axes: Axes
    is_sun: int  # 0 or 1. The sun sees coarser meshes and nothing flat


class Sight(NamedTuple):
    nodes: Array
    facets: Array  # by node, modulo their number


def blank_sight(bodies: Array, frames: Array) -> Sight:
    """With room for the bodies of any one of their frames."""
    triangles = np.diff(bodies["triangles"]).max(axis=(1, 2))
    most = np.bincount(frames, 2 + triangles + triangles // _CLUSTER).max(initial=0)
    return Sight(np.empty(int(most) + 3, _NODE), aligned_zeros((REMEMBERED,), _FACET))


@inline
def camera_of(setting: np.void) -> Eye:
    return Eye(triple(setting["eye"]), axes_of(setting["axes"]), 0)


@inline
def seen_from(eye: Eye, body: np.void) -> Placement:
    m = body["to_world"]
    x, y, z, origin = triple(m[:, 0]), triple(m[:, 1]), triple(m[:, 2]), triple(m[:, 3])
    own = (onto(eye.axes, x), onto(eye.axes, y), onto(eye.axes, z))
    return own, onto(eye.axes, minus(origin, eye.position))


@inline
def vertex_of(solids: Solids, first_vertex: int, triangle: int, corner: int) -> np.void:
    number = first_vertex + solids.triangles[np.uint64(triangle)]["corners"][corner]
    vertex: np.void = solids.vertices[np.uint64(number)]
    return vertex


@inline
def corners_of(solids: Solids, first_vertex: int, triangle: int, placement: Placement) -> Axes:
    """A triangle's corners, carried from the placed frame into the outer one."""
    axes, origin = placement
    a = triple(vertex_of(solids, first_vertex, triangle, int64(0))["position"])
    b = triple(vertex_of(solids, first_vertex, triangle, int64(1))["position"])
    c = triple(vertex_of(solids, first_vertex, triangle, int64(2))["position"])
    return (
        plus(origin, 1.0, along(axes, a)),
        plus(origin, 1.0, along(axes, b)),
        plus(origin, 1.0, along(axes, c)),
    )


@inline
def flattened(corners: Axes) -> Axes:
    """Where parallel rays meet these corners, as the rays (x, y, 1) of a pinhole."""
    a, b, c = corners
    return (a[0], a[1], 1.0), (b[0], b[1], 1.0), (c[0], c[1], 1.0)


@inline
def determinants(corners: Axes) -> tuple[Triple, Triple, Triple, float]:
    """Moller and Trumbore's: a ray d hits a + (d.U (b - a) + d.V (c - a)) / d.D, at depth T / d.D.

    Returns U, V, D and T. T is above 0 if the triangle faces the eye.
    """
    a, b, c = corners
    first, second = minus(b, a), minus(c, a)
    v = outer(first, a)
    return outer(a, second), v, outer(second, first), inner(second, v)


@inline
def _spot(point: Triple) -> Lanes:
    return lanes_of((point[0], -point[0], point[1], -point[1])) / point[2]


@inline
def rectangle_of(corners: Axes, near_m: float) -> Lanes:
    """Round x / z and y / z of the part of a triangle that is at least so far away."""
    a, b, c = corners
    if min(a[2], b[2], c[2]) >= near_m:
        return greatest((_spot(a), _spot(b), _spot(c)))
    rectangle = lanes_of((-np.inf,))
    for point, following in ((a, b), (b, c), (c, a)):
        if point[2] >= near_m:
            rectangle = greatest((rectangle, _spot(point)))
        if (point[2] < near_m) != (following[2] < near_m):
            edge = minus(following, point)
            rectangle = greatest(
                (rectangle, _spot(plus(point, (near_m - point[2]) / edge[2], edge)))
            )
    return rectangle


@inline
def window_of(left: float, right: float, top: float, bottom: float) -> tuple[Lanes, float]:
    """What a rectangle must reach to matter to the rays in here, and the longest one's length."""
    slant = np.sqrt(1 + max(left * left, right * right) + max(top * top, bottom * bottom))
    return lanes_of((left, -right, top, -bottom)) - 2 * EDGE_M / NEAR_M * slant, slant


@inline
def _is_beyond(eye: Eye, body: np.void, window: Lanes, slant: float) -> bool:
    x, y, z = onto(eye.axes, minus(triple(body["centre"]), eye.position))
    z, reach = (1.0, body["radius"]) if eye.is_sun else (z, body["radius"] * slant)
    return bool(any_above((window * z, lanes_of((x, -x, y, -y)) + reach)))


@inline
def _close(nodes: Array, at: int, stop: int, rectangle: Lanes) -> int:
    """Finish the node `at`, which holds those up to `stop`, or drop it if that is none."""
    node = nodes[np.uint64(at)]
    store(node["rectangle"], rectangle)
    node["after"], node["triangle"] = stop, -1
    return stop if stop > at + 1 else at


@step
def look(solids: Solids, bodies: Array, eye: Eye, extent: tuple[float, ...], sight: Sight) -> None:
    """Fill a sight for rays whose x and y are within (left, right, top, bottom)."""
    nodes, nothing, count = sight.nodes, lanes_of((-np.inf,)), 1
    window, slant = window_of(extent[0], extent[1], extent[2], extent[3])
    for number in range(len(bodies)):
        body = bodies[number]
        if (eye.is_sun and body["layer"]) or _is_beyond(eye, body, window, slant):
            continue
        placement, first_vertex = seen_from(eye, body), body["first_vertex"][eye.is_sun]
        triangle, stop = body["triangles"][eye.is_sun, 0], body["triangles"][eye.is_sun, 1]
        body_at, round_body, count = count, nothing, count + 1
        while triangle < stop:
            cluster_at, round_cluster, count = count, nothing, count + 1
            while triangle < stop and count <= cluster_at + _CLUSTER:
                corners = corners_of(solids, first_vertex, triangle, placement)
                corners = flattened(corners) if eye.is_sun else corners
                if (
                    determinants(corners)[3] >= 0
                    or solids.triangles[np.uint64(triangle)]["two_sided"]
                ):
                    rectangle = rectangle_of(corners, NEAR_M - 2 * EDGE_M)
                    if not any_above((window, rectangle)):
                        node, count = nodes[np.uint64(count)], count + 1
                        store(node["rectangle"], rectangle)
                        node["after"], node["body"], node["triangle"] = count, number, triangle
                        round_cluster = greatest((round_cluster, rectangle))
                triangle += 1
            count = _close(nodes, cluster_at, count, round_cluster)
            round_body = greatest((round_body, round_cluster))
        count = _close(nodes, body_at, count, round_body)
    nodes[0]["after"], nodes[0]["body"], nodes[0]["triangle"] = count, -1, -1
    for facet in sight.facets:
        facet["node"] = 0
