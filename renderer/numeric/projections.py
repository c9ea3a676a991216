"""Each lens model's formula, from a direction to the normalised image plane, and its inverse.

A model needs only its formula. Newton's method undoes it, within the angle up to which it is one to
one. docs/camera.md gives the formulas' sources.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framegate.renderer.numeric.exact import arctan2, sin_cos
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.spec.constants import (
    LENS_AZIMUTHS,
    LENS_FURTHEST,
    LENS_LEAST_SLOPE,
    LENS_STEP_DEG,
)

_Array = NDArray[Any]
_Point = tuple[float, float]
_Coefficients = tuple[float, ...]
_Formula = Callable[[_Coefficients, float, float, float], _Point]

_RADIAN = np.pi / 180
_TINY = 1e-300
_CHUNK = 256  # points that take their Newton steps together, so that the loop vectorises
_MOST_STEPS = 40
_SETTLED = 1e-9  # after a step this short, the error is about its square
_LONGEST_STEP = 0.1


@inline
def _brown_conrady(x: float, y: float, radial: float, p1: float, p2: float) -> _Point:
    r2 = x * x + y * y
    return (
        x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
        y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
    )


@inline
def _opencv(k: _Coefficients, x: float, y: float, z: float) -> _Point:
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, sin_x, cos_x, sin_y, cos_y = k
    nearness = 1.0 / z
    x, y = x * nearness, y * nearness
    r2 = x * x + y * y
    radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
    x, y = _brown_conrady(x, y, radial, p1, p2)
    x, y = x + r2 * (s1 + r2 * s2), y + r2 * (s3 + r2 * s4)
    tilt = 1.0 / (sin_y * x - cos_y * sin_x * y + cos_y * cos_x)
    return cos_x * x * tilt, (cos_y * y - sin_x * sin_y * x) * tilt


@inline
def _polar(x: float, y: float, z: float) -> tuple[float, float, float]:
    """The angle from the axis in radians, and the unit vector that points away from the axis."""
    out = np.sqrt(x * x + y * y)
    unit = 1.0 / (out + _TINY)
    return arctan2(out, z) * _RADIAN, x * unit, y * unit


@inline
def _fisheye(k: _Coefficients, x: float, y: float, z: float) -> _Point:
    theta, x, y = _polar(x, y, z)
    t2 = theta * theta
    r = theta * (1 + t2 * (k[0] + t2 * (k[1] + t2 * (k[2] + t2 * k[3]))))
    return r * x, r * y


@inline
def _woodscape(k: _Coefficients, x: float, y: float, z: float) -> _Point:
    theta, x, y = _polar(x, y, z)
    r = theta * (k[0] + theta * (k[1] + theta * (k[2] + theta * k[3])))
    return r * x, r * y


@inline
def _mei(k: _Coefficients, x: float, y: float, z: float) -> _Point:
    share = 1.0 / (z + k[0] * np.sqrt(x * x + y * y + z * z))
    x, y = x * share, y * share
    r2 = x * x + y * y
    return _brown_conrady(x, y, 1 + r2 * (k[1] + r2 * k[2]), k[3], k[4])


@inline
def _unified(alpha: float, beta: float, x: float, y: float, z: float) -> _Point:
    share = 1.0 / (alpha * np.sqrt(beta * (x * x + y * y) + z * z) + (1 - alpha) * z)
    return x * share, y * share


@inline
def _eucm(k: _Coefficients, x: float, y: float, z: float) -> _Point:
    return _unified(k[0], k[1], x, y, z)


@inline
def _double_sphere(k: _Coefficients, x: float, y: float, z: float) -> _Point:
    return _unified(k[1], 1.0, x, y, z + k[0] * np.sqrt(x * x + y * y + z * z))


@inline
def _equirectangular(_: _Coefficients, x: float, y: float, z: float) -> _Point:
    return arctan2(x, z) * _RADIAN, arctan2(y, np.sqrt(x * x + z * z)) * _RADIAN


_FORMULAS: dict[str, _Formula] = {
    "opencv": _opencv,
    "fisheye": _fisheye,
    "woodscape": _woodscape,
    "mei": _mei,
    "eucm": _eucm,
    "double_sphere": _double_sphere,
    "equirectangular": _equirectangular,
}


@inline
def _direction(a: float, b: float) -> tuple[float, float, float]:
    """From stereographic coordinates, which cover all the sphere but the point behind."""
    return 2 * a, 2 * b, 1 - a * a - b * b


class _Profile(NamedTuple):
    """How the image grows with the angle from the axis, as far as it does."""

    tangents: _Array  # of half of each angle
    radii: _Array  # on the plane, on average
    widest: float  # the greatest radius


@inline
def _first_guesses(profile: _Profile, places: _Array, work: _Array) -> None:
    """As if the lens had no other distortion than the radial one."""
    at, radii, tangents = 0, profile.radii, profile.tangents
    for i in range(len(places)):
        x, y = places[i, 0], places[i, 1]
        radius = np.sqrt(x * x + y * y)
        while at + 2 < len(radii) and radii[at + 1] <= radius:
            at += 1
        while at > 0 and radii[at] > radius:
            at -= 1
        share = min((radius - radii[at]) / (radii[at + 1] - radii[at]), 1.0)
        scale = (tangents[at] + share * (tangents[at + 1] - tangents[at])) / (radius + _TINY)
        work["x"][i], work["y"][i], work["a"][i], work["b"][i] = x, y, x * scale, y * scale
        work["step"][i] = 1.0 if radius <= profile.widest else np.nan


_WORK = np.dtype([(name, "f8", _CHUNK) for name in ("x", "y", "a", "b", "step")])


def _kernels(model: str, formula: _Formula) -> dict[str, Callable[..., None]]:
    """Each model has its own, with the formula inlined."""

    def project(k: _Coefficients, points: _Array, places: _Array) -> None:
        xs, ys, zs = points[0], points[1], points[2]  # by axis, so that the loop vectorises
        for i in range(len(xs)):
            places[0, i], places[1, i] = formula(k, xs[i], ys[i], zs[i])

    def invert(
        k: _Coefficients, profile: _Profile, places: _Array, room: _Array, rays: _Array
    ) -> None:
        work, furthest = room[0], profile.tangents[-1]
        for first in range(0, len(places), _CHUNK):
            count = min(_CHUNK, len(places) - first)
            _first_guesses(profile, places[first : first + count], work)
            for _ in range(_MOST_STEPS):
                unsettled = 0
                for i in range(count):
                    a, b, moving = work["a"][i], work["b"][i], work["step"][i] > _SETTLED
                    size = 1 + abs(a) + abs(b)
                    h = 1e-7 * size
                    x, y = formula(k, *_direction(a, b))
                    x_a, y_a = formula(k, *_direction(a + h, b))
                    x_b, y_b = formula(k, *_direction(a, b + h))
                    x_a, y_a, x_b, y_b = x_a - x, y_a - y, x_b - x, y_b - y
                    x, y, share = work["x"][i] - x, work["y"][i] - y, h / (x_a * y_b - x_b * y_a)
                    da, db = (x * y_b - y * x_b) * share, (y * x_a - x * y_a) * share
                    step = (abs(da) + abs(db)) / size
                    damping = _LONGEST_STEP / max(step, _LONGEST_STEP)
                    to_a, to_b = a + da * damping, b + db * damping
                    inside = furthest / max(np.sqrt(to_a * to_a + to_b * to_b), furthest)
                    work["a"][i] = to_a * inside if moving else a
                    work["b"][i] = to_b * inside if moving else b
                    work["step"][i] = step if moving else work["step"][i]
                    unsettled += moving & (step > _SETTLED)
                if not unsettled:
                    break
            for i in range(count):
                x, y, z = _direction(work["a"][i], work["b"][i])
                unit = 1 / (2 - z) if work["step"][i] <= _SETTLED else np.nan
                rays[first + i, 0], rays[first + i, 1] = x * unit, y * unit
                rays[first + i, 2] = z * unit

    for function in (project, invert):
        function.__name__ = function.__qualname__ = f"{function.__name__}_{model}"
    return {function.__name__: kernel(function) for function in (project, invert)}


_KERNELS = {name: k for model in _FORMULAS.items() for name, k in _kernels(*model).items()}


@functools.cache
def _fan() -> tuple[_Array, _Array, _Array]:
    """Directions (angles from the axis, azimuths, 3), each azimuth's x and y, and each tangent."""
    sin, cos = sin_cos(np.arange(0, 180, LENS_STEP_DEG)[:, None])
    outward = np.stack(sin_cos(np.arange(LENS_AZIMUTHS) * (360 / LENS_AZIMUTHS)), axis=1)
    directions = np.stack(np.broadcast_arrays(sin * outward[:, 0], sin * outward[:, 1], cos), 2)
    return directions, outward, (sin / (1 + cos))[:, 0]


class Projection:
    """One model with its coefficients. Points and places are rows, and NaN stands for none."""

    def __init__(self, model: str, coefficients: _Coefficients) -> None:
        if model not in _FORMULAS:
            raise ValueError(f"this version of framegate has no lens model {model!r:.60}")
        self._project, self._invert = _KERNELS[f"project_{model}"], _KERNELS[f"invert_{model}"]
        self._k = (*coefficients, *[0.0] * (14 - len(coefficients)))
        if model == "opencv":
            tilts = (part for tau in self._k[12:] for part in sin_cos(tau / _RADIAN))
            self._k = (*self._k[:12], *map(float, tilts))
        self._is_panorama = model == "equirectangular"
        directions, outward, tangents = _fan()
        places = self._places(directions.reshape(-1, 3)).reshape(len(directions), -1, 2)
        with np.errstate(invalid="ignore"):
            radii = places[..., 0] * outward[:, 0] + places[..., 1] * outward[:, 1]
            growth = np.diff(radii, axis=0)
            grows = (growth > LENS_LEAST_SLOPE * abs(growth[0])) & (
                radii[1:] < LENS_FURTHEST * growth[0]
            )
        # It may turn back within the last step that grew.
        steps = max(int(np.argmin([*grows.all(axis=1), False])) - 1, 0)
        self.widest_deg = 180.0 if self._is_panorama else steps * LENS_STEP_DEG
        mean = functools.reduce(np.add, radii[: steps + 1].T) / LENS_AZIMUTHS
        self._profile = _Profile(tangents[: steps + 1], mean, 1.05 * radii[steps].max())

    def _places(self, points: _Array) -> _Array:
        places = np.empty((2, len(points)))
        self._project(self._k, np.array(points.T, float, order="C"), places)
        return places.T

    def places(self, points: _Array) -> _Array:
        places = self._places(points)
        if not self._is_panorama:
            places[~self.within(points, self.widest_deg)] = np.nan
        return places

    def rays(self, places: _Array) -> _Array:
        """Of unit length."""
        rays = np.full((len(places), 3), np.nan)
        if self._is_panorama:
            inside = (abs(places[:, 0]) <= np.pi + 1e-12) & (abs(places[:, 1]) <= np.pi / 2 + 1e-12)
            (sin_x, cos_x), (sin_y, cos_y) = map(sin_cos, places[inside].T / _RADIAN)
            rays[inside] = np.column_stack([sin_x * cos_y, sin_y, cos_x * cos_y])
        elif self.widest_deg:
            self._invert(self._k, self._profile, places, np.zeros(1, _WORK), rays)
        return rays

    @staticmethod
    def within(points: _Array, degrees: float) -> _Array:
        """Whether each point is no further than this from the optical axis."""
        x, y, z = points.T
        return np.asarray(z >= sin_cos(degrees)[1] * np.sqrt(x * x + y * y + z * z))


projection_of = functools.lru_cache(maxsize=64)(Projection)
