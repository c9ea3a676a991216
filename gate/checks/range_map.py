"""The clause on the optional range map."""

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.renderer.data.lens import Lens


def _range_map(evidence: Evidence) -> Reading:
    depth_mm, range_mm = evidence.stack.maps["depth_mm"], evidence.stack.maps["range_mm"]
    frames, height, width = depth_mm.shape
    worst, where = np.zeros(frames), np.zeros((frames, 2), int)
    lenses, which = np.unique(evidence.lenses.intrinsics, axis=0, return_inverse=True)
    for number, intrinsics in enumerate(lenses):
        lens = Lens(intrinsics, evidence.stack.lens_model)
        length = lens.ray_lengths(np.arange(width), np.arange(height)[:, None])
        for at in np.flatnonzero(which == number):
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
