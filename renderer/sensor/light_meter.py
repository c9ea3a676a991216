"""A clip's light meter: a camera of a few pixels beside the main one.

Exposure lags the light, and so depends on earlier steps. Reading this meter at those costs far less
than their pictures would, so any step can be made by itself.
"""

from collections.abc import Callable

import numpy as np

from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Camera
from framegate.renderer.raster.triangles import Geometry
from framegate.renderer.raster.visibility import Visibility
from framegate.renderer.sensor.metering import meter
from framegate.renderer.shading.glass import Glass
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.shader import Shader
from framegate.renderer.shading.shadows import Shadows
from framegate.renderer.spec.camera import light_meter


class LightMeter:
    def __init__(self, geometry: Geometry, packed: PackedLibrary) -> None:
        camera = light_meter()
        self._lens = camera.lens_of(camera.lens_values())
        self._visibility, self._shading = Visibility(camera, geometry), Shader(camera, packed)
        self._glass, self._rows = Glass(camera, geometry, packed), camera.height
        self._readings: dict[int, Array] = {}
        self._clip: object = None

    def read(self, scene: Scene, look: Look, shadows: Shadows) -> Array:
        camera = Camera.of(self._lens, scene.camera.world_from_camera)
        scene = scene._replace(
            camera=camera, motion=scene.motion._replace(row_times_s=np.zeros(self._rows))
        )
        radiance = self._shading(view := self._visibility(scene), look, shadows)
        self._glass(scene, view, look, shadows, radiance)
        return meter(radiance, np.zeros((0, 0), bool))

    def readings(self, clip: object, steps: range, read: Callable[[int], Array]) -> Array:
        """(steps, 3) float32. Those of the latest clip are kept."""
        if clip != self._clip:
            self._clip, self._readings = clip, {}
        for step in sorted(set(steps) - self._readings.keys()):
            self._readings[step] = read(step)
        return np.array([self._readings[step] for step in steps], np.float32)


def adapted(readings: Array) -> Array:
    """Their squared mean root, as the meter takes of its pixels."""
    mean = sum(np.sqrt(readings.astype(float))) / len(readings)
    return np.asarray(mean * mean)
