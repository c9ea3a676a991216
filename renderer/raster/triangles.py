"""Projects and culls a mesh's triangles, and queues the outlines of those that may be seen.

Edges are lines in homogeneous coordinates, so vertices are never snapped, and a triangle that
passes behind the camera needs no cutting up: the near plane clips its samples. Two triangles that
share an edge compute the same crossing for it, so no sample falls between them or on both.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import CUT_OUT, GLASS
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.lanes import Lanes
from framegate.renderer.numeric.vectors import (
    Affine,
    Vector,
    apply,
    axis_of,
    cross,
    dot,
    mix,
    scaled,
    sizes,
    store_vector,
    vector,
)
from framegate.renderer.raster.cutouts import CUT_OUT_TEST, TESTED_PIXEL, alphas_of, set_up_test
from framegate.renderer.raster.targets import Target, size_of
from framegate.renderer.spec.constants import DECAL_BIAS, NEAR_M
from framegate.renderer.spec.lens import MAX_SIDE_PX

_Boundary = tuple[float, float, float, float]
_NO_BOUNDARY = (0.0, 0.0, -np.inf, np.inf)
_BEHIND = 16
# A volume under this share of its terms is only rounding: the plane passes through the camera.
_EDGE_ON = 2.0**-52
_ROUNDING_PX = 1e-9
_QUEUE_LENGTH = 2**15
_STRETCHES = 64
UNHIDDEN_PIXELS = 128  # no stretch is added to so many

# `point` is x, y, w and lift. `divided` is that over w, and so begins with the column and the row.
_CORNER = np.dtype(
    [*((name, "f8", lanes.LANES) for name in ("point", "divided")), ("outside", "i8")]
)
# A triangle on the screen. Those that wait for one band are a chain, which ends at -1.
_OUTLINE = np.dtype(
    [
        ("boundaries", "f8", (4, 4)),  # its edges, and the near plane
        ("nearness", "f8", 3),
        *((name, "i4") for name in ("first_line", "stop_line", "tag", "next")),
        ("test", "i8"),  # its own place in the queue if it is a cut-out, or else -1
    ]
)
# An outline's part of one line. Each lane is covered from its `left` up to its `right`.
_STRETCH = np.dtype(
    [
        *((name, "f8", lanes.LANES) for name in ("left", "right", "nearness_at_0")),
        *((name, "f8") for name in ("first", "stop", "slope")),
        *((name, "i4") for name in ("line", "tag")),
        ("test", "i8"),
    ]
)


class Geometry(NamedTuple):
    meshes: Array
    vertices: Array
    triangles: Array
    corners: Array  # room for one mesh's projected vertices
    queue: Array  # room for the outlines of at least one mesh
    stretches: Array
    tests: Array  # room for an alpha test for each outline
    unhidden: Array  # room for the stretch and column of each pixel that waits for its test
    tested: Array
    alphas: Array
    squares: Array
    leaves_out: int = 0  # the triangles with this bit of `see_through`

    def without_glass(self) -> "Geometry":
        return self._replace(leaves_out=GLASS)


def geometry_of(packed: PackedLibrary) -> Geometry:
    corners = np.zeros(packed.meshes["vertex_count"].max(), _CORNER)
    queue = np.zeros(max(packed.meshes["triangle_count"].max(), _QUEUE_LENGTH), _OUTLINE)
    stretches = lanes.aligned_zeros((_STRETCHES,), _STRETCH)
    unhidden = np.zeros((UNHIDDEN_PIXELS + MAX_SIDE_PX, 2), np.uint32)
    tested = lanes.aligned_zeros((len(unhidden),), TESTED_PIXEL)
    cut_outs = np.zeros(len(queue), CUT_OUT_TEST), unhidden, tested, *alphas_of(packed)
    return Geometry(
        packed.meshes, packed.vertices, packed.triangles, corners, queue, stretches, *cut_outs
    )


@inline
def _outside(x: float, y: float, w: float, width: int, height: int) -> int:
    """A bit for each side of the view that a point is beyond."""
    sides = (x < -w) + 2 * (x > width * w) + 4 * (y < -w) + 8 * (y > height * w)
    return sides + _BEHIND * (w < NEAR_M)


@inline
def _project(to_screen: Affine, point: Vector, parallel: bool) -> tuple[float, float, float, float]:
    """Homogeneous x, y and w, and the `lift` for which nearness is lift / w."""
    x, y, z = apply(to_screen, point)
    return (x, y, 1.0, z) if parallel else (x, y, z, 1.0)


@inline
def _column(to_screen: Affine, at: int, parallel: bool) -> Lanes:
    (x, y, z), constant = axis_of(to_screen, at), 1.0 if at == 3 else 0.0
    return lanes.lanes_of((x, y, constant if parallel else z, z if parallel else constant))


@inline
def project_corners(vertices: Array, to_screen: Affine, parallel: bool, corners: Array) -> None:
    """As `_project`, but in lanes. Left to itself, the compiler would gather and scatter."""
    a, b = _column(to_screen, 0, parallel), _column(to_screen, 1, parallel)
    c, origin = _column(to_screen, 2, parallel), _column(to_screen, 3, parallel)
    for number in range(len(vertices)):
        x, y, z = vector(vertices[number]["position"])
        lanes.store(corners[number]["point"], a * x + b * y + c * z + origin)


@step
def in_view(mesh: np.void, to_screen: Affine, parallel: bool, width: int, height: int) -> bool:
    low, high = vector(mesh["low"]), vector(mesh["high"])
    beyond = -1
    for corner in range(8):
        point = (
            high[0] if corner & 1 else low[0],
            high[1] if corner & 2 else low[1],
            high[2] if corner & 4 else low[2],
        )
        x, y, w, _ = _project(to_screen, point, parallel)
        beyond &= _outside(x, y, w, width, height)
    return beyond == 0


@inline
def _boundary(edge: Vector) -> _Boundary:
    """An edge as column = slope x row + start, and what to add to bound the left and the right."""
    across = edge[0] if edge[0] != 0.0 else edge[1] * 1e-30
    if across == 0.0:
        return 0.0, -edge[2] * np.inf, 0.0, np.inf
    step_back = -1.0 / across
    left, right = (0.0, np.inf) if across > 0.0 else (-np.inf, 0.0)
    return edge[1] * step_back, edge[2] * step_back, left, right


@inline
def _keep(boundary: Array, values: _Boundary) -> None:
    boundary[0], boundary[1], boundary[2], boundary[3] = values


@inline
def _between_centres(a: float, b: float, c: float) -> bool:
    return bool(np.ceil(min(a, b, c) - _ROUNDING_PX) > max(a, b, c) + _ROUNDING_PX)


@inline
def edge_on(a: Vector, b: Vector, c: Vector) -> float:
    """The volume with the eye under which a triangle is not drawn."""
    sums = mix(sizes(a), sizes(b), sizes(c), (1.0, 1.0, 1.0))
    return _EDGE_ON * sums[0] * sums[1] * sums[2]


@inline
def _facing(a: Vector, b: Vector, c: Vector, two_sided: bool) -> float:
    """The volume that a triangle spans with the eye: above 0 for its front, and below 0 for a back
    that is drawn. It is 0 for any other back, and for a triangle that is seen edge-on."""
    volume = dot(a, cross(c, b))
    return volume if (abs(volume) if two_sided else volume) > edge_on(a, b, c) else 0.0


@inline
def _edges_of(a: Vector, b: Vector, c: Vector, volume: float) -> tuple[Vector, Vector, Vector]:
    """Planes through the eye, opposite each corner. A ray is inside if it is above all three."""
    if volume < 0.0:
        return cross(b, c), cross(c, a), cross(a, b)
    return cross(c, b), cross(a, c), cross(b, a)


@inline
def decal_factor(mesh: np.void) -> float:
    """What a mesh's nearness is multiplied by."""
    return float(1.0 + mesh["layer"] * DECAL_BIAS)


@step
def queue_mesh(
    geometry: Geometry,
    mesh: np.void,
    level: int,
    to_screen: Affine,
    first_tag: int,
    target: Target,
    queued: int,
) -> int:
    """Add one level of a mesh to the queue, and return how long that now is."""
    width, height = size_of(target)
    parallel, lines_a_row = first_tag == 0, 1.0 / target.rows_a_line
    lowest, highest = lanes.greatest_lane((target.down,)), lanes.least_lane((target.down,))
    corners = geometry.corners
    vertices = geometry.vertices[mesh["first_vertex"][level] :]
    project_corners(vertices[: mesh["vertex_count"][level]], to_screen, parallel, corners)
    for corner in corners[: mesh["vertex_count"][level]]:
        x, y, w = vector(corner["point"])
        lanes.store(corner["divided"], lanes.lanes_of((corner["point"],)) / w)
        corner["outside"] = _outside(x, y, w, width, height)

    triangles = geometry.triangles[mesh["first_triangle"][level] :]
    for number in range(mesh["triangle_count"][level]):
        triangle = triangles[number]
        p = corners[np.uint32(triangle["corners"][0])]
        q = corners[np.uint32(triangle["corners"][1])]
        r = corners[np.uint32(triangle["corners"][2])]
        rows = p["divided"][1], q["divided"][1], r["divided"][1]
        cut = (p["outside"] | q["outside"] | r["outside"]) & _BEHIND
        unseen = p["outside"] & q["outside"] & r["outside"]
        if target.rows_a_line > 1 and not cut:  # only centres are sampled, and most are missed
            unseen |= _between_centres(p["divided"][0], q["divided"][0], r["divided"][0])
            unseen |= _between_centres(*rows)
        if unseen or triangle["see_through"] & geometry.leaves_out:
            continue
        a, b, c = vector(p["point"]), vector(q["point"]), vector(r["point"])
        volume = _facing(a, b, c, triangle["two_sided"])
        if not volume:
            continue
        top = -1.0 if cut else min(*rows) - _ROUNDING_PX
        bottom = float(height) if cut else max(*rows) + _ROUNDING_PX
        top = np.ceil(max((top - lowest) * lines_a_row, 0.0))
        bottom = np.floor(min((bottom - highest) * lines_a_row, len(target.samples) - 1.0))
        if not top <= bottom:
            continue

        edges, share = _edges_of(a, b, c, volume), 1.0 / abs(volume)
        lifts = (p["point"][3] * share, q["point"][3] * share, r["point"][3] * share)
        nearness = mix(edges[0], edges[1], edges[2], lifts)
        near = (-nearness[0], -nearness[1], 1 / NEAR_M - nearness[2])
        outline = geometry.queue[np.uint64(queued)]
        _keep(outline["boundaries"][0], _boundary(edges[0]))
        _keep(outline["boundaries"][1], _boundary(edges[1]))
        _keep(outline["boundaries"][2], _boundary(edges[2]))
        _keep(outline["boundaries"][3], _boundary(near) if cut else _NO_BOUNDARY)
        store_vector(outline["nearness"], scaled(nearness, decal_factor(mesh)))
        outline["first_line"], outline["stop_line"] = int(top), int(bottom) + 1
        outline["tag"] = 0 if parallel else first_tag + number
        outline["test"] = queued if triangle["see_through"] & CUT_OUT else -1
        if outline["test"] >= 0:
            set_up_test(geometry.alphas, vertices, triangle, geometry.tests[queued])
            for weighed in range(3):
                store_vector(geometry.tests[queued]["edges"][weighed], edges[weighed])
        band = np.uint32(top) // np.uint32(target.lines_a_band)
        chains, kind = target.waiting[band], np.uint64(outline["test"] >= 0)
        outline["next"], chains[kind] = chains[kind], queued
        queued += 1
    return queued
