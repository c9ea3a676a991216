"""The built-in renderer: four stages, in order."""

import numpy as np

from framegate.renderer.data.packed import packed_from
from framegate.renderer.frame import Frame, Seeds
from framegate.renderer.labels.stage import LabelStage
from framegate.renderer.models.catalogue import build_library
from framegate.renderer.raster.triangles import geometry_of
from framegate.renderer.raster.visibility import Visibility
from framegate.renderer.sensor.stage import SensorStage
from framegate.renderer.shading.look import LookStage
from framegate.renderer.shading.shader import Shader
from framegate.renderer.shading.shadows import ShadowMaps
from framegate.renderer.spec.program import Program
from framegate.renderer.worlds.stage import SceneStage


class StreetRenderer:
    """Renders frames of one program, in any world. It reuses buffers: give each thread its own."""

    def __init__(self, program: Program) -> None:
        self.program, camera = program, program.camera
        self.library = build_library(program.scene, program.look)
        self.packed = packed_from(self.library)
        geometry = geometry_of(self.packed)
        self.scene = SceneStage(
            camera, program.scene, program.class_table, self.library, self.packed
        )
        self.look = LookStage(program.look, self.packed)
        self.visibility = Visibility(camera, geometry)
        self.shadows = ShadowMaps(program.look.shadow_texels, geometry)
        self.shading = Shader(camera, self.packed)
        self.sensor = SensorStage(program.sensor, camera.width, camera.height)
        self.labels = LabelStage(program.labels, camera, geometry)

    def render(self, seeds: Seeds) -> Frame:
        """The same seeds give the same frame, bit for bit, on any CPU."""
        scene = self.scene(np.uint64(seeds.scene))
        view = self.visibility(scene)

        look, look_draws = self.look(scene, np.uint64(seeds.look))
        radiance = self.shading(view, look, self.shadows(scene, look))

        image, sensor_record = self.sensor(radiance, np.uint64(seeds.sensor))

        frame = self.labels(scene, view)
        frame.image = image
        frame.record = {**scene.record, **look_draws, **sensor_record, "instances": scene.instances}
        return frame
