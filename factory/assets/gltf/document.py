"""Opens a glTF or GLB file, and reads its buffers, accessors and images."""

import base64
import binascii
import json
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, unquote_to_bytes

import numpy as np
from pydantic import ValidationError

from framegate.factory.assets.files import MAX_FILE_BYTES, read_beside, read_file
from framegate.factory.assets.gltf.schema import Accessor, Gltf
from framegate.renderer.frame import Array

MAX_VALUES = 2**26  # in all the accessors that are read

SUPPORTED = (
    *("KHR_mesh_quantization", "KHR_texture_transform", "EXT_texture_webp"),
    *("KHR_materials_emissive_strength", "KHR_materials_transmission", "KHR_materials_unlit"),
    *("KHR_materials_pbrSpecularGlossiness", "EXT_mesh_gpu_instancing", "KHR_node_visibility"),
    # These do not change the model: its lights are not used, and its default variant is.
    *("KHR_lights_punctual", "KHR_materials_variants", "KHR_xmp_json_ld"),
)
_COMPRESSIONS = {
    "KHR_draco_mesh_compression": "export it without Draco compression",
    "EXT_meshopt_compression": "export it without meshopt compression",
    "KHR_meshopt_compression": "export it without meshopt compression",
    "KHR_texture_basisu": "export it with PNG, JPEG or WebP textures in place of Basis (KTX2)",
    "EXT_texture_avif": "export it with PNG, JPEG or WebP textures in place of AVIF",
    "MSFT_texture_dds": "export it with PNG, JPEG or WebP textures in place of DDS",
}
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}

Item = TypeVar("Item")


def item(items: Sequence[Item], index: int, kind: str) -> Item:
    if index >= len(items):
        raise ValueError(f"it refers to {kind} {index}, but has {len(items)}")
    return items[index]


def _unsupported(extension: str) -> ValueError:
    remedy = _COMPRESSIONS.get(extension, "export it without that extension")
    return ValueError(f"it requires the extension {extension}, which is not supported; {remedy}")


def refuse_compressed(extensions: Iterable[str]) -> None:
    """For an object that has no plain data to fall back on."""
    for extension in extensions:
        if extension in _COMPRESSIONS:
            raise _unsupported(extension)


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    """The JSON, and a GLB's own buffer."""
    if data.startswith(b"version https://git-lfs"):
        raise ValueError("it is a Git LFS pointer; fetch the model with `git lfs pull`")
    if not data.startswith(b"glTF"):
        return data, None
    version, size = struct.unpack("<II", data[4:12].ljust(8, b"\xff"))
    if size > len(data):
        raise ValueError(f"it is cut short, at {len(data):,} bytes")
    if version != 2:
        raise ValueError(f"it is GLB version {version}; export it as glTF 2.0")
    chunks: dict[bytes, memoryview] = {}
    at = 12
    while at + 8 <= size and b"BIN\0" not in chunks:
        length, kind = struct.unpack_from("<I4s", data, at)
        chunks.setdefault(kind, memoryview(data)[at + 8 : at + 8 + length])
        at += 8 + length
    return bytes(chunks.get(b"JSON", b"")).rstrip(b"\0"), chunks.get(b"BIN\0")


def _parse(text: bytes) -> Gltf:
    try:
        data: Any = json.loads(text)
        version = str(data["asset"].get("minVersion", data["asset"]["version"][:1] + ".0"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not glTF, since its JSON cannot be read: {error}") from None
    except (TypeError, KeyError, AttributeError):
        raise ValueError("it is not glTF, since it has no asset.version") from None
    if version != "2.0":
        raise ValueError(f"it is glTF {version}; export it as glTF 2.0")
    try:
        gltf = Gltf.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ValueError(f"it is not valid glTF at {where}: {first['msg']}") from None
    for extension in gltf.extensions_required:
        if extension not in SUPPORTED:
            raise _unsupported(extension)
    return gltf


class Document:
    def __init__(self, path: Path) -> None:
        text, self._own_buffer = _chunks(read_file(path))
        self.gltf, self._path = _parse(text), path
        self._buffers: dict[int, memoryview] = {}
        self._accessors: dict[int, Array] = {}
        self._values = 0

    def _fetch(self, uri: str, what: str) -> bytes:
        if not uri.startswith("data:"):
            # Some exporters write a name with a per cent sign as it is.
            literal = "%" in uri and not (self._path.parent / unquote(uri)).exists()
            literal = literal and (self._path.parent / uri).exists()
            return read_beside(self._path, uri if literal else unquote(uri))
        header, _, payload = uri.partition(",")
        try:
            data = unquote_to_bytes(payload)
            return base64.b64decode(data + b"==") if header.endswith(";base64") else data
        except binascii.Error as error:
            raise ValueError(f"the data URI of {what} is damaged: {error}") from None

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            buffer = item(self.gltf.buffers, index, "buffer")
            if buffer.uri is not None:
                self._buffers[index] = memoryview(self._fetch(buffer.uri, f"buffer {index}"))
            elif index == 0 and self._own_buffer is not None:
                self._buffers[index] = self._own_buffer
            else:
                refuse_compressed(buffer.extensions)
                raise ValueError(f"buffer {index} has no data")
            if sum(map(len, self._buffers.values())) > MAX_FILE_BYTES:
                raise ValueError(f"its buffers are over the limit of {MAX_FILE_BYTES:,} bytes")
        return self._buffers[index]

    def _view(self, index: int) -> memoryview:
        view = item(self.gltf.buffer_views, index, "bufferView")
        data = self._buffer(view.buffer)[view.byte_offset :][: view.byte_length]
        if len(data) < view.byte_length:
            raise ValueError(f"buffer {view.buffer} is cut short: bufferView {index} runs past it")
        return data

    def _array(self, view: int, offset: int, kind: int, count: int, width: int) -> Array:
        data, dtype = self._view(view), np.dtype(_TYPES[kind])
        stride = self.gltf.buffer_views[view].byte_stride or width * dtype.itemsize
        if offset + (count - 1) * stride + width * dtype.itemsize > len(data):
            raise ValueError(f"{count:,} elements do not fit in bufferView {view}")
        return np.ndarray((count, width), dtype, data, offset, (stride, dtype.itemsize))

    def spend(self, values: int, on: str) -> None:
        """Count numbers before room is taken for them, since a small file can ask for any."""
        self._values += values
        if self._values > MAX_VALUES:
            raise ValueError(f"with {on}, it is over the limit of {MAX_VALUES:,} numbers")

    def _decoded(self, accessor: Accessor, index: int) -> Array:
        kind, count, width = accessor.component_type, accessor.count, _WIDTHS[accessor.type]
        self.spend(count * width, f"the {count:,} elements of accessor {index}")
        values = np.zeros((count, width))
        if accessor.buffer_view is not None and count:
            values[:] = self._array(accessor.buffer_view, accessor.byte_offset, kind, count, width)
        if (sparse := accessor.sparse) and sparse.count:
            at, new = sparse.indices, sparse.values
            rows = self._array(at.buffer_view, at.byte_offset, at.component_type, sparse.count, 1)
            if rows.max() >= count:
                raise ValueError(f"accessor {index} has a sparse index beyond its end")
            values[rows[:, 0]] = self._array(
                new.buffer_view, new.byte_offset, kind, len(rows), width
            )
        if accessor.normalized and np.dtype(_TYPES[kind]).kind != "f":
            values = np.maximum(values / np.iinfo(_TYPES[kind]).max, -1.0)
        return values

    def accessor(self, index: int, what: str, *types: str, count: int | None = None) -> Array:
        """Its elements as rows of floats. It must be of one of the types, and have `count` rows."""
        accessor = item(self.gltf.accessors, index, "accessor")
        if accessor.type not in types:
            raise ValueError(f"{what} (accessor {index}) is {accessor.type}, not {types[0]}")
        if count is not None and accessor.count < count:
            raise ValueError(
                f"{what} (accessor {index}) has {accessor.count:,} elements, and needs {count:,}"
            )
        if index not in self._accessors:
            self._accessors[index] = self._decoded(accessor, index)
        return self._accessors[index][:count]

    def image(self, index: int) -> tuple[bytes, str]:
        """Its bytes, and what to call it."""
        image = item(self.gltf.images, index, "image")
        name = f"the embedded image {index}" + f" ({image.name})" * bool(image.name)
        if image.uri is not None:
            embedded = image.uri.startswith("data:")
            return self._fetch(image.uri, name), name if embedded else unquote(image.uri)
        if image.buffer_view is None:
            raise ValueError(f"{name} has no data")
        return bytes(self._view(image.buffer_view)), name
