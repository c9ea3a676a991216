"""What the witness expects at the pixels that it aims at."""

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.witness.aims import aims_of
from framegate.gate.witness.tables import tables_of
from framegate.gate.witness.tracing import Traced, traced
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import BLUR_REACH_SD

# What a clause needs in order to ask about labels, and about colour too.
TRACED = frozenset({"record", "camera", "depth_mm", "instance", "semantic", "objects"})
SHADED = TRACED | {"image"}


def blur_of(evidence: Evidence) -> Array:
    """Each frame's recorded blur. One beyond what is declared is cut short, and fails elsewhere."""
    declared = np.float32(evidence.program.sensor.blur_px.high)
    recorded = evidence.shared(tables_of)["sensor"].rows["blur_px"]
    return np.asarray(np.clip(recorded, 0, declared), float)


def testimony_of(evidence: Evidence) -> Traced:
    reach = int(np.ceil(BLUR_REACH_SD * blur_of(evidence).max()))
    return traced(evidence, evidence.shared(aims_of), reach)
