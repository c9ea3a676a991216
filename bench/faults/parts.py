"""Steps that several faults share."""

import copy
import secrets
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from framegate.bench.faults.injection import Sound, Stage
from framegate.renderer import Camera, Frame
from framegate.renderer.data.lens import Lens
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.sensor.stage import SensorStage
from framegate.renderer.shading.look import LookStage
from framegate.renderer.spec.distributions import ROAD_TYPES, Distribution


def misread(node: Any, key: str, change: Callable[[Any], object]) -> Any:
    """A program or a section with the value at a dotted key changed."""
    name, _, rest = key.partition(".")
    old = dict(node)[name]
    new = {name: misread(old, rest, change) if rest else change(old)}
    return node | new if isinstance(node, dict) else node.model_copy(update=new)


def times(factor: float) -> Callable[[Distribution], Distribution]:
    """Multiplies each draw of a continuous distribution or a choice, and the mean of a count."""

    def scale(distribution: Distribution) -> Distribution:
        if distribution.cases:
            cases = dict(
                zip(ROAD_TYPES, (scale(c).written() for c in distribution.cases), strict=True)
            )
            return Distribution.model_validate({"by_road_type": cases})
        fields = (
            ("mean",)
            if distribution.kind in ("chance", "poisson")
            else ("low", "high", "mean", "sd")
        )
        scaled = {name: getattr(distribution, name) * factor for name in fields}
        return distribution.model_copy(
            update=scaled | {"outcomes": [float(o) * factor for o in distribution.outcomes]}
        )

    return scale


def with_knob(draws: Array, knob: str, value: object) -> Array:
    changed = draws.copy()
    changed[knob] = value
    return changed


def sensor_off_by(sound: Sound, knob: str, factor: float) -> Stage:
    """The pixels are made with a wrong value, and the record keeps the right one."""
    section, camera = misread(sound.program.sensor, knob, times(factor)), sound.program.camera
    wrong = SensorStage(section, camera.width, camera.height)

    def sensor(radiance: Array, draws: Array, *rest: Any) -> object:
        values = wrong(radiance, with_knob(draws, knob, draws[knob] * factor), *rest)[0]
        return values, sound.sensor(radiance, draws, *rest)[1]

    return sensor


def sensor_with_noise_of(sound: Sound, noise_seed: Callable[[], np.uint64]) -> Stage:
    """The sensor's settings are drawn from the frame's seed, and its noise from another."""
    return lambda radiance, draws, _, light: sound.sensor(radiance, draws, noise_seed(), light)


def entropy() -> np.uint64:
    return np.uint64(secrets.randbits(64))


def look_with_clothes(sound: Sound, colours: Mapping[str, object]) -> LookStage:
    program = sound.program
    knobs = {
        knob: Distribution.model_validate(distribution) for knob, distribution in colours.items()
    }
    for paint in ("top", "bottom"):
        program = misread(program, f"look.paints.{paint}", lambda old: old.model_copy(update=knobs))
    return LookStage(program.look, sound.library, sound.packed)


def visibility_through(sound: Sound, changed: Callable[[Lens], Lens]) -> Stage:
    """Rays follow another lens than the frame's camera gives."""

    def visibility(scene: Scene) -> object:
        camera = Camera.of(changed(scene.camera.lens), scene.camera.world_from_camera)
        return sound.visibility(scene._replace(camera=camera))

    return visibility


def labels_of(sound: Sound, scene: Scene, instances: Array) -> Frame:
    """The labels that the scene would have with other instances. It overwrites the last view."""
    other = scene._replace(instances=instances)
    return copy.deepcopy(sound.labels(other, sound.visibility(other)))


def without(scene: Scene, absent: Array) -> Array:
    """The instances, with some put far behind the camera, so that the rest keep their numbers."""
    instances = scene.instances.copy()
    instances["world_from_mesh"][absent, :, 3] = (scene.camera.world_from_camera @ (0, 0, -1e4, 1))[
        :3
    ]
    return instances


def clipped(boxes: Array, frame: Any) -> Array:
    height, width = frame.instance.shape
    inside: Array = np.clip(boxes, 0, (width, height, width, height))
    return inside
