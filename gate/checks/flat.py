"""Flat surfaces are flat under the declared camera.

Nobody says which surfaces are flat, so the clause counts short lines of pixels that are straight
under only one of two readings of the depth. A curved surface is straight under neither, and has no
say.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.diagnosis import NO_DISTORTION, PLANAR_NOT_RANGE, RANGE_NOT_PLANAR
from framegate.gate.checks.each import Finding, each_frame
from framegate.gate.checks.lines import PINHOLE_WEIGHTS, bends, lines_of, weights_of
from framegate.gate.checks.views import ARITHMETIC_RAD
from framegate.gate.clause import DISTANCES, NOTHING, Evidence, FrameClause, Tolerance
from framegate.renderer.data.lens import Lens, LensModel
from framegate.renderer.frame import Array

_BY_CHANCE = 12  # lines credited to the declared reading, so that a handful decides nothing
_EVEN = 0.6  # a line whose curvature varies by more than this share of itself crosses an edge
# Of the smooth lines that are bent. A fitted number straightens a few of any curved surface.
_LEAST_STRAIGHTENED = 0.3


@dataclass(frozen=True)
class _Reading:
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

    def straight(self) -> Array:
        return np.asarray((abs(self.bends()) <= 1).all(axis=0))

    def times(self, factor: Array) -> "_Reading":
        return replace(self, stored_mm=self.stored_mm * factor, errors_mm=self.errors_mm * factor)

    def take(self, lines: Array) -> "_Reading":
        weights = self.weights if self.weights is PINHOLE_WEIGHTS else self.weights[..., lines]
        stored, errors, rays = (
            part[:, lines] for part in (self.stored_mm, self.errors_mm, self.rays)
        )
        return _Reading(stored, errors, self.is_range, rays, weights)

    def spread(self, factor: Array | float) -> Array:
        """Its rays, further from the axis."""
        return np.asarray(self.rays * np.stack(np.broadcast_arrays(factor, factor, 1), axis=-1))


def _fitted(family: Callable[[_Reading, float], _Reading], bent: _Reading, value: float) -> float:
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


def _fixed_rivals(declared: _Reading, pinhole_rays: Array) -> Iterator[tuple[str, _Reading]]:
    """The first is the likeliest."""
    other = replace(declared, is_range=not declared.is_range)
    yield PLANAR_NOT_RANGE if declared.is_range else RANGE_NOT_PLANAR, other
    if declared.weights is not PINHOLE_WEIGHTS:
        yield NO_DISTORTION, replace(declared, rays=pinhole_rays, weights=PINHOLE_WEIGHTS)
    elif not declared.is_range:
        yield "range was turned into planar z twice", declared.times(declared.lengths)
        yield (
            "depth fits an inverse depth or a z-buffer, not a distance",
            declared.times(declared.stored_mm**-2),
        )


def _fitted_rivals(
    declared: _Reading, bent: _Reading, focal_px: float
) -> Iterator[tuple[str, _Reading]]:
    middle_mm = np.nanmedian(bent.stored_mm)

    def raised(reading: _Reading, value: float) -> _Reading:
        return replace(reading, stored_mm=reading.stored_mm + middle_mm * (1 / value - 1))

    def focused(reading: _Reading, value: float) -> _Reading:
        return replace(reading, rays=reading.spread(np.sqrt(abs(value))), is_range=True)

    def distorted(reading: _Reading, value: float) -> _Reading:
        rays = reading.spread(1 + value * (reading.lengths**2 - 1))
        return replace(reading, rays=rays, weights=weights_of(rays))

    value = _fitted(raised, bent, 1)
    constant_m = middle_mm * (1 / value - 1) / 1000
    says = f"planes are straight only once a constant, {constant_m:+.3g} m, is added to the depth"
    yield f"{says}: it was offset, or rescaled to a fixed span", raised(declared, value)
    if declared.weights is PINHOLE_WEIGHTS:
        value = _fitted(focused, bent, 1)
        says = f"a focal length of {focal_px / np.sqrt(abs(value)):.4g} px would fit"
        yield (
            says if declared.is_range else f"{RANGE_NOT_PLANAR}, and {says}",
            focused(declared, value),
        )
        value = _fitted(distorted, bent, 0)
        says = f"the depth has a {'barrel' if value > 0 else 'pincushion'} lens distortion"
        yield f"{says} that `camera.lens` lacks", distorted(declared, value)


def _odds(rival: Array, declared: Array) -> float:
    return np.count_nonzero(rival & ~declared) / (np.count_nonzero(declared & ~rival) + _BY_CHANCE)


def _as_declared(evidence: Evidence, position: int) -> tuple[_Reading, Lens]:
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
    return _Reading(stored, errors, name == "range_mm", rays, weights), lens


@lru_cache(maxsize=4)
def _through(key: tuple[bytes, LensModel, bytes], height: int, width: int) -> tuple[Array, Array]:
    lens, (rows, columns) = Lens.from_key(key), lines_of(height, width)
    rays = lens.depth_rays(columns, rows)
    return rays, PINHOLE_WEIGHTS if lens.model.is_pinhole else weights_of(rays)


@np.errstate(all="ignore")
def _flat(evidence: Evidence, position: int) -> Finding:
    declared, lens = _as_declared(evidence, position)
    pinhole_rays = _through(Lens(lens.intrinsics).key, *evidence.distances_mm.shape[1:])[0]
    straight, limit = declared.straight(), FLAT.tolerance.value
    rivals = {says: rival.straight() for says, rival in _fixed_rivals(declared, pinhole_rays)}
    likeliest = next(iter(rivals.values()))
    along = 1 / declared.stored_mm[[0, 3, 4, 5, 1]]
    curves = np.diff(along, 2, axis=0)
    noise = 8 * declared.errors_mm[4] * along[2] ** 2
    is_smooth = np.ptp(curves, axis=0) <= _EVEN * abs(curves).max(axis=0) + noise
    bent = is_smooth & (abs(declared.bends()).max(axis=0) > 2)

    def straightens(rival: Array) -> bool:
        return bool(np.count_nonzero(rival & bent) >= _LEAST_STRAIGHTENED * np.count_nonzero(bent))

    # Any fitted reading would bend these, so it could win only if as many were bent now.
    at_stake = straight & ~likeliest & (np.ptp(along, axis=0) > 0.05 * along[2])
    if np.count_nonzero(bent) > max(limit * _BY_CHANCE, int(at_stake.sum())):
        fitted = _fitted_rivals(declared, declared.take(bent), lens.focal_px[0])
        rivals |= {says: own for says, rival in fitted if straightens(own := rival.straight())}
    odds = {says: _odds(rival, straight) for says, rival in rivals.items()}
    if max(odds.values()) <= limit and _odds(straight, likeliest) <= limit:
        return Finding(NOTHING)

    def says() -> str:
        winners = [name for name in rivals if odds[name] > limit] or list(rivals)
        most = max(np.count_nonzero(rivals[name]) for name in winners)
        name = next(name for name in winners if np.count_nonzero(rivals[name]) >= 0.9 * most)
        best = rivals[name]
        passes = straightens(best) and all(_odds(other, best) <= limit for other in rivals.values())
        symptom = (
            f"flat surfaces are bent: {np.count_nonzero(best & ~straight)} lines of pixels are "
            f"straight only under another reading, and {np.count_nonzero(straight & ~best)} only "
            "as declared"
        )
        return (
            with_cause(symptom, name)
            if passes
            else f"{symptom}; no reading that was tried straightens most"
        )

    return Finding(max(odds.values()), says)


FLAT = FrameClause(
    "flat",
    "No other reading of the depth makes many more surfaces flat than the declared one.",
    frozenset({DISTANCES}),
    Tolerance(3, "to 1", "clean frames; straight means to within half a depth step"),
    each_frame(_flat),
    unmeasured="no frame has enough flat surface, at this precision, to tell range from planar z",
)
