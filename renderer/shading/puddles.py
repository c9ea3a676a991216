"""What wet ground reflects: the scene as a small camera sees it from as far below the ground."""

import numpy as np

from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Camera
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.vectors import affine, compose, rotate
from framegate.renderer.raster.screen import centre_of
from framegate.renderer.raster.triangles import Geometry
from framegate.renderer.raster.view import View
from framegate.renderer.raster.visibility import Visibility
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.points import F
from framegate.renderer.shading.shader import Shader
from framegate.renderer.shading.shadows import Shadows
from framegate.renderer.spec.camera import mirror_camera
from framegate.renderer.spec.constants import MIRROR_FOCAL_PX, MIRROR_LEAST_AHEAD, MIRROR_SIZE


@kernel
def _add_image(view: View, pose: Array, image: Array, reflectance: Array, radiance: Array) -> None:
    """Each pixel's ray is mirrored, and looked up bilinearly. The image's edge goes on outwards."""
    to_world = compose(affine(view.world_from_camera), affine(view.screen.to_camera))
    (width, height), (cos, sin) = MIRROR_SIZE, (pose[0, 2], pose[1, 2])
    for row, column in np.ndindex(radiance.shape[:2]):
        if not reflectance[row, column, 0] > 0:
            continue
        x, y, z = rotate(to_world, centre_of(view.screen, column, row))
        ahead = max(x * cos + y * sin, MIRROR_LEAST_AHEAD)
        u = min(
            max((width - 1) / 2 + MIRROR_FOCAL_PX[0] * (x * sin - y * cos) / ahead, 0.0), width - 1
        )
        v = min(max(height - 0.5 + MIRROR_FOCAL_PX[1] * z / ahead, 0.0), height - 1)
        left, top = min(int(u), width - 2), min(int(v), height - 2)
        across, down = F(u - left), F(v - top)
        for c in range(3):
            upper = image[top, left, c] * (F(1) - across) + image[top, left + 1, c] * across
            lower = image[top + 1, left, c] * (F(1) - across) + image[top + 1, left + 1, c] * across
            radiance[row, column, c] += reflectance[row, column, 0] * (
                upper * (F(1) - down) + lower * down
            )


class Puddles:
    def __init__(self, geometry: Geometry, packed: PackedLibrary) -> None:
        camera = mirror_camera()
        self._lens = camera.lens_of(camera.lens_values())
        self._visibility = Visibility(camera, geometry.without_glass())
        self._shading = Shader(camera, packed)

    def __call__(
        self,
        scene: Scene,
        view: View,
        look: Look,
        shadows: Shadows,
        reflectance: Array,
        radiance: Array,
    ) -> None:
        """`radiance` is that of the view, and is changed in place."""
        lighting, pose = look.lighting.copy(), scene.camera.world_from_camera.copy()
        lighting["eye_below_m"] = 2 * lighting["ground_below_m"]
        x, y = pose[:2, 2] + (MIRROR_LEAST_AHEAD, 0.0)  # which has a way even if it looks down
        cos, sin = np.array([x, y]) / np.sqrt(x * x + y * y)
        pose[:3, :3] = (sin, 0, cos), (-cos, 0, sin), (0, -1, 0)
        pose[2, 3] -= lighting["eye_below_m"][0]
        still = scene.motion._replace(row_times_s=np.zeros(MIRROR_SIZE[1]))
        below = self._visibility(scene._replace(camera=Camera.of(self._lens, pose), motion=still))
        image = self._shading(below, look._replace(lighting=lighting), shadows)
        _add_image(view, pose, image, reflectance, radiance)
