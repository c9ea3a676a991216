"""Faults in the street's roads, light and weather. Records keep the declared values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from framegate.bench.faults import parts
from framegate.bench.faults.injection import Sound, Stage, Suite
from framegate.renderer.classes import ROAD
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import copy_rows
from framegate.renderer.shading.look import Look
from framegate.renderer.spec.distributions import ROAD_TYPES, Distribution
from framegate.renderer.spec.program import Program
from framegate.renderer.worlds.stage import SceneStage

_WEIGHTS = {"noon": 1, "rain": 1, "snow": 1, "night": 1, "overcast": 0, "fog": 0, "dusk": 0}
_LIGHTS = {f"look.light.{name}.weight": weight for name, weight in _WEIGHTS.items()}
STREETS = Suite("street", {"camera.width": 160, "camera.height": 90} | _LIGHTS)


def _scene_stage(sound: Sound, program: Program) -> SceneStage:
    classes = program.class_table
    return SceneStage(program.camera, program.scene, classes, sound.library, sound.packed)


def _built_with(sound: Sound, knob: str, value: object) -> Stage:
    fixed = Distribution.model_validate(value)
    wrong = _scene_stage(sound, parts.misread(sound.program, f"scene.{knob}", lambda _: fixed))

    def scene(seed: np.uint64) -> Scene:
        built = wrong(seed)
        return built._replace(record=built.record | {"scene": sound.scene(seed).record["scene"]})

    return scene


@STREETS.replaces("scene")
def straight_road(sound: Sound) -> Stage:
    """The bend is drawn and recorded, and never built."""
    return _built_with(sound, "bend_deg", 0)


@STREETS.replaces("scene")
def level_road(sound: Sound) -> Stage:
    """The grade is drawn and recorded, and never built."""
    return _built_with(sound, "grade", 0)


@STREETS.replaces("scene")
def right_hand_traffic(sound: Sound) -> Stage:
    """Traffic keeps right, whichever hand was drawn."""
    return _built_with(sound, "drives_on", "right")


@STREETS.replaces("scene")
def sunken_things(sound: Sound) -> Stage:
    """Things stay on the flat map, where the road is cambered or climbs."""

    def scene(seed: np.uint64) -> Scene:
        built = sound.scene(seed)
        instances = copy_rows(built.instances)
        things = instances["owner"] > 0
        proposed = built.record["proposals"][instances["owner"][things] - 1]
        instances["world_from_mesh"][things] = proposed["world_from_mesh"]
        return built._replace(instances=instances)

    return scene


@STREETS.replaces("scene")
def one_road_type(sound: Sound) -> Stage:
    """Every type of road draws its count of traffic as a country road does."""
    country = ROAD_TYPES.index("country")
    program = parts.misread(
        sound.program, "scene.things.traffic.count", lambda law: law.on(country)
    )
    return _scene_stage(sound, program)


@STREETS.spoils()
def flat_road_depth(frame: Any) -> None:
    """The road's depth is worked out for a level plane under the camera, and not rendered."""
    points_m, pose = frame.points_m(), frame.camera.world_from_camera
    on_road = frame.semantic == ROAD
    drop_m = -points_m[on_road] @ pose[2, :3]
    share = frame.record["camera"]["height_m"][0] / np.maximum(drop_m, 0.5)
    frame.depth_mm[on_road] = np.rint(frame.depth_mm[on_road] * share)


def _lit_with(sound: Sound, spoil: Callable[[Look], object]) -> Stage:
    def look(scene: Scene, seed: np.uint64) -> object:
        lit, draws = sound.look(scene, seed)
        spoil(lit)
        return lit, draws

    return look


def _without(sound: Sound, field: str) -> Stage:
    return _lit_with(sound, lambda look: look.lighting[field].fill(0))


@STREETS.replaces("look")
def open_sky(sound: Sound) -> Stage:
    """Buildings hide none of the sky from the street."""
    return _lit_with(sound, lambda look: look.canyon.fill(0))


@STREETS.replaces("look")
def black_walls(sound: Sound) -> Stage:
    """Walls send no light on."""
    return _without(sound, "walls")


@STREETS.replaces("look")
def one_shop(sound: Sound) -> Stage:
    """Every thing shows the first words, windows and plate of its sheets."""
    return _lit_with(sound, lambda look: look.tints["variant"].fill(0))


@STREETS.replaces("look")
def shadowless_lamps(sound: Sound) -> Stage:
    """Street lamps cast no shadows."""
    return _lit_with(sound, lambda look: look.lamps["map"].fill(-1))


@STREETS.replaces("look")
def no_beams(sound: Sound) -> Stage:
    """Headlamps glow, and light nothing."""
    return _without(sound, "beams")


@STREETS.replaces("puddles")
def dull_puddles(_sound: Sound) -> Stage:
    """Wet ground is darker, and reflects nothing."""
    return lambda *_: None


@STREETS.replaces("look")
def no_rain(sound: Sound) -> Stage:
    """No rain falls."""
    return _without(sound, "rain")


@STREETS.replaces("look")
def no_snow(sound: Sound) -> Stage:
    """No snow lies."""
    return _without(sound, "snow")


@STREETS.replaces("sensor")
def bright_night(sound: Sound) -> Stage:
    """Gain rises past `most_auto_gain`, and is recorded as it was."""
    return lambda radiance, draws, *rest: sound.sensor(
        radiance, parts.with_knob(draws, "most_auto_gain", 64), *rest
    )
