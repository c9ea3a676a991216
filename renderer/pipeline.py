"""The built-in renderer: its stages, in order."""

from functools import partial

import numpy as np

from framegate.renderer.data.packed import packed_from
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Frame, Seeds
from framegate.renderer.labels.stage import LabelStage
from framegate.renderer.models.catalogue import build_library
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.raster.blocked import UNLIT
from framegate.renderer.raster.shutter import at_instant, other_instants_s
from framegate.renderer.raster.triangles import geometry_of
from framegate.renderer.raster.view import View
from framegate.renderer.raster.visibility import Visibility
from framegate.renderer.record import sensor_table
from framegate.renderer.scenarios.pilot import ScenarioError
from framegate.renderer.scenarios.room import check_room
from framegate.renderer.scenarios.search import Search
from framegate.renderer.sensor.halos import add_halos
from framegate.renderer.sensor.processor import ImageProcessor
from framegate.renderer.sensor.stage import SensorStage
from framegate.renderer.shading.ego import EgoShader
from framegate.renderer.shading.glass import Glass
from framegate.renderer.shading.look import Look, LookStage
from framegate.renderer.shading.shader import Shader
from framegate.renderer.shading.shadows import ShadowMaps, Shadows
from framegate.renderer.spec.program import Program
from framegate.renderer.worlds.stage import SceneStage


class StreetRenderer:
    """Renders frames of one program, in any world. It reuses buffers: give each thread its own."""

    def __init__(self, program: Program) -> None:
        self.program, camera = program, program.camera
        self.library = build_library(program)
        self.packed = packed_from(self.library)
        geometry = geometry_of(self.packed)
        self.scene = SceneStage(
            camera, program.scene, program.class_table, self.library, self.packed
        )
        self.look = LookStage(program.look, self.library, self.packed)
        self.visibility = Visibility(camera, geometry)
        self.shadows = ShadowMaps(program.look.shadow_texels, camera.shadow_lead, geometry)
        self.shading = Shader(camera, self.packed)
        self.glass = Glass(camera, geometry, self.packed)
        self.ego = EgoShader(camera)
        self.sensor_draws = Sampler(sensor_table(program.sensor)).one_of_each
        self.halos = partial(add_halos, self.packed.meshes)
        self.processor = ImageProcessor(program.sensor)
        self._raw_output = program.sensor.raw_output
        self.sensor = SensorStage(program.sensor, camera.width, camera.height)
        self.labels = LabelStage(program.labels, camera, geometry)
        self.search = Search(program)

    def render(self, seeds: Seeds) -> Frame:
        """The same seeds give the same frame, bit for bit, on any CPU."""
        seeds, attempts = self.search(seeds, self.scene, self.labels_of)
        scene = self.scene(np.uint64(seeds.scene))
        look, look_draws = self.look(scene, np.uint64(seeds.look))
        shadows = self.shadows(scene, look)
        draws = self.sensor_draws(np.uint64(seeds.sensor))

        view, radiance = self._expose(scene, look, shadows, float(draws["exposure_ms"][0]))
        self.ego(view, scene.record["camera"][0], look, shadows, radiance)
        frame = self.labels(scene, view)
        self.halos(scene, look, draws[0], frame, radiance)
        exposure = self._capture(radiance, view, draws, np.uint64(seeds.sensor), frame)

        derived = {"sensor": draws, "exposure": exposure, "instances": scene.instances}
        frame.record = scene.record | look_draws | derived | attempts
        return frame

    def pilot(self) -> list[ScenarioError]:
        """Raises ScenarioError if trial scenes do not give what is asked. Returns any warnings."""
        warnings = check_room(self.program.scene, self.scene)
        self.search.pilot(self.scene, self.labels_of)
        return warnings

    def labels_of(self, scene: Scene) -> Frame:
        """A frame with no image, which is much quicker to make."""
        return self.labels(scene, self.visibility(scene))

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

    def _capture(
        self, radiance: Array, view: View, draws: Array, seed: np.uint64, frame: Frame
    ) -> Array:
        """Give the frame its image and any raw values, and return the exposure."""
        unlit = view.blocked.kinds == UNLIT
        if unlit.size:
            radiance[unlit] = 0
        image, exposure = self.sensor(radiance, draws, seed, unlit)
        if self._raw_output:
            setattr(frame, self._raw_output, image)
            image = self.processor(image, draws[0])
        if unlit.size:
            image[unlit] = 0
        frame.image = image
        return exposure
