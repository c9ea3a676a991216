"""The street renderer: four stages, in order."""

import numpy as np

from framegate.renderer.frame import Frame, Seeds
from framegate.renderer.labels import LabelStage
from framegate.renderer.look import LookStage
from framegate.renderer.models.catalogue import build_library
from framegate.renderer.outlines import geometry_of
from framegate.renderer.program import Program
from framegate.renderer.scene import SceneStage
from framegate.renderer.sensor import SensorStage
from framegate.renderer.shading import Shader
from framegate.renderer.shadows import ShadowMaps
from framegate.renderer.visibility import Visibility


class StreetRenderer:
    """Renders frames of one program. It reuses buffers, so give each thread its own."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.library = build_library(program)
        geometry = geometry_of(self.library)
        self.scene = SceneStage(program, self.library)
        self.look = LookStage(program, self.library)
        self.visibility = Visibility(program.camera, geometry)
        self.shadows = ShadowMaps(program.look.shadow_texels, geometry)
        self.shading = Shader(program.camera, self.library.shelf)
        self.sensor = SensorStage(program)
        self.labels = LabelStage(program, geometry)

    def render(self, seeds: Seeds) -> Frame:
        """The same seeds give the same frame, bit for bit, on any CPU."""
        scene = self.scene(np.uint64(seeds.scene))
        view = self.visibility(scene)

        look, look_draws = self.look(scene, np.uint64(seeds.look))
        radiance = self.shading(view, look, self.shadows(scene, look, look_draws["light"]))

        image, sensor_record = self.sensor(radiance, np.uint64(seeds.sensor))

        frame = self.labels(scene, view)
        frame.image = image
        frame.record = {**scene.draws, **look_draws, **sensor_record, "instances": scene.instances}
        return frame
