"""Mounts the camera on a body."""

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import step
from framegate.renderer.numeric.vectors import (
    Affine,
    Vector,
    axis_of,
    from_columns,
    scaled,
    store_affine,
)


@step
def mount(body: Affine, position: Vector, world_from_camera: Array) -> None:
    """On a body whose axes point ahead, left and up."""
    right, down = scaled(axis_of(body, 1), -1.0), scaled(axis_of(body, 2), -1.0)
    store_affine(world_from_camera, from_columns(right, down, axis_of(body, 0), position))
    world_from_camera[3, 3] = 1.0
