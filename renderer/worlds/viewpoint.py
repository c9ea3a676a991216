"""What of a scene depends on the camera that sees it: its lens, shutter and levels of detail."""

import numpy as np

from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array, Camera
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.numeric.vectors import (
    Vector,
    affine,
    axis_of,
    box_round,
    length,
    minus,
    vector,
)
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.constants import (
    DETAIL_ERROR_PX,
    DETAIL_MOST_RADIUS_M,
    DETAIL_RADIUS_PX,
    NEAR_M,
)
from framegate.renderer.spec.distributions import values_of


@step
def _level(instance: np.void, mesh: np.void, eye: Vector, px_per_radian: float) -> int:
    """The coarsest level of detail that is true enough, seen from the nearest point of its box."""
    to_world = affine(instance["world_from_mesh"])
    middle, reach = box_round(to_world, vector(mesh["low"]), vector(mesh["high"]))
    x, y, z = minus(middle, eye)
    gap = (max(abs(x) - reach[0], 0.0), max(abs(y) - reach[1], 0.0), max(abs(z) - reach[2], 0.0))
    px_per_m = px_per_radian / max(length(gap), NEAR_M)
    radius_px = px_per_m * min(length(reach), DETAIL_MOST_RADIUS_M)
    scale = max(
        length(axis_of(to_world, 0)), length(axis_of(to_world, 1)), length(axis_of(to_world, 2))
    )
    level = 0
    for coarser in range(1, len(mesh["error_m"])):
        error_px = px_per_m * scale * mesh["error_m"][coarser]
        if error_px <= DETAIL_ERROR_PX and radius_px <= DETAIL_RADIUS_PX[coarser - 1]:
            level = coarser
    return level


@kernel
def _set_levels(meshes: Array, pose: Array, px_per_radian: float, instances: Array) -> None:
    eye = axis_of(affine(pose), 3)
    for instance in instances:
        if instance["owner"]:
            instance["level"] = _level(instance, meshes[instance["mesh"]], eye, px_per_radian)


class Viewpoint:
    def __init__(self, camera: CameraSection, meshes: Array) -> None:
        self._camera, self._meshes, self._drawables = camera, meshes, camera.lens_drawables()
        self._lenses: dict[object, tuple[Lens, float]] = {}
        rows = camera.height
        self._rows = (np.arange(rows) - (rows - 1) / 2) / max(rows - 1, 1)

    def _lens(self, drawn: np.void) -> tuple[Lens, float]:
        """And its resolution."""
        values = values_of(self._drawables, drawn)
        if (key := tuple(values.values())) not in self._lenses:
            lens = self._camera.lens_of(values)
            self._lenses = {
                key: (lens, lens.px_per_radian(self._camera.width, self._camera.height))
            }
        return self._lenses[key]

    def __call__(self, drawn: np.void, pose: Array, instances: Array) -> tuple[Camera, Array]:
        """The camera with this row of draws, and its rows' times. It sets the instances' levels."""
        lens, px_per_radian = self._lens(drawn)
        _set_levels(self._meshes, pose, px_per_radian, instances)
        return Camera.of(lens, pose), self._rows * (float(drawn["readout_ms"]) / 1000)
