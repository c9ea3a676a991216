"""Copies what a renderer returns into stacks, and notes each field that is not as promised."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

from framegate.factory.store.spec import (
    MAX_TABLE_BYTES,
    STACK_BYTES,
    FrameSpec,
    columns_of,
    dtype_of,
)
from framegate.gate.clause import Result
from framegate.renderer.data.outputs import FIELDS, OUTPUTS
from framegate.renderer.data.stack import Rows, Stack, Sweeps
from framegate.renderer.frame import OBJECT, POINT, Array
from framegate.renderer.spec.program import Program

_ESSENTIAL = ("instance", "label", "box", "pixels")


def _sensor_of(frame: object, name: str) -> object:
    rig = getattr(frame, "rig", None)
    return rig.get(name) if isinstance(rig, dict) else None


def spec_of(sample: object, provides: frozenset[str], program: Program) -> FrameSpec:
    """The spec of a run's frames, with the tables' columns as one frame has them.

    Where the sample's tables cannot be stored, the spec keeps its defaults, which that renderer's
    frames will then be found not to have.
    """
    camera, provides = program.camera, provides - ({"rig"} if not program.rig else set())
    plain: dict[str, Any] = {"height": camera.height, "width": camera.width}
    plain["fields"] = [name for name in FIELDS if name in provides]
    plain["outputs"] = {name: OUTPUTS[name]._asdict() for name in OUTPUTS if name in provides}
    plain["lens"] = camera.lens.lens_model
    if "rig" in provides:
        plain["lidars"] = dict.fromkeys(program.lidars, columns_of(POINT))
        plain["rig"] = {
            name: spec_of(_sensor_of(sample, name), program.provides_to(name, provides), own)
            for name, own in program.rig_cameras.items()
        }
    if "objects" in provides:
        plain["objects"] = columns_of(OBJECT)
        with suppress(AttributeError, ValueError):
            dtype = sample.objects.dtype  # type: ignore[attr-defined]
            known = {*_ESSENTIAL, *(set(dtype.names or ()) & set(OBJECT.names or ()))}
            if known <= set(dtype.names or ()) and all(
                dtype[name].shape == OBJECT[name].shape for name in known
            ):
                plain = dict(FrameSpec.model_validate(plain | {"objects": columns_of(dtype)}))
    if "record" in provides:
        with suppress(AttributeError, TypeError, ValueError):
            tables = sorted(sample.record.items())  # type: ignore[attr-defined]
            record = {name: columns_of(table.dtype) for name, table in tables}
            plain = dict(FrameSpec.model_validate(plain | {"record": record}))
    return FrameSpec(**plain)


class Flaws:
    """The promised fields that frames lacked, or had in another shape or type."""

    def __init__(self) -> None:
        self.problems: dict[str, str] = {}  # the first one of each field
        self._frames: set[int] = set()

    def note(self, field: str, frame: int, problem: str) -> None:
        self.problems.setdefault(field, f"frame {frame}: {field} {problem}")
        self._frames.add(frame)

    def result(self, spec: FrameSpec) -> Result:
        if not self._frames:
            return Result("fields", "frame", "pass", 0, 0, "frames", ", ".join(spec.fields))
        detail, frames = "; ".join(self.problems.values()), sorted(self._frames)
        return Result("fields", "frame", "fail", len(frames), 0, "frames", detail, frames)


class _FlawsOfSensor(Flaws):
    """Whatever is wrong with one sensor is wrong with the rig."""

    def __init__(self, flaws: Flaws, name: str) -> None:
        self._flaws, self._name = flaws, name

    def note(self, field: str, frame: int, problem: str) -> None:
        self._flaws.note("rig", frame, f"{self._name}: {field} {problem}")


class StackBuilder:
    """Copies each frame at once, as a renderer may reuse its buffers. A flawed field is zeros."""

    def __init__(self, spec: FrameSpec, room: int, flaws: Flaws) -> None:
        self._spec, self._room, self._flaws = spec, room, flaws
        self._numbers: list[int] = []
        self._maps = {name: np.empty((room, *shape), t) for name, (t, shape) in spec.maps.items()}
        self._cameras = {
            name: np.zeros((room, *shape)) for name, shape in spec.camera_shapes.items()
        }
        self._objects: list[bytes] = []
        self._record: dict[str, list[bytes]] = defaultdict(list)
        self._rig = {
            name: StackBuilder(camera, room, _FlawsOfSensor(flaws, name))
            for name, camera in spec.rig.items()
        }
        self._points: dict[str, list[bytes]] = defaultdict(list)
        self._poses = {name: np.zeros((room, 4, 4)) for name in spec.lidars}
        self._table_bytes = 0
        self._seen: dict[str, np.dtype] = {}  # comparing structured types is slow

    @property
    def full(self) -> bool:
        return len(self._numbers) == self._room or self._table_bytes >= STACK_BYTES

    def add(self, number: int, frame: object) -> None:
        at, spec, before = len(self._numbers), self._spec, self._table_bytes
        self._numbers.append(number)
        for name, (dtype, shape) in spec.maps.items():
            value = getattr(frame, name, None)
            if isinstance(value, np.ndarray) and value.shape == shape and value.dtype == dtype:
                self._maps[name][at] = value
            else:
                self._maps[name][at] = 0
                self._flaws.note(name, number, f"is {_described(value)}, not {shape} {dtype}")
        if "camera" in spec.fields:
            for name, matrices in self._cameras.items():
                self._copy("camera", getattr(frame, "camera", None), name, matrices[at])
        if "objects" in spec.fields:
            table = getattr(frame, "objects", None)
            self._objects.append(self._bytes_of("objects", "", table, spec.objects_dtype, before))
        if "record" in spec.fields:
            record = getattr(frame, "record", None)
            if not isinstance(record, dict) or not record or record.keys() != spec.record.keys():
                due = ", ".join(spec.record) or "structured arrays"
                self._flaws.note("record", number, f"is {_described(record)}, not a dict of {due}")
                record = {}
            for name, dtype in spec.record_dtypes.items():
                rows = self._bytes_of("record", name, record.get(name), dtype, before)
                self._record[name].append(rows)
        for name, builder in self._rig.items():
            builder.add(number, _sensor_of(frame, name))
        for name, columns in spec.lidars.items():
            sweep = _sensor_of(frame, name)
            points = getattr(sweep, "points", None)
            self._points[name].append(
                self._bytes_of("rig", name, points, dtype_of(columns), before)
            )
            self._copy("rig", sweep, "world_from_sensor", self._poses[name][at])

    def _copy(self, field: str, holder: object, name: str, matrix: Array) -> None:
        value, shape = getattr(holder, name, None), matrix.shape
        if isinstance(value, np.ndarray) and value.shape == shape and value.dtype.kind in "fiu":
            matrix[:] = value
        else:
            problem = f"{name} is {_described(value)}, not {shape} float64"
            self._flaws.note(field, self._numbers[-1], problem)

    def _bytes_of(self, field: str, part: str, table: Any, dtype: np.dtype, before: int) -> bytes:
        if not isinstance(table, np.ndarray) or table.ndim != 1:
            return self._flawed(field, part, f"is {_described(table)}, not a 1-D structured array")
        if table.dtype is not self._seen.get(part):
            if table.dtype == dtype:
                self._seen[part] = table.dtype
            elif _holds(table.dtype, dtype, or_more=field == "record"):
                table = table[list(dtype.names or ())].astype(dtype)  # packed, in our byte order
            else:
                given, due = ({str(tuple(c)) for c in columns_of(t)} for t in (table.dtype, dtype))
                where = min(given ^ due, default="their order")
                return self._flawed(field, part, f"has other columns than the run's, at {where}")
        if self._table_bytes - before + table.nbytes > MAX_TABLE_BYTES:
            limit = f"{MAX_TABLE_BYTES // 2**20} MB of tables a frame"
            return self._flawed(field, part, f"is over the limit of {limit}")
        self._table_bytes += table.nbytes
        rows: bytes = table.tobytes()
        return rows

    def _flawed(self, field: str, part: str, problem: str) -> bytes:
        self._flaws.note(field, self._numbers[-1], f"table {part} {problem}" if part else problem)
        return b""

    def finish(self) -> Stack:
        count, spec = len(self._numbers), self._spec
        maps = {name: values[:count] for name, values in self._maps.items()}
        stack = Stack(np.array(self._numbers, np.int64), maps, lens_model=spec.lens)
        if "camera" in spec.fields:
            for name, held in self._cameras.items():
                setattr(stack, name, held[:count])
        if "objects" in spec.fields:
            stack.objects = _joined(self._objects, spec.objects_dtype)
        if "record" in spec.fields:
            stack.record = {n: _joined(self._record[n], t) for n, t in spec.record_dtypes.items()}
        stack.rig = {name: builder.finish() for name, builder in self._rig.items()}
        for name, columns in spec.lidars.items():
            points = _joined(self._points[name], dtype_of(columns))
            stack.sweeps[name] = Sweeps(points, self._poses[name][:count])
        return stack


def _holds(given: np.dtype, due: np.dtype, *, or_more: bool) -> bool:
    """A run's record keeps its columns, so a knob that is newer than the run is left out."""
    columns = columns_of(due)
    return columns == [c for c in columns_of(given) if c in columns or not or_more]


def _joined(tables: list[bytes], dtype: np.dtype) -> Rows:
    starts: Array = np.cumsum([0, *map(len, tables)], dtype=np.int64) // dtype.itemsize
    return Rows(np.frombuffer(bytearray().join(tables), dtype), starts)


def _described(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.shape} {value.dtype}"
    if isinstance(value, dict):
        return f"a dict of {', '.join(map(str, value)) or 'nothing'}"
    return "missing" if value is None else f"a {type(value).__name__}"
