"""Shades the ego vehicle: glossy paint, lit like any other surface."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.lanes import aligned_zeros
from framegate.renderer.numeric.vectors import Vector, affine, rotate, scaled, vector
from framegate.renderer.raster.view import View
from framegate.renderer.shading.illumination import illuminate
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.points import ENOUGH_POINTS, POINTS, deposit, whole_vectors
from framegate.renderer.shading.reflection import reflect
from framegate.renderer.shading.shadows import Shadows
from framegate.renderer.spec.camera import EGO_COLOUR, CameraSection
from framegate.renderer.spec.constants import EGO_GLOSS


@kernel
def _shade_ego(
    view: View, colour: Vector, look: Look, shadows: Shadows, room: Array, radiance: Array
) -> None:
    points, lighting, to_world = room[0], look.lighting[0], affine(view.world_from_camera)
    for first in range(0, len(view.blocked.ego), ENOUGH_POINTS):
        pixels = view.blocked.ego[first : first + ENOUGH_POINTS]
        for i, pixel in enumerate(pixels):
            position = scaled(rotate(to_world, vector(pixel["ray"])), pixel["depth_m"] or 1.0)
            normal = rotate(to_world, vector(pixel["normal"]))
            for c in range(3):
                points["position"][c, i], points["normal"][c, i] = position[c], normal[c]
                points["colour"][c, i] = colour[c] * colour[c]
            points["place"][i], points["alpha"][i] = pixel["place"], 1.0
            points["gloss"][i], points["openness"][i] = EGO_GLOSS * lighting["gloss"], 1.0
        illuminate(look, shadows, points, len(pixels))
        reflect(lighting, points, whole_vectors(len(pixels)))
        deposit(points, len(pixels), radiance)


class EgoShader:
    def __init__(self, camera: CameraSection) -> None:
        self._camera, self._room = camera, aligned_zeros((1,), POINTS)

    def __call__(
        self, view: View, drawn: np.void, look: Look, shadows: Shadows, radiance: Array
    ) -> None:
        """`drawn` is the camera's row of draws. The radiance is changed in place."""
        if len(view.blocked.ego):
            red, green, blue = map(self._camera.values(drawn).__getitem__, EGO_COLOUR)
            _shade_ego(view, (red, green, blue), look, shadows, self._room, radiance.reshape(-1, 3))
