"""Without a record: on what stands still, flow is what depth and the poses give."""

from collections.abc import Callable, Iterator

import numpy as np

from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.correspondence.steps import Step, each_step, moved
from framegate.gate.checks.correspondence.voting import FAR_OFF, ODDS, Votes
from framegate.gate.checks.each import Finding
from framegate.gate.clause import DISTANCES, NOTHING, FrameClause
from framegate.renderer.frame import Array

_SLACK_PX = 0.1  # a pose kept to four decimals, through a focal length of 500 px
_SLACK = 0.005  # of the flow, for where in a pixel a renderer samples

# Each undoes a slip, given the flow and the picture's width and height.
FLOW_SLIPS: dict[str, Callable[[Array, Array], Array]] = {
    "the flow's x is negated: it has the wrong sign": lambda flow, _: flow * [-1, 1],
    "the flow's y is negated: it has the wrong sign": lambda flow, _: flow * [1, -1],
    "the flow is negated, or leads the other way in time": lambda flow, _: -flow,
    "the flow's x and y are swapped": lambda flow, _: flow[..., ::-1],
    "the flow is in shares of the picture, not in pixels": lambda flow, size: flow * size,
}


def flows_of(run: list[Step], at: int) -> Iterator[tuple[Array, Step, Step]]:
    """Those between a step and the one before, each with the steps that it leads from and to."""
    if at:
        earlier, later = run[at - 1 : at + 1]
        if earlier.frame.flow is not None:
            yield earlier.frame.flow, earlier, later
        if later.frame.flow_backward is not None:
            yield later.frame.flow_backward, later, earlier


def landings(source: Step, target: Step, points_m: Array) -> Array:
    """The pixels of the target at which points of the source's frame lie."""
    points_m = moved(points_m, source.camera.world_from_camera, target.camera.world_from_camera)
    in_front = target.camera.lens.distances(points_m) > 0
    return np.where(in_front[..., None], target.camera.project(points_m), np.nan)


def _judge(flow: Array, source: Step, target: Step) -> Finding:
    pixels, size = source.still_pixels, np.array(source.shape[::-1])
    stored, points_m = flow[pixels[:, 1], pixels[:, 0]], source.points_m(pixels)
    distances_m, due = source.distances_m(pixels), landings(source, target, points_m) - pixels
    further = landings(
        source, target, points_m * (1 + source.errors_m(distances_m) / distances_m)[:, None]
    )
    allowed = abs(further - pixels - due) + _SLACK * np.hypot(*due.T)[:, None] + _SLACK_PX
    allowed += source.evidence.declared.precision.flow_step_px
    votes = Votes.of(pixels, source.shape, source.frame.instance)

    def odds(flow: Array) -> float:
        misses = abs((flow - due) / allowed).max(axis=1)
        return votes.odds(misses > FAR_OFF, misses <= 1)

    if odds(stored) <= ODDS.value >= odds(-stored):
        return Finding(NOTHING)

    def says() -> str:
        off_px = np.nanmedian(np.hypot(*(stored - due).T))
        symptom = f"the flow of frame {source.number} is typically {off_px:.3g} px"
        symptom += " from what depth and the poses give"
        factor = np.nanmedian((due * stored).sum(axis=1) / (stored * stored).sum(axis=1))
        tried = {name: undo(stored, size) for name, undo in FLOW_SLIPS.items()}
        tried[f"the flow times {factor:.4g} would fit"] = stored * factor
        name = min(tried, key=lambda name: odds(tried[name]))
        return with_cause(symptom, name if odds(tried[name]) < 1 / ODDS.value else None)

    return Finding(odds(stored), says)


FLOW = FrameClause(
    "flow",
    "On what stands still, flow is what depth and the poses give.",
    frozenset({"a clip", "a flow", "a trajectory", DISTANCES, "a global shutter"}),
    ODDS,
    each_step(lambda run, at: (_judge(*flow) for flow in flows_of(run, at))),
    of_each_camera=False,
    unmeasured="the camera hardly moves from one step to the next",
)
