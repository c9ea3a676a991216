"""The built-in renderer: its stages, in order. Those of a camera are in `camera.py`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from framegate.renderer.camera import CameraStages, Shot
from framegate.renderer.clips.posing import Posing
from framegate.renderer.clips.stage import MotionStage
from framegate.renderer.data.packed import packed_from
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Frame, Seeds
from framegate.renderer.labels.lanes import lanes_of
from framegate.renderer.models.catalogue import build_library
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.raster.triangles import geometry_of
from framegate.renderer.record import METER, clip_and_rig_tables, sensor_table
from framegate.renderer.rig import Rig
from framegate.renderer.scenarios.pilot import ScenarioError
from framegate.renderer.scenarios.room import check_room
from framegate.renderer.scenarios.search import Search
from framegate.renderer.sensor.light_meter import LightMeter, adapted
from framegate.renderer.shading.look import LookStage
from framegate.renderer.spec.program import Program
from framegate.renderer.worlds.stage import SceneStage

Tables = dict[str, Array]


class StreetRenderer(CameraStages):
    """Renders frames of one program, in any world. It reuses buffers: give each thread its own."""

    def __init__(self, program: Program) -> None:
        self.library = build_library(program)
        things = sum(group.count.high for group in program.scene.populations().values())
        packed = packed_from(self.library, bent=2 * int(things) if program.clip else 0)
        geometry, posing = geometry_of(packed), Posing(packed)
        super().__init__(program, geometry, packed, posing)
        self.scene = SceneStage(
            program.camera, program.scene, program.class_table, self.library, packed
        )
        self.search = Search(program)
        self.motion = MotionStage(program, self.library, packed.meshes)
        self.look = LookStage(program.look, self.library, packed)
        self.light_meter = LightMeter(geometry, packed) if program.clip else None
        self.sensor_draws = Sampler(sensor_table(program.sensor)).one_of_each
        self.lanes = partial(lanes_of, self.library, packed.meshes)
        self.rig = Rig(program, geometry, packed, posing)
        tables = clip_and_rig_tables(program)
        self._samplers = {name: (table.seed, Sampler(table)) for name, table in tables.items()}
        self._clips: dict[int, Callable[[int], Scene]] = {}  # the latest, by its scene seed

    def render(self, seeds: Seeds) -> Frame:
        """The same seeds give the same frame, bit for bit, on any CPU."""
        step = int(seeds.sensor) % self.program.steps
        of_clip = seeds._replace(sensor=int(seeds.sensor) - step)
        drawn = self._draw(of_clip)
        kept, attempts = self.search(of_clip, self.scene, partial(self._first_labels, drawn))
        scene_at = self._clip(int(seeds.scene), np.uint64(kept.scene), drawn)
        scene, look_seed = scene_at(step), np.uint64(kept.look)
        look, look_draws = self.look(scene, look_seed)
        draws = self.sensor_draws(np.uint64(of_clip.sensor))
        record = scene.record | drawn | look_draws | attempts | {"sensor": draws}
        record["instances"] = scene.instances
        light = self._meter(kept, step, scene_at, record)

        shot = Shot(seeds.scene, step, scene_at, look, draws, np.uint64(seeds.sensor), light)
        frame, record["exposure"] = self.photograph(shot)
        if self.program.labels.lanes:
            record["lanes"] = self.lanes(scene, frame)
        if self.program.rig:
            frame.rig = self.rig(shot, lambda seen: self.look(seen, look_seed)[0], record)
        frame.record = record
        return frame

    def pilot(self) -> list[ScenarioError]:
        """Raises ScenarioError if trial scenes do not give what is asked. Returns any warnings."""
        warnings = check_room(self.program.scene, self.scene)
        self.search.pilot(self.scene, partial(self._first_labels, self._draw(Seeds(0, 0, 0))))
        return warnings

    def _draw(self, seeds: Seeds) -> Tables:
        """For the clip and the rig. No requirement has these drawn again."""
        return {
            name: sampler.one_of_each(np.uint64(getattr(seeds, seed)))
            for name, (seed, sampler) in self._samplers.items()
        }

    def _first_labels(self, drawn: Tables, still: Scene) -> Frame:
        """Requirements are on a clip's first step."""
        return self.labels_of(self.motion(still._replace(record=still.record | drawn), 0)(0))

    def _clip(self, name: int, seed: np.uint64, drawn: Tables) -> Callable[[int], Scene]:
        if name not in self._clips or not self.program.clip:
            still = self.scene(seed)
            self._clips = {
                name: self.motion(still._replace(record=still.record | drawn), self.program.steps)
            }
        return self._clips[name]

    def _meter(
        self, seeds: Seeds, step: int, scene_at: Callable[[int], Scene], record: Tables
    ) -> Array | None:
        """In a clip, the light that exposure has adapted to. The readings go into the record."""
        if not ((light_meter := self.light_meter) and self.program.clip):
            return None

        def read(at: int) -> Array:
            look, _ = self.look(scene := scene_at(at), np.uint64(seeds.look))
            return light_meter.read(posed := self.posing(scene), look, self.shadows(posed, look))

        steps = range(step, max(step - self.program.clip.adapt_steps, -1), -1)
        readings = light_meter.readings((seeds.scene, seeds.look), steps, read)
        record["meter"] = readings.view(METER).ravel()
        return adapted(readings)
