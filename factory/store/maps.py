"""Label maps under zstd, one by one. docs/release.md shows how to decode them with numpy."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from framegate.factory.store.spec import StoredOutput
from framegate.renderer.frame import Array

_ZSTD = pa.Codec("zstd", 1)
_ESCAPE = -128
_PARTS, _NAN = 256, -(2**31)  # in fixed point: how many make 1, and the one that stands for NaN
_CACHED_PIXELS = 2**16  # small maps are worked on together, so many at a time


def encode(output: StoredOutput, maps: Array) -> list[bytes]:
    if output.codec == "differences":
        return _encode_differences(maps)
    if output.codec == "fixed_point":
        return [_encode_fixed_point(one) for one in maps]
    return [_ZSTD.compress(one, asbytes=True) for one in maps]


def _encode_differences(maps: Array) -> list[bytes]:
    from framegate.factory.store.differences import differences_of

    raws = differences_of(maps, _ESCAPE)
    return [len(raw).to_bytes(4, "little") + _ZSTD.compress(raw, asbytes=True) for raw in raws]


def _from_parts(parts: Array, out: Array) -> None:
    np.multiply(parts, np.float32(1 / _PARTS), out=out, casting="unsafe")
    out[parts == _NAN] = np.nan


def _encode_fixed_point(values: Array) -> bytes:
    """Its channels as whole numbers, one under another. Values that are none stay as they are."""
    channels = np.ascontiguousarray(np.moveaxis(values, -1, 0))
    with np.errstate(all="ignore"):
        parts = (channels * np.float32(_PARTS)).astype(np.int32)
    parts[np.isnan(channels)] = _NAN
    _from_parts(parts, again := np.empty_like(channels))
    if not np.array_equal(again.view(np.int32), channels.view(np.int32)):
        return bytes(4) + bytes(_ZSTD.compress(values, asbytes=True))
    return _encode_differences(parts.reshape(1, -1, values.shape[1]))[0]


def _decode_fixed_point(blob: memoryview, out: Array) -> None:
    if blob[:4] == bytes(4):
        out.flat[:] = np.frombuffer(_ZSTD.decompress(blob[4:], out.nbytes, asbytes=True), out.dtype)
        return
    channels = np.moveaxis(out, -1, 0)
    _decode_differences(
        [blob], parts := np.empty((1, out.size // out.shape[1], out.shape[1]), np.int32)
    )
    add_down(parts)
    _from_parts(parts.reshape(channels.shape), channels)


def decode(output: StoredOutput, blobs: Sequence[memoryview], height: int, width: int) -> Array:
    maps = np.empty((len(blobs), height, width, *output.channels), output.dtype)
    if output.codec == "differences":
        for part in _parts(maps):
            _decode_differences(blobs[part], maps[part].view(np.int32))
        add_down(maps)
        return maps
    if output.codec == "fixed_point":
        for blob, one in zip(blobs, maps, strict=True):
            _decode_fixed_point(blob, one)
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
