"""A stack of frames as an Arrow table, and back.

Arrays go through their buffers: `pyarrow.array` would import pandas wherever that is installed.
"""

import json
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from framegate.factory.store import maps, png
from framegate.factory.store.spec import FrameSpec
from framegate.renderer.data.stack import Rows, Stack
from framegate.renderer.frame import Array

_HUGGING_FACE = json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})


def schema_of(spec: FrameSpec) -> pa.Schema:
    types = {"frame": pa.int64()} | dict.fromkeys(spec.maps, pa.binary())
    types["image"] = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    if "camera" in spec.fields:
        camera = np.dtype([(name, float, shape) for name, shape in spec.camera_shapes.items()])
        types["camera"] = to_arrow(np.empty(0, camera)).type
    if "objects" in spec.fields:
        types["objects"] = pa.list_(to_arrow(np.empty(0, spec.objects_dtype)).type)
    if spec.record:
        types["record"] = pa.struct(dict.fromkeys(spec.record, pa.binary()))
    return pa.schema(types, {"huggingface": _HUGGING_FACE, "framegate": spec.model_dump_json()})


def table_of(stack: Stack, spec: FrameSpec, schema: pa.Schema) -> pa.Table:
    columns = {"frame": to_arrow(stack.numbers)}
    for name, values in stack.maps.items():
        output = spec.outputs[name]
        blobs = png.encode(values) if output.codec == "png" else maps.encode(output, values)
        columns[name] = binary_of(blobs)
    columns["image"] = _struct(bytes=columns["image"], path=pa.nulls(len(stack), pa.string()))
    if "camera" in spec.fields:
        columns["camera"] = _struct(**{n: to_arrow(getattr(stack, n)) for n in spec.camera_shapes})
    if stack.objects is not None:
        starts = to_arrow(stack.objects.starts.astype(np.int32))
        columns["objects"] = pa.ListArray.from_arrays(starts, to_arrow(stack.objects.rows))
    if stack.record:
        tables = {
            name: _binary(table.starts * table.rows.itemsize, table.rows.view(np.uint8))
            for name, table in stack.record.items()
        }
        columns["record"] = _struct(**tables)
    return pa.Table.from_arrays([columns[name] for name in schema.names], schema=schema)


def stack_of(table: pa.RecordBatch, spec: FrameSpec) -> Stack:
    """Everything is copied out of the table, so the stack may be written to."""
    stack = Stack(to_numpy(table["frame"]).copy(), {})
    for name, output in spec.outputs.items():
        if output.codec == "png":
            files = _blobs(table[name].field("bytes"))
            stack.maps[name] = png.decode(files, spec.height, spec.width)
        else:
            stack.maps[name] = maps.decode(output, _blobs(table[name]), spec.height, spec.width)
    if "camera" in spec.fields:
        for name in spec.camera_shapes:
            setattr(stack, name, to_numpy(table["camera"].field(name)).copy())
        stack.lens_model = spec.lens
    if "objects" in spec.fields:
        starts, structs = _offsets(table["objects"]), table["objects"].values
        rows = np.empty(starts[-1] - starts[0], spec.objects_dtype)
        for name in rows.dtype.names or ():
            rows[name] = to_numpy(structs.field(name).slice(starts[0], len(rows)))
        stack.objects = Rows(rows, starts - starts[0])
    if "record" in spec.fields:
        dtypes = spec.record_dtypes.items()
        stack.record = {name: _rows(table["record"].field(name), dtype) for name, dtype in dtypes}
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
