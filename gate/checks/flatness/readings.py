"""What a stored depth may mean: as it is declared, and in each rival way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from framegate.gate.checks.diagnosis import NO_DISTORTION, PLANAR_NOT_RANGE, RANGE_NOT_PLANAR
from framegate.gate.checks.flatness.lines import PINHOLE_WEIGHTS, bends, lines_of, weights_of
from framegate.gate.checks.views import ARITHMETIC_RAD
from framegate.gate.clause import Evidence
from framegate.renderer.data.lens import Lens, LensModel
from framegate.renderer.frame import Array


@dataclass(frozen=True)
class DepthReading:
    """What the stored values along the lines are taken to be."""

    stored_mm: Array
    errors_mm: Array
    is_range: bool
    rays: Array
    weights: Array

    @property
    def lengths(self) -> Array:
        return np.asarray(np.sqrt(np.einsum("...k,...k", self.rays, self.rays)))

    def bends(self) -> Array:
        nearness = (self.lengths if self.is_range else self.rays[..., 2]) / self.stored_mm
        return bends(nearness, abs(nearness * self.errors_mm / self.stored_mm), self.weights)

    def worst_bends(self) -> Array:
        return np.asarray(abs(self.bends()).max(axis=0))

    def times(self, factor: Array) -> "DepthReading":
        return replace(self, stored_mm=self.stored_mm * factor, errors_mm=self.errors_mm * factor)

    def take(self, lines: Array) -> "DepthReading":
        weights = self.weights if self.weights is PINHOLE_WEIGHTS else self.weights[..., lines]
        stored, errors, rays = (
            part[:, lines] for part in (self.stored_mm, self.errors_mm, self.rays)
        )
        return DepthReading(stored, errors, self.is_range, rays, weights)

    def spread(self, factor: Array | float) -> Array:
        """Its rays, further from the axis."""
        return np.asarray(self.rays * np.stack(np.broadcast_arrays(factor, factor, 1), axis=-1))


def _fitted(
    family: Callable[[DepthReading, float], DepthReading], bent: DepthReading, value: float
) -> float:
    """The value that straightens the most lines, taking each one's bend for linear near it."""
    for _ in range(4):
        here, there = (family(bent, value + step).bends()[1] for step in (0, 1e-3))
        ends = np.sort(value + 1e-3 * (np.array([[-1], [1]]) - here) / (there - here), axis=0)
        if not (ends := ends[:, np.isfinite(ends).all(axis=0)]).size:
            break
        order = np.argsort(ends, axis=None)
        most = int(np.cumsum(np.where(order < ends.shape[1], 1, -1)).argmax())
        value = float(ends.flat[order[most : most + 2]].mean())
    return value


def fixed_rivals(
    declared: DepthReading, lens: Lens, shape: tuple[int, ...]
) -> Iterator[tuple[str, DepthReading]]:
    """The first is the likeliest."""
    other = replace(declared, is_range=not declared.is_range)
    yield PLANAR_NOT_RANGE if declared.is_range else RANGE_NOT_PLANAR, other
    if declared.weights is not PINHOLE_WEIGHTS:
        pinhole_rays = _through(Lens(lens.intrinsics).key, *shape)[0]
        yield NO_DISTORTION, replace(declared, rays=pinhole_rays, weights=PINHOLE_WEIGHTS)
    elif not declared.is_range:
        yield "range was turned into planar z twice", declared.times(declared.lengths)
        yield (
            "depth fits an inverse depth or a z-buffer, not a distance",
            declared.times(declared.stored_mm**-2),
        )


def fitted_rivals(
    declared: DepthReading, bent: DepthReading, focal_px: float, *, is_guessed: bool
) -> Iterator[tuple[str, DepthReading]]:
    """Each has one free number. `is_guessed` if the focal length was not declared."""
    middle_mm = np.nanmedian(bent.stored_mm)

    def raised(reading: DepthReading, value: float) -> DepthReading:
        return replace(reading, stored_mm=reading.stored_mm + middle_mm * (1 / value - 1))

    def focused(reading: DepthReading, value: float) -> DepthReading:
        return replace(reading, rays=reading.spread(np.sqrt(abs(value))), is_range=True)

    def distorted(reading: DepthReading, value: float) -> DepthReading:
        rays = reading.spread(1 + value * (reading.lengths**2 - 1))
        return replace(reading, rays=rays, weights=weights_of(rays))

    value = _fitted(raised, bent, 1)
    constant_m = middle_mm * (1 / value - 1) / 1000
    says = f"planes are straight only once a constant, {constant_m:+.3g} m, is added to the depth"
    yield f"{says}: it was offset, or rescaled to a fixed span", raised(declared, value)
    if declared.weights is not PINHOLE_WEIGHTS:
        return
    if declared.is_range or is_guessed:
        value = _fitted(focused, bent, 1)
        says = f"a focal length of {focal_px / np.sqrt(abs(value)):.4g} px would fit"
        yield (
            says if declared.is_range else f"{RANGE_NOT_PLANAR}, and {says}",
            focused(declared, value),
        )
    value = _fitted(distorted, bent, 0)
    says = f"the depth has a {'barrel' if value > 0 else 'pincushion'} lens distortion"
    yield f"{says} that `camera.lens` lacks", distorted(declared, value)


def as_declared(evidence: Evidence, position: int) -> tuple[DepthReading, Lens]:
    """With no lens declared, it tries one of 60 degrees: a plane is flat under any pinhole."""
    distances, precision = evidence.distances_mm[position], evidence.declared.precision
    (height, width), (rows, columns) = distances.shape, lines_of(*distances.shape)
    lens = Lens.of(0.866 * width, 0.866 * width, (width - 1) / 2, (height - 1) / 2)
    lens = lens if evidence.stack.intrinsics is None else evidence.camera(position).lens
    rays, weights = _through(lens.key, height, width)
    name = (
        precision.depth_stored_as
        if precision.depth_stored_as in evidence.stack.maps
        else "range_mm"
    )
    stored = evidence.stack.maps[name][position][rows, columns].astype(float)
    stored[stored == 0] = np.nan
    errors = precision.depth_error_mm(stored) + ARITHMETIC_RAD * stored
    return DepthReading(stored, errors, name == "range_mm", rays, weights), lens


@lru_cache(maxsize=4)
def _through(key: tuple[bytes, LensModel, bytes], height: int, width: int) -> tuple[Array, Array]:
    lens, (rows, columns) = Lens.from_key(key), lines_of(height, width)
    rays = lens.depth_rays(columns, rows)
    return rays, PINHOLE_WEIGHTS if lens.model.is_pinhole else weights_of(rays)
