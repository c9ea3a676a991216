"""Label maps as one zstd frame each. docs/release.md shows how to decode them with numpy."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from framegate.renderer.frame import MAPS, Array

_ZSTD = pa.Codec("zstd", 1)
_BIAS = np.uint32(0x80808080)  # so that a small difference of either sign changes one byte alone


def encode(maps: Array) -> list[bytes]:
    """Distances are smooth, so they go as second differences down columns, in byte planes."""
    if maps.dtype == np.uint32:
        maps = _byte_planes(_down(_down(maps)) + _BIAS)
    return [_ZSTD.compress(one, asbytes=True) for one in maps]


def decode(name: str, blobs: Sequence[memoryview], height: int, width: int) -> Array:
    dtype, channels = MAPS[name]
    maps = np.empty((len(blobs), height, width, *channels), dtype)
    size, target = maps[0].nbytes, maps.view(np.uint8).reshape(-1).data
    for position, blob in enumerate(blobs):
        target[position * size : (position + 1) * size] = _ZSTD.decompress(blob, size, asbytes=True)
    if maps.dtype == np.uint32:
        planes = maps.view(np.uint8).reshape(len(blobs), 4, height, width)
        maps = planes[:, 3].astype(np.uint32)
        for plane in (2, 1, 0):
            maps <<= 8
            maps |= planes[:, plane]
        maps -= _BIAS
        for _ in range(2):
            for row in range(1, height):
                maps[:, row] += maps[:, row - 1]
    return maps


def _down(maps: Array) -> Array:
    differences = np.empty_like(maps)
    differences[:, 0] = maps[:, 0]
    np.subtract(maps[:, 1:], maps[:, :-1], out=differences[:, 1:])
    return differences


def _byte_planes(maps: Array) -> Array:
    planes = np.empty((len(maps), 4, *maps.shape[1:]), np.uint8)
    for plane in range(4):
        planes[:, plane] = maps
        maps >>= 8
    return planes
