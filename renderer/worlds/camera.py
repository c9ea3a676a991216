"""From the camera's declaration and draws to its lens and its pose."""

from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import step
from framegate.renderer.numeric.vectors import (
    Affine,
    Vector,
    axis_of,
    from_columns,
    scaled,
    store_affine,
)
from framegate.renderer.spec.camera import DEFAULT_FOV_DEG, CameraSection


def lens_of(camera: CameraSection) -> Lens:
    sin, cos = sin_cos((camera.fov_deg or DEFAULT_FOV_DEG) / 2)
    fx = camera.fx_px or camera.width / 2 * cos / sin
    cx = (camera.width - 1) / 2 if camera.cx_px is None else camera.cx_px
    cy = (camera.height - 1) / 2 if camera.cy_px is None else camera.cy_px
    return Lens.of(fx, camera.fy_px or fx, cx, cy, camera.lens.lens_model)


@step
def mount(body: Affine, position: Vector, world_from_camera: Array) -> None:
    """On a body whose axes point ahead, left and up."""
    right, down = scaled(axis_of(body, 1), -1.0), scaled(axis_of(body, 2), -1.0)
    store_affine(world_from_camera, from_columns(right, down, axis_of(body, 0), position))
    world_from_camera[3, 3] = 1.0
