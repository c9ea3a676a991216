"""The ray of every pixel, through each frame's stored lens. The witness checks a sample of them."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.renderer.data.lens import Lens, LensModel
from framegate.renderer.frame import Array
from framegate.renderer.spec.rig import MAX_SENSORS

_BAND_ROWS = 32  # worked out at once, which keeps the intermediate arrays small


class StoredRays(NamedTuple):
    tables: Array  # (lenses, rows, columns, 3), as `Lens.depth_rays` gives them
    of_frame: Array  # which table each frame has


def _tables(lenses: tuple[tuple[bytes, LensModel, bytes], ...], height: int, width: int) -> Array:
    tables, (rows, columns) = np.empty((len(lenses), height, width, 3)), np.ogrid[:height, :width]
    for table, lens in zip(tables, map(Lens.from_key, lenses), strict=True):
        for band in (slice(top, top + _BAND_ROWS) for top in range(0, height, _BAND_ROWS)):
            with np.errstate(all="ignore"):  # a broken camera is for the `camera` clause to name
                table[band] = lens.depth_rays(columns, rows[band])
    return tables


@functools.cache
def _tables_keeping(latest: int) -> Callable[..., Array]:
    """A table is 50 MB at 1920x1080, and that of a drawn lens is soon of no more use."""
    return functools.lru_cache(latest)(_tables)


def ray_table(lens: Lens, height: int, width: int) -> Array:
    return np.asarray(_tables_keeping(1 + MAX_SENSORS)((lens.key,), height, width)[0])


def stored_rays(evidence: Evidence) -> StoredRays:
    keys = [evidence.camera(position).lens.key for position in range(len(evidence.stack))]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    size = next(iter(evidence.stack.maps.values())).shape[1:3]
    tables = _tables_keeping(1 + len(evidence.main.declared.rig))(tuple(numbers), *size)
    return StoredRays(tables, np.array([numbers[key] for key in keys]))


def bent_rays(evidence: Evidence) -> StoredRays:
    """Empty for a pinhole, whose rays are quicker to work out than to look up."""
    if evidence.stack.lens_model.is_pinhole:
        return StoredRays(np.zeros((0, 0, 0, 3)), np.zeros(0, np.int64))
    return evidence.shared(stored_rays)


def is_lit(evidence: Evidence, frames: Array, pixels: Array) -> Array:
    """Whether each of (n, ..., 2) pixels, in n frames, is inside the image circle."""
    tables, of_frame = evidence.shared(bent_rays)
    if not len(tables):
        return np.ones(pixels.shape[:-1], bool)
    table = of_frame[frames].reshape(-1, *[1] * (pixels.ndim - 2))
    return np.asarray(~np.isnan(tables[table, pixels[..., 1], pixels[..., 0], 0]))


def unlit_in(evidence: Evidence, position: int) -> Array:
    """One frame's pixels that are outside the image circle."""
    tables, of_frame = evidence.shared(bent_rays)
    if not len(tables):
        return np.zeros(evidence.stack.maps["image"].shape[1:3], bool)
    return np.asarray(np.isnan(tables[of_frame[position], ..., 0]))
