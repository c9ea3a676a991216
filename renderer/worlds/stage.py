"""The scene stage: draws, then a world's layout, then the things for which there is room."""

import importlib
from collections.abc import Callable
from functools import cache

import numpy as np

from framegate.renderer.classes import Classes
from framegate.renderer.data.library import Library
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.data.scene import INSTANCE, PROPOSAL, Motion, Scene
from framegate.renderer.frame import Array, blank_rows, copy_rows
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.vectors import length, scaled, store_vector, vector
from framegate.renderer.record import scene_tables
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.scene import Population, SceneSection
from framegate.renderer.worlds.layout import MOST_FIXTURES, PROGRESS, TRY, Draws, Layout
from framegate.renderer.worlds.placing import place
from framegate.renderer.worlds.trying import population_rows, variants_of
from framegate.renderer.worlds.viewpoint import Viewpoint

# Fills in a layout, and returns the count of fixtures. Each world's module has a function
# `world(section, library, packed)` that returns one of these. For clips it also has `ground_m`, and
# may have `set_routes`. One that proposes things on a flat map has `set_on_ground` and `incline`.
World = Callable[[Draws, Layout], int]


@kernel
def _set_velocities(camera_mps: float, things: Array, instances: Array, velocities: Array) -> None:
    for number, instance in enumerate(instances):
        ahead, owner = vector(instance["world_from_mesh"][:, 0]), instance["owner"]
        speed = things[owner - 1]["speed_mps"] if owner else 0.0
        x, y, z = scaled(ahead, speed / length(ahead))
        store_vector(velocities[number], (x - camera_mps, y, z))


class SceneStage:
    def __init__(
        self,
        camera: CameraSection,
        scene: SceneSection,
        classes: Classes,
        library: Library,
        packed: PackedLibrary,
    ) -> None:
        tables = scene_tables(camera, scene)
        things = tables["things"]
        self._samplers = cache(
            lambda road_type: {n: Sampler(t, road_type) for n, t in tables.items()}
        )
        self._is_countable = classes.is_countable()
        module = importlib.import_module(f"{__package__}.{scene.world}")
        self._world: World = module.world(scene, library, packed)
        self._set_on_ground = getattr(module, "set_on_ground", None)
        self.viewpoint = Viewpoint(camera, packed.meshes)

        tries, sampler = scene.most_tries, self._samplers(0)["things"]
        values = np.zeros((tries, 2 + len(things.columns)), np.float32)
        self.draws = Draws(
            np.zeros(0, tables["camera"].dtype),
            np.zeros(0, tables["scene"].dtype),
            np.frombuffer(values, things.dtype),
            values,
            sampler.knobs,
            sampler.outcomes,
            sum(column in Population.knobs() for column in things.columns),
            *variants_of(library, scene.pool_names()),
        )
        most = int(sum(group.count.high for group in scene.populations().values()))
        self._layout = Layout(
            np.zeros((4, 4)),
            np.zeros((2, 3)),
            np.zeros(0, INSTANCE),
            np.zeros(tries, PROPOSAL),
            np.zeros(tries, TRY),
            packed.meshes,
            population_rows(scene),
            np.zeros(most, np.int64),
            np.zeros((most, 2, 2, 3)),
            np.zeros(1, PROGRESS),
        )

    def __call__(self, seed: np.uint64) -> Scene:
        row = self._samplers(0)["scene"].one_of_each(seed)[0]
        samplers = self._samplers(int(row["road_type"]) if "road_type" in row.dtype.names else 0)
        record = {n: samplers[n].one_of_each(seed) for n in ("camera", "scene", "counts")}
        counts = record["counts"]["count"]
        instances = blank_rows(MOST_FIXTURES + 2 * int(counts.sum()), INSTANCE)
        layout = self._layout._replace(world_from_camera=np.zeros((4, 4)), instances=instances)
        layout.populations["count"], layout.progress[0] = counts, (seed, 0, 0, -1)
        laws = {name: getattr(samplers["things"], name) for name in ("knobs", "outcomes")}
        draws = self.draws._replace(camera=record["camera"], scene=record["scene"], **laws)
        fixtures = self._world(draws, layout)

        instances = instances[: place(layout, fixtures, self._is_countable)]
        if self._set_on_ground:
            self._set_on_ground(record["scene"][0], layout.meshes, self._is_countable, instances)
        made = slice(layout.progress["rows"][0])
        record |= {
            "things": copy_rows(draws.things[made]),
            "proposals": copy_rows(layout.proposals[made]),
        }
        identities, obstacles = (
            layout.tries[name][made].copy() for name in ("identity", "obstacle")
        )
        drawn, velocities = record["camera"][0], np.empty((len(instances), 3))
        camera, row_times_s = self.viewpoint(drawn, layout.world_from_camera, instances)
        own = np.array([drawn["speed_mps"], 0, 0], float)
        _set_velocities(own[0], record["things"], instances, velocities)
        motion = Motion(velocities, float(drawn["turn_deg_per_s"]), row_times_s, own)
        return Scene(
            camera, instances, identities, record, motion, obstacles, layout.camera_room.copy()
        )
