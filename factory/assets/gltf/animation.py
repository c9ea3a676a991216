"""Samples an animation: what it makes of each node's translation, rotation, scale and weights."""

from typing import NamedTuple

import numpy as np

from framegate.factory.assets.affine import dot
from framegate.factory.assets.gltf import schema
from framegate.factory.assets.gltf.document import Document, item
from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import arctan2, sin_cos

_TYPES = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3", "weights": "SCALAR"}

Changes = dict[tuple[int, str], Array]  # by node and property


class _Track(NamedTuple):
    times_s: Array
    values: Array  # (keys, 1, n), or (keys, 3, n) with a cubic spline's tangents on each side
    interpolation: str


def _slerp(a: Array, b: Array, share: float) -> Array:
    cos = float(dot(a, b))
    b, cos = (b, cos) if cos >= 0 else (-b, -cos)
    if cos > 0.9999:
        return np.asarray(a + share * (b - a))
    angle_deg = arctan2(np.sqrt(1 - cos * cos), cos)
    (from_a, from_b, whole), _ = sin_cos(np.array([1 - share, share, 1]) * angle_deg)
    return np.asarray((from_a * a + from_b * b) / whole)


def _value_at(track: _Track, time_s: float, is_rotation: bool) -> Array:
    times_s, keys = track.times_s, track.values[:, track.values.shape[1] // 2]
    after = int(np.searchsorted(times_s, time_s, "right"))
    if after in (0, len(times_s)) or track.interpolation == "STEP":
        return np.asarray(keys[max(after - 1, 0)])
    a, b, span_s = keys[after - 1], keys[after], times_s[after] - times_s[after - 1]
    t = (time_s - times_s[after - 1]) / span_s
    if track.interpolation == "LINEAR":
        return _slerp(a, b, t) if is_rotation else np.asarray(a + t * (b - a))
    leaving, arriving = span_s * track.values[after - 1, 2], span_s * track.values[after, 0]
    bend = t * (1 - t) * ((1 - t) * leaving - t * arriving)
    return np.asarray(a + t * t * (3 - 2 * t) * (b - a) + bend)


def _track(document: Document, sampler: schema.AnimationSampler, path: str) -> _Track:
    times_s = document.accessor(sampler.input, "an animation's times", "SCALAR")[:, 0]
    values = document.accessor(sampler.output, f"an animation's {path}", _TYPES[path])
    per_key = 3 if sampler.interpolation == "CUBICSPLINE" else 1
    needed = len(times_s) * per_key
    if not (needed and len(values) and (np.diff(times_s) >= 0).all()):
        raise ValueError(f"an animation's times (accessor {sampler.input}) are none, or unordered")
    if len(values) % needed if path == "weights" else len(values) != needed:
        raise ValueError(f"accessor {sampler.output} does not have a value for each of its times")
    return _Track(times_s, values.reshape(len(times_s), per_key, -1), sampler.interpolation)


def sample(document: Document, animation: schema.Animation, count: int) -> list[Changes]:
    """At the middles of `count` equal spans of its time; or just once, if nothing in it moves."""
    tracks = {
        (target.node, target.path): _track(
            document, item(animation.samplers, channel.sampler, "animation sampler"), target.path
        )
        for channel in animation.channels
        if (target := channel.target).node is not None and target.path in _TYPES
    }
    start_s = min((track.times_s[0] for track in tracks.values()), default=0.0)
    stop_s = max((track.times_s[-1] for track in tracks.values()), default=0.0)
    if all((track.values == track.values[0]).all() for track in tracks.values()):
        count = 1
    return [
        {key: _value_at(track, time_s, key[1] == "rotation") for key, track in tracks.items()}
        for time_s in start_s + (np.arange(count) + 0.5) / count * (stop_s - start_s)
    ]
