"""What the witness expects at the pixels that it aims at."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.witness.aims import CELL, EDGE, aims_of
from framegate.gate.witness.case import case_of, solids_of
from framegate.gate.witness.light import (
    HEIGHT,
    REMEMBERED_HEIGHTS,
    Stock,
    add_sky,
    add_surface,
    surface_at,
)
from framegate.gate.witness.rays import BUNDLE, MOST_RAYS, aim, axes_of, cast, is_sure, onto, triple
from framegate.gate.witness.tables import tables_of
from framegate.renderer.classes import SKY
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, kernel, step
from framegate.renderer.laws import BLUR_REACH_SD, METER_GRID, SAMPLE_OFFSETS

UNBOUNDED = 1e6  # the upper bound on the radiance of a pixel that the witness is unsure of

# A pixel to trace. The first five are given; `trace` fills the rest.
PIXEL = np.dtype(
    [
        *((name, "i4") for name in ("frame", "column", "row")),
        ("joins", "?"),  # it is next to the one before, so their rays can go as one bundle
        ("shaded", "?"),  # its radiance is wanted
        ("sure", "?"),  # of the labels
        ("label", "u1"),
        ("instance", "i8"),
        ("depth_m", "f8"),
        ("normal", "f8", 3),  # in the camera's frame
        ("radiance", "f8", (2, 3)),  # low and high
    ],
    align=True,
)


class Testimony(NamedTuple):
    labelled: Array  # PIXEL rows whose labels are to be compared
    at_edge: Array  # which of them are at an edge of a mask
    patches: Array  # (frames, cells, side, side, 2, 3): radiance in and round each cell
    metered: Array  # (frames, points, 2, 3): radiance where the exposure meter reads


@inline
def _surface(stock: Stock, bundle: np.void, i: int) -> tuple[int, int]:
    triangle = bundle["triangle"][i]
    return bundle["body"][i], stock.solids.triangles[triangle]["surface"] if triangle >= 0 else -1


@step
def _label(
    stock: Stock, setting: np.void, bodies: Array, bundle: np.void, i: int, pixel: np.void
) -> None:
    pixel["sure"], pixel["label"] = is_sure(bundle, i), SKY
    if bundle["body"][i] >= 0:
        body, ray = bodies[bundle["body"][i]], (bundle["x"][i], bundle["y"][i], 1.0)
        surface = surface_at(stock, setting, body, bundle["triangle"][i], ray)
        pixel["label"], pixel["instance"], pixel["depth_m"] = (
            body["label"],
            body["instance"],
            surface.depth,
        )
        pixel["sure"] &= surface.sure
        pixel["normal"][0], pixel["normal"][1], pixel["normal"][2] = onto(
            axes_of(setting["axes"]), surface.normal
        )


@step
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
            ray, weight = (
                (bundle["x"][i], bundle["y"][i], 1.0),
                (sharing if shares else 1) / samples,
            )
            if bundle["body"][i] < 0:
                add_sky(stock, setting, ray, weight, bounds)
            else:
                hit = (bundle["body"][i], bundle["triangle"][i])
                sure &= add_surface(stock, setting, bodies, hit, ray, weight, bounds)
    for c in range(3 * (not sure)):
        bounds[0, c], bounds[1, c] = 0.0, UNBOUNDED


@kernel
def _trace(
    stock: Stock,
    settings: Array,
    all_bodies: Array,
    starts: Array,
    samples: int,
    bundles: Array,
    pixels: Array,
) -> None:
    bundle, start, remembered = bundles[0], 0, -1
    while start < len(pixels):
        frame, stop = pixels[start]["frame"], start + 1
        each = samples if pixels[start]["shaded"] else 1
        while (
            stop < len(pixels) and pixels[stop]["joins"] and (stop + 1 - start) * each <= MOST_RAYS
        ):
            stop += 1
        if frame != remembered:
            remembered = frame
            for known in stock.heights:
                known["texel"] = -1
        setting, bodies, count = (
            settings[frame],
            all_bodies[starts[frame] : starts[frame + 1]],
            (stop - start) * each,
        )
        for i in range(count):
            pixel, (dx, dy) = pixels[start + i // each], SAMPLE_OFFSETS[i % each]
            aim(setting, pixel["column"] + dx, pixel["row"] + dy, bundle, i)
        cast(
            stock.solids,
            bodies,
            triple(setting["eye"]),
            axes_of(setting["axes"]),
            np.int64(0),
            bundle,
            count,
        )
        for i in range(stop - start):
            pixel = pixels[start + i]
            _label(stock, setting, bodies, bundle, i * each, pixel)
            if pixel["shaded"]:
                _shade(stock, setting, bodies, bundle, i * each, each, pixel["radiance"])
        start = stop


def trace(
    evidence: Evidence,
    frames: Array,
    columns: Array,
    rows: Array,
    joins: Array | bool,
    shaded: bool,
) -> Array:
    """PIXEL rows for these places, in their shape once broadcast."""
    case, shelf = evidence.shared(case_of), evidence.library.shelf
    pixels = np.zeros(np.broadcast_shapes(frames.shape, columns.shape, rows.shape), PIXEL)
    pixels["frame"], pixels["column"], pixels["row"] = frames, columns, rows
    pixels["joins"], pixels["shaded"] = joins, shaded
    stock = Stock(
        solids_of(evidence.library),
        shelf.vertices,
        shelf.materials,
        shelf.texels,
        shelf.first_texel,
        shelf.texture_side,
        case.tints,
        np.zeros(REMEMBERED_HEIGHTS, HEIGHT),
        np.zeros(1, BUNDLE),
    )
    samples = evidence.program.camera.samples
    _trace(stock, case.settings, *case.bodies, samples, np.zeros(1, BUNDLE), pixels.reshape(-1))
    return pixels


def blur_of(evidence: Evidence) -> Array:
    """Each frame's recorded blur. One beyond what is declared is cut short, and fails elsewhere."""
    declared = np.float32(evidence.program.sensor.blur_px.high)
    return np.clip(evidence.shared(tables_of)["sensor"].rows["blur_px"], 0, declared).astype(float)


def testimony_of(evidence: Evidence) -> Testimony:
    aims, (frames, height, width) = evidence.shared(aims_of), evidence.stack.maps["semantic"].shape
    probes = trace(evidence, *aims.probes.T, joins=False, shaded=False)

    reach = int(np.ceil(BLUR_REACH_SD * blur_of(evidence).max()))
    steps, used = np.arange(-reach, CELL + reach), aims.cells[..., 0] >= 0
    owner, slot = np.nonzero(used)
    left, top = aims.cells[used].T[..., None, None]
    columns, rows = (
        np.clip(left + steps, 0, width - 1),
        np.clip(top + steps[:, None], 0, height - 1),
    )
    joins = np.add.outer(steps, steps) > -2 * reach
    patches = trace(evidence, owner[:, None, None], columns, rows, joins, shaded=True)
    radiance = np.zeros((*used.shape, *patches["radiance"].shape[1:]))
    radiance[used] = patches["radiance"]
    inner = patches[:, reach : reach + CELL, reach : reach + CELL].reshape(-1)

    across, down = (
        ((np.arange(n) + 0.5) * side / n).astype(int)
        for n, side in zip(METER_GRID, (width, height), strict=True)
    )
    meter = trace(
        evidence, np.arange(frames)[:, None, None], across, down[:, None], joins=False, shaded=True
    )
    return Testimony(
        np.concatenate([probes, inner]),
        np.concatenate([aims.at_edge, np.repeat(aims.reasons[slot] == EDGE, CELL * CELL)]),
        radiance,
        meter["radiance"].reshape(frames, -1, 2, 3),
    )
