"""Depth, lens and poses agree: one picture's points lie on another's depth."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.correspondence.fitting import Placing, best_factor, mends
from framegate.gate.checks.correspondence.steps import Step, each_step, moved
from framegate.gate.checks.correspondence.voting import ODDS, Votes
from framegate.gate.checks.each import Finding
from framegate.gate.clause import DISTANCES, FrameClause
from framegate.renderer.frame import Array

_PROBE = 0.25  # of the way between the two cameras
_SCALES = (1, 0.001, 0.01, 0.1, 0.3048, 0.5, 0.8, 1.25, 2, 10, 100, 1000, -1)
_ZOOMS = (1, 0.5, 0.67, 0.8, 1.25, 1.5, 2)
_SAME_PLACE = 0.01  # the share of points that may be off, between two depths of one view
_MOST_PAIRS = 4  # on which a cause is tried

_CONVENTIONS: dict[str, Callable[[Array], Array]] = {
    "the poses are inverted": lambda pose: np.linalg.pinv(pose),
    "the poses' y and z axes are negated, as between OpenGL and OpenCV": lambda pose: (
        pose * [1, -1, -1, 1]
    ),
    "the poses' x points forward and z down, as in north-east-down": lambda pose: pose[
        :, [1, 2, 0, 3]
    ],
    "the poses' x points forward and z up": lambda pose: pose[:, [1, 2, 0, 3]] * [-1, -1, 1, 1],
    "the poses' rotations are transposed": lambda pose: np.column_stack(
        [pose.T[:, :3] * [[1], [1], [1], [0]], pose[:, 3]]
    ),
}

Pair = tuple[Step, Step]


def _placing(
    pair: Pair, poses: list[Array] | None = None, scale: float = 1, zoom: float = 1
) -> Placing:
    """With the way between the cameras times `scale`, and the focal lengths times `zoom`."""
    source, target = pair
    poses, pixels = poses or [step.camera.world_from_camera for step in pair], source.still_pixels
    eye_m = moved(np.zeros(3), *poses)
    points_m = moved(source.points_m(pixels, source.camera.lens.zoomed(zoom)), *poses)
    return Placing(
        points_m + (scale - 1) * eye_m,
        source.errors_m(source.distances_m(pixels)),
        target,
        Votes.of(pixels, source.shape, source.frame.instance),
        _PROBE * scale * eye_m,
        target.camera.lens.zoomed(zoom),
    )


def _converted(pair: Pair, convert: Callable[[Array], Array]) -> Placing:
    return _placing(pair, [convert(step.camera.world_from_camera) for step in pair])


def _scale(pair: Pair) -> float:
    return best_factor(lambda scale: _placing(pair, scale=scale), _SCALES)


def _zoom(pair: Pair) -> float:
    return float(np.clip(best_factor(lambda zoom: _placing(pair, zoom=zoom), _ZOOMS), 0.1, 10))


def _rivals(pair: Pair) -> Iterator[Placing]:
    yield _placing(pair, scale=_scale(pair))
    yield _placing(pair, zoom=_zoom(pair))
    yield from (_converted(pair, convert) for convert in _CONVENTIONS.values())


def _corrections(run: list[Step], at: int) -> Iterator[tuple[str, list[Placing]]]:
    """Each on this pair of steps and those near it, since any one pair may fit by chance."""
    places = sorted(range(1, len(run)), key=lambda place: abs(place - at))
    pairs = [(run[place - 1], run[place]) for place in places[:_MOST_PAIRS]]
    poses = [step.camera.world_from_camera for step in run]
    for lag in 1, -1, 2, -2:
        within = [place for place in places if 0 < place + lag < len(run)][:_MOST_PAIRS]
        steps = f"{'one step' if abs(lag) == 1 else 'two steps'} {'late' if lag > 0 else 'early'}"
        says = (
            f"the poses are {steps}: each is that of {'an earlier' if lag > 0 else 'a later'} frame"
        )
        yield (
            says,
            [_placing((run[n - 1], run[n]), poses[n - 1 + lag : n + 1 + lag]) for n in within],
        )
    for says, convert in _CONVENTIONS.items():
        yield says, [_converted(pair, convert) for pair in pairs]
    scale = _scale(pairs[0])
    says = (
        f"the depth's scale is {scale:.4g} times the poses': depths times {1 / scale:.4g} would fit"
    )
    yield says, [_placing(pair, scale=scale) for pair in pairs]
    zoom = _zoom(pairs[0])
    says = f"a focal length of {zoom * run[at].camera.lens.focal_px[0]:.4g} px would fit"
    yield says, [_placing(pair, zoom=zoom) for pair in pairs]


def _reprojection(run: list[Step], at: int) -> Iterator[Finding]:
    if not at or not len(run[at - 1].still_pixels):
        return
    pair = run[at - 1], run[at]
    declared = _placing(pair)

    def says() -> str:
        symptom = f"{declared.share_off():.0%} of the points of frame {pair[0].number}"
        tried = _corrections(run, at)
        causes = ", or ".join(name for name, placings in tried if mends(placings, declared))
        return with_cause(f"{symptom}, moved by the poses, are off its depth", causes)

    yield Finding(declared.odds_against(partial(_rivals, pair)), says)


def _explain_rig(pair: Pair, name: str) -> str:
    declared, scale, cause = _placing(pair), _scale(pair), None
    if _placing(pair, scale=0).share_off() < _SAME_PLACE:
        cause = "both depths were drawn from the same place"
    elif mends([_placing(pair, scale=scale)], declared):
        cause = f"a baseline of {scale:.4g} times the declared one would fit"
    symptom = f"{declared.share_off():.0%} of the main camera's points are off the depth"
    return with_cause(f"{symptom} of rig.{name}", cause)


def rig_steps(step: Step) -> Iterator[tuple[str, Step]]:
    """The rig's cameras at the same step, but for those whose rows have their own instants."""
    for name, declared in step.evidence.declared.rig.items():
        if not declared.rolls:
            yield name, Step(step.evidence.of_rig(name), step.position)


def _rig_depth(run: list[Step], at: int) -> Iterator[Finding]:
    for name, other in rig_steps(run[at]):
        if DISTANCES in other.evidence.declared.facts and len(run[at].still_pixels):
            pair = run[at], other
            yield Finding(
                _placing(pair).odds_against(partial(_rivals, pair)),
                partial(_explain_rig, pair, name),
            )


REPROJECTION = FrameClause(
    "reprojection",
    "One step's points of what stands still, moved by the poses, lie on the next step's depth.",
    frozenset({"a clip", "a trajectory", DISTANCES, "a global shutter"}),
    ODDS,
    each_step(_reprojection),
    of_each_camera=False,
    unmeasured="the camera does not move, or too little in view shows how far",
)
RIG_DEPTH = FrameClause(
    "rig-depth",
    "The main camera's points lie on the depth of each other camera.",
    frozenset({"a second camera", "intrinsics", DISTANCES, "a global shutter"}),
    ODDS,
    each_step(_rig_depth),
    of_each_camera=False,
    unmeasured="no other camera has a depth, or nothing that both see shows their baseline",
)
