"""From stored numbers to a frame's maps, by what the layout declares."""

import numpy as np

from framegate.factory.foreign.layout import Depth, Image, Instance, Packed, Semantic
from framegate.factory.foreign.reading import FileError, Pixels
from framegate.gate.checks.assumptions import UNKNOWN
from framegate.gate.clause import Precision
from framegate.renderer.frame import Array

_MOST_DEPTH_MM = 2**32 - 1


def decode_image(values: Array, layout: Image) -> Array:
    """Floating-point colour is taken as linear light, and encoded as sRGB."""
    if values.ndim == 2 or values.shape[2] == 2:
        values = np.dstack([np.atleast_3d(values)[..., 0]] * 3)
    values = values[..., 2::-1] if layout.channels == "BGR" else values[..., :3]
    if values.dtype.kind == "f":
        if np.isnan(values).any():
            raise FileError(f"has {np.isnan(values).any(axis=2).sum()} pixels that are NaN")
        light = np.clip(values.astype(np.float32), 0, 1)
        curved = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
        return np.asarray(np.rint(255 * curved), np.uint8)
    if values.dtype.str[1:] == "u2":
        values = values >> 8
    if values.min() < 0 or values.max() > 255:
        raise FileError(f"has levels from {values.min()} to {values.max()}, not 8 or 16 bits")
    return values.astype(np.uint8)


def _one_channel(pixels: Pixels, layout: Packed, *, colours: bool = False) -> Array:
    """The declared channels as one number a pixel; or else the colour as 0xRRGGBB, or the grey."""
    values = pixels.values
    if pixels.halved:
        raise FileError("is 16-bit colour, which would lose its low bytes; save it as grey")
    if values.ndim == 2:
        if len(layout.channels or "") > 1:
            raise FileError(f"has one channel, not {layout.channels}")
        return values.astype(np.int64) * 0x010101 if colours else values
    channels = layout.channels or ("BGR" if colours else "R")
    if not layout.channels and not colours and (values[..., :3] != values[..., :1]).any():
        if not isinstance(layout, Semantic | Instance):
            raise FileError("has channels that differ; say which hold the depth in `channels`")
        channels = "BGR"
    if max(indices := ["RGBA".index(name) for name in channels]) >= values.shape[2]:
        raise FileError(f"has {values.shape[2]} channels, so not {channels}")
    if len(indices) == 1:
        return values[..., indices[0]]
    if values.dtype != np.uint8:
        raise FileError(f"holds {values.dtype}, which cannot be packed; name one of `channels`")
    return np.asarray(sum(values[..., c].astype(np.int64) << 8 * n for n, c in enumerate(indices)))


def depth_precision(stored: np.dtype[np.generic], layout: Depth) -> Precision:
    """What the encoding keeps, and then the rounding to millimetres that the gate works in."""
    step, relative, top = layout.unit_m, 0.0, 0.0
    if stored.kind == "f":
        step, relative = 0.0, float(np.finfo(stored.str).eps)
    elif stored.kind == "u":
        top = (256 ** (stored.itemsize * len(layout.channels or "R")) - 1) * layout.unit_m
    inverse_per_m = 0.0
    if layout.meaning == "buffer":
        assert layout.near_m and layout.far_m
        # Values crowd under 1, where a float's step is fixed, and a renderer rounds several times.
        inverse_per_m = (step + 4 * relative) * (1 / layout.near_m - 1 / layout.far_m)
        step = relative = top = 0
    elif layout.meaning == "inverse":
        inverse_per_m, step, top = step, 0, 0
    step_mm = max(step, layout.step_m) * 1000
    exact = layout.meaning == "planar" and top > 0 and (layout.unit_m * 1000).is_integer()
    return Precision(
        depth_step_mm=step_mm + (not exact),
        depth_relative=max(relative, layout.relative_step),
        depth_inverse_per_mm=inverse_per_m / 1000,
        depth_top_mm=top * 1000,
        depth_stored_as="range_mm" if layout.meaning == "range" else "depth_mm",
    )


def decode_depth(pixels: Pixels, layout: Depth) -> Array:
    """Planar z or range, in unrounded millimetres; 0 where nothing is hit."""
    stored = _one_channel(pixels, layout)
    empty = np.isinf(stored) | ((stored == 0) & (layout.meaning != "buffer"))
    values = stored.astype(float)
    if layout.empty is not None:
        near = 1e-4 if stored.dtype.kind == "f" and layout.meaning != "buffer" else 0
        empty |= np.isclose(values, layout.empty, rtol=near, atol=0, equal_nan=True)
    with np.errstate(all="ignore"):
        depth_m = values * layout.unit_m
        if layout.meaning == "buffer":
            assert layout.near_m and layout.far_m
            depth_m = 1 / ((1 - depth_m) / layout.near_m + depth_m / layout.far_m)
        elif layout.meaning == "inverse":
            depth_m = 1 / depth_m
    if layout.far_m:
        empty |= depth_m >= layout.far_m * (1 - 1e-6)
    depth_mm = np.where(empty, 0, depth_m * 1000)
    if (wrong := ~((depth_mm >= 0) & (depth_mm <= _MOST_DEPTH_MM))).any():
        raise FileError(
            f"has {wrong.sum()} pixels with values such as {values[wrong][0]:g}, which is no "
            "depth; if it means that nothing is hit, declare it as depth.empty"
        )
    return depth_mm


def _whole_numbers(pixels: Pixels, layout: Packed, declared: list[int | str]) -> Array:
    values = _one_channel(pixels, layout, colours=is_colour_coded(declared))
    if (
        values.dtype.kind == "f"
        and (broken := ~(np.rint(values) == values) | np.isinf(values)).any()
    ):
        raise FileError(
            f"has {broken.sum()} ids that are not whole, such as {values[broken][0]:g}: "
            "it was anti-aliased or resized"
        )
    return values if values.dtype.kind == "u" else values.astype(np.int64)


def is_colour_coded(declared: list[int | str]) -> bool:
    return any(isinstance(value, str) for value in declared)


def _number(value: int | str) -> int:
    return int(value[1:], 16) if isinstance(value, str) else value


def _keeps_values(layout: Semantic) -> bool:
    return all(isinstance(value, int) and 0 <= value < UNKNOWN for value in layout.classes)


def class_labels(layout: Semantic | None) -> dict[str, int]:
    """Each class's value in the decoded map: the stored one, where a byte can hold them all."""
    if layout is None:
        return {}
    keeps = _keeps_values(layout)
    return {name: _number(v) if keeps else n for n, (v, name) in enumerate(layout.classes.items())}


def _distinct(values: Array) -> tuple[Array, Array]:
    """np.unique with its inverse, sorting only the first pixel of each run."""
    flat = values.ravel()
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    distinct, of_run = np.unique(flat[starts], return_inverse=True)
    return distinct, np.repeat(of_run, np.diff(starts, append=flat.size)).reshape(values.shape)


def decode_semantic(pixels: Pixels, layout: Semantic) -> Array:
    distinct, which = _distinct(_whole_numbers(pixels, layout, list(layout.classes)))
    in_a_byte = (distinct >= 0) & (distinct <= UNKNOWN)
    if not layout.classes and not in_a_byte.all():
        if len(distinct) > UNKNOWN:
            raise FileError(f"has {len(distinct)} classes; was it anti-aliased or compressed?")
        return which.astype(np.uint8)
    if _keeps_values(layout):
        return np.asarray(np.where(in_a_byte, distinct, UNKNOWN).astype(np.uint8)[which])
    labels = {_number(value): n for n, value in enumerate(layout.classes)}
    return np.asarray(np.array([labels.get(v, UNKNOWN) for v in distinct.tolist()], "u1")[which])


def decode_instance(pixels: Pixels, layout: Instance) -> Array:
    """Ids stay as they are where 16 bits can hold them, and are otherwise numbered from 1."""
    distinct, which = _distinct(_whole_numbers(pixels, layout, layout.background))
    is_thing = ~np.isin(distinct, [_number(value) for value in layout.background])
    if is_thing.sum() >= 2**15:
        raise FileError(f"has {is_thing.sum()} ids; was it anti-aliased or compressed?")
    fits = (distinct > 0) & (distinct < 2**16)
    ids = distinct if fits[is_thing].all() else np.cumsum(is_thing)
    return np.asarray((ids * is_thing).astype(np.uint16)[which])
