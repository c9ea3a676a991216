"""What the witness expects at the pixels that it aims at."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.witness.aims import CELL, EDGE, aims_of
from framegate.gate.witness.tables import tables_of
from framegate.gate.witness.tracing import PIXEL, traced
from framegate.renderer.frame import Array
from framegate.renderer.laws import BLUR_REACH_SD

# What a clause needs in order to ask about labels, and about colour too.
TRACED = frozenset({"record", "camera", "depth_mm", "instance", "semantic", "objects"})
SHADED = TRACED | {"image"}

_BYTES = f"V{PIXEL.itemsize}"


class Testimony(NamedTuple):
    labelled: Array  # PIXEL rows whose labels are to be compared
    at_edge: Array  # which of them are at an edge of a mask
    patches: Array  # (frames, cells, side, side, 2, 3): radiance in and round each cell


def blur_of(evidence: Evidence) -> Array:
    """Each frame's recorded blur. One beyond what is declared is cut short, and fails elsewhere."""
    declared = np.float32(evidence.program.sensor.blur_px.high)
    recorded = evidence.shared(tables_of)["sensor"].rows["blur_px"]
    return np.asarray(np.clip(recorded, 0, declared), float)


def testimony_of(evidence: Evidence) -> Testimony:
    aims = evidence.shared(aims_of)
    probes = traced(evidence, aims.probes, side=1, margin=0, shaded=False)

    reach = int(np.ceil(BLUR_REACH_SD * blur_of(evidence).max()))
    cells = np.dstack([np.indices(aims.cells.shape[:2])[0], aims.cells])
    patches = traced(evidence, cells, side=CELL, margin=reach, shaded=True)
    used = aims.cells[..., 0] >= 0

    # As plain bytes, since numpy copies structured rows a field at a time.
    parts = (probes.labelled.view(_BYTES), patches.labelled.view(_BYTES)[used.ravel()])
    on_edge = np.repeat(aims.reasons[np.nonzero(used)[1]] == EDGE, CELL * CELL)
    return Testimony(
        np.concatenate(parts, axis=None).view(PIXEL),
        np.concatenate([aims.at_edge, on_edge]),
        patches.radiance.reshape(*used.shape, *patches.radiance.shape[1:]),
    )
