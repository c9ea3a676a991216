"""The rasteriser. It finds the nearest triangle at each sample, and knows nothing of streets.

Edges are lines in homogeneous coordinates, so vertices are never snapped, and a triangle that
passes behind the camera needs no cutting up: the near plane clips its samples. Two triangles that
share an edge compute the same crossing for it, so no sample falls between them or on both.

A sample is one float64: a positive *nearness*, with its lowest 31 bits replaced by a tag that names
the triangle. So the depth test is `max`. Samples are drawn four at a time: those of one pixel or,
where a pixel has only one, those of four rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framegate.renderer import lanes
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, int64, kernel, step
from framegate.renderer.laws import NEAR_M
from framegate.renderer.library import LEVELS, MAX_TRIANGLES, Library
from framegate.renderer.vectors import Affine, Vector, apply, cross, dot, from_mesh, mix, vector

TAG_MASK = 2**31 - 1  # a tag of 0 means that nothing was drawn
TRIANGLE_BITS = MAX_TRIANGLES.bit_length()

# What lies flat on the ground is behind all else, so its nearness is only its layer's rank.
_LAYER_NEARNESS = 1e-12
_Boundary = tuple[float, float, float, float]
_NO_BOUNDARY = (0.0, 0.0, -np.inf, np.inf)
_BEHIND = 16
# A volume under this share of its terms is only rounding: the plane passes through the camera.
_EDGE_ON = 2.0**-52

_CORNER = np.dtype(
    [("x", "f8"), ("y", "f8"), ("w", "f8"), ("lift", "f8"), ("row", "f8"), ("outside", "i8")]
)


class Geometry(NamedTuple):
    meshes: Array
    vertices: Array
    triangles: Array
    corners: Array  # room for one mesh's projected vertices


class Target(NamedTuple):
    """Sample [j, i, lane] lies at column i + across[lane] and row j x rows_a_line + down[lane]."""

    samples: Array
    across: Array
    down: Array
    rows_a_line: int


def pixel_target(width: int, height: int, offsets: Sequence[tuple[float, float]]) -> Target:
    across, down = np.resize(offsets, (lanes.LANES, 2)).T.copy()
    return Target(np.zeros((height, width, lanes.LANES)), across, down, 1)


def centre_target(width: int, height: int) -> Target:
    samples = np.zeros((-(-height // lanes.LANES), width, lanes.LANES))
    return Target(samples, np.zeros(lanes.LANES), np.arange(float(lanes.LANES)), lanes.LANES)


@inline
def size_of(target: Target) -> tuple[int, int]:
    """Width and height."""
    return target.samples.shape[1], target.samples.shape[0] * target.rows_a_line


@inline
def tag_of(sample: float) -> int:
    return int(np.float64(sample).view(np.int64) & TAG_MASK)


def geometry_of(library: Library) -> Geometry:
    shelf = library.shelf
    corners = np.zeros(shelf.meshes["vertex_count"].max(), _CORNER)
    return Geometry(shelf.meshes, shelf.vertices, shelf.triangles, corners)


@inline
def untag(tag: int) -> tuple[int, int]:
    """The instance, and the triangle within its mesh's level."""
    return (tag >> TRIANGLE_BITS) - 1, tag & (2**TRIANGLE_BITS - 1)


@inline
def slot_of(tag: int, slots: int) -> int:
    """Where to remember something about a triangle, among a power of two of slots."""
    return (tag + (tag >> TRIANGLE_BITS) * 97) & (slots - 1)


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
def _sizes(point: Vector) -> Vector:
    return abs(point[0]), abs(point[1]), abs(point[2])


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
def _scan(
    edges: tuple[Vector, Vector, Vector],
    near: _Boundary,
    nearness: Vector,
    rows: tuple[float, float],
    tag: int,
    target: Target,
) -> None:
    samples = target.samples
    dx = lanes.lanes_of((target.across,))
    dy = lanes.lanes_of((target.down,))
    lines_a_row, width = 1.0 / target.rows_a_line, float(samples.shape[1])
    top = np.ceil(max((rows[0] - lanes.greatest_lane((dy,))) * lines_a_row, 0.0))
    bottom = np.floor(min((rows[1] - lanes.least_lane((dy,))) * lines_a_row, len(samples) - 1.0))
    a, b, c = _boundary(edges[0]), _boundary(edges[1]), _boundary(edges[2])
    keep = np.int64(~TAG_MASK if tag else -1).view(np.float64)
    extra = np.int64(tag).view(np.float64)
    for line in range(int(top), int(bottom) + 1):
        y = dy + line * target.rows_a_line
        on_a, on_b = y * a[0] + a[1] - dx, y * b[0] + b[1] - dx
        on_c, on_near = y * c[0] + c[1] - dx, y * near[0] + near[1] - dx
        left = lanes.greatest((0.0, on_a + a[2], on_b + b[2], on_c + c[2], on_near + near[2]))
        right = lanes.least((width, on_a + a[3], on_b + b[3], on_c + c[3], on_near + near[3]))
        left, right = lanes.ceiling((left,)), lanes.ceiling((right,))
        # A lane whose span is empty must not widen the loop.
        first = lanes.least_lane((lanes.where_within((left, left, right, left, width)),))
        stop = lanes.greatest_lane((lanes.where_within((left, left, right, right, 0.0)),))
        at_0, x = dx * nearness[0] + y * nearness[1] + nearness[2], lanes.lanes_of((first,))
        for column in range(np.uint32(first), np.uint32(stop)):
            four = samples[np.uint64(line), column]
            sample = lanes.spliced((x * nearness[0] + at_0, keep, extra))
            covering = lanes.where_within((x, left, right, sample, 0.0))
            lanes.store(four, lanes.greatest((four, covering)))
            x = x + 1.0


@step
def draw_mesh(
    geometry: Geometry, mesh: np.void, level: int, to_screen: Affine, first_tag: int, target: Target
) -> None:
    """Draw one level of a mesh, and leave its projected vertices in `geometry.corners`."""
    width, height = size_of(target)
    parallel = first_tag == 0
    corners = geometry.corners
    vertices = geometry.vertices[mesh["first_vertex"][level] :]
    for number in range(mesh["vertex_count"][level]):
        x, y, w, lift = _project(to_screen, vector(vertices[number]["position"]), parallel)
        corner = corners[number]
        corner["x"], corner["y"], corner["w"], corner["lift"] = x, y, w, lift
        corner["row"], corner["outside"] = y / w, _outside(x, y, w, width, height)

    triangles = geometry.triangles[mesh["first_triangle"][level] :]
    for number in range(mesh["triangle_count"][level]):
        triangle = triangles[number]
        p = corners[np.uint32(triangle["corners"][0])]
        q = corners[np.uint32(triangle["corners"][1])]
        r = corners[np.uint32(triangle["corners"][2])]
        if p["outside"] & q["outside"] & r["outside"]:
            continue
        a, b, c = (p["x"], p["y"], p["w"]), (q["x"], q["y"], q["w"]), (r["x"], r["y"], r["w"])
        volume = dot(a, cross(c, b))  # above 0 if it faces the viewer
        if volume < 0.0 and triangle["two_sided"]:
            b, c, q, r, volume = c, b, r, q, -volume
        sums = mix(_sizes(a), _sizes(b), _sizes(c), (1.0, 1.0, 1.0))
        if not volume > _EDGE_ON * sums[0] * sums[1] * sums[2]:
            continue
        edges = (cross(c, b), cross(a, c), cross(b, a))
        share = 1.0 / volume
        lifts = (p["lift"] * share, q["lift"] * share, r["lift"] * share)
        nearness = mix(edges[0], edges[1], edges[2], lifts)
        rows = (min(p["row"], q["row"], r["row"]) - 1e-9, max(p["row"], q["row"], r["row"]) + 1e-9)
        near = _NO_BOUNDARY
        if (p["outside"] | q["outside"] | r["outside"]) & _BEHIND:
            rows = (-1.0, float(height))
            near = _boundary((-nearness[0], -nearness[1], 1 / NEAR_M - nearness[2]))
        if mesh["layer"]:
            nearness = (0.0, 0.0, mesh["layer"] * _LAYER_NEARNESS)
        tag = 0 if parallel else first_tag + number
        _scan(edges, near, nearness, rows, tag, target)


@kernel
def rasterise(
    geometry: Geometry,
    instances: Array,
    levels: Array,
    from_world: Affine,
    parallel: bool,
    target: Target,
) -> None:
    """Draw instances over a target.

    `from_world` gives (column x z, row x z, z), and nearness is 1 / z. If `parallel` it gives
    (column, row, nearness), and samples have no tag. An instance whose entry in
    `levels` is past the coarsest is left out.
    """
    for number in range(len(instances)):
        if levels[number] < LEVELS:
            instance = instances[number]
            to_screen = from_mesh(from_world, instance)
            first_tag = 0 if parallel else (number + 1) << TRIANGLE_BITS
            mesh = geometry.meshes[instance["mesh"]]
            if in_view(mesh, to_screen, parallel, *size_of(target)):
                level = int64(levels[number])
                draw_mesh(geometry, mesh, level, to_screen, first_tag, target)
