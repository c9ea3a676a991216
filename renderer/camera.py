"""One camera's stages, in order: from a scene to its picture and labels."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from framegate.renderer.clips.posing import Posing
from framegate.renderer.data.outputs import FLOWS
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Frame
from framegate.renderer.labels.flow import flow_to
from framegate.renderer.labels.stage import LabelStage
from framegate.renderer.raster.blocked import UNLIT, darken_unlit
from framegate.renderer.raster.shutter import at_instant, other_instants_s
from framegate.renderer.raster.triangles import Geometry
from framegate.renderer.raster.view import View
from framegate.renderer.raster.visibility import Visibility
from framegate.renderer.record import NEIGHBOURS
from framegate.renderer.sensor.halos import add_halos
from framegate.renderer.sensor.metering import meter
from framegate.renderer.sensor.processor import ImageProcessor
from framegate.renderer.sensor.stage import SensorStage
from framegate.renderer.shading.ego import EgoShader
from framegate.renderer.shading.glass import Glass
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.puddles import Puddles
from framegate.renderer.shading.shader import Shader
from framegate.renderer.shading.shadows import ShadowMaps, Shadows
from framegate.renderer.shading.weather import add_particles
from framegate.renderer.spec.program import Program


class Shot(NamedTuple):
    """What a camera is given for one frame."""

    clip: object  # equal for the steps of one scene
    step: int
    scene_at: Callable[[int], Scene]  # as this camera sees it, at any step
    look: Look
    draws: Array  # the sensor's
    noise_seed: np.uint64
    light: Array | None  # as a clip's meter has read it; else the picture itself is metered


class CameraStages:
    def __init__(
        self, program: Program, geometry: Geometry, packed: PackedLibrary, posing: Posing
    ) -> None:
        self.program, self.packed, self.posing, camera = program, packed, posing, program.camera
        self.visibility = Visibility(camera, geometry)
        self.shadows = ShadowMaps(program.look.shadow_texels, camera.shadow_lead, geometry)
        self.shading = Shader(camera, packed)
        self.reflectance = self.shading.reflectance
        self.glass = Glass(camera, geometry, packed)
        self.puddles = Puddles(geometry, packed)
        self.ego = EgoShader(camera)
        self.halos = partial(add_halos, packed.meshes)
        self.sensor = SensorStage(program.sensor, camera.width, camera.height)
        self.processor = ImageProcessor(program.sensor)
        self.labels = LabelStage(program.labels, camera, geometry)
        self.flow = partial(flow_to, packed.meshes)
        self._maps, self._raw_output = self.labels.maps, program.sensor.raw_output
        self._distances_mm: dict[tuple[object, int], Array] = {}  # of the latest steps

    def photograph(self, shot: Shot) -> tuple[Frame, Array]:
        """A frame that lacks only its record, and its exposure."""
        neighbours = self._neighbours(shot)  # first, since these draw too
        unposed, look, drawn = shot.scene_at(shot.step), shot.look, shot.draws[0]
        scene = self.posing(unposed)
        shadows = self.shadows(scene, look)
        view, radiance = self._expose(scene, look, shadows, float(drawn["exposure_ms"]))
        if look.lighting["wetness"][0]:
            self.puddles(scene, view, look, shadows, self.reflectance(view), radiance)
        self.ego(view, scene.record["camera"][0], look, shadows, radiance)
        add_particles(look.lighting[0], shot.step, scene.camera.world_from_camera, radiance)
        frame = self.labels(scene, view)
        for suffix, (then, distance_mm) in neighbours.items():
            flow, occlusion = self.flow(unposed, view, then, distance_mm)
            vars(frame).update({f"flow{suffix}": flow, f"occlusion{suffix}": occlusion})
        self.halos(scene, look, drawn, frame, radiance)
        return frame, self._capture(radiance, view, shot, frame)

    def labels_of(self, scene: Scene) -> Frame:
        """A frame with no image, which is much quicker to make."""
        return self.labels(scene := self.posing(scene), self.visibility(scene))

    def _neighbours(self, shot: Shot) -> dict[str, tuple[Scene, Array | None]]:
        """For each flow, the scene that it leads to, and its distances if it is in the clip."""
        near = [(shot.clip, shot.step + ahead) for ahead in (-1, 0, 1)]
        kept = {key: held for key, held in self._distances_mm.items() if key in near}
        self._distances_mm, found = kept, {}
        for suffix, name in FLOWS.items() if self.program.labels.flow else ():
            scene = shot.scene_at(step := shot.step + NEIGHBOURS[name])
            if 0 <= step < self.program.steps and (shot.clip, step) not in kept:
                posed = self.posing(scene)
                kept[shot.clip, step] = self._maps(posed, self.visibility(posed))[0]
            found[suffix] = scene, kept.get((shot.clip, step))
        return found

    def _expose(
        self, scene: Scene, look: Look, shadows: Shadows, exposure_ms: float
    ) -> tuple[View, Array]:
        """The view at the scene's own instant, and the mean radiance while the shutter is open."""
        others = other_instants_s(scene, exposure_ms, self.program.sensor.instants)
        total = sum(self._see(at_instant(scene, time_s), look, shadows)[1] for time_s in others)
        view, radiance = self._see(scene, look, shadows)
        return view, (total + radiance) / np.float32(len(others) + 1) if others else radiance

    def _see(self, scene: Scene, look: Look, shadows: Shadows) -> tuple[View, Array]:
        view = self.visibility(scene)
        radiance = self.shading(view, look, shadows)
        self.glass(scene, view, look, shadows, radiance)
        return view, radiance

    def _capture(self, radiance: Array, view: View, shot: Shot, frame: Frame) -> Array:
        """Give the frame its image and any raw values, and return the exposure."""
        darken_unlit(view.blocked.kinds, radiance)
        light = meter(radiance, view.blocked.kinds == UNLIT) if shot.light is None else shot.light
        image, exposure = self.sensor(radiance, shot.draws, shot.noise_seed, light)
        if self._raw_output:
            setattr(frame, self._raw_output, image)
            image = self.processor(image, shot.draws[0])
        darken_unlit(view.blocked.kinds, image)
        frame.image = image
        return exposure
