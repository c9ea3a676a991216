"""Arrays with a value for each pixel, as they are stored."""

import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from framegate.factory.foreign.readers.containers import CONTAINERS, check_unpacked, read_array
from framegate.factory.foreign.readers.errors import FileError, no_such_key
from framegate.factory.formats.jpeg import step_of
from framegate.renderer.frame import Array
from framegate.renderer.spec.lens import MAX_PIXELS, MAX_SIDE_PX


class Pixels(NamedTuple):
    values: Array  # (H, W) or (H, W, channels)
    step: float = 1  # a JPEG's quantisation, in grey levels


def read_pixels(path: Path, key: str | None = None, *, as_colours: bool = False) -> Pixels:
    """A palette gives its indices, unless colours are asked for."""
    suffix = path.suffix.lower()
    if suffix == ".exr":
        pixels = Pixels(_exr(path, key))
    elif suffix in CONTAINERS:
        pixels = Pixels(read_array(path, key))
    elif suffix in _RAW_FLOATS:
        check_unpacked(path.stat().st_size)
        pixels = Pixels(_RAW_FLOATS[suffix](path.read_bytes()))
    else:
        pixels = _picture(path, as_colours)
    values = pixels.values
    if values.ndim == 3 and len(values) <= 4 < values.shape[2]:  # channels first, as in torch
        values = np.moveaxis(values, 0, 2)
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if values.ndim < 2 or values.shape[2:] not in [(), (2,), (3,), (4,)] or not values.size:
        raise FileError(f"has the shape {values.shape}, not rows x columns x up to 4 channels")
    _check_size(values.shape[1], values.shape[0])
    if values.dtype.kind not in "buif":
        raise FileError(f"holds {values.dtype}, not numbers")
    return pixels._replace(values=values.astype(values.dtype.newbyteorder("="), copy=False))


def _check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        limit = f"{MAX_SIDE_PX:,} pixels a side and {MAX_PIXELS:,} in all"
        raise FileError(f"is {width}x{height}, over the limit of {limit}")


def _picture(path: Path, as_colours: bool) -> Pixels:
    # Named formats only: Pillow would hand a PostScript file to Ghostscript.
    with Image.open(path, formats=("PNG", "JPEG", "TIFF", "BMP", "WEBP", "PPM")) as picture:
        _check_size(*picture.size)
        if picture.mode in ("RGB", "RGBA") and ";16" in str(picture.tile):
            import imagecodecs  # Pillow would keep only the high bytes

            decode = imagecodecs.png_decode if picture.format == "PNG" else imagecodecs.tiff_decode
            return Pixels(np.asarray(decode(path.read_bytes())))
        step = step_of(picture)
        if picture.format in ("JPEG", "MPO"):  # a photograph is labelled upright
            ImageOps.exif_transpose(picture, in_place=True)
        convert = as_colours and picture.mode in ("P", "1", "LA", "CMYK")
        return Pixels(np.asarray(picture.convert("RGB") if convert else picture), step)


def _pfm(data: bytes) -> Array:
    """Rows are bottom first, and the sign of the scale gives the byte order."""
    if not (header := re.match(rb"P([Ff])\s+(\d+)\s+(\d+)\s+(-?)\S+?\r?\s", data)):
        raise FileError("has no PFM header")
    values = np.frombuffer(data, "<f4" if header[4] else ">f4", offset=header.end())
    return values.reshape(int(header[3]), int(header[2]), 3 if header[1] == b"F" else 1)[::-1]


def _middlebury(data: bytes) -> Array:
    """Flow in `.flo`, and Sintel's depth in `.dpt`."""
    tag, width, height = struct.unpack_from("<4sII", data)
    if tag != b"PIEH":
        raise FileError("does not begin with PIEH")
    return np.frombuffer(data, "<f4", offset=12).reshape(height, width, -1)


_RAW_FLOATS: dict[str, Callable[[bytes], Array]] = {
    ".pfm": _pfm,
    ".flo": _middlebury,
    ".dpt": _middlebury,
}


def _exr(path: Path, key: str | None) -> Array:
    import OpenEXR

    with OpenEXR.File(str(path), header_only=True) as file:
        size = 0
        for part in file.parts:
            low, high = part.header["dataWindow"]
            width, height = (high.astype(int) - low + 1).tolist()
            _check_size(width, height)
            size += 4 * width * height * len(part.header["channels"])
    check_unpacked(size)
    with OpenEXR.File(str(path), separate_channels=True) as file:
        channels = {
            name: held.pixels for part in file.parts for name, held in part.channels.items()
        }
    if not channels:
        raise FileError("is damaged or cut short")
    if key in channels or (key is None and len(channels) == 1):
        return np.asarray(channels[key or next(iter(channels))])
    prefix = f"{key}." if key else ""
    layer = {
        name[len(prefix) :]: held for name, held in channels.items() if name.startswith(prefix)
    }
    for order in "RGBA", "XYZW":
        if set(order[:2]) <= set(layer):
            return np.stack([layer[name] for name in order if name in layer], axis=-1)
    if len(layer) == 1:
        return np.asarray(layer.popitem()[1])
    raise no_such_key(key, list(channels))
