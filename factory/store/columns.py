"""A stack of frames as an Arrow table, and back.

Arrays go through their buffers: `pyarrow.array` would import pandas wherever that is installed.
"""

import json
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from framegate.factory.store import maps, png
from framegate.factory.store.spec import FrameSpec, dtype_of
from framegate.renderer.data.stack import Rows, Stack, Sweeps
from framegate.renderer.frame import Array

_HUGGING_FACE = json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})


def _types_of(spec: FrameSpec) -> dict[str, pa.DataType]:
    types = dict.fromkeys(spec.maps, pa.binary())
    types["image"] = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    if "camera" in spec.fields:
        camera = np.dtype([(name, float, shape) for name, shape in spec.camera_shapes.items()])
        types["camera"] = to_arrow(np.empty(0, camera)).type
    if "objects" in spec.fields:
        types["objects"] = pa.list_(to_arrow(np.empty(0, spec.objects_dtype)).type)
    if spec.record:
        types["record"] = pa.struct(dict.fromkeys(spec.record, pa.binary()))
    if "rig" in spec.fields:
        sensors = {name: _types_of(camera) for name, camera in spec.rig.items()}
        for name, columns in spec.lidars.items():
            points = pa.list_(to_arrow(np.empty(0, dtype_of(columns))).type)
            sensors[name] = {
                "points": points,
                "world_from_sensor": to_arrow(np.empty((0, 4, 4))).type,
            }
        types["rig"] = pa.struct({name: pa.struct(own) for name, own in sensors.items()})
    return types


def schema_of(spec: FrameSpec) -> pa.Schema:
    metadata = {"huggingface": _HUGGING_FACE, "framegate": spec.model_dump_json()}
    return pa.schema({"frame": pa.int64()} | _types_of(spec), metadata)


def _list_of(table: Rows) -> pa.Array:
    return pa.ListArray.from_arrays(to_arrow(table.starts.astype(np.int32)), to_arrow(table.rows))


def _columns_of(stack: Stack, spec: FrameSpec) -> dict[str, pa.Array]:
    """In the order of their types."""
    columns = {}
    for name, output in spec.outputs.items():
        values = stack.maps[name]
        blobs = png.encode(values) if output.codec == "png" else maps.encode(output, values)
        columns[name] = binary_of(blobs)
    columns["image"] = _struct(bytes=columns["image"], path=pa.nulls(len(stack), pa.string()))
    if "camera" in spec.fields:
        columns["camera"] = _struct(**{n: to_arrow(getattr(stack, n)) for n in spec.camera_shapes})
    if stack.objects is not None:
        columns["objects"] = _list_of(stack.objects)
    if stack.record:
        tables = {
            name: _binary(table.starts * table.rows.itemsize, table.rows.view(np.uint8))
            for name, table in stack.record.items()
        }
        columns["record"] = _struct(**tables)
    if "rig" in spec.fields:
        sensors = {name: _columns_of(stack.rig[name], own) for name, own in spec.rig.items()}
        for name in spec.lidars:
            points, poses = stack.sweeps[name]
            sensors[name] = {"points": _list_of(points), "world_from_sensor": to_arrow(poses)}
        columns["rig"] = _struct(**{name: _struct(**own) for name, own in sensors.items()})
    return columns


def table_of(stack: Stack, spec: FrameSpec, schema: pa.Schema) -> pa.Table:
    columns = to_arrow(stack.numbers), *_columns_of(stack, spec).values()
    return pa.Table.from_arrays(list(columns), schema=schema)


def _listed_rows(lists: pa.Array, dtype: np.dtype) -> Rows:
    starts = _offsets(lists)
    rows = np.empty(starts[-1] - starts[0], dtype)
    for name in dtype.names or ():
        rows[name] = to_numpy(lists.values.field(name).slice(starts[0], len(rows)))
    return Rows(rows, starts - starts[0])


def stack_of(table: pa.RecordBatch, spec: FrameSpec) -> Stack:
    """Everything is copied out of the table, so the stack may be written to."""
    return _stack_of(to_numpy(table["frame"]).copy(), table.column, spec)


def _stack_of(numbers: Array, column: Callable[[str], pa.Array], spec: FrameSpec) -> Stack:
    stack = Stack(numbers, {})
    for name, output in spec.outputs.items():
        if output.codec == "png":
            files = _blobs(column(name).field("bytes"))
            stack.maps[name] = png.decode(files, spec.height, spec.width)
        else:
            stack.maps[name] = maps.decode(output, _blobs(column(name)), spec.height, spec.width)
    if "camera" in spec.fields:
        for name in spec.camera_shapes:
            setattr(stack, name, to_numpy(column("camera").field(name)).copy())
        stack.lens_model = spec.lens
    if "objects" in spec.fields:
        stack.objects = _listed_rows(column("objects"), spec.objects_dtype)
    if "record" in spec.fields:
        dtypes = spec.record_dtypes.items()
        stack.record = {name: _rows(column("record").field(name), dtype) for name, dtype in dtypes}
    for name, camera in spec.rig.items():
        stack.rig[name] = _stack_of(numbers, column("rig").field(name).field, camera)
    for name, columns in spec.lidars.items():
        points, poses = map(column("rig").field(name).field, ("points", "world_from_sensor"))
        stack.sweeps[name] = Sweeps(_listed_rows(points, dtype_of(columns)), to_numpy(poses).copy())
    return stack


def to_arrow(array: Array) -> pa.Array:
    """Fields become a struct, and further axes fixed-size lists."""
    if array.dtype.names:
        return _struct(**{name: to_arrow(array[name]) for name in array.dtype.names})
    flat = np.ascontiguousarray(array).reshape(-1)
    data = np.packbits(flat, bitorder="little") if flat.dtype == bool else flat
    kind = pa.from_numpy_dtype(flat.dtype)
    values = pa.Array.from_buffers(kind, flat.size, [None, pa.py_buffer(data)])
    for length in reversed(array.shape[1:]):
        values = pa.FixedSizeListArray.from_arrays(values, length)
    return values


def to_numpy(array: pa.Array) -> Array:
    """Numbers, or fixed-size lists of them, as a view where Arrow's layout allows."""
    if array.null_count:
        raise ValueError("a value is null")
    if pa.types.is_fixed_size_list(array.type):
        size = array.type.list_size
        values = to_numpy(array.values.slice(array.offset * size, len(array) * size))
        return values.reshape(len(array), size, *values.shape[1:])
    data, stop = array.buffers()[1] or b"", array.offset + len(array)
    if pa.types.is_boolean(array.type):
        bits = np.unpackbits(np.frombuffer(data, np.uint8), count=stop, bitorder="little")
        return bits[array.offset :].view(bool)
    dtype = {"float": "float32"}.get(str(array.type), str(array.type))
    return np.frombuffer(data, dtype, stop)[array.offset :]


def binary_of(blobs: Sequence[bytes]) -> pa.Array:
    return _binary(np.cumsum([0, *map(len, blobs)]), b"".join(blobs))


def _binary(offsets: Array, data: Array | bytes) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)


def _struct(**fields: pa.Array) -> pa.Array:
    return pa.StructArray.from_arrays(list(fields.values()), list(fields))


def _offsets(array: pa.Array) -> Array:
    offsets = np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset)
    return offsets.astype(np.int64)


def _blobs(array: pa.Array) -> list[memoryview]:
    data = np.frombuffer(array.buffers()[2] or b"", np.uint8).data
    return [data[start:stop] for start, stop in pairwise(_offsets(array).tolist())]


def _rows(array: pa.Array, dtype: np.dtype) -> Rows:
    offsets = _offsets(array)
    starts, left_over = np.divmod(offsets - offsets[0], dtype.itemsize)
    if left_over.any():
        raise ValueError("a table of the record ends in the middle of a row")
    data = np.frombuffer(array.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    return Rows(data.copy().view(dtype), starts)
