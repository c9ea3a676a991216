"""Faults in time: flow, poses, ids and traffic."""

import copy
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np

from framegate.bench.faults import parts
from framegate.bench.faults.injection import Sound, Stage, Suite
from framegate.factory.config.loading import Config
from framegate.factory.run.seeding import plan_rows
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer import Seeds
from framegate.renderer.clips import traffic
from framegate.renderer.clips.stage import MotionStage
from framegate.renderer.data.outputs import HIDDEN, VISIBLE
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.raster.view import View

SMALL_DRIVE = {
    "clip.length": 5,
    "camera.width": 160,
    "camera.height": 90,
    "rig.lidar.lidar": {"beams": 16, "firings": 256},
}
CLIPS = Suite("drive", SMALL_DRIVE)


@CLIPS.spoils()
def negated_flow_x(frame: Any) -> None:
    """The flow's x has the wrong sign."""
    frame.flow[..., 0] = 0 - frame.flow[..., 0]


@CLIPS.spoils()
def backward_for_forward(frame: Any) -> None:
    """The backward flow, negated, is stored as the forward flow."""
    frame.flow = 0 - frame.flow_backward


def _from_the_step_before(sound: Sound, field: str) -> Stage:
    def render(seeds: Seeds) -> object:
        earlier = seeds.sensor - (seeds.sensor % sound.program.steps > 0)
        late = copy.deepcopy(getattr(sound.render(seeds._replace(sensor=earlier)), field))
        setattr(frame := sound.render(seeds), field, late)
        return frame

    return render


@CLIPS.replaces("render")
def late_flow(sound: Sound) -> Stage:
    """Each step has the flow of the step before."""
    return _from_the_step_before(sound, "flow")


@CLIPS.replaces("render")
def late_pose(sound: Sound) -> Stage:
    """Each step has the camera's pose of the step before."""
    return _from_the_step_before(sound, "camera")


@CLIPS.replaces("flow")
def rigid_flow(sound: Sound) -> Stage:
    """Limbs and wheels have the flow of the body that they are on."""

    def flow(scene: Scene, view: View, then: Scene, distance_mm: Array) -> object:
        movers = then.record["movers"].copy()
        movers["travelled_m"] = scene.record["movers"]["travelled_m"]
        then = then._replace(record=then.record | {"movers": movers})
        return sound.flow(scene, view, then, distance_mm)

    return flow


@CLIPS.spoils()
def nothing_occluded(frame: Any) -> None:
    """The occlusion mask marks only what leaves the picture."""
    frame.occlusion[frame.occlusion == HIDDEN] = VISIBLE


@CLIPS.spoils()
def shifted_lanes(frame: Any) -> None:
    """Lane lines lie half a pixel to the right of their paint."""
    pixel = frame.record["lanes"]["pixel"]
    pixel[:, 0] += 0.5 * (pixel[:, 2] > 0)


@CLIPS.replaces("motion")
def exchanged_ids(sound: Sound) -> Stage:
    """Half way through, the two largest objects of a class exchange ids, in every sensor."""

    def motion(still: Scene, steps: int) -> Callable[[int], Scene]:
        scene_at = sound.motion(still, steps)
        objects: Any = sound.labels_of(scene_at(0)).objects
        objects = objects[np.argsort(-objects["pixels"].astype(int))]
        alike = np.argwhere(np.triu(objects["label"][:, None] == objects["label"], 1))
        pair = objects["instance"][alike[0]] if len(alike) else np.zeros(2, int)

        def exchanged(step: int) -> Scene:
            scene = scene_at(step)
            if 2 * step >= steps > 0:
                ids = scene.instances["instance"]
                ids[:] = np.where(np.isin(ids, pair), pair.sum() - ids, ids)
            return scene

        return exchanged

    return motion


@CLIPS.replaces("motion")
def wrong_clock(sound: Sound) -> Stage:
    """Steps are a ninth of a second apart, and are stamped as a tenth."""
    slow = parts.misread(sound.program, "clip.rate_hz", lambda rate: 0.9 * rate)
    stage = MotionStage(slow, sound.library, sound.packed.meshes)

    def motion(still: Scene, steps: int) -> Callable[[int], Scene]:
        scene_at = stage(still, steps)

        def stamped(step: int) -> Scene:
            record = (scene := scene_at(step)).record
            for name in record.keys() & {"ego", "next_ego", "previous_ego"}:
                record[name] = parts.with_knob(record[name], "time_s", 0.9 * record[name]["time_s"])
            return scene

        return stamped

    return motion


@CLIPS.replaces("factory")
def ghost_traffic(_config: Config) -> object:
    """Nothing that moves gives way to anything that stands."""
    return patch(
        "framegate.renderer.clips.timeline.simulate",
        lambda agents, obstacles, *rest: traffic.simulate(agents, obstacles[:0], *rest),
    )


def _speeds_times(factor: float) -> object:
    def simulate(agents: Array, *rest: Any) -> Array:
        agents["wanted_mps"] *= factor
        return traffic.simulate(agents, *rest)

    return patch("framegate.renderer.clips.timeline.simulate", simulate)


@CLIPS.replaces("factory")
def slow_traffic(_config: Config) -> object:
    """Everything goes at nine tenths of its drawn speed, and the labels say so."""
    return _speeds_times(0.9)


@CLIPS.replaces("factory")
def frozen_traffic(_config: Config) -> object:
    """Nothing moves, and the labels say so."""
    return _speeds_times(0)


@CLIPS.replaces("sensor")
def frozen_noise(sound: Sound) -> Stage:
    """Every step of a clip has the same noise."""
    steps = np.uint64(sound.program.steps)
    return lambda radiance, draws, seed, light: sound.sensor(
        radiance, draws, seed // steps * steps, light
    )


@CLIPS.replaces("factory")
def instant_exposure(_config: Config) -> object:
    """Exposure follows each step's own light, with no lag."""
    return patch("framegate.renderer.pipeline.adapted", lambda readings: readings[0].astype(float))


@CLIPS.replaces("factory")
def clip_across_splits(config: Config) -> object:
    """The last step of each clip is filed under another split."""

    def plan(_config: Config, first: int, stop: int) -> Manifest:
        rows = plan_rows(config, first, stop)
        last = rows.frame % config.steps == config.steps - 1
        rows.split[last] = (rows.split[last] + 1) % len(config.splits)
        return rows

    return patch("framegate.factory.run.batch.plan_rows", plan)
