"""The clause that holds each occlusion mask against the other step's stored depth."""

import math

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.clips.flow import WITH_FLOW, followed_of
from framegate.gate.clips.flow_rays import hits_of, landings_of
from framegate.renderer.classes import EGO_VEHICLE, UNLABELLED
from framegate.renderer.data.outputs import FLOWS, HIDDEN, NO_STEP, OUTSIDE, VISIBLE
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.record import NEIGHBOURS
from framegate.renderer.spec.constants import OCCLUSION_MARGIN


@inline
def _per_m(distance_mm: Array, row: int, column: int) -> float:
    height, width = distance_mm.shape
    value = distance_mm[min(max(row, 0), height - 1), min(max(column, 0), width - 1)]
    return 1000 / value if value else 0.0


@inline
def _may_be(
    code: int, x: float, y: float, distance_m: float, semantic: Array, then_mm: Array
) -> bool:
    """Whether a point that lands here can have this code."""
    height, width = semantic.shape
    if not (0 <= x + 0.5 < width and 0 <= y + 0.5 < height):
        return code == OUTSIDE
    label = semantic[int(y + 0.5), int(x + 0.5)]
    if label in (UNLABELLED, EGO_VEHICLE):
        return code == (OUTSIDE if label == UNLABELLED else HIDDEN)
    left, top, nearness = math.floor(x), math.floor(y), 0.0
    for row, share in ((top, top + 1 - y), (top + 1, y - top)):
        one, other = _per_m(then_mm, row, left), _per_m(then_mm, row, left + 1)
        nearness += share * (one + (x - left) * (other - one))
    excess, doubt = nearness * distance_m - 1 - OCCLUSION_MARGIN, 0.001 * nearness + 1e-6
    return (code == HIDDEN and not excess < -doubt) or (code == VISIBLE and not excess > doubt)


@kernel
def _count_wrong(
    mask: Array, flow: Array, distances_m: Array, semantic: Array, then_mm: Array, example: Array
) -> int:
    wrong = 0
    for row, column in np.ndindex(mask.shape):
        code = mask[row, column]
        x = column + np.float64(flow[row, column, 0])
        y = row + np.float64(flow[row, column, 1])
        if semantic[row, column] == EGO_VEHICLE:
            fits = code == VISIBLE
        else:
            fits = _may_be(int(code), x, y, np.float64(distances_m[row, column]), semantic, then_mm)
        if not fits:
            wrong, example[0], example[1] = wrong + 1, column, row
    return wrong


def _distances(evidence: Evidence) -> dict[str, Array]:
    """Of each pixel's point at the other step, wherever the gate has followed it."""
    hits, found = evidence.shared(hits_of), {}
    for suffix, followed in evidence.shared(followed_of).items():
        found[suffix], landings = followed.distances_m, evidence.shared(landings_of)[suffix]
        found[suffix][hits["frame"], hits["row"], hits["column"]] = landings[:, 2]
    return found


def _occlusion(evidence: Evidence) -> Reading:
    frames, steps = len(evidence.stack), evidence.program.steps
    measured, where, found = np.zeros(frames), np.full((frames, 2), -1), dict[int, str]()
    evidence.shared(_distances)  # while its meshes are posed, as the next stack may need them
    for suffix, when in FLOWS.items():
        other = evidence.stack.numbers % steps + NEIGHBOURS[when]
        has_none = ((other < 0) | (other >= steps))[:, None, None]
        says_none = evidence.stack.maps[f"occlusion{suffix}"] == NO_STEP
        wrong = (says_none != has_none).sum(axis=(1, 2))
        text = f"occlusion{suffix} mistakes whether there is a {when} step"
        found |= dict.fromkeys(np.flatnonzero(wrong).tolist(), text)
        measured += wrong
    for earlier, position, at in evidence.consecutive():
        both = (earlier, position), (evidence, at)
        for suffix, (own, n), (other, m) in zip(FLOWS, both, both[::-1], strict=True):
            maps, example = own.stack.maps, np.zeros(2, np.int64)
            mask, flow = maps[f"occlusion{suffix}"][n], maps[f"flow{suffix}"][n]
            seen = own.shared(_distances)[suffix][n], maps["semantic"][n], other.distances_mm[m]
            if wrong := _count_wrong(mask, flow, *seen, example):
                measured[at], where[at] = measured[at] + wrong, example
                found[at] = (
                    f"occlusion{suffix} of frame {own.stack.numbers[n]} is {mask[*example[::-1]]} "
                    f"at {tuple(example.tolist())}, which the other step's depth does not bear out"
                )
    return Reading(measured, found.__getitem__, where)


OCCLUSION = FrameClause(
    "occlusion",
    "A point is marked hidden just where the other step's stored depth is in front of it, and as "
    "out of the picture just where its flow leaves that.",
    WITH_FLOW | {"objects", "occlusion"},
    Tolerance(0, "pixels", "exact, beyond the rounding of depth to 1 mm"),
    _occlusion,
)
