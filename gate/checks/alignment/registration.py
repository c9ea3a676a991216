"""The edges of the image, the masks and the depth lie on one another.

Outlines from one map are laid on the contrast of another, as declared and in each rival way:
shifted, flipped, warped or taken from another frame; and shifted region by region and object by
object. The clause measures the lead of the best rival.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from framegate.gate.checks.alignment.edges import (
    depth_contrast,
    depth_jumps,
    image_contrast,
    mask_outlines,
)
from framegate.gate.checks.alignment.overlay import Outline, lead
from framegate.gate.checks.alignment.rivals import SURE_SD, Overlay, Rival
from framegate.gate.checks.alignment.windows import object_name
from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.each import Finding, reading_of, worst
from framegate.gate.clause import DISTANCES, NOTHING, Evidence, FrameClause, Reading, Tolerance
from framegate.renderer.frame import Array

SMALLEST_PX = 7


def _apart(edges: Array, others: Array) -> Outline:
    """The edges that are over a pixel from any of the others; a nearer one is a matter of shift."""
    from scipy.ndimage import maximum_filter

    return Outline.of(edges * ~maximum_filter(others != 0, (1, 3, 3)))


def _of_another_frame(edges: Array, contrast: Array, numbers: Array) -> Iterator[list[Rival]]:
    """For each frame, the outline of the frame that suits its contrast best, if that is another."""
    flat = np.abs(edges, dtype=np.float32).reshape(len(edges), -1)
    for at, other in enumerate((contrast.reshape(len(edges), -1) @ flat.T).argmax(axis=1)):
        if at == other:
            yield []
            continue
        ahead = lead(contrast[at], _apart(edges[other], edges[at]), _apart(edges[at], edges[other]))
        yield [Rival(Outline.of(edges[other]), f"that of frame {numbers[other]} does", ahead)]


def _overlay(
    evidence: Evidence, at: int, name: str, edges: Array, contrast: Array, other: str
) -> Overlay:
    outline = Outline.of(edges)
    if name != "instance":
        return Overlay(outline, contrast, other)
    ids, (axis, row, column, _) = evidence.stack.maps["instance"][at], outline
    owners = np.array([ids[row, column], ids[row + axis, column + 1 - axis]])
    slack_px = evidence.declared.precision.mask_px
    return Overlay(outline, contrast, other, slack_px, owners, partial(object_name, evidence, at))


def _finding(overlay: Overlay, name: str, rivals: list[Rival]) -> Finding:
    rivals += overlay.rivals()
    best = max(rivals, key=lambda rival: rival.lead, default=Rival(overlay.outline, "", 0))
    if best.lead <= SURE_SD and not overlay.is_telling():
        return Finding(NOTHING)

    def says() -> str:
        symptom = f"the {name}{' mask' * (name != 'depth')} does not lie on the {overlay.other}"
        if cause := overlay.cause(rivals):
            return with_cause(symptom, cause)
        place = f", worst near {best.where}" * (best.where[0] >= 0)
        return f"{symptom}{place}; no one shift, flip, zoom or lens distortion mends that"

    return Finding(max(best.lead, 0), says, best.where)


def _registers(
    outlines_of: Callable[[Evidence], dict[str, Array]],
    contrast_of: Callable[[Evidence], Array],
    other: str,
) -> Callable[[Evidence], Reading]:
    def measure(evidence: Evidence) -> Reading:
        stack = evidence.stack
        found: list[list[Finding]] = [[] for _ in range(len(stack))]
        if min(next(iter(stack.maps.values())).shape[1:3]) >= SMALLEST_PX:
            contrast = evidence.shared(contrast_of)
            for name, edges in evidence.shared(outlines_of).items():
                for at, rivals in enumerate(_of_another_frame(edges, contrast, stack.numbers)):
                    overlay = _overlay(evidence, at, name, edges[at], contrast[at], other)
                    found[at].append(_finding(overlay, name, rivals))
        return reading_of(list(map(worst, found)))

    return lambda evidence: evidence.shared(measure)  # other clauses ask what these found


def is_misplaced(clause: FrameClause, evidence: Evidence) -> Array:
    """By frame, whether one of these clauses refuses it."""
    return clause.measure(evidence).measured > SURE_SD


def _depth_outlines(evidence: Evidence) -> dict[str, Array]:
    return {"depth": evidence.shared(depth_jumps)}


_LEAD = Tolerance(SURE_SD, "sd", "clean frames; the floor under contrast is the image's own step")
_TOO_FAINT = "in no frame do enough edges show in both for a shift to be seen"

MASK = FrameClause(
    "mask",
    "The image's edges lie where the masks' do: in the whole, in each region and on each object.",
    frozenset({"image", "mask"}),
    _LEAD,
    _registers(mask_outlines, image_contrast, "image"),
    unmeasured=_TOO_FAINT,
)
OUTLINE = FrameClause(
    "outline",
    "The depth jumps where the masks have edges: in the whole, in each region and on each object.",
    frozenset({DISTANCES, "mask"}),
    _LEAD,
    _registers(mask_outlines, depth_contrast, "depth"),
    unmeasured=_TOO_FAINT,
)
SILHOUETTE = FrameClause(
    "silhouette",
    "The image's edges lie where the depth jumps: in the whole and in each region.",
    frozenset({"image", DISTANCES}),
    _LEAD,
    _registers(_depth_outlines, image_contrast, "image"),
    unmeasured=_TOO_FAINT,
)
