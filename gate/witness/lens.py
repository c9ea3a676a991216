"""The witness's own lens, from what the config declares. Its functions run on arrays too."""

import math
from typing import NamedTuple

import numpy as np

from framegate.gate.witness.vectors import Vector
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline
from framegate.renderer.spec.camera import DEFAULT_FOV_DEG, CameraSection

MODELS = ("pinhole",)
_GRID = 9  # pixels a side, at which the resolution is measured


class DeclaredLens(NamedTuple):
    fx: float
    fy: float
    cx: float
    cy: float
    model: int  # in `MODELS`
    coefficients: Array


def declared_lens(camera: CameraSection) -> DeclaredLens:
    half_angle = math.radians(camera.fov_deg or DEFAULT_FOV_DEG) / 2
    fx = camera.fx_px or camera.width / 2 / math.tan(half_angle)
    cx = (camera.width - 1) / 2 if camera.cx_px is None else camera.cx_px
    cy = (camera.height - 1) / 2 if camera.cy_px is None else camera.cy_px
    model, coefficients = MODELS.index(camera.lens.model), np.array(camera.lens.coefficients, float)
    return DeclaredLens(fx, camera.fy_px or fx, cx, cy, model, coefficients)


@inline
def ray_through(lens: DeclaredLens, column: float, row: float) -> Vector:
    """In the camera's frame. The distance along it, in its own lengths, is depth."""
    x, y = (column - lens.cx) / lens.fx, (row - lens.cy) / lens.fy
    return x, y, 1.0


@inline
def pixel_of(lens: DeclaredLens, point: Vector) -> tuple[float, float]:
    x, y = point[0] / point[2], point[1] / point[2]
    return lens.cx + lens.fx * x, lens.cy + lens.fy * y


def pixels_of(lens: DeclaredLens, points: Array) -> Array:
    """(..., 3) to (..., 2)."""
    with np.errstate(all="ignore"):
        return np.stack(pixel_of(lens, tuple(np.moveaxis(points, -1, 0))), axis=-1)


def px_per_radian(camera: CameraSection) -> float:
    """One over the least angle that a pixel spans."""
    x, y = np.meshgrid(*(np.linspace(0, side - 1, _GRID) for side in (camera.width, camera.height)))
    ends = np.array([[(0.5, 0), (-0.5, 0)], [(0, 0.5), (0, -0.5)]]).T[..., None, None]
    parts = ray_through(declared_lens(camera), x + ends[0], y + ends[1])
    rays = np.array(np.broadcast_arrays(*parts))
    rays /= np.linalg.norm(rays, axis=0)
    return float(1 / np.linalg.norm(rays[:, 0] - rays[:, 1], axis=0).min())
