"""When the ground is not where the camera says, finds the conventions under which it would be."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from framegate.gate.checks.views import ARITHMETIC_RAD, SNAP_PX
from framegate.gate.clause import Declared
from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array, Camera, Frame

RANGE_NOT_PLANAR = "depth fits range, not planar z"
PLANAR_NOT_RANGE = "depth fits planar z, not range"
NO_DISTORTION = "the declared lens distortion was not applied: a pinhole would fit"

_MOST_PIXELS = 4000
_CORNERS = {(-1, -1): "top left", (1, -1): "top right", (-1, 1): "bottom left"}


@dataclass(frozen=True)
class _Belief:
    """Some ground pixels, and one way of placing them in the world."""

    columns: Array
    rows: Array
    depth_mm: Array
    camera: Camera
    declared: Declared

    def lengths(self) -> Array:
        return self.camera.lens.ray_lengths(self.columns, self.rows)

    def misfits(self) -> Array:
        """Each pixel's height over the plane, in units of the error that is allowed."""
        assumptions, up = self.declared.assumptions, self.camera.world_from_camera[2]
        rises = self.camera.rays(self.columns, self.rows) @ up[:3]
        # Twice the step, because undoing a wrong convention also stretches the rounding.
        allowed = 2 * self.declared.precision.depth_error_mm(self.depth_mm) * np.abs(rises)
        slack = 2 * ARITHMETIC_RAD + assumptions.snapped * SNAP_PX / self.camera.lens.focal_px[0]
        allowed += self.depth_mm * (slack + assumptions.slope * self.lengths())
        allowed += assumptions.rough_m * 1000
        return np.asarray((up[3] * 1000 + self.depth_mm * rises) / allowed)

    def fits(self) -> bool:
        return bool(np.abs(self.misfits()).max() <= 1)

    def posed(self, pose: Array) -> "_Belief":
        return replace(self, camera=Camera.of(self.camera.lens, pose))

    def focused(self, factor: float) -> "_Belief":
        return self.through(self.camera.lens.zoomed(factor))

    def through(self, lens: Lens) -> "_Belief":
        other = replace(self, camera=Camera.of(lens, self.camera.world_from_camera))
        if "range_mm" in (self.declared.precision.depth_stored_as, self.camera.model.distance_map):
            return replace(other, depth_mm=self.depth_mm * self.lengths() / other.lengths())
        return other

    def scaled(self, factor: float) -> "_Belief":
        return replace(self, depth_mm=self.depth_mm * factor)

    def lifted(self, factor: float) -> "_Belief":
        pose = self.camera.world_from_camera.copy()
        pose[2, 3] *= factor
        return self.posed(pose)


def conventions_that_fit(frame: Frame, declared: Declared, worst: tuple[int, int]) -> list[str]:
    """Every explanation of the simplest kind that puts the ground in its plane, if there is one."""
    depth_mm = frame.distance_mm
    assert frame.semantic is not None and depth_mm is not None and frame.camera is not None
    on_ground = np.isin(frame.semantic, list(declared.assumptions.ground)) & (depth_mm > 0)
    pixels = np.argwhere(on_ground)
    if len(pixels) < 16:
        return []
    pixels = pixels[:: len(pixels) // _MOST_PIXELS + 1]
    rows, columns = np.vstack([pixels, worst[::-1]] if on_ground[worst[::-1]] else [pixels]).T
    belief = _Belief(columns, rows, depth_mm[rows, columns] * 1.0, frame.camera, declared)
    with np.errstate(all="ignore"):
        if not np.mean(np.abs(belief.misfits()) > 1) > 0.01:  # a local flaw is no convention
            return []
        named = [says for says, other in _conventions(belief, on_ground.shape) if other.fits()]
        found = named or _pixel_offset(belief) or list(_factors(belief))
        return found or list(_other_size(belief, on_ground.shape))


def _conventions(belief: _Belief, shape: tuple[int, ...]) -> Iterator[tuple[str, _Belief]]:
    pose, (height, width) = belief.camera.world_from_camera, shape
    rays = belief.camera.lens.rays(belief.columns, belief.rows)
    yield RANGE_NOT_PLANAR, replace(belief, depth_mm=belief.depth_mm * rays[:, 2])
    yield PLANAR_NOT_RANGE, replace(belief, depth_mm=belief.depth_mm / rays[:, 2])
    if not belief.camera.model.is_pinhole:
        yield NO_DISTORTION, belief.through(Lens(belief.camera.intrinsics))
    yield "rows are bottom first", replace(belief, rows=height - 1 - belief.rows)
    yield "columns are right first", replace(belief, columns=width - 1 - belief.columns)
    flipped = belief.posed(pose * [1, -1, -1, 1])
    yield "the pose's y and z axes are negated, as between OpenGL and OpenCV", flipped
    inverse = np.eye(4)
    inverse[:3] = pose[:3, :3].T @ np.column_stack([np.eye(3), -pose[:3, 3]])
    yield "the pose is inverted", belief.posed(inverse)


def _pixel_offset(belief: _Belief) -> list[str]:
    """A plane shows only the offset across its horizon, so one of x and y may stay unknown."""
    halves = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
    for size, steps in ("half a pixel", 0.5), ("one pixel", 1):
        fitting = [
            (x, y)
            for x, y in halves
            if replace(
                belief, columns=belief.columns + x * steps, rows=belief.rows + y * steps
            ).fits()
        ]
        if not fitting:
            continue
        signs = dict(zip("xy", map(set, zip(*fitting, strict=True)), strict=True))
        axes = [axis for axis in "xy" if 0 not in signs[axis]] or ["x or y"]
        says = f"samples are {size} off in {' and '.join(axes)}"
        if unknown := [axis for axis in "xy" if len(signs[axis]) == 3]:
            return [f"{says}; this view cannot show an offset in {unknown[0]}"]
        x, y = fitting[0]
        corner = f", at each pixel's {_CORNERS[x, y]} corner" if (x, y) in _CORNERS else ""
        return [f"{says} ({x * steps:+g}, {y * steps:+g})" + corner * (steps < 1)]
    return []


def _factors(belief: _Belief) -> Iterator[str]:
    """For a level camera these three cannot be told apart."""
    focal_px, height_m = belief.camera.lens.focal_px[0], belief.camera.world_from_camera[2, 3]
    for change, unit, says in (
        (belief.focused, focal_px, "a focal length of {:.4g} px would fit"),
        (belief.lifted, height_m, "a camera height of {:.4g} m would fit"),
        (belief.scaled, 1, "depths times {:.4g} would fit"),
    ):
        if factor := _fitted(change):
            yield says.format(unit * factor)


def _fitted(change: Callable[[float], _Belief]) -> float | None:
    """Gauss-Newton on the factor's logarithm, with a limit on each step."""
    factor = 1.0
    for _ in range(30):
        misfits = change(factor).misfits()
        slopes = (change(factor * 1.0001).misfits() - misfits) / 0.0001
        factor *= np.exp(np.clip(-(slopes @ misfits) / (slopes @ slopes), -0.5, 0.5))
    return factor if change(factor).fits() else None


def _other_size(belief: _Belief, shape: tuple[int, ...]) -> Iterator[str]:
    lens, (height, width) = belief.camera.lens, shape
    cx, cy = lens.principal_px
    centred = belief.through(lens.shifted((width - 1) / 2 - cx, (height - 1) / 2 - cy))
    if factor := _fitted(centred.focused):
        yield (
            f"the intrinsics are wrong for a {width}x{height} image: they have the principal point "
            f"at ({cx:.4g}, {cy:.4g}). With that in the middle, a focal length of "
            f"{lens.focal_px[0] * factor:.4g} px would fit"
        )
