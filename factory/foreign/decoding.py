"""From stored numbers to a frame's maps, by what the layout declares."""

import numpy as np

from framegate.factory.foreign.readers.errors import ContentError, FileError
from framegate.factory.foreign.sections import (
    NO_ID,
    Depth,
    Flow,
    Image,
    Instance,
    Normal,
    Packed,
    Semantic,
)
from framegate.gate.checks.assumptions import UNKNOWN
from framegate.gate.clause import Precision
from framegate.renderer.frame import Array

_MOST_DEPTH_MM = 2**32 - 1
_LARGEST_FLOAT32 = 3.4e38
_UNKNOWN_FLOW_PX = 1e9  # Middlebury's mark for a pixel that has none


def decode_image(values: Array, layout: Image) -> Array:
    """Floating-point colour is taken as linear light, and encoded as sRGB."""
    if values.ndim == 2 or values.shape[2] == 2:
        values = np.dstack([np.atleast_3d(values)[..., 0]] * 3)
    values = values[..., 2::-1] if layout.channels == "BGR" else values[..., :3]
    if values.dtype.kind == "f":
        if np.isnan(values).any():
            raise ContentError(f"has {np.isnan(values).any(axis=2).sum()} pixels that are NaN")
        light = np.clip(values.astype(np.float32), 0, 1)
        curved = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
        return np.asarray(np.rint(255 * curved), np.uint8)
    if values.dtype.str[1:] == "u2":
        values = values >> 8
    if values.min() < 0 or values.max() > 255:
        raise FileError(f"has levels from {values.min()} to {values.max()}, not 8 or 16 bits")
    return values.astype(np.uint8)


def _channels(values: Array, names: str) -> Array:
    held = values.shape[2] if values.ndim == 3 else 1
    if max(indices := ["RGBA".index(name) for name in names]) >= held:
        raise FileError(f"has {held} channel{'s' * (held > 1)}, so not {names}")
    return values[..., indices]


def _is_grey(values: Array) -> bool:
    colours = values[..., : 1 if values.shape[2] == 2 else 3]
    return bool(((colours == colours[..., :1]) | (colours != colours)).all())


def _one_channel(values: Array, layout: Packed, *, colours: bool = False) -> Array:
    """The declared channels as one number a pixel; or else the colour as 0xRRGGBB, or the grey."""
    if colours and values.dtype == np.uint16 and values.ndim == 3:
        values = (values >> 8).astype(np.uint8)
    if values.ndim == 2:
        if len(layout.channels or "") > 1:
            raise FileError(f"has one channel, not {layout.channels}")
        return values.astype(np.int64) * 0x010101 if colours else values
    channels = layout.channels or ("BGR" if colours else "R")
    if not layout.channels and not colours and not _is_grey(values):
        if not isinstance(layout, Semantic | Instance):
            raise FileError("has channels that differ; say which hold the depth in `channels`")
        channels = "BGR"
    if (values := _channels(values, channels)).shape[2] == 1:
        return values[..., 0]
    if values.dtype != np.uint8:
        raise FileError(f"holds {values.dtype}, which cannot be packed; name one of `channels`")
    if isinstance(layout, Depth) and layout.packed == "float32":
        return np.ascontiguousarray(values).view("<f4")[..., 0]
    return np.asarray(sum(values[..., n].astype(np.int64) << 8 * n for n in range(len(channels))))


def depth_precision(stored: np.dtype[np.generic], layout: Depth, focal_px: float) -> Precision:
    """What the encoding keeps, and then the rounding to millimetres that the gate works in."""
    step, relative, top = layout.unit_m, 0.0, 0.0
    if layout.packed == "float32":
        stored = np.dtype(np.float32)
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
    elif layout.meaning == "disparity":
        assert layout.baseline_m
        inverse_per_m, step, top = bool(step) * layout.unit_px / focal_px / layout.baseline_m, 0, 0
    step_mm = max(step, layout.step_m) * 1000
    exact = layout.meaning == "planar" and top > 0 and (layout.unit_m * 1000).is_integer()
    return Precision(
        depth_step_mm=step_mm + (not exact),
        depth_relative=max(relative, layout.relative_step),
        depth_inverse_per_mm=inverse_per_m / 1000,
        depth_top_mm=top * 1000,
        depth_stored_as="range_mm" if layout.meaning == "range" else "depth_mm",
    )


def decode_depth(values: Array, layout: Depth, focal_px: float) -> Array:
    """Planar z or range, in unrounded millimetres; 0 where nothing is hit."""
    stored = _one_channel(values, layout)
    values = stored.astype(float)
    empty = (abs(values) >= _LARGEST_FLOAT32) | ((stored == 0) & (layout.meaning != "buffer"))
    near = 1e-4 if stored.dtype.kind == "f" and layout.meaning != "buffer" else 0
    for value in layout.empty:
        empty |= np.isclose(values, value, rtol=near, atol=0, equal_nan=True)
    with np.errstate(all="ignore"):
        depth_m = values * layout.unit_m
        if layout.meaning == "buffer":
            assert layout.near_m and layout.far_m
            depth_m = 1 / ((1 - depth_m) / layout.near_m + depth_m / layout.far_m)
        elif layout.meaning == "inverse":
            depth_m = 1 / depth_m
        elif layout.meaning == "disparity":
            assert layout.baseline_m
            depth_m = focal_px * layout.baseline_m / abs(values * layout.unit_px)
    if layout.far_m:
        empty |= depth_m >= layout.far_m * (1 - 1e-6)
    depth_mm = np.where(empty, 0, depth_m * 1000)
    if (wrong := ~((depth_mm >= 0) & (depth_mm <= _MOST_DEPTH_MM))).any():
        raise ContentError(
            f"has {wrong.sum()} pixels with values such as {values[wrong][0]:g}, which is no "
            "depth; if it means that nothing is hit, declare it as depth.empty"
        )
    return depth_mm


def decode_normal(values: Array, layout: Normal) -> Array:
    """(H, W, 3) floats, in its own axes."""
    stored = _channels(values, layout.channels)
    parts = stored.astype(np.float32) / (
        1 if stored.dtype.kind == "f" else np.iinfo(stored.dtype).max
    )
    unsigned = layout.encoding == "unsigned" if layout.encoding else stored.dtype.kind == "u"
    return np.nan_to_num(2 * parts - 1 if unsigned else parts, posinf=0, neginf=0)


def decode_flow(values: Array, layout: Flow, ends: Array | None) -> tuple[Array, float]:
    """Pixels, NaN where there is none; and its step. `ends` are those of `layout.range`."""
    stored, unit, zero = _channels(values, layout.channels), layout.unit_px, layout.zero
    if ends is not None:
        unit = (ends[1] - ends[0]) / np.iinfo(stored.dtype).max
        zero = -ends[0] / (unit or 1)
    size = np.array(stored.shape[1::-1]) if layout.unit == "image" else np.ones(2)
    flow = (stored - np.float64(zero)) * unit * size * [1, -1 if layout.y == "up" else 1]
    flow[~(abs(flow) < _UNKNOWN_FLOW_PX).all(axis=2)] = np.nan
    if layout.valid:
        flow[_channels(values, layout.valid.channel)[..., 0] != layout.valid.value] = np.nan
    return flow.astype(np.float32), float(unit * size.max() * (stored.dtype.kind != "f"))


def _whole_numbers(values: Array, layout: Packed, declared: list[int | str]) -> Array:
    values = _one_channel(values, layout, colours=is_colour_coded(declared))
    if values.dtype.kind == "f":
        values = np.where(abs(values.astype(float)) < NO_ID, values, np.float64(NO_ID))
        if (broken := np.rint(values) != values).any():
            raise ContentError(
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
    """Each class's value in the decoded map: its first stored one, if a byte holds them all."""
    labels: dict[str, int] = {}
    keeps = layout and _keeps_values(layout)
    for n, (value, name) in enumerate(layout.classes.items() if layout else ()):
        labels.setdefault(name, _number(value) if keeps else n)
    return labels


def _distinct(values: Array) -> tuple[Array, Array]:
    """np.unique with its inverse, sorting only the first pixel of each run."""
    flat = values.ravel()
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    distinct, of_run = np.unique(flat[starts], return_inverse=True)
    return distinct, np.repeat(of_run, np.diff(starts, append=flat.size)).reshape(values.shape)


def decode_semantic(values: Array, layout: Semantic) -> Array:
    distinct, which = _distinct(_whole_numbers(values, layout, list(layout.classes)))
    in_a_byte = (distinct >= 0) & (distinct <= UNKNOWN)
    if not layout.classes and not in_a_byte.all():
        if len(distinct) > UNKNOWN:
            raise ContentError(f"has {len(distinct)} classes; was it anti-aliased or compressed?")
        return which.astype(np.uint8)
    names = class_labels(layout)
    labels = {_number(value): names[name] for value, name in layout.classes.items()}
    unlisted = np.where(in_a_byte & _keeps_values(layout), distinct.astype(np.uint8), UNKNOWN)
    table = list(map(labels.get, distinct.tolist(), unlisted.tolist()))
    return np.asarray(np.array(table, np.uint8)[which])


def decode_instance(values: Array, layout: Instance) -> tuple[Array, dict[int, str]]:
    """The map, and the stored value of each of its ids.

    Ids stay as they are where 16 bits can hold them, and are otherwise numbered from 1.
    """
    distinct, which = _distinct(_whole_numbers(values, layout, layout.background))
    is_thing = ~np.isin(distinct, [NO_ID, *map(_number, layout.background)])
    if is_thing.sum() >= 2**15:
        raise ContentError(f"has {is_thing.sum()} ids; was it anti-aliased or compressed?")
    fits = (distinct > 0) & (distinct < 2**16)
    ids = ((distinct if fits[is_thing].all() else np.cumsum(is_thing)) * is_thing).astype(np.uint16)
    stored = zip(ids[is_thing].tolist(), map(str, distinct[is_thing].tolist()), strict=True)
    return np.asarray(ids[which]), dict(stored)


def decode_mask(values: Array, layout: Instance) -> Array:
    """Whether each pixel is of the file's one object. A soft edge is cut at its middle."""
    if values.ndim == 3:
        values = _channels(values, layout.channels or "RGB").max(axis=2)
    return np.asarray(values > values.max() / 2)
