"""The motion stage: from a still to the scene at any step of its clip."""

import importlib
from collections.abc import Callable
from functools import cache

import numpy as np

from framegate.renderer.clips.ego import ego_of, main_pose, velocity_at
from framegate.renderer.clips.timeline import Timeline
from framegate.renderer.data.library import Library
from framegate.renderer.data.scene import Motion, Scene
from framegate.renderer.frame import Array, copy_rows
from framegate.renderer.record import NEIGHBOURS
from framegate.renderer.spec.program import Program
from framegate.renderer.worlds.viewpoint import Viewpoint


def seen_from(
    scene: Scene, viewpoint: Viewpoint, drawn: Array, pose: Array, velocities: Array
) -> Scene:
    """By a camera with these draws, on the vehicle in the scene's record.

    `velocities` are the instances' own, in the world.
    """
    ego, instances = scene.record["ego"][0], copy_rows(scene.instances)
    (camera, row_times_s), own = viewpoint(drawn[0], pose, instances), velocity_at(ego, pose)
    motion = Motion(velocities - own, float(ego["turn_deg_per_s"]), row_times_s, own)
    record = scene.record | {"camera": drawn}
    return scene._replace(camera=camera, instances=instances, motion=motion, record=record)


class MotionStage:
    def __init__(self, program: Program, library: Library, meshes: Array) -> None:
        self._program, self._library, self._meshes = program, library, meshes
        self._world = importlib.import_module(f"framegate.renderer.worlds.{program.scene.world}")
        self._is_countable = program.class_table.is_countable()
        self._viewpoint = Viewpoint(program.camera, meshes)

    def __call__(self, still: Scene, steps: int) -> Callable[[int], Scene]:
        """The main camera's scene by step: so many, and the one on each side of those."""
        if (clip := self._program.clip) is None:
            record = still.record | ({"ego": ego_of(still)} if self._program.rig else {})
            return lambda _: still._replace(record=record)
        timeline = Timeline(
            clip, self._world, self._library, self._meshes, self._is_countable, still, steps
        )
        tables = cache(lambda step: {"ego": timeline.ego(step), "movers": timeline.movers(step)})

        def scene_at(step: int) -> Scene:
            record = still.record | tables(step)
            for name, ahead in NEIGHBOURS.items() if 0 <= step < steps else ():
                record |= {f"{name}_{key}": rows for key, rows in tables(step + ahead).items()}
            return self._moved(still, record)

        return scene_at

    def _moved(self, still: Scene, record: dict[str, Array]) -> Scene:
        instances, movers = copy_rows(still.instances), record["movers"]
        moves = np.isin(instances["owner"], movers["owner"])
        velocities = np.zeros((len(instances), 3))
        owners = instances["owner"][moves]
        own = movers[np.searchsorted(movers["owner"], owners)]
        is_later_part = np.diff(owners, prepend=0) == 0
        instances["mesh"][moves] = own["mesh"] + is_later_part
        velocities[moves] = own["velocity_mps"]
        instances["world_from_mesh"][moves] = own["world_from_mesh"]
        scene = still._replace(instances=instances, record=record)
        pose = main_pose(still, record["ego"][0])
        return seen_from(scene, self._viewpoint, record["camera"], pose, velocities)
