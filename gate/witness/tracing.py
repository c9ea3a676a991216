"""Traces all that the witness aims at in a stack, a frame at a time."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.witness.aims import CELL, EDGE, VIVID, Aims
from framegate.gate.witness.case import case_of, solids_of
from framegate.gate.witness.rays import (
    blank_bundle,
    extent_of_pixels,
)
from framegate.gate.witness.shade import SunRays, blank_squares, look_from_sun, unit_interval
from framegate.gate.witness.sight import blank_sight, camera_of, look
from framegate.gate.witness.squares import PIXEL, Square, Stock, trace_square
from framegate.gate.witness.surface import Textures, blank_faces
from framegate.gate.witness.tables import tables_of
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array, blank_rows
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.numeric.lanes import LANES
from framegate.renderer.spec.constants import SAMPLE_OFFSETS


class Traced(NamedTuple):
    """Radiance is (low and high, RGB and a spare)."""

    labelled: Array  # PIXEL
    metered: Array  # (frames, points) radiance
    cells: Array  # those of the aims, with the vivid one chosen, and -1 for any that repeats
    patches: Array  # (frames, cells, side x side) radiance, in and round each cell


@inline
def _most_vivid(metered: Array, level: Array) -> int:
    """The metered point whose three channels all differ by the most: grey hides a colour fault."""
    best, widest = 0, -1.0
    for point in range(len(metered)):
        r = np.sqrt(unit_interval(metered[point, 0, 0] * level[0]))
        g = np.sqrt(unit_interval(metered[point, 0, 1] * level[1]))
        b = np.sqrt(unit_interval(metered[point, 0, 2] * level[2]))
        closest = min(abs(r - g), abs(g - b), abs(b - r))
        if closest > widest:
            best, widest = point, closest
    return best


@inline
def _is_fresh(cells: Array, cell: int) -> bool:
    fresh = cells[cell, 0] >= 0
    for earlier in range(cell):
        fresh &= cells[earlier, 0] != cells[cell, 0] or cells[earlier, 1] != cells[cell, 1]
    return bool(fresh)


@kernel
def _trace(
    stock: Stock,
    settings: Array,
    every_body: Rows,
    levels: Array,
    aims: Aims,
    margin: int,
    out: Traced,
) -> int:
    """Returns how many pixels are labelled."""
    count, side = 0, CELL + 2 * margin
    for frame in range(len(settings)):
        setting, first, cells = settings[frame], count, out.cells[frame]
        bodies = every_body.rows[every_body.starts[frame] : every_body.starts[frame + 1]]
        extent = extent_of_pixels(setting, (0, 0, stock.size[0], stock.size[1]), stock.bundle)
        look(stock.solids, bodies, camera_of(setting), extent, stock.sight)
        if setting["sun"][0] > 0:
            look_from_sun(stock.solids, setting, bodies, stock.sun_rays)
        for face in stock.faces:
            face["node"] = 0

        metered = out.metered[frame]
        for point in range(len(metered)):
            square = Square(aims.meter[point, 0], aims.meter[point, 1], 1, 1, True, False)
            trace_square(stock, setting, bodies, square, metered[point:], out.labelled)
        for probe in aims.probes.rows[aims.probes.starts[frame] : aims.probes.starts[frame + 1]]:
            square = Square(probe[0], probe[1], 1, 0, False, probe[2] != 0)
            count += trace_square(stock, setting, bodies, square, metered, out.labelled[count:])
        for cell in range(len(cells)):
            if aims.reasons[cell] == VIVID:
                x, y = aims.meter[_most_vivid(metered, levels[frame])]
                cells[cell, 0], cells[cell, 1] = x // CELL * CELL, y // CELL * CELL
            if not _is_fresh(cells, cell):
                cells[cell, 0] = cells[cell, 1] = -1
                continue
            left, top = cells[cell, 0] - margin, cells[cell, 1] - margin
            square = Square(left, top, side, margin, True, aims.reasons[cell] == EDGE)
            patch = out.patches[frame, cell]
            count += trace_square(stock, setting, bodies, square, patch, out.labelled[count:])
        for pixel in out.labelled[first:count]:
            line = frame * stock.size[1] + pixel["row"]
            pixel["frame"], pixel["place"] = frame, line * stock.size[0] + pixel["column"]
    return count


def traced(evidence: Evidence, aims: Aims, margin: int) -> Traced:
    case, packed = evidence.shared(case_of), evidence.library.packed
    frames, height, width = evidence.stack.maps["semantic"].shape
    bodies, owners = case.bodies.rows, case.bodies.owners()
    stock = Stock(
        solids_of(evidence.library),
        Textures(
            packed.texels.view(np.uint8).reshape(-1, 4), packed.first_texel, packed.texture_side
        ),
        packed.materials,
        case.tints,
        blank_sight(bodies, owners),
        blank_faces(),
        SunRays(blank_sight(bodies, owners), blank_squares(), blank_bundle()),
        blank_bundle(),
        np.resize(SAMPLE_OFFSETS[: evidence.program.camera.samples], (LANES, 2)).T.copy(),
        (width, height),
    )
    cells, side = aims.cells.shape[1], CELL + 2 * margin
    out = Traced(
        blank_rows(len(aims.probes.rows) + frames * cells * CELL * CELL, PIXEL),
        np.zeros((frames, len(aims.meter), 2, LANES)),
        aims.cells.copy(),
        np.zeros((frames, cells, side * side, 2, LANES)),
    )
    levels = evidence.shared(tables_of)["exposure"].rows["level"].astype(float)
    count = _trace(stock, case.settings, case.bodies, levels, aims, margin, out)
    return out._replace(labelled=out.labelled[:count])
