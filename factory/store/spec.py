"""The size, fields and columns that all frames of a run share.

It is stored, so reading needs no other schema.
"""

import math
from collections.abc import Collection
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, StringConstraints, model_validator

from framegate.renderer.data.lens import PINHOLE, LensModel
from framegate.renderer.data.outputs import TABLES
from framegate.renderer.spec.lens import MAX_PIXELS, MAX_SIDE_PX
from framegate.renderer.spec.rig import MAX_SENSORS, SensorName

# A stack is one row group on disk. It is closed when it reaches either of these.
STACK_BYTES = 16 * 2**20
STACK_FRAMES = 256
MAX_TABLE_BYTES = 32 * 2**20  # the objects, record and lidar points of one frame
MAX_FRAMES = 10**9
MAX_BATCH_SIZE = 1_000_000
_LONGEST_BATCH = 100_000  # a verdict may list every frame under every clause
_MAX_STACKS = 2048  # in one batch; a writer holds some 30 kB for each until it closes its file
_MAX_COEFFICIENTS = 64
_MAX_ROW_BYTES = 2**16
_MAX_PIXEL_BYTES = 128  # in all outputs

# A split names a file, on file systems that ignore case too, and a Hugging Face split.
SplitName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,31}$")]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$")]
Number = Literal[
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "float32", "float64",
]  # fmt: skip
Shape = Annotated[list[Annotated[int, Field(ge=1)]], Field(max_length=4)]
Columns = Annotated[list[tuple[Name, Number, Shape]], Field(min_length=1, max_length=1000)]


class StoredOutput(BaseModel, frozen=True):
    """A field with a value for each pixel. docs/release.md describes the codecs."""

    dtype: Number
    channels: Shape  # after the height and the width
    codec: Literal["png", "zstd", "differences", "fixed_point"]
    meaning: str = ""
    clauses: list[str] = []  # those that judge it

    @model_validator(mode="after")
    def _fits_its_codec(self) -> Self:
        held = {"png": ("uint8", [3]), "differences": ("uint32", [])}.get(self.codec)
        held = ("float32", [2]) if self.codec == "fixed_point" else held
        if held not in (None, (self.dtype, self.channels)):
            raise ValueError(f"{self.codec} does not hold that type and shape")
        return self


class FrameSpec(BaseModel, frozen=True):
    """Which fields the frames have, their size, and each table's columns: name, type, shape."""

    fields: list[str]
    height: int = Field(ge=1, le=MAX_SIDE_PX)
    width: int = Field(ge=1, le=MAX_SIDE_PX)
    outputs: dict[
        Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,63}$")], StoredOutput
    ]
    objects: Columns | None = None
    record: dict[Name, Columns] = Field(default={}, max_length=256)
    lens: LensModel = PINHOLE  # that each frame's intrinsics and coefficients belong to
    # The rig's cameras, and the columns of each of its lidars' points.
    rig: dict[SensorName, "FrameSpec"] = Field(default={}, max_length=MAX_SENSORS)
    lidars: dict[SensorName, Columns] = Field(default={}, max_length=MAX_SENSORS)

    @model_validator(mode="after")
    def _can_be_stored(self) -> Self:
        listed = [*self.outputs, *(name for name in TABLES if name in self.fields)]
        if self.fields != listed or len({"frame", *listed}) <= len(listed):
            raise ValueError(f"fields must be the outputs and then some of {', '.join(TABLES)}")
        if [name for name, held in self.outputs.items() if held.codec == "png"] != ["image"]:
            raise ValueError("the image, and nothing else, must be a PNG")
        if ("objects" in self.fields) != (self.objects is not None):
            raise ValueError("objects must be described if, and only if, they are stored")
        if ("rig" in self.fields) != bool(self.rig or self.lidars) or self.rig.keys() & self.lidars:
            raise ValueError("a rig's sensors must each be described once, if they are stored")
        if any({"rig", "record"} & set(camera.fields) for camera in self.rig.values()):
            raise ValueError("a camera of the rig has no rig or record of its own")
        if len(self.lens.coefficient_names) > _MAX_COEFFICIENTS:
            raise ValueError(f"a lens is over the limit of {_MAX_COEFFICIENTS} coefficients")
        if self.height * self.width > MAX_PIXELS:
            raise ValueError(f"the frames are over the limit of {MAX_PIXELS:,} pixels")
        if self._own_bytes > _MAX_PIXEL_BYTES * self.height * self.width:
            raise ValueError(f"a pixel is over the limit of {_MAX_PIXEL_BYTES} bytes")
        for columns in filter(None, [self.objects, *self.record.values(), *self.lidars.values()]):
            if sum(np.dtype(t).itemsize * math.prod(s) for _, t, s in columns) > _MAX_ROW_BYTES:
                raise ValueError(f"a table's row is over the limit of {_MAX_ROW_BYTES:,} bytes")
            dtype_of(columns)
        return self

    @cached_property
    def maps(self) -> dict[str, tuple[np.dtype, tuple[int, ...]]]:
        """The type and shape of each per-pixel field."""
        return {
            name: (np.dtype(output.dtype), (self.height, self.width, *output.channels))
            for name, output in self.outputs.items()
        }

    def part(
        self,
        outputs: Collection[str] = (),
        objects: Collection[str] = (),
        record: Collection[str] = (),
    ) -> "FrameSpec":
        """For reading only those of these outputs, objects' columns and tables that it has."""
        maps = {name: output for name, output in self.outputs.items() if name in outputs}
        columns = [column for column in self.objects or () if column[0] in objects]
        tables = {name: table for name, table in self.record.items() if name in record}
        return FrameSpec.model_construct(
            fields=[*maps, *["objects"] * bool(columns), *["record"] * bool(tables)],
            height=self.height,
            width=self.width,
            outputs=maps,
            objects=columns,
            record=tables,
        )

    def is_within(self, other: "FrameSpec") -> bool:
        """Whether the other is the same, but perhaps for more columns in its record's tables."""
        narrowed = {
            name: [column for column in columns if column in self.record.get(name, ())]
            for name, columns in other.record.items()
        }
        words: Any = {"outputs": {"__all__": {"meaning", "clauses"}}}
        words |= {"rig": {"__all__": dict(words)}}
        within = other.model_dump(exclude=words) | {"record": narrowed}
        return self.model_dump(exclude=words) == within

    @cached_property
    def camera_shapes(self) -> dict[str, tuple[int, ...]]:
        """Of each float64 array that a frame's camera has."""
        count = len(self.lens.coefficient_names)
        shapes = {"intrinsics": (3, 3), "world_from_camera": (4, 4), "coefficients": (count,)}
        return {name: shape for name, shape in shapes.items() if all(shape)}

    @cached_property
    def objects_dtype(self) -> np.dtype:
        return dtype_of(self.objects or [])

    @cached_property
    def record_dtypes(self) -> dict[str, np.dtype]:
        return {name: dtype_of(columns) for name, columns in self.record.items()}

    @property
    def _own_bytes(self) -> int:
        return sum(dtype.itemsize * math.prod(shape) for dtype, shape in self.maps.values())

    @cached_property
    def frame_bytes(self) -> int:
        """Of one frame's per-pixel fields, in all its cameras."""
        return self._own_bytes + sum(camera.frame_bytes for camera in self.rig.values())

    @property
    def stack_frames(self) -> int:
        return min(STACK_FRAMES, math.ceil(STACK_BYTES / self.frame_bytes))

    @property
    def longest_batch(self) -> int:
        """A greater `batch_size` is cut to this, which bounds a worker's memory."""
        return min(_LONGEST_BATCH, _MAX_STACKS * self.stack_frames)

    def batch_frames(self, batch_size: int, steps: int) -> int:
        """How many a batch has, in whole clips of so many steps."""
        return min(batch_size, max(self.longest_batch // steps, 1) * steps)


def columns_of(dtype: np.dtype) -> list[Any]:
    return [(name, dtype[name].base.name, list(dtype[name].shape)) for name in dtype.names or ()]


def dtype_of(columns: Columns) -> np.dtype:
    """Packed, so that no digest covers padding."""
    return np.dtype([(name, number, tuple(shape)) for name, number, shape in columns])
