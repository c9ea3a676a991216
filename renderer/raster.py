"""The rasteriser. It finds the nearest triangle at each sample, and knows nothing of streets.

Edges are lines in homogeneous coordinates, so vertices are never snapped, and a triangle that
passes behind the camera needs no cutting up: the near plane clips its samples. Two triangles that
share an edge compute the same crossing for it, so no sample falls between them or on both.

A sample is one int64: the bits of a positive float64 *nearness*, with the lowest 31 replaced by a
tag that names the triangle. Such integers sort as their floats do, so the depth test is `max`.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, kernel, step
from framegate.renderer.laws import NEAR_M
from framegate.renderer.library import MAX_TRIANGLES, Library
from framegate.renderer.vectors import Affine, Vector, apply, cross, dot, from_mesh, mix, vector

TAG_MASK = 2**31 - 1  # a tag of 0 means that nothing was drawn
TRIANGLE_BITS = MAX_TRIANGLES.bit_length()

# What lies flat on the ground is behind all else, so its nearness is only its layer's rank.
_LAYER_NEARNESS = 1e-12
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


def geometry_of(library: Library) -> Geometry:
    shelf = library.shelf
    corners = np.zeros(shelf.meshes["vertex_count"].max(), _CORNER)
    return Geometry(shelf.meshes, shelf.vertices, shelf.triangles, corners)


@inline
def untag(tag: int) -> tuple[int, int]:
    """The instance, and the triangle within its mesh's level."""
    return (tag >> TRIANGLE_BITS) - 1, tag & (2**TRIANGLE_BITS - 1)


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
def _boundary(edge: Vector) -> tuple[float, float, float, float]:
    """An edge as column = slope x row + start, and what to add to bound the left and the right."""
    across = edge[0] if edge[0] != 0.0 else edge[1] * 1e-30
    if across == 0.0:
        return 0.0, -edge[2] * np.inf, 0.0, np.inf
    step_back = -1.0 / across
    left, right = (0.0, np.inf) if across > 0.0 else (-np.inf, 0.0)
    return edge[1] * step_back, edge[2] * step_back, left, right


@inline
def _fill(line: Array, left: int, right: int, plane: Vector, start: Vector, tag: int) -> None:
    """Draw samples [left, right) of a line. `start` holds the nearness and 1 / w at column 0."""
    keep = ~TAG_MASK if tag else -1
    for column in range(np.uint64(left), np.uint64(right)):
        x = np.float64(np.int32(column))
        sample = np.float64(plane[0] * x + start[0]).view(np.int64) & keep | tag
        line[column] = max(line[column], sample if plane[1] * x + start[1] <= 1 / NEAR_M else 0)


@inline
def _scan(
    edges: tuple[Vector, Vector, Vector],
    nearness: Vector,
    inverse_w: Vector,
    rows: tuple[float, float],
    tag: int,
    offsets: Array,
    samples: Array,
) -> None:
    height, width = samples.shape[1:]
    a, b, c = _boundary(edges[0]), _boundary(edges[1]), _boundary(edges[2])
    for plane in range(len(offsets)):
        dx, dy = offsets[plane, 0], offsets[plane, 1]
        top = int(np.ceil(max(rows[0] - dy, 0.0)))
        bottom = int(np.floor(min(rows[1] - dy, height - 1.0)))
        for row in range(top, bottom + 1):
            y = row + dy
            at_a, at_b, at_c = a[0] * y + a[1], b[0] * y + b[1], c[0] * y + c[1]
            left = np.ceil(max(at_a + a[2], at_b + b[2], at_c + c[2], dx) - dx)
            right = np.ceil(min(at_a + a[3], at_b + b[3], at_c + c[3], width + dx) - dx)
            if left < right:
                start = (dot(nearness, (dx, y, 1.0)), dot(inverse_w, (dx, y, 1.0)), 0.0)
                line = samples[np.uint64(plane), np.uint64(row)]
                _fill(line, int(left), int(right), (nearness[0], inverse_w[0], 0.0), start, tag)


@step
def draw_mesh(
    geometry: Geometry,
    mesh: np.void,
    level: int,
    to_screen: Affine,
    first_tag: int,
    offsets: Array,
    samples: Array,
) -> None:
    """Draw one level of a mesh, and leave its projected vertices in `geometry.corners`."""
    height, width = samples.shape[1:]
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
        inverse_w = mix(edges[0], edges[1], edges[2], (share, share, share))
        lifts = (p["lift"] * share, q["lift"] * share, r["lift"] * share)
        nearness = mix(edges[0], edges[1], edges[2], lifts)
        if mesh["layer"]:
            nearness = (0.0, 0.0, mesh["layer"] * _LAYER_NEARNESS)
        rows = (min(p["row"], q["row"], r["row"]) - 1e-9, max(p["row"], q["row"], r["row"]) + 1e-9)
        if (p["outside"] | q["outside"] | r["outside"]) & _BEHIND:
            rows = (-1.0, float(height))
        tag = 0 if parallel else first_tag + number
        _scan(edges, nearness, inverse_w, rows, tag, offsets, samples)


@kernel
def rasterise(
    geometry: Geometry,
    instances: Array,
    levels: Array,
    from_world: Affine,
    parallel: bool,
    offsets: Array,
    samples: Array,
) -> None:
    """Draw instances over `samples`, which has a plane (H, W) for each of the `offsets`.

    `from_world` gives (column x z, row x z, z), and nearness is 1 / z. If `parallel` it gives
    (column, row, nearness), and samples are plain float64 bits with no tag. An instance whose
    entry in `levels` is negative is left out.
    """
    for number in range(len(instances)):
        if levels[number] >= 0:
            instance = instances[number]
            to_screen = from_mesh(from_world, instance)
            first_tag = 0 if parallel else (number + 1) << TRIANGLE_BITS
            mesh = geometry.meshes[instance["mesh"]]
            if in_view(mesh, to_screen, parallel, samples.shape[2], samples.shape[1]):
                level = np.int64(levels[number])
                draw_mesh(geometry, mesh, level, to_screen, first_tag, offsets, samples)
