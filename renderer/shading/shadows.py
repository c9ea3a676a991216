"""Two shadow maps, a fine one near the camera and a coarse one round it, seen from the sun;
and one from each of the nearest lamps."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import int64, kernel, step
from framegate.renderer.numeric.lanes import aligned_zeros
from framegate.renderer.numeric.vectors import Affine, Row, apply_row, cross, dot, scaled, vector
from framegate.renderer.raster.scanlines import draw_band, queue_instances
from framegate.renderer.raster.targets import Target, centre_target, wipe
from framegate.renderer.raster.triangles import Geometry
from framegate.renderer.shading.look import Look
from framegate.renderer.spec.constants import (
    LAMP_SHADOW_SPREAD,
    LAMP_SHADOW_TEXELS,
    LAMP_SHADOWS,
    SHADOW_CASCADE_RATIO,
)

CASCADES = 2
HEIGHT_BIAS_M = 4096.0  # added to a map's heights, which keeps them above an empty texel's 0


class Shadows(NamedTuple):
    # Of what is nearest the sun, along its direction: (cascade, row // 4, column, row % 4), flat.
    heights: Array
    side: int  # each row has `STRIDE` more columns
    lead: float
    frames: Array  # (cascade, 3, 4) float32: to (column, row, height) from the camera's position
    of_lamps: Array  # 1 / how far below it the nearest is: (lamp, row // 4, column, row % 4)


@step
def _frame(lighting: np.void, pose: Array, cascade: int, shadows: Shadows) -> Affine:
    side = shadows.side
    texel = lighting["shadow_texel_m"] * (SHADOW_CASCADE_RATIO if cascade else 1.0)
    lead = shadows.lead * side * texel
    middle = (pose[0, 3] + lead * pose[0, 2], pose[1, 3] + lead * pose[1, 2], 0.0)
    sun, right = vector(lighting["to_sun"]), scaled(vector(lighting["across_sun"]), 1.0 / texel)
    down = cross(right, sun)
    centre = (side - 1) / 2
    rows: tuple[Row, Row, Row] = (
        (right[0], right[1], right[2], centre - dot(right, middle)),
        (down[0], down[1], down[2], centre - dot(down, middle)),
        (sun[0], sun[1], sun[2], HEIGHT_BIAS_M),
    )
    for axis in range(3):
        for column in range(3):
            shadows.frames[cascade, axis, column] = rows[axis][column]
        offset = apply_row(rows[axis], (pose[0, 3], pose[1, 3], pose[2, 3]))
        shadows.frames[cascade, axis, 3] = offset - (HEIGHT_BIAS_M if axis == 2 else 0.0)
    return rows


@kernel
def _cast(
    geometry: Geometry,
    instances: Array,
    lighting: Array,
    pose: Array,
    targets: tuple[Target, ...],
    shadows: Shadows,
) -> None:
    for cascade, target in enumerate(targets):
        for pixels in target.samples:
            wipe(pixels)
        from_world = _frame(lighting[0], pose, cascade, shadows)
        queue_instances(geometry, instances, int64(1), from_world, target)
        draw_band(geometry, target, int64(0), int64(0))


@kernel
def _cast_from_lamp(geometry: Geometry, instances: Array, at: Array, target: Target) -> None:
    centre, (x, y, z) = (LAMP_SHADOW_TEXELS - 1) / 2, vector(at)
    focal = centre / LAMP_SHADOW_SPREAD
    from_world = (
        (focal, 0.0, -centre, centre * z - focal * x),
        (0.0, -focal, -centre, centre * z + focal * y),
        (0.0, 0.0, -1.0, z),
    )
    for pixels in target.samples:
        wipe(pixels)
    queue_instances(geometry, instances, int64(0), from_world, target)
    draw_band(geometry, target, int64(0), int64(0))


class ShadowMaps:
    """Keeps its buffers from frame to frame, so shadows last until the next call."""

    def __init__(self, texels: int, lead: float, geometry: Geometry) -> None:
        self._geometry = geometry.without_glass()
        blank = centre_target(texels, texels)
        heights = aligned_zeros((CASCADES, *blank.samples.shape))
        self._targets = tuple(blank._replace(samples=samples) for samples in heights)
        blank = centre_target(LAMP_SHADOW_TEXELS, LAMP_SHADOW_TEXELS)
        of_lamps = aligned_zeros((LAMP_SHADOWS, *blank.samples.shape))
        self._lamp_targets = [blank._replace(samples=samples) for samples in of_lamps]
        frames = np.zeros((CASCADES, 3, 4), np.float32)
        self._shadows = Shadows(heights.reshape(-1), texels, lead, frames, of_lamps)
        self._last: list[bytes] = []

    def __call__(self, scene: Scene, look: Look) -> Shadows:
        """A clip's light meter and its camera ask for the same ones in turn."""
        bends = scene.record.get("movers", scene.instances[:0])
        given = scene.instances, bends, scene.camera.world_from_camera, look.lighting, look.lamps
        if (key := [table.tobytes() for table in given]) != self._last:
            self._cast(scene, look)
            self._last = key
        return self._shadows

    def _cast(self, scene: Scene, look: Look) -> None:
        if look.lighting["shadow_texel_m"][0]:
            _cast(
                self._geometry,
                scene.instances,
                look.lighting,
                scene.camera.world_from_camera,
                self._targets,
                self._shadows,
            )
        lamps = look.lamps[: look.lighting["lamps"][0]]
        for lamp in lamps[lamps["map"] >= 0]:
            casting = scene.instances[
                self._geometry.meshes["casts_shadow"][scene.instances["mesh"]] > 0
            ]
            at = lamp["at"] + scene.camera.world_from_camera[:3, 3]
            _cast_from_lamp(self._geometry, casting, at, self._lamp_targets[lamp["map"]])
