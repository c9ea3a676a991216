"""Reads a high-dynamic-range panorama: Radiance's .hdr, or OpenEXR."""

import re
from pathlib import Path

import numpy as np

from framegate.factory.assets.files import read_file
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel

MAX_WIDTH = 8192

_HEADER = re.compile(rb"#\?\w+\r?\n((?:[^\r\n]+\r?\n)*)\r?\n([-+][XY]) (\d+) ([-+][XY]) (\d+)\r?\n")


@kernel
def _decode_runs(data: Array, planes: Array) -> bool:
    """Into (rows, RGBE, columns). Returns whether the data was whole."""
    at, width = 0, planes.shape[2]
    for row in planes:
        at += 4  # the row's own header
        for channel in row:
            column = 0
            while column < width:
                if at + 1 >= len(data):
                    return False
                is_run = data[at] > 128
                count = int(data[at]) - 128 * is_run
                stop = at + 2 if is_run else at + 1 + count
                if not count or column + count > width or stop > len(data):
                    return False
                for i in range(count):
                    channel[column + i] = data[at + 1 if is_run else at + 1 + i]
                at, column = stop, column + count
    return True


def _check_size(width: int, height: int) -> None:
    if width != 2 * height or height < 4:
        raise ValueError(f"it is {width}x{height}; a whole panorama is twice as wide as it is high")
    if width > MAX_WIDTH:
        raise ValueError(f"it is over the limit of {MAX_WIDTH:,} pixels across")


def _radiance(content: bytes) -> Array:
    if not (header := _HEADER.match(content[:65536])):
        raise ValueError("it is not a Radiance picture")
    if b"xyze" in header[1] or (header[2], header[4]) != (b"-Y", b"+X"):
        raise ValueError("it is not in RGB with its rows from the top; save it again so")
    height, width, data = int(header[3]), int(header[5]), content[header.end() :]
    _check_size(width, height)
    if data[:2] == b"\2\2":
        planes = np.empty((height, 4, width), np.uint8)
        if not _decode_runs(np.frombuffer(bytearray(data), np.uint8), planes):
            raise ValueError("it is damaged or cut short")
        rgbe = planes.swapaxes(1, 2)
    elif len(data) >= 4 * width * height:
        rgbe = np.frombuffer(data, np.uint8, 4 * width * height).reshape(height, width, 4)
    else:
        raise ValueError("it is damaged or cut short")
    upper = rgbe[: height // 2]
    return np.ldexp(upper[..., :3].astype(np.float32), upper[..., 3:].astype(np.int32) - 136)


def _openexr(path: Path) -> Array:
    try:
        import OpenEXR
    except ImportError:
        raise ValueError("an EXR file needs the extra `foreign` to be installed") from None
    try:
        with OpenEXR.File(str(path), header_only=True) as file:
            low, high = file.parts[0].header["dataWindow"]
            _check_size(*(high.astype(int) - low + 1).tolist())
        with OpenEXR.File(str(path), separate_channels=True) as file:
            planes = [file.channels()[name].pixels for name in "RGB"]
            return np.dstack([plane[: len(plane) // 2] for plane in planes]).astype(np.float32)
    except (RuntimeError, LookupError):
        raise ValueError("it is damaged, or has no channels R, G and B") from None


def read_sky(path: Path) -> Array:
    """The half above the horizon, as linear RGB."""
    if path.suffix.lower() not in (".hdr", ".exr"):
        raise ValueError("a sky must be a .hdr or an .exr file, which hold the sun's true strength")
    content = read_file(path)
    upper = _radiance(content) if path.suffix.lower() == ".hdr" else _openexr(path)
    if not np.isfinite(upper).all():
        raise ValueError("it holds NaN or infinity")
    return np.maximum(upper, 0)
