"""The rig's sensors: each sees the main camera's scene from its own place."""

from collections.abc import Callable
from typing import Any

import numpy as np

from framegate.renderer.camera import CameraStages, Shot
from framegate.renderer.clips.ego import sensor_pose, velocity_at
from framegate.renderer.clips.posing import Posing
from framegate.renderer.clips.stage import seen_from
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Frame, Sweep
from framegate.renderer.numeric.streams import key_of
from framegate.renderer.raster.triangles import Geometry
from framegate.renderer.record import rig_table
from framegate.renderer.sensor.lidar import LidarStage
from framegate.renderer.shading.look import Look
from framegate.renderer.spec.program import Program
from framegate.renderer.worlds.viewpoint import Viewpoint


class Rig:
    def __init__(
        self, program: Program, geometry: Geometry, packed: PackedLibrary, posing: Posing
    ) -> None:
        self._mounts, self._posing, programs = program.rig, posing, program.rig_cameras
        self.cameras = {
            n: CameraStages(own, geometry, packed, posing) for n, own in programs.items()
        }
        self._viewpoints = {n: Viewpoint(own.camera, packed.meshes) for n, own in programs.items()}
        self.lidars = {n: LidarStage(own, geometry, packed) for n, own in program.lidars.items()}

    def pose(self, name: str, scene: Scene) -> Array:
        mount, drawn = self._mounts[name], scene.record[rig_table(name, "mount")][0]
        main, ego = scene.camera.world_from_camera, scene.record["ego"][0]
        return sensor_pose(
            main, ego, drawn, on_vehicle=mount.is_on_vehicle_axes, is_camera=not mount.lidar
        )

    def photograph(
        self, name: str, main: Shot, look_of: Callable[[Scene], Look], record: dict[str, Array]
    ) -> Frame:
        """It adds its own tables to the record."""

        def scene_at(step: int) -> Scene:
            scene = main.scene_at(step)
            drawn = record.get(rig_table(name, "camera"), record["camera"])
            viewpoint, velocities = self._viewpoints[name], scene.motion.world_velocities
            return seen_from(scene, viewpoint, drawn, self.pose(name, scene), velocities)

        scene, draws = scene_at(main.step), record.get(rig_table(name, "sensor"), main.draws)
        seed = main.noise_seed ^ key_of(name)
        shot = main._replace(scene_at=scene_at, look=look_of(scene), draws=draws, noise_seed=seed)
        frame, record[rig_table(name, "exposure")] = self.cameras[name].photograph(shot)
        record[rig_table(name, "instances")] = scene.instances
        return frame

    def sweep(self, name: str, main: Shot, record: dict[str, Array]) -> Sweep:
        scene, drawn = self._posing(main.scene_at(main.step)), record[rig_table(name, "lidar")][0]
        velocity = velocity_at(scene.record["ego"][0], pose := self.pose(name, scene))
        seed = np.uint64(main.noise_seed ^ key_of(name))
        return self.lidars[name](scene, pose, velocity, main.look, drawn, seed)

    def __call__(
        self, main: Shot, look_of: Callable[[Scene], Look], record: dict[str, Array]
    ) -> dict[str, Any]:
        frames = {name: self.photograph(name, main, look_of, record) for name in self.cameras}
        return frames | {name: self.sweep(name, main, record) for name in self.lidars}
