"""Label maps under zstd, one by one. docs/release.md shows how to decode them with numpy."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from framegate.factory.store.spec import StoredOutput
from framegate.renderer.frame import Array

_ZSTD = pa.Codec("zstd", 1)
_ESCAPE = -128
_CACHED_PIXELS = 2**16  # small maps are worked on together, so many at a time


def encode(output: StoredOutput, maps: Array) -> list[bytes]:
    if output.codec == "differences":
        from framegate.factory.store.differences import differences_of

        raws = differences_of(maps, _ESCAPE)
        return [len(raw).to_bytes(4, "little") + _ZSTD.compress(raw, asbytes=True) for raw in raws]
    return [_ZSTD.compress(one, asbytes=True) for one in maps]


def decode(output: StoredOutput, blobs: Sequence[memoryview], height: int, width: int) -> Array:
    maps = np.empty((len(blobs), height, width, *output.channels), output.dtype)
    if output.codec == "differences":
        for part in _parts(maps):
            _decode_differences(blobs[part], maps[part].view(np.int32))
        add_down(maps)
        return maps
    size, target = maps[0].nbytes, maps.view(np.uint8).reshape(-1).data
    for position, blob in enumerate(blobs):
        target[position * size : (position + 1) * size] = _ZSTD.decompress(blob, size, asbytes=True)
    return maps


def subtract_down(maps: Array, out: Array) -> None:
    """Each row of each map less the row above it, wrapping round."""
    out[:, 0] = maps[:, 0]
    np.subtract(maps[:, 1:], maps[:, :-1], out=out[:, 1:])


def add_down(maps: Array) -> None:
    """Undoes `subtract_down`, in place. np.cumsum down columns is not vectorised."""
    for above, row in itertools.pairwise(maps.swapaxes(0, 1)):
        row += above


def _parts(maps: Array) -> Iterator[slice]:
    step = max(1, _CACHED_PIXELS // maps[0].size)
    return (slice(start, start + step) for start in range(0, len(maps), step))


def _decode_differences(blobs: Sequence[memoryview], out: Array) -> None:
    pixels, raws = out[0].size, []
    for blob in blobs:
        size = int.from_bytes(blob[:4], "little")
        if not pixels <= size <= 5 * pixels:
            raise ValueError("a map of distances states an impossible size")
        raws.append(memoryview(_ZSTD.decompress(blob[4:], size, asbytes=True)))
    small = np.frombuffer(b"".join([raw[:pixels] for raw in raws]), np.int8)
    large = np.frombuffer(b"".join([raw[pixels:] for raw in raws]), np.int32)
    unfit = np.flatnonzero(small == _ESCAPE)
    if len(unfit) != len(large):
        raise ValueError("a map of distances has the wrong number of large differences")
    left = small.astype(np.int32)
    left.put(unfit, large)
    np.cumsum(left.reshape(len(out), -1), axis=1, dtype=np.int32, out=out.reshape(len(out), -1))
