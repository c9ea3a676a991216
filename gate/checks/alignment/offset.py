"""Over many frames, the masks lie on the images to a fraction of a pixel."""

import numpy as np

from framegate.gate.checks.alignment.edges import image_contrast, mask_outlines
from framegate.gate.checks.alignment.overlay import Outline
from framegate.gate.checks.alignment.registration import MASK, SMALLEST_PX, is_misplaced
from framegate.gate.checks.causes import with_cause
from framegate.gate.clause import NOTHING, Declared, Evidence, PooledClause, Tolerance
from framegate.renderer.frame import Array

_RELATED_EDGES = 4  # neighbours that vary together
_SURE_SD = 6
_AMPLE_EDGES = 10_000
_GRID_LINES = 64  # those further apart share a sum
_FEWEST_VOTES = 8
_ON_AN_EDGE = 0.5  # the least mean contrast; an edge four pixels off has the same phase, and none


def _tally(evidence: Evidence) -> Array:
    """For x and y and each grid line, the phase of the contrast around the outlines.

    With a period of four pixels, `ahead` is its sine and `on` its cosine. So a frame that is
    plainly further off would mislead, and is left to `mask`.
    """
    tally = np.zeros((4, 2 * _GRID_LINES))
    if min(evidence.stack.maps["image"].shape[1:3]) >= SMALLEST_PX:
        masks = np.any([*evidence.shared(mask_outlines).values()], axis=0)
        masks[is_misplaced(MASK, evidence)] = False
        for edges, contrast in zip(masks, evidence.shared(image_contrast), strict=True):
            axis, *_ = outline = Outline.of(edges)
            at = {
                n: outline.shifted(n * (1 - axis), n * axis).under(contrast) for n in range(-2, 3)
            }
            ahead, on = at[1] - at[-1], at[0] - (at[2] + at[-2]) / 2
            line = axis * _GRID_LINES + outline.place % _GRID_LINES
            for row, sums in enumerate((ahead, on, ahead**2 + on**2, None)):
                tally[row] += np.bincount(line, sums, 2 * _GRID_LINES)
    return tally.reshape(4, 2, -1)


def _judge(tally: Array, declared: Declared) -> tuple[float, str]:
    if declared.precision.mask_px:
        return NOTHING, "polygons are too rough to show a fraction of a pixel"
    ahead, on, energy, edges = tally
    phases, noise = on - 1j * ahead, _RELATED_EDGES * energy
    if (np.abs(phases.sum(axis=1)) <= _SURE_SD * np.sqrt(noise.sum(axis=1) / 2)).all():
        if edges.sum() < _AMPLE_EDGES:
            return NOTHING, "too few outlines show in the images"
        return np.inf, "the images show no trace of the masks' outlines; do they belong together?"
    # A level horizon is at one fraction of a pixel in every frame, so a grid line has one vote.
    votes = phases / np.sqrt(np.abs(phases) ** 2 + noise + 1e-9)
    total = votes.sum(axis=1)
    if not (clear := np.abs(total) >= _FEWEST_VOTES).any():
        return NOTHING, "the outlines lie on too few rows and columns"
    offsets = np.angle(total) * 2 / np.pi * clear
    errors = np.linalg.norm((votes / np.where(clear, total, np.inf)[:, None]).imag, axis=1)
    least = np.maximum(np.abs(offsets) - _SURE_SD * errors * 2 / np.pi, 0)
    says = f"the masks are ({offsets[0]:+.2f}, {offsets[1]:+.2f}) px from the images"
    if least.max() <= OFFSET.tolerance.value:
        return float(least.max()), says
    halves = np.rint(np.abs(offsets) * 2)
    if halves.max() > 2 or (abs(phases.sum(axis=1)) < _ON_AN_EDGE * edges.sum(axis=1))[clear].any():
        return float(least.max()), "the masks' outlines are not on the images' edges"
    axes = " and ".join(np.array(["x", "y"])[halves == halves.max()])
    size = "half a pixel" if halves.max() == 1 else "one pixel"
    return float(least.max()), with_cause(says, f"the masks are {size} off in {axes}")


OFFSET = PooledClause(
    "offset",
    "Over many frames, the masks lie on the images to a fraction of a pixel.",
    frozenset({"image", "mask"}),
    Tolerance(0.25, "px", "clean frames, where gamma and shadows move edges; less 6 sd"),
    _tally,
    _judge,
)
