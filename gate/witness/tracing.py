"""Traces squares of pixels: their labels, and bounds on their radiance."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.witness.case import case_of, solids_of
from framegate.gate.witness.light import Stock, add_sky, add_surface
from framegate.gate.witness.rays import BUNDLE, MOST_RAYS, aim, camera_of, cast, is_sure
from framegate.gate.witness.shade import blank_sun_rays, forget
from framegate.gate.witness.surface import Textures, surface_at
from framegate.gate.witness.triples import axes_of, onto
from framegate.renderer.classes import SKY
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, kernel
from framegate.renderer.laws import METER_GRID, SAMPLE_OFFSETS
from framegate.renderer.stack import Rows

UNBOUNDED = 1e6  # the upper bound on the radiance of a pixel that the witness is unsure of

# What the ray through a pixel's centre finds.
PIXEL = np.dtype(
    [
        *((name, "i4") for name in ("frame", "column", "row", "instance")),
        ("depth_m", "f8"),
        ("normal", "f4", 3),  # in the camera's frame
        ("label", "u1"),
        ("sure", "?"),
    ],
    align=True,
)


_OFFSETS = np.array(SAMPLE_OFFSETS)


class Squares(NamedTuple):
    """Squares of pixels to trace, and room for the results."""

    corners: Array  # (n, 3): frame's position, left and top; a left of -1 is passed over
    labelled: Array  # (n, side, side) PIXEL
    radiance: Array  # (n, side + 2 x margin, the same, low and high, RGB)
    margin: int
    samples: int  # a pixel, or 0 if radiance is not wanted


@inline
def _surface(stock: Stock, bundle: np.void, i: int) -> tuple[int, int]:
    triangle = bundle["triangle"][i]
    return bundle["body"][i], stock.solids.triangles[triangle]["surface"] if triangle >= 0 else -1


@inline
def _label(
    stock: Stock, setting: np.void, bodies: Array, bundle: np.void, i: int, pixel: np.void
) -> None:
    pixel["sure"], pixel["label"] = is_sure(bundle, i), SKY
    if bundle["body"][i] >= 0:
        body, ray = bodies[bundle["body"][i]], (bundle["x"][i], bundle["y"][i], 1.0)
        surface = surface_at(stock.solids, setting, body, bundle["triangle"][i], ray)
        pixel["label"] = body["label"]
        pixel["instance"] = body["instance"]
        pixel["depth_m"] = surface.depth
        pixel["sure"] &= surface.sure
        pixel["normal"][0], pixel["normal"][1], pixel["normal"][2] = onto(
            axes_of(setting["axes"]), surface.normal
        )


@inline
def _shade(
    stock: Stock,
    setting: np.void,
    bodies: Array,
    bundle: np.void,
    centre: int,
    samples: int,
    bounds: Array,
) -> None:
    """The mean over a pixel's samples, where those on the centre's surface take its radiance."""
    sure, sharing = True, 0
    for i in range(centre + samples - 1, centre - 1, -1):
        sure &= is_sure(bundle, i)
        shares = _surface(stock, bundle, i) == _surface(stock, bundle, centre)
        sharing += shares
        if i == centre or not shares:
            ray = (bundle["x"][i], bundle["y"][i], 1.0)
            weight = (sharing if shares else 1) / samples
            if bundle["body"][i] < 0:
                add_sky(stock, setting, ray, weight, bounds)
            else:
                hit = (bundle["body"][i], bundle["triangle"][i])
                sure &= add_surface(stock, setting, bodies, hit, ray, weight, bounds)
    for c in range(3 * (not sure)):
        bounds[0, c], bounds[1, c] = 0.0, UNBOUNDED


@inline
def _clamped(column: int, row: int, size: tuple[int, int]) -> tuple[int, int]:
    """Beyond the image, its edge repeats."""
    return min(max(column, 0), size[0] - 1), min(max(row, 0), size[1] - 1)


@kernel
def _trace(
    stock: Stock,
    settings: Array,
    every_body: Rows,
    size: tuple[int, int],
    bundles: Array,
    squares: Squares,
) -> None:
    bundle, margin, side = bundles[0], squares.margin, squares.labelled.shape[1]
    span, each, remembered = side + 2 * margin, max(squares.samples, 1), -1
    for square in range(len(squares.corners)):
        frame, left, top = squares.corners[square]
        setting = settings[frame]
        bodies = every_body.rows[every_body.starts[frame] : every_body.starts[frame + 1]]
        if frame != remembered and squares.samples:
            remembered = frame
            forget(stock.sun_rays)
        lines = MOST_RAYS // (span * each)
        for first in range(-margin, side + margin if left >= 0 else -margin, lines):
            rows, count = range(first, min(first + lines, side + margin)), 0
            for j in rows:
                for i in range(-margin, side + margin):
                    column, row = _clamped(left + i, top + j, size)
                    for dx, dy in _OFFSETS[:each]:
                        aim(setting, column + dx, row + dy, bundle, count)
                        count += 1
            cast(stock.solids, bodies, camera_of(setting), bundle, count)
            ray = 0
            for j in rows:
                for i in range(-margin, side + margin):
                    if 0 <= i < side and 0 <= j < side:
                        pixel = squares.labelled[square, j, i]
                        pixel["frame"] = frame
                        pixel["column"], pixel["row"] = _clamped(left + i, top + j, size)
                        _label(stock, setting, bodies, bundle, ray, pixel)
                    if squares.samples:
                        bounds = squares.radiance[square, j + margin, i + margin]
                        _shade(stock, setting, bodies, bundle, ray, each, bounds)
                    ray += each


def traced(evidence: Evidence, corners: Array, side: int, margin: int, shaded: bool) -> Squares:
    case, shelf = evidence.shared(case_of), evidence.library.shelf
    textures = Textures(shelf.texels, shelf.first_texel, shelf.texture_side)
    solids = solids_of(evidence.library)
    stock = Stock(solids, textures, shelf.materials, case.tints, blank_sun_rays())
    corners, span = np.ascontiguousarray(corners.reshape(-1, 3)), side + 2 * margin
    squares = Squares(
        corners,
        np.zeros((len(corners), side, side), PIXEL),
        np.zeros((len(corners) * shaded, span, span, 2, 3)),
        margin,
        evidence.program.camera.samples * shaded,
    )
    height, width = evidence.stack.maps["semantic"].shape[1:]
    _trace(stock, case.settings, case.bodies, (width, height), np.zeros(1, BUNDLE), squares)
    return squares


class Metered(NamedTuple):
    pixels: Array  # (frames, points, 3): frame's position, column and row
    radiance: Array  # (frames, points, low and high, RGB)


def metered_of(evidence: Evidence) -> Metered:
    """The points that the exposure meter reads."""
    frames, height, width = evidence.stack.maps["semantic"].shape
    columns = ((np.arange(METER_GRID[0]) + 0.5) * width / METER_GRID[0]).astype(int)
    rows = ((np.arange(METER_GRID[1]) + 0.5) * height / METER_GRID[1]).astype(int)
    grid = np.stack(np.meshgrid(np.arange(frames), columns, rows, indexing="ij"), axis=3)
    radiance = traced(evidence, grid, side=1, margin=0, shaded=True).radiance
    return Metered(grid.reshape(frames, -1, 3), radiance.reshape(frames, -1, 2, 3))
