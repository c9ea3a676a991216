"""Arrays out of other programs' files. Nothing here can run code that a file holds."""

import functools
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from framegate.factory.config.yamlfile import read_yaml
from framegate.factory.formats.jpeg import step_of
from framegate.gate.errors import InputError
from framegate.renderer.frame import Array
from framegate.renderer.spec.lens import MAX_PIXELS, MAX_SIDE_PX

_CONTAINERS = (".npy", ".npz", ".h5", ".hdf5")
_MAX_UNPACKED_BYTES = 2**30


class FileError(Exception):
    """One file is not what the layout says. The check names it and goes on."""


class Pixels(NamedTuple):
    values: Array  # (H, W) or (H, W, channels)
    step: float = 1  # a JPEG's quantisation, in grey levels
    halved: bool = False  # 16-bit colour, of which Pillow keeps the high bytes


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Decoders raise all sorts of things on a damaged file; each becomes a `FileError`."""
    try:
        yield
    except ImportError as error:
        problem = f"needs {error.name}; install framegate with its `foreign` extra"
        raise InputError(f"reading {file} {problem}") from None
    except FileError as error:
        raise FileError(f"{file} {error}") from None
    except KeyError as error:
        raise FileError(f"{file} has no key {error}") from None
    except Exception as error:
        raise FileError(f"{file} cannot be read: {error}") from None


def read_pixels(path: Path, key: str | None, *, as_colours: bool) -> Pixels:
    """A picture as it is stored. A palette gives its indices, unless colours are asked for."""
    if path.suffix.lower() == ".exr":
        pixels = Pixels(_exr(path, key))
    elif path.suffix.lower() in _CONTAINERS:
        pixels = Pixels(_contained(path, key))
    else:
        pixels = _picture(path, as_colours)
    values = pixels.values
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if values.ndim < 2 or values.shape[2:] not in [(), (2,), (3,), (4,)] or not values.size:
        raise FileError(f"has the shape {values.shape}, not rows x columns x up to 4 channels")
    _check_size(values.shape[1], values.shape[0])
    if values.dtype.kind not in "buif":
        raise FileError(f"holds {values.dtype}, not numbers")
    return pixels._replace(values=values)


def _check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        limit = f"{MAX_SIDE_PX:,} pixels a side and {MAX_PIXELS:,} in all"
        raise FileError(f"is {width}x{height}, over the limit of {limit}")


def _check_unpacked(size: int) -> None:
    if size > _MAX_UNPACKED_BYTES:
        raise FileError(f"unpacks to over the limit of {_MAX_UNPACKED_BYTES // 2**20:,} MB")


def _picture(path: Path, as_colours: bool) -> Pixels:
    # Named formats only: Pillow would hand a PostScript file to Ghostscript.
    with Image.open(path, formats=("PNG", "JPEG", "TIFF", "BMP", "WEBP", "PPM")) as picture:
        _check_size(*picture.size)
        halved = picture.mode in ("RGB", "RGBA") and ";16" in str(picture.tile)
        step = step_of(picture)
        convert = as_colours and picture.mode in ("P", "1", "LA", "CMYK")
        return Pixels(np.asarray(picture.convert("RGB") if convert else picture), step, halved)


def _exr(path: Path, key: str | None) -> Array:
    import OpenEXR

    with OpenEXR.File(str(path), header_only=True) as file:
        size = 0
        for part in file.parts:
            low, high = part.header["dataWindow"]
            width, height = (high.astype(int) - low + 1).tolist()
            _check_size(width, height)
            size += 4 * width * height * len(part.header["channels"])
    _check_unpacked(size)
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
    if set("RGB") <= set(layer):
        return np.stack([layer[name] for name in "RGBA" if name in layer], axis=-1)
    if len(layer) == 1:
        return np.asarray(layer.popitem()[1])
    raise FileError(_no_such(key, list(channels)))


def _no_such(key: str | None, keys: list[str]) -> str:
    wanted = f"has no {key!r}" if key else "needs a `key`"
    return f"{wanted}; it holds {', '.join(sorted(keys)[:30])}"


def _contained(path: Path, key: str | None) -> Array:
    if path.suffix.lower() == ".npy":
        _check_unpacked(path.stat().st_size)
        return np.asarray(np.load(path, allow_pickle=False))
    if path.suffix.lower() == ".npz":
        opened = np.load(path, allow_pickle=False)
    else:
        import h5py

        opened = h5py.File(path, "r", locking=False)
    with opened as arrays:
        key = key or (next(iter(arrays)) if len(arrays) == 1 else None)
        if key is None or key not in arrays:
            raise FileError(_no_such(key, list(arrays)))
        if path.suffix.lower() == ".npz":
            _check_unpacked(sum(member.file_size for member in arrays.zip.infolist()))
        else:
            _check_unpacked(arrays[key].nbytes)
        return np.asarray(arrays[key])


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


@functools.lru_cache(maxsize=4)
def _document(path: Path, modified_ns: int) -> Any:
    return read_json(path) if path.suffix.lower() == ".json" else read_yaml(path).data


def read_numbers(path: Path, key: str | None) -> Array:
    """The numbers at a key, flattened. In a text file, the key is the word that begins the line."""
    if path.suffix.lower() in _CONTAINERS:
        return _contained(path, key).astype(float).ravel()
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        value = _document(path, path.stat().st_mtime_ns)
        for step in key.split(".") if key else ():
            if isinstance(value, dict) and step not in value:
                raise FileError(_no_such(step, list(map(str, value))))
            value = value[int(step) if isinstance(value, list) else step]
        return np.array(value, float).ravel()
    lines = [re.findall(r"[^\s,:]+", line) for line in path.read_text("utf-8-sig").splitlines()]
    if key:
        lines = [{words[0]: words[1:] for words in lines if words}[key]]
    return np.array([word for words in lines for word in words], float)
