"""Faults in a second camera and a lidar."""

import copy
from collections.abc import Callable
from typing import Any

from framegate.bench.faults import parts
from framegate.bench.faults.clips import SMALL_DRIVE
from framegate.bench.faults.injection import Sound, Stage, Suite
from framegate.renderer.camera import Shot
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.numeric.streams import key_of
from framegate.renderer.record import rig_table

RIGS = Suite("drive", SMALL_DRIVE)


def _rig_with(sound: Sound, **changed: object) -> Stage:
    vars(rig := copy.copy(sound.rig)).update(changed)
    return rig


def _baseline_times(sound: Sound, factor: float) -> Stage:
    def pose(name: str, scene: Scene) -> Array:
        due, main = sound.rig.pose(name, scene), scene.camera.world_from_camera
        if name in sound.rig.cameras:
            due[:, 3] = main[:, 3] + factor * (due[:, 3] - main[:, 3])
        return due

    return _rig_with(sound, pose=pose)


def _with_declared_poses(sound: Sound, wrong: Stage) -> Stage:
    def rig(shot: Shot, *rest: Any) -> object:
        found = wrong(shot, *rest)
        for name in sound.rig.cameras:
            found[name].camera.world_from_camera = sound.rig.pose(name, shot.scene_at(shot.step))
        return found

    return rig


@RIGS.replaces("rig")
def same_eyes(sound: Sound) -> Stage:
    """Both stereo images are drawn from one place, with separate noise."""
    return _with_declared_poses(sound, _baseline_times(sound, 0))


@RIGS.replaces("rig")
def long_baseline(sound: Sound) -> Stage:
    """The second camera is drawn from 2% further away than its pose says."""
    return _with_declared_poses(sound, _baseline_times(sound, 1.02))


@RIGS.replaces("rig")
def misplaced_camera(sound: Sound) -> Stage:
    """The second camera is 2% further away than was declared, and its pose says so."""
    return _baseline_times(sound, 1.02)


def _sweeping(sound: Sound, change: Callable[[Scene], None]) -> Stage:
    """The lidar alone sees a changed scene."""

    def sweep(name: str, shot: Shot, record: dict[str, Array]) -> object:
        change(scene := shot.scene_at(shot.step))
        return sound.rig.sweep(name, shot._replace(scene_at=lambda _: scene), record)

    return _rig_with(sound, sweep=sweep)


@RIGS.replaces("rig")
def one_noise_for_two(sound: Sound) -> Stage:
    """Both cameras have the same noise."""

    def photograph(name: str, shot: Shot, *rest: Any) -> object:
        undone = shot.noise_seed ^ key_of(name)
        return sound.rig.photograph(name, shot._replace(noise_seed=undone), *rest)

    return _rig_with(sound, photograph=photograph)


@RIGS.replaces("rig")
def ids_of_its_own(sound: Sound) -> Stage:
    """The lidar numbers objects from the last to the first."""

    def renumber(scene: Scene) -> None:
        ids = scene.instances["instance"]
        ids[ids > 0] = ids.max() + 1 - ids[ids > 0]

    return _sweeping(sound, renumber)


@RIGS.replaces("rig")
def late_lidar(sound: Sound) -> Stage:
    """The sweep is 0.1 s later than its stamp and its pose."""

    def sweep(name: str, shot: Shot, record: dict[str, Array]) -> object:
        late = sound.rig.sweep(name, shot._replace(step=shot.step + 1), record)
        late.world_from_sensor = sound.rig.pose(name, shot.scene_at(shot.step))
        return late

    return _rig_with(sound, sweep=sweep)


@RIGS.replaces("rig")
def frozen_sweep(sound: Sound) -> Stage:
    """Things stand still while the lidar turns."""

    def freeze(scene: Scene) -> None:
        scene.motion.velocities[:] = -scene.motion.camera_velocity

    return _sweeping(sound, freeze)


@RIGS.spoils()
def left_handed_lidar(frame: Any) -> None:
    """The lidar's y points to the right."""
    frame.rig["lidar"].points["position_m"][:, 1] *= -1


@RIGS.replaces("rig")
def quiet_lidar(sound: Sound) -> Stage:
    """The range noise is a tenth less than was declared."""

    def sweep(name: str, shot: Shot, record: dict[str, Array]) -> object:
        drawn = record[table := rig_table(name, "lidar")]
        less = parts.with_knob(drawn, "range_noise_m", 0.9 * drawn["range_noise_m"])
        return sound.rig.sweep(name, shot, record | {table: less})

    return _rig_with(sound, sweep=sweep)
