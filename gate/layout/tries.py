"""A thing is proposed until it has room or its tries are used up, and stays the same thing."""

import numpy as np

from framegate.gate.layout.proposed import Proposed
from framegate.renderer.frame import Array
from framegate.renderer.spec.scene import Population


def try_errors(proposed: Proposed) -> dict[str, Array]:
    things, first, placed = proposed.things, proposed.first, proposed.placed
    rows, last = np.arange(len(first)), np.roll(first, -1)
    opening = np.maximum.accumulate(np.where(first, rows, 0))
    left = np.take(proposed.section.tries(), things["group"].astype(int)) - (rows - opening + 1)
    kept = [things[knob] for knob in Population.knobs() if knob != "count"]
    return {
        "was proposed again, though it was placed": placed & ~last,
        "was given up before its tries were used": last & ~placed & (left > 0),
        "had more tries than are declared": left < 0,
        "changed its model or size between tries": np.any([k != k[opening] for k in kept], axis=0),
    }
