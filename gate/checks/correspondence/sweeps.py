"""A lidar's points lie on the main camera's depth."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.correspondence.fitting import Placing, mends
from framegate.gate.checks.correspondence.steps import Step, each_step, moved
from framegate.gate.checks.correspondence.voting import FAR_OFF, ODDS, Votes, fitted
from framegate.gate.checks.each import Finding
from framegate.gate.clause import DISTANCES, FrameClause
from framegate.renderer.frame import Array

_MOST_POINTS = 5000
_PROBE = 5  # slacks, along the camera's axis
_NOISE_SD = 3
_AXES = {"its y axis is mirrored": (1, -1, 1), "it is turned by 180 degrees": (-1, -1, 1)}


def _slack_m(step: Step, name: str) -> float | None:
    """None if the sweep is declared to be skewed by the vehicle's motion."""
    declared = step.evidence.declared
    if not declared.program:
        return declared.precision.lidar_m
    lidar = declared.program.lidars[name]
    return _NOISE_SD * lidar.range_noise_m.high + 0.01 if lidar.compensated else None


def _placing(step: Step, name: str, pose: Array, slack_m: float) -> Placing:
    """Of the points that fall on something in the picture that stands still."""
    points = step.evidence.stack.sweeps[name].points.of(step.position)["position_m"]
    points_m, lens = moved(points, pose, step.camera.world_from_camera), step.camera.lens
    pixels = lens.project(points_m)
    shown = np.flatnonzero(
        (lens.distances(points_m) > 0) & ((pixels >= 0) & (pixels < step.shape[::-1])).all(axis=1)
    )
    shown = shown[step.stands_still(pixels[shown].astype(int))]
    shown = shown[:: len(shown) // _MOST_POINTS + 1]
    votes = Votes.of(pixels[shown], step.shape, step.frame.instance)
    return Placing(
        points_m[shown], slack_m, step, votes, np.array([0, 0, _PROBE * max(slack_m, 0.02)])
    )


def _corrections(
    run: list[Step], at: int, name: str, slack_m: float
) -> Iterator[tuple[str, Placing]]:
    poses = [step.evidence.stack.sweeps[name].world_from_sensor[step.position] for step in run]
    place = partial(_placing, run[at], name, slack_m=slack_m)
    if "a trajectory" in run[at].evidence.declared.facts:
        for lag, when in (1, "late"), (-1, "early"):
            if 0 <= at + lag < len(run):
                yield (
                    f"the sweep is one step {when}, beside the camera and its pose",
                    place(poses[at + lag]),
                )
    for says, signs in _AXES.items():
        yield says, place(poses[at] * [*signs, 1])
    declared = place(poses[at])
    starts = [declared.probe_m * times for times in range(-6, 7)]
    start = max(starts, key=lambda shift: np.count_nonzero(abs(declared.misses(shift)) <= FAR_OFF))
    x, y, z = shift_m = fitted(declared.misses, start, np.full(3, 1e-3))
    says = (
        f"its points would fit {x:+.2f} m right, {y:+.2f} m down and {z:+.2f} m ahead: "
        "the sweep is late or early, or the lidar is mounted elsewhere"
    )
    yield says, replace(declared, points_m=declared.points_m + shift_m)


def _explain(run: list[Step], at: int, name: str, slack_m: float, declared: Placing) -> str:
    symptom = f"{declared.share_off():.0%} of the points of rig.{name} are off the camera's depth"
    causes = (
        says for says, tried in _corrections(run, at, name, slack_m) if mends([tried], declared)
    )
    return with_cause(symptom, next(causes, None))


def _lidar(run: list[Step], at: int) -> Iterator[Finding]:
    step = run[at]
    for name, sweeps in step.evidence.stack.sweeps.items():
        if (slack_m := _slack_m(step, name)) is not None:
            declared = _placing(step, name, sweeps.world_from_sensor[step.position], slack_m)
            yield Finding(
                declared.odds_against(), partial(_explain, run, at, name, slack_m, declared)
            )


LIDAR = FrameClause(
    "lidar",
    "On what stands still, a lidar's points lie on the camera's depth.",
    frozenset({"a lidar", "intrinsics", DISTANCES, "a global shutter"}),
    ODDS,
    each_step(_lidar),
    of_each_camera=False,
    unmeasured="too few points fall on surfaces that face the camera and stand still",
)
