"""The clause on the optional range map."""

import numpy as np

from framegate.gate.checks.rays import stored_rays
from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance


def _range_map(evidence: Evidence) -> Reading:
    depth_mm, range_mm = evidence.stack.maps["depth_mm"], evidence.stack.maps["range_mm"]
    frames, _, width = depth_mm.shape
    worst, where = np.zeros(frames), np.zeros((frames, 2), int)
    rays = evidence.shared(stored_rays)
    for number, table in enumerate(rays.tables):
        length = np.sqrt(np.fmax(np.einsum("...k,...k", table, table), 1))
        for at in np.flatnonzero(rays.of_frame == number):
            off = abs(range_mm[at] - depth_mm[at] * length) / (0.5 + 0.5 * length)
            worst[at], where[at] = off.max(), divmod(int(off.argmax()), width)[::-1]
    return Reading(worst, lambda _: "range is not depth times the length of the pixel's ray", where)


RANGE_MAP = FrameClause(
    "range-map",
    "The range map is the depth map along each pixel's ray.",
    frozenset({"depth_mm", "range_mm", "camera"}),
    Tolerance(1.001, "x the allowed error", "both maps are rounded to 1 mm"),
    _range_map,
)
