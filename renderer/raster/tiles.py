"""Finds the nearest triangle at each sample of any central lens, from a table of its rays.

A triangle's edges are planes through the eye, so a ray is tested against them as it is, and nothing
is resampled. Nested tiles, each with a box round its rays, pass over most of the picture.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.numeric.lanes import Lanes
from framegate.renderer.numeric.vectors import (
    Affine,
    Vector,
    affine,
    apply,
    compose,
    dot,
    mix,
    rigid_inverse,
    scaled,
    sizes,
    vector,
)
from framegate.renderer.raster.targets import STRIDE, TAG_MASK, TRIANGLE_BITS, Target
from framegate.renderer.raster.triangles import Geometry, decal_factor, edges_of, facing
from framegate.renderer.spec.constants import NEAR_M

_LEAF_SIDE = 4
_SLACK = 1e-9  # widens a tile's box past the rounding of its test

# A tile is followed by those within it.
_TILE = np.dtype(
    [
        *((name, "f8", 3) for name in ("middle", "reach")),
        *((name, "i4") for name in ("left", "top", "right", "bottom")),  # in columns and lines
        ("after", "i8"),  # the next tile that is not within it
    ]
)


class RayTable(NamedTuple):
    rays: Array  # (lines, columns, 3, lanes): of each sample of a target, scaled to a depth of 1
    tiles: Array


def ray_table(lens: Lens, target: Target) -> RayTable:
    lines, width = len(target.samples), target.samples.shape[1] - STRIDE
    rows = np.arange(lines)[:, None, None] * target.rows_a_line + target.down
    rays = lens.depth_rays(np.arange(width)[:, None] + target.across, rows).swapaxes(2, 3).copy()
    lows, highs, tiles = rays.min(axis=3), rays.max(axis=3), []

    def add(left: int, top: int, right: int, bottom: int) -> None:
        low = lows[top:bottom, left:right].min((0, 1))
        high = highs[top:bottom, left:right].max((0, 1))
        tile = [(low + high) / 2, (high - low) / 2 + _SLACK, left, top, right, bottom]
        tiles.append(tile)
        if right - left >= bottom - top and right - left > _LEAF_SIDE:
            add(left, top, (left + right) // 2, bottom)
            add((left + right) // 2, top, right, bottom)
        elif bottom - top > _LEAF_SIDE:
            add(left, top, right, (top + bottom) // 2)
            add(left, (top + bottom) // 2, right, bottom)
        tile.append(len(tiles))

    add(0, 0, width, lines)
    return RayTable(rays, np.array(list(map(tuple, tiles)), _TILE))


@inline
def _is_outside(edge: Vector, tile: np.void) -> bool:
    return dot(edge, vector(tile["middle"])) + dot(sizes(edge), vector(tile["reach"])) < 0.0


@inline
def _along(plane: Vector, rays: Array) -> Lanes:
    x, y, z = lanes.lanes_of((rays[0],)), lanes.lanes_of((rays[1],)), lanes.lanes_of((rays[2],))
    return x * plane[0] + y * plane[1] + z * plane[2]


@inline
def _tie_break(edge: Vector) -> float:
    """A ray that lies in an edge goes to one of the two triangles, which have opposite planes."""
    return 1e-300 if edge > (0.0, 0.0, 0.0) else 0.0


@step
def _fill(
    edges: tuple[Vector, Vector, Vector],
    nearness: Vector,
    factor: float,
    tag: int,
    tile: np.void,
    rays: Array,
    samples: Array,
) -> None:
    keep, extra = np.int64(~TAG_MASK).view(np.float64), np.int64(tag).view(np.float64)
    (a, b, c), ties = edges, (_tie_break(edges[0]), _tie_break(edges[1]), _tie_break(edges[2]))
    for line in range(tile["top"], tile["bottom"]):
        for column in range(tile["left"], tile["right"]):
            four, ray = samples[line, column], rays[line, column]
            near = _along(nearness, ray)
            inside = lanes.least(
                (
                    _along(a, ray) + ties[0],
                    _along(b, ray) + ties[1],
                    _along(c, ray) + ties[2],
                    1 / NEAR_M - near,
                )
            )
            sample = lanes.spliced((near * factor, keep, extra))
            lanes.store(four, lanes.greatest((four, lanes.where_above((inside, 0.0, sample, 0.0)))))


@step
def draw_instance(
    geometry: Geometry,
    instance: np.void,
    number: int,
    camera_from_world: Affine,
    table: RayTable,
    samples: Array,
) -> None:
    mesh, level = geometry.meshes[instance["mesh"]], instance["level"]
    to_camera = compose(camera_from_world, affine(instance["world_from_mesh"]))
    vertices = geometry.vertices[mesh["first_vertex"][level] :]
    triangles = geometry.triangles[mesh["first_triangle"][level] :]
    for index in range(mesh["triangle_count"][level]):
        corners = triangles[index]["corners"]
        a = apply(to_camera, vector(vertices[corners[0]]["position"]))
        b = apply(to_camera, vector(vertices[corners[1]]["position"]))
        c = apply(to_camera, vector(vertices[corners[2]]["position"]))
        volume = facing(a, b, c, triangles[index]["two_sided"])
        if not volume:
            continue
        edges, tag = edges_of(a, b, c, volume), ((number + 1) << TRIANGLE_BITS) + index
        nearness = scaled(mix(edges[0], edges[1], edges[2], (1.0, 1.0, 1.0)), 1.0 / abs(volume))
        at = int64(0)
        while at < len(table.tiles):
            tile, at = table.tiles[at], at + 1
            if (
                _is_outside(edges[0], tile)
                or _is_outside(edges[1], tile)
                or _is_outside(edges[2], tile)
            ):
                at = tile["after"]
            elif at == tile["after"]:
                _fill(edges, nearness, decal_factor(mesh), tag, tile, table.rays, samples)


@kernel
def draw_instances(
    geometry: Geometry, instances: Array, pose: Array, table: RayTable, samples: Array
) -> None:
    for number in range(len(instances)):
        to_camera = rigid_inverse(affine(pose))
        draw_instance(geometry, instances[number], number, to_camera, table, samples)
