"""The witness's own lens, from what the config declares and what each frame drew."""

import functools
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from framegate.gate.checks.rays import StoredRays
from framegate.gate.clause import Evidence
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.formulas import MODELS, PANORAMA, PINHOLE, on_plane
from framegate.gate.witness.vectors import Vector, dot, minus, moved, unit, vector
from framegate.renderer.data.lens import LensModel
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.spec.constants import (
    LEAST_PIXEL_RAD,
    LENS_AZIMUTHS,
    LENS_FURTHEST,
    LENS_LEAST_SLOPE,
    LENS_STEP_DEG,
)
from framegate.renderer.spec.lens import DEFAULT_FOV_DEG, Optics

LENS = np.dtype(
    [
        *((name, "f8") for name in ("fx", "fy", "cx", "cy")),
        ("model", "i8"),  # in `MODELS`
        ("is_wide", "i8"),  # then a ray has a length of 1, not a depth of 1
        ("k", "f8", 14),
        *((name, "f8") for name in ("widest", "circle")),  # radians from the axis
    ]
)

_GRID = 9  # pixels a side, at which the resolution is measured
_NO_RAY = (np.nan, np.nan, np.nan)
_ON_THE_RIM = 1e-9  # radians; a ray this near the image circle may fall on either side


class Footprint(NamedTuple):
    """A pixel in the camera's frame. The distance along a ray, in its own lengths, is depth."""

    centre: Vector  # NaN outside the image circle
    across: Vector  # how it changes in a step of one pixel
    down: Vector
    sure: bool


@inline
def _direction(a: float, b: float) -> Vector:
    """(a, b) points away from the axis, and its length is the angle from it."""
    angle = math.sqrt(a * a + b * b)
    share = math.sin(angle) / angle if angle else 1.0
    return a * share, b * share, math.cos(angle)


@inline
def _place(lens: np.void, a: float, b: float) -> tuple[float, float]:
    return on_plane(lens["model"], lens["k"], _direction(a, b))


@kernel
def _find_widest(lenses: Array) -> None:
    lens, each = lenses[0], math.radians(LENS_STEP_DEG)
    steps = int(180 / LENS_STEP_DEG) - 1
    for azimuth in range(LENS_AZIMUTHS):
        a = math.cos(math.tau * azimuth / LENS_AZIMUTHS)
        b = math.sin(math.tau * azimuth / LENS_AZIMUTHS)
        before = first = 0.0
        for number in range(1, steps + 1):
            x, y = _place(lens, a * number * each, b * number * each)
            radius = x * a + y * b
            first = first if number > 1 else abs(radius)
            if not (radius - before > LENS_LEAST_SLOPE * first and radius < LENS_FURTHEST * first):
                steps = number - 1
                break
            before = radius
    lens["widest"] = max(steps - 1, 0) * each


@functools.lru_cache(maxsize=64)
def _declared(
    model: LensModel, width: int, height: int, values: tuple[tuple[str, float], ...]
) -> Array:
    given, lenses = dict(values), np.zeros(1, LENS)
    lens, number = lenses[0], MODELS.index(model.name)
    lens["model"], lens["circle"] = number, math.radians(model.circle_deg or 720) / 2
    lens["is_wide"] = model.distance_map == "range_mm"
    lens["k"][: len(model.coefficient_names)] = [given[name] for name in model.coefficient_names]
    half_angle = (
        math.radians(given.get("fov_deg", 360 if number == PANORAMA else DEFAULT_FOV_DEG)) / 2
    )
    span = 2 * (half_angle if number == PANORAMA else math.tan(half_angle))
    if number not in (PINHOLE, PANORAMA):
        _find_widest(lenses)
        span = _place(lens, half_angle, 0)[0] - _place(lens, -half_angle, 0)[0]
    lens["fx"] = fx = given.get("fx_px") or width / span
    lens["fy"] = given.get("fy_px", max(fx, height / math.pi * (number == PANORAMA)))
    lens["cx"] = given.get("cx_px", (width - 1) / 2)
    lens["cy"] = given.get("cy_px", (height - 1) / 2)
    return lenses


def declared_lens(camera: Optics, values: Mapping[str, float]) -> Array:
    """One row of `LENS`."""
    return _declared(camera.lens.lens_model, camera.width, camera.height, tuple(values.items()))


def lenses_of(evidence: Evidence) -> Array:
    """`LENS` by frame."""
    camera = evidence.program.camera
    if not camera.lens_is_drawn:
        return declared_lens(camera, camera.lens_values()).repeat(len(evidence.stack))
    rows = evidence.shared(tables_of)["camera"].rows
    return np.concatenate([declared_lens(camera, camera.lens_values(row)) for row in rows])


@inline
def _angle(point: Vector) -> float:
    return math.atan2(math.sqrt(point[0] ** 2 + point[1] ** 2), point[2])


@inline
def _solve(lens: np.void, x: float, y: float, a: float, b: float) -> tuple[float, float]:
    """Newton's method from (a, b), halving any step that does not come closer. NaN if none does."""
    at_x, at_y = _place(lens, a, b)
    for _ in range(60):
        x_a, y_a = _place(lens, a + 1e-8, b)
        x_b, y_b = _place(lens, a, b + 1e-8)
        x_a, y_a, x_b, y_b = x_a - at_x, y_a - at_y, x_b - at_x, y_b - at_y
        off_x, off_y, share = x - at_x, y - at_y, 1e-8 / (x_a * y_b - y_a * x_b)
        da, db = (off_x * y_b - off_y * x_b) * share, (off_y * x_a - off_x * y_a) * share
        if abs(da) + abs(db) < 1e-9:
            return a + da, b + db
        while True:
            inside = min(lens["widest"] / math.sqrt((a + da) ** 2 + (b + db) ** 2), 1.0)
            to_a, to_b = (a + da) * inside, (b + db) * inside
            at_x, at_y = _place(lens, to_a, to_b)
            if (x - at_x) ** 2 + (y - at_y) ** 2 < off_x**2 + off_y**2:
                break
            da, db = da / 2, db / 2
            if not 1e-11 < abs(da) + abs(db) < np.inf:
                return np.nan, np.nan
        a, b = to_a, to_b
    return np.nan, np.nan


@step
def _bent_ray(lens: np.void, column: float, row: float, near: Vector) -> tuple[Vector, bool]:
    """And whether it is sure to be on its side of the rim. The search starts from `near`."""
    x, y = (column - lens["cx"]) / lens["fx"], (row - lens["cy"]) / lens["fy"]
    if lens["model"] == PANORAMA:
        ray = math.sin(x) * math.cos(y), math.sin(y), math.cos(x) * math.cos(y)
        return ray if max(abs(x) - math.pi, abs(y) - math.pi / 2) <= 1e-12 else _NO_RAY, True
    share = _angle(near) / max(math.sqrt(near[0] ** 2 + near[1] ** 2), 1e-300)
    a, b = _solve(lens, x, y, near[0] * share, near[1] * share)
    ray, beyond = _direction(a, b), math.sqrt(a * a + b * b) - lens["circle"]
    if not lens["is_wide"]:
        ray = (ray[0] / ray[2], ray[1] / ray[2], 1.0)
    return ray if beyond <= 0 else _NO_RAY, not abs(beyond) < _ON_THE_RIM


@inline
def ray_through(lens: np.void, column: float, row: float) -> tuple[Vector, bool]:
    """`Footprint.centre`, and whether it is sure."""
    if lens["model"] == PINHOLE:
        return ((column - lens["cx"]) / lens["fx"], (row - lens["cy"]) / lens["fy"], 1.0), True
    return _bent_ray(lens, column, row, (0.0, 0.0, 1.0))


@inline
def centre_ray(lenses: Array, stored: StoredRays, frame: int, column: int, row: int) -> Vector:
    """For going through many pixels. A bent ray is slow to find, so it is looked up."""
    if len(stored.tables):
        return vector(stored.tables[stored.of_frame[frame], row, column])
    lens = lenses[frame]
    return (column - lens["cx"]) / lens["fx"], (row - lens["cy"]) / lens["fy"], 1.0


@inline
def _change(
    lens: np.void, at: tuple[float, float], way: int, centre: Vector
) -> tuple[Vector, bool]:
    """Between the next pixels along a row (0) or a column (1), of those that have rays."""
    total, count, sure = (0.0, 0.0, 0.0), 0, True
    for sign in (-1.0, 1.0):
        ray, settled = _bent_ray(lens, at[0] + sign * (1 - way), at[1] + sign * way, centre)
        if not math.isnan(ray[0]):
            total, count = moved(total, sign, minus(ray, centre)), count + 1
        sure &= settled
    return moved((0.0, 0.0, 0.0), 1 / max(count, 1), total), sure


@inline
def footprint_of(lens: np.void, column: float, row: float) -> Footprint:
    centre, sure = ray_through(lens, column, row)
    if lens["model"] == PINHOLE or math.isnan(centre[0]):
        return Footprint(centre, (1 / lens["fx"], 0.0, 0.0), (0.0, 1 / lens["fy"], 0.0), sure)
    across, sure_across = _change(lens, (column, row), int64(0), centre)
    down, sure_down = _change(lens, (column, row), int64(1), centre)
    return Footprint(centre, across, down, sure and sure_across and sure_down)


@inline
def pixel_of(lens: np.void, point: Vector) -> tuple[float, float]:
    """NaN for a point that is further from the axis than the lens reaches."""
    if lens["model"] == PINHOLE:
        x, y = point[0] / point[2], point[1] / point[2]
    elif lens["model"] == PANORAMA or point[2] >= math.cos(lens["widest"]) * math.sqrt(
        dot(point, point)
    ):
        x, y = on_plane(lens["model"], lens["k"], point)
    else:
        x = y = np.nan
    return lens["cx"] + lens["fx"] * x, lens["cy"] + lens["fy"] * y


@inline
def distance_of(lens: np.void, point: Vector) -> float:
    """Its depth, or through a wide lens its range."""
    return math.sqrt(dot(point, point)) if lens["is_wide"] else point[2]


@kernel
def _least_spans(lenses: Array, width: int, height: int, spans: Array) -> None:
    for frame, lens in enumerate(lenses):
        for number in range(2 * _GRID * _GRID + 2):
            point, way = number // 2, number % 2
            x = point % _GRID * (width - 1) / (_GRID - 1)
            y = point // _GRID * (height - 1) / (_GRID - 1)
            x, y = (x, y) if point < _GRID * _GRID else (lens["cx"], lens["cy"])
            one = unit(ray_through(lens, x + (1 - way) / 2, y + way / 2)[0])
            gap = minus(one, unit(ray_through(lens, x - (1 - way) / 2, y - way / 2)[0]))
            if dot(gap, gap) < spans[frame] ** 2:
                spans[frame] = math.sqrt(dot(gap, gap))


def px_per_radian(evidence: Evidence) -> Array:
    """By frame: one over the least angle that a pixel spans."""
    camera = evidence.program.camera
    lenses = evidence.shared(lenses_of)[: None if camera.lens_is_drawn else 1]
    spans = np.full(len(lenses), np.pi)
    _least_spans(lenses, camera.width, camera.height, spans)
    return np.resize(1 / np.maximum(spans, LEAST_PIXEL_RAD), len(evidence.stack))
