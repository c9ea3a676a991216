"""Traces a square of pixels: their labels, and bounds on their radiance."""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.case import Solids
from framegate.gate.witness.light import from_sky, from_surface
from framegate.gate.witness.rays import (
    BUNDLE_LENGTH,
    aim,
    cast,
    doubts,
)
from framegate.gate.witness.shade import SunRays
from framegate.gate.witness.sight import REMEMBERED, Sight, camera_of
from framegate.gate.witness.surface import Textures, set_up_face, surface_at
from framegate.gate.witness.triples import axes_of, keep, onto
from framegate.renderer.classes import SKY
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.numeric.lanes import LANES, any_above, first_lane, lanes_of, store

UNBOUNDED = 1e6  # the upper bound on the radiance of a pixel that the witness is unsure of

# What the ray through a pixel's centre finds.
PIXEL = np.dtype(
    [
        *((name, "i4") for name in ("frame", "column", "row", "instance")),
        ("place", "i8"),  # among all pixels of the stack
        ("depth_m", "f8"),
        ("normal", "f4", 3),  # in the camera's frame
        ("label", "u1"),
        ("sure", "?"),
        ("at_edge", "?"),  # of a mask
    ],
    align=True,
)


class Stock(NamedTuple):
    """The library, and room to work in."""

    solids: Solids
    textures: Textures
    materials: Array
    tints: Array
    sight: Sight
    faces: Array
    sun_rays: SunRays
    bundle: Array
    offsets: Array  # (2, LANES): of a pixel's samples, of which the first is its centre
    size: tuple[int, int]


class Square(NamedTuple):
    """Pixels to trace."""

    left: int
    top: int
    side: int
    margin: int  # so many along each side are not labelled
    shaded: bool
    at_edge: bool


@inline
def _face(stock: Stock, setting: np.void, bodies: Array, number: int) -> np.void:
    face: np.void = stock.faces[number & REMEMBERED - 1]
    if face["node"] != number:
        face["node"], node = number, stock.sight.nodes[number]
        body, triangle = bodies[node["body"]], int64(node["triangle"])
        set_up_face(stock.solids, stock.materials, stock.tints, setting, body, triangle, face)
    return face


@inline
def _label(stock: Stock, setting: np.void, bodies: Array, rays: np.void, pixel: np.void) -> None:
    pixel["sure"] = not first_lane((doubts(rays),))
    pixel["label"], number = SKY, int64(rays["node"][0])
    if number:
        body = bodies[stock.sight.nodes[number]["body"]]
        ray = (rays["x"][0], rays["y"][0], 1.0)
        surface = surface_at(_face(stock, setting, bodies, number), ray)
        pixel["label"], pixel["instance"] = body["label"], body["instance"]
        pixel["depth_m"] = surface.depth
        pixel["sure"] &= surface.sure
        keep(pixel["normal"], onto(axes_of(setting["axes"]), surface.normal))


@inline
def _same_surface(stock: Stock, one: int, other: int) -> bool:
    if one == other:
        return True
    nodes, triangles = stock.sight.nodes, stock.solids.triangles
    return bool(
        nodes[one]["body"] == nodes[other]["body"]
        and triangles[nodes[one]["triangle"]]["surface"]
        == triangles[nodes[other]["triangle"]]["surface"]
    )


@inline
def _shade(stock: Stock, setting: np.void, bodies: Array, rays: np.void, bounds: Array) -> None:
    """The mean over a pixel's samples, where those on the centre's surface take its radiance."""
    sure, sharing = not any_above((doubts(rays), 0.0)), 0
    low = high = lanes_of((0.0,))
    for i in range(LANES - 1, -1, -1):
        number = int64(rays["node"][i])
        shares = _same_surface(stock, number, int64(rays["node"][0]))
        sharing += shares
        if i and shares:
            continue
        ray, weight = (rays["x"][i], rays["y"][i], 1.0), (sharing if shares else 1) / LANES
        if number:
            face = _face(stock, setting, bodies, number)
            surface = surface_at(face, ray)
            sure &= surface.sure
            seen = from_surface(
                stock.solids, stock.textures, setting, bodies, stock.sun_rays, face, surface, ray
            )
        else:
            seen = from_sky(stock.textures, setting, ray)
        low, high = low + weight * seen[0], high + weight * seen[1]
    store(bounds[0], low if sure else lanes_of((0.0,)))
    store(bounds[1], high if sure else lanes_of((UNBOUNDED,)))


@inline
def _clamped(square: Square, i: int, j: int, size: tuple[int, int]) -> tuple[int, int]:
    """Beyond the image, its edge repeats."""
    return min(max(square.left + i, 0), size[0] - 1), min(max(square.top + j, 0), size[1] - 1)


@step
def trace_square(
    stock: Stock,
    setting: np.void,
    bodies: Array,
    square: Square,
    radiance: Array,
    labelled: Array,
) -> int:
    """Fill `radiance`, a pixel a row, and the start of `labelled`. Returns the count of those."""
    side, count, lines = square.side, 0, BUNDLE_LENGTH // square.side
    across, down = lanes_of((stock.offsets[0],)), lanes_of((stock.offsets[1],))
    for first in range(0, side, lines):
        rows = range(first, min(first + lines, side))
        for j in rows:
            for i in range(side):
                column, row = _clamped(square, i, j, stock.size)
                aim(setting, across + column, down + row, stock.bundle[(j - first) * side + i])
        bundle = stock.bundle[: len(rows) * side]
        cast(stock.solids, bodies, camera_of(setting), stock.sight, bundle)
        for j in rows:
            for i in range(side):
                rays = bundle[(j - first) * side + i]
                if min(i, j, side - 1 - i, side - 1 - j) >= square.margin:
                    pixel, count = labelled[count], count + 1
                    pixel["column"], pixel["row"] = _clamped(square, i, j, stock.size)
                    pixel["at_edge"] = square.at_edge
                    _label(stock, setting, bodies, rays, pixel)
                if square.shaded:
                    _shade(stock, setting, bodies, rays, radiance[j * side + i])
    return count
