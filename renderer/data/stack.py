"""Several frames of one size as whole arrays, so that the store and the gate work in bulk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from framegate.renderer.data.lens import PINHOLE, LensModel
from framegate.renderer.data.outputs import OUTPUTS
from framegate.renderer.frame import Array, Camera, Frame, Sweep


class Rows(NamedTuple):
    """One table's rows for all frames: those of frame i are `rows[starts[i] : starts[i + 1]]`."""

    rows: Array
    starts: Array  # (n + 1,) int64

    @classmethod
    def join(cls, tables: Sequence[Array]) -> Self:
        dtype = tables[0].dtype
        if any(table.dtype is not dtype and table.dtype != dtype for table in tables):
            raise ValueError("its fields differ from frame to frame")
        # np.concatenate would work out a common dtype in Python for every table.
        rows = np.frombuffer(bytearray().join(table.tobytes() for table in tables), dtype)
        return cls(rows, np.cumsum([0, *map(len, tables)], dtype=np.int64))

    def of(self, position: int) -> Array:
        return self.rows[self.starts[position] : self.starts[position + 1]]

    def owners(self) -> Array:
        """For each row, the position of its frame in the stack."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


class Sweeps(NamedTuple):
    """One lidar's, for all frames."""

    points: Rows
    world_from_sensor: Array  # (n, 4, 4)


@dataclass
class Stack:
    """Frames in any order. Arrays are C-contiguous and writable: each kernel is compiled once."""

    numbers: Array  # (n,) int64, each frame's number in its run
    maps: dict[str, Array]  # those of `OUTPUTS` that the frames have, each (n, H, W, ...)
    intrinsics: Array | None = None  # (n, 3, 3)
    world_from_camera: Array | None = None  # (n, 4, 4)
    objects: Rows | None = None
    record: dict[str, Rows] | None = None
    lens_model: LensModel = PINHOLE
    coefficients: Array | None = None  # (n, as many as the model names), if it names any
    rig: dict[str, "Stack"] = field(default_factory=dict)  # the rig's cameras
    sweeps: dict[str, Sweeps] = field(default_factory=dict)  # and its lidars

    @classmethod
    def of(cls, numbers: Sequence[int] | Array, frames: Sequence[Frame]) -> Self:
        """Stack the fields that all of these frames have."""
        stack = cls(np.array(numbers, np.int64), {})
        for name in OUTPUTS:
            if all(getattr(frame, name) is not None for frame in frames):
                stack.maps[name] = np.array([getattr(frame, name) for frame in frames])
        cameras = [frame.camera for frame in frames if frame.camera is not None]
        if len(cameras) == len(frames):
            stack.intrinsics = np.array([camera.intrinsics for camera in cameras], float)
            stack.world_from_camera = np.array([c.world_from_camera for c in cameras], float)
            stack.lens_model = cameras[0].model
            if stack.lens_model.coefficient_names:
                stack.coefficients = np.array([camera.coefficients for camera in cameras], float)
        objects = [frame.objects for frame in frames if frame.objects is not None]
        if len(objects) == len(frames):
            stack.objects = Rows.join(objects)
        records = [frame.record for frame in frames if frame.record is not None]
        if len(records) == len(frames):
            stack.record = {name: Rows.join([r[name] for r in records]) for name in records[0]}
        rigs = [frame.rig or {} for frame in frames]
        for name in (name for name in rigs[0] if all(name in rig for rig in rigs)):
            if isinstance((sensors := [rig[name] for rig in rigs])[0], Sweep):
                poses = np.array([sweep.world_from_sensor for sweep in sensors], float)
                stack.sweeps[name] = Sweeps(Rows.join([sweep.points for sweep in sensors]), poses)
            else:
                stack.rig[name] = cls.of(numbers, sensors)
        return stack

    @classmethod
    def of_tables(cls, stacks: Sequence["Stack"]) -> "Stack":
        """The frames of these stacks, which have no maps, in one."""
        if len(stacks) == 1:
            return stacks[0]
        frames = [stack.frame(position) for stack in stacks for position in range(len(stack))]
        return cls.of(np.concatenate([stack.numbers for stack in stacks]), frames)

    def __len__(self) -> int:
        return len(self.numbers)

    def frame(self, position: int) -> Frame:
        """One frame, as views of the stack's arrays."""
        frame = Frame()
        for name, maps in self.maps.items():
            setattr(frame, name, maps[position])
        if self.intrinsics is not None and self.world_from_camera is not None:
            pose = self.world_from_camera[position]
            frame.camera = Camera(self.intrinsics[position], pose, self.lens_model)
            if self.coefficients is not None:
                frame.camera.coefficients = self.coefficients[position]
        if self.objects is not None:
            frame.objects = self.objects.of(position)
        if self.record is not None:
            frame.record = {name: table.of(position) for name, table in self.record.items()}
        if self.rig or self.sweeps:
            frame.rig = {name: stack.frame(position) for name, stack in self.rig.items()}
            for name, (points, poses) in self.sweeps.items():
                frame.rig[name] = Sweep(points.of(position), poses[position])
        return frame
